/* Converting values. Nearly all are text as programs write it, which takes the short way here. */
#include "conversion.h"
#include "moment.h"
#include "number_plain.h"

/* NO_MARK is a digit, so it never matches the byte that ends a run of digits. */
enum { NO_MARK = '0' };

/* The decimal mark, if it is named or a point, and is one byte. */
static char plain_mark(const weir_spelling *spelling)
{
    const char *mark = spelling->decimal_mark;

    if (mark != NULL && mark[0] != '\0')
        return mark[1] == '\0' ? mark[0] : NO_MARK;
    return spelling->thousands_mark != NULL && *spelling->thousands_mark == '.' ? NO_MARK : '.';
}

/* The result is made in place: a copy of a value that has just been written field by field would
 * wait for each of those writes. */
static inline __attribute__((always_inline)) bool read_plain(weir_value *value,
                                                             weir_value_type type, char mark)
{
    const char *text = value->text;
    size_t size = value->size;

    if (type == WEIR_DATE || type == WEIR_TIMESTAMP)
        return (size == ISO_DATE_SIZE) == (type == WEIR_DATE) &&
               weir_value_read_iso_time(text, size, value);
    if ((type != WEIR_INTEGER && type != WEIR_DECIMAL && type != WEIR_FLOAT) ||
        !weir__plain_read(text, size, type == WEIR_INTEGER ? NO_MARK : mark, value))
        return false;
    if (type == WEIR_FLOAT) {
        double real;
        bool same = weir_value_to_double(value, &real);
        *value = same ? weir_value_float(real) : weir_value_text(text, size);
        return same;
    }
    value->type = (uint8_t)type;
    return true;
}

static inline __attribute__((always_inline)) uint64_t
convert_plain(weir_value *const *values, size_t count, weir_value_type type, char mark)
{
    uint64_t left = 0;

    for (size_t i = 0; i < count; i++) {
        weir_value *value = values[i];
        if (value->type == WEIR_TEXT && read_plain(value, type, mark))
            value->flags |= WEIR_CONVERTED;
        else
            left |= UINT64_C(1) << i;
    }
    return left;
}

uint64_t weir_values_convert_plain(weir_value *const *values, size_t count, weir_value_type type,
                                   const weir_spelling *spelling)
{
    spelling = spelling != NULL ? spelling : &weir__any_spelling;
    if (spelling->format != NULL)
        return count == 0 ? 0 : UINT64_MAX >> (WEIR_PLAIN_BATCH - count);
    /* The commonest types each get a loop of their own. */
    if (type == WEIR_INTEGER)
        return convert_plain(values, count, WEIR_INTEGER, NO_MARK);
    if (type == WEIR_DECIMAL)
        return convert_plain(values, count, WEIR_DECIMAL, plain_mark(spelling));
    return convert_plain(values, count, type, plain_mark(spelling));
}

weir_status weir_value_convert(weir_value *value, weir_value_type type,
                               const weir_spelling *spelling, weir_buffer *scratch,
                               weir_error *error)
{
    scratch->size = 0;
    spelling = spelling != NULL ? spelling : &weir__any_spelling;
    if (spelling->format == NULL && convert_plain(&value, 1, type, plain_mark(spelling)) == 0)
        return WEIR_OK;
    return weir__convert_any(value, type, spelling, scratch, error);
}
