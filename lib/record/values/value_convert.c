/* Giving a value another type, and saying why when it cannot have it. */
#include "moment.h"
#include "number.h"
#include "number_plain.h"

#include <math.h>

/* One value on its way. Whatever its type was, it is read from the text that it prints as. */
typedef struct {
    const char *text;
    size_t size;
    weir_type type;
    const weir_spelling *spelling;
    weir_buffer *scratch;
    weir_error *error;
} conversion;

static const weir_spelling ANY_SPELLING = {0};

static weir_status refuse(const conversion *job, const char *reason)
{
    weir_buffer *quoted = job->scratch;
    const char *article = job->type == WEIR_INTEGER ? "an " : "a ";

    quoted->size = 0;
    weir_text_quote(job->text, job->size, quoted);
    weir_error_set(job->error, WEIR_INVALID, "%s is not %s%s%s%s",
                   quoted->failed ? "the value" : quoted->data,
                   job->type == WEIR_TEXT || job->type >= WEIR_JSON ? "" : article,
                   weir_type_name(job->type), *reason != '\0' ? ": " : "", reason);
    quoted->size = 0;
    return WEIR_INVALID;
}

static weir_status refuse_by_format(const conversion *job)
{
    refuse(job, "");
    if (job->error != NULL)
        weir_error_set(job->error, WEIR_INVALID, "%s in the format \"%s\"", job->error->message,
                       job->spelling->format);
    return WEIR_INVALID;
}

/* Numbers */

/* Names the options under which the text would be a number. */
static const char *advice_on_marks(const conversion *job)
{
    static const number_marks english = {".", ",", 1, 1}, continental = {",", ".", 1, 1};
    numeral number;
    bool as_english = weir__numeral_read(job->text, job->size, &english, &number);
    bool as_continental = weir__numeral_read(job->text, job->size, &continental, &number);
    bool has_comma = memchr(job->text, ',', job->size) != NULL;
    bool has_point = memchr(job->text, '.', job->size) != NULL;

    if (as_english && as_continental && (has_comma || has_point))
        return has_comma ? "say what its comma is, with thousands_mark or decimal_mark"
                         : "say what its point is, with thousands_mark or decimal_mark";
    if (as_english)
        return has_comma ? "it needs decimal_mark \".\" and thousands_mark \",\""
                         : "it needs decimal_mark \".\"";
    if (as_continental)
        return has_point ? "it needs decimal_mark \",\" and thousands_mark \".\""
                         : "it needs decimal_mark \",\"";
    return "";
}

static bool read_float_word(const conversion *job, weir_value *result)
{
    cursor text = {job->text, job->text + job->size};
    bool negative = !cursor_take(&text, "+") && cursor_take_minus(&text);

    if (cursor_take_word(&text, "inf") || cursor_take_word(&text, "infinity"))
        *result = weir_value_float(negative ? -INFINITY : INFINITY);
    else if (cursor_take_word(&text, "nan"))
        *result = weir_value_float(NAN);
    else
        return false;
    return text.at == text.end;
}

static weir_status to_float(const conversion *job, const numeral *number, weir_value *result)
{
    weir_value exact = weir__numeral_to_decimal(number, job->scratch);
    char room[WEIR_VALUE_ROOM];
    numeral shortest;
    double real = 0;

    if (job->scratch->failed)
        return WEIR_NO_MEMORY;
    bool same = weir_value_to_double(&exact, &real);
    job->scratch->size = 0;
    if (isinf(real) || (real == 0 && number->count > 0))
        return refuse(job, "it is beyond a float's range; use decimal");

    /* A fraction is expected to be rounded, but a long whole number is more likely an identifier.
     */
    if (!same && number->exponent == 0 &&
        weir__numeral_read(room, weir__float_print(real, true, room), NULL, &shortest) &&
        weir__numeral_compare(number, &shortest) != 0)
        return refuse(job, "it would lose digits; use integer or decimal");
    *result = weir_value_float(number->negative ? -fabs(real) : real);
    return WEIR_OK;
}

static weir_status to_number(const conversion *job, weir_value *result)
{
    number_marks marks;
    numeral number;
    int64_t integer;

    weir__marks_of(job->spelling, &marks);
    if (!weir__numeral_read(job->text, job->size, &marks, &number)) {
        if (job->type == WEIR_FLOAT && read_float_word(job, result))
            return WEIR_OK;
        return job->spelling->format ? refuse_by_format(job) : refuse(job, advice_on_marks(job));
    }
    if (job->type == WEIR_FLOAT)
        return to_float(job, &number, result);
    if (job->type == WEIR_DECIMAL) {
        if (!weir__numeral_in_range(&number))
            return refuse(job, "it has more than 100000 digits on one side of its point");
        *result = weir__numeral_to_decimal(&number, job->scratch);
        return WEIR_OK;
    }
    if (!weir__numeral_to_integer(&number, &integer))
        return refuse(job, number.zeros + number.exponent < 0
                               ? "it has a fraction; use decimal"
                               : "it needs over 64 bits; use decimal");
    *result = weir_value_integer(integer);
    return WEIR_OK;
}

/* Booleans */

/* Whether the text is that word, in any letter case. */
static bool is_word(const conversion *job, const char *word, size_t size)
{
    weir_buffer *both = job->scratch;

    weir_text_trim(&word, &size);
    weir_text_upper(word, size, both);
    size_t half = both->size;
    weir_text_upper(job->text, job->size, both);
    bool same =
        !both->failed && both->size == 2 * half && memcmp(both->data, both->data + half, half) == 0;
    both->size = 0;
    return same;
}

static weir_status to_boolean(const conversion *job, weir_value *result)
{
    static const char *const words[] = {"false", "true", "no", "yes", "f",
                                        "t",     "n",    "y",  "off", "on"};
    const char *format = job->spelling->format;
    numeral number;
    int64_t integer;

    if (format != NULL) {
        const char *slash = strchrnul(format, '/');
        *result = weir_value_boolean(is_word(job, format, (size_t)(slash - format)));
        if (result->integer || (*slash == '/' && is_word(job, slash + 1, strlen(slash + 1))))
            return WEIR_OK;
        return refuse_by_format(job);
    }
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        cursor text = {job->text, job->text + job->size};
        if (cursor_take_word(&text, words[i]) && text.at == text.end) {
            *result = weir_value_boolean(i % 2 == 1);
            return WEIR_OK;
        }
    }
    if (!weir__numeral_read(job->text, job->size, NULL, &number) ||
        !weir__numeral_to_integer(&number, &integer) || (integer != 0 && integer != 1))
        return refuse(job, "for words other than true and false or yes and no, give a format such "
                           "as \"ja/nein\"");
    *result = weir_value_boolean(integer == 1);
    return WEIR_OK;
}

/* Dates and timestamps */

static weir_status to_time(const conversion *job, weir_value *result)
{
    const char *format = job->spelling->format, *reason = NULL;
    moment time;

    if (format == NULL)
        reason = weir__moment_read(job->text, job->size, &time);
    else if (!weir__moment_read_format(job->text, job->size, format, &time))
        return refuse_by_format(job);
    if (reason != NULL && *reason == '\0')
        reason = "write it like 2024-01-31, or give its format";
    if (reason == NULL)
        reason = weir__moment_to_timestamp(&time, result);
    if (reason == NULL && job->type == WEIR_DATE && !weir__timestamp_to_date(result))
        reason = "it has a time of day; use timestamp";
    return reason == NULL ? WEIR_OK : refuse(job, reason);
}

/* Text and bytes */

static weir_status to_text(const conversion *job, const weir_value *value, weir_value *result)
{
    if (job->type == WEIR_TEXT && value->type == WEIR_BYTES &&
        weir_text_valid_prefix(job->text, job->size) != job->size)
        return refuse(job, "it is not UTF-8");

    *result = weir_value_text(job->text, job->size);
    result->type = (uint8_t)job->type;
    if (!weir_value_has_bytes(value)) {
        weir_buffer_append(job->scratch, job->text, job->size);
        result->text = job->scratch->data;
    }
    return WEIR_OK;
}

/* Choosing */

static weir_status read_as_type(conversion *job, const weir_value *value, weir_value *result)
{
    if (job->type == WEIR_TEXT || job->type == WEIR_BYTES)
        return to_text(job, value, result);

    weir_text_trim(&job->text, &job->size);
    if (job->size == 0) {
        *result = (weir_value){.type = WEIR_NULL};
        return WEIR_OK;
    }
    switch (job->type) {
    case WEIR_INTEGER:
    case WEIR_DECIMAL:
    case WEIR_FLOAT:
        /* A spelling describes text, not what weir has just printed. */
        if (weir__is_number(value))
            job->spelling = &ANY_SPELLING;
        return to_number(job, result);
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        if (value->type == WEIR_DATE || value->type == WEIR_TIMESTAMP)
            job->spelling = &ANY_SPELLING;
        return to_time(job, result);
    case WEIR_BOOLEAN:
        return to_boolean(job, result);
    default:
        return refuse(job, "nothing converts to that type");
    }
}

__attribute__((noinline)) static weir_status convert_any(weir_value *value, conversion job)
{
    char room[WEIR_VALUE_ROOM];
    weir_value result = *value;
    weir_status status = WEIR_OK;

    if (value->type != job.type && value->type != WEIR_NULL) {
        job.text = weir_value_print(value, room, &job.size);
        status = read_as_type(&job, value, &result);
    }
    if (job.scratch->failed)
        return weir_error_no_memory(job.error);
    if (status != WEIR_OK)
        return status;

    /* An empty cell stays what it was, so that a database still takes it as null. */
    if (result.type != WEIR_NULL && (result.type != WEIR_TEXT || result.size > 0))
        result.flags |= WEIR_CONVERTED;
    *value = result;
    return WEIR_OK;
}

/* What ends a run of digits is never a digit. */
enum { NO_MARK = '0' };

/* The decimal mark, if it is named or a point, and is one byte. */
static char plain_mark(const weir_spelling *spelling)
{
    const char *mark = spelling->decimal_mark;

    if (mark != NULL && mark[0] != '\0')
        return mark[1] == '\0' ? mark[0] : NO_MARK;
    return spelling->thousands_mark != NULL && *spelling->thousands_mark == '.' ? NO_MARK : '.';
}

/* Text as programs write it, which is nearly all text. The result is made in place: a copy of a
 * value that has just been written field by field would wait for each of those writes. */
static inline __attribute__((always_inline)) bool read_plain(weir_value *value, weir_type type,
                                                             char mark)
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
convert_plain(weir_value *const *values, size_t count, weir_type type, char mark)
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

uint64_t weir_values_convert_plain(weir_value *const *values, size_t count, weir_type type,
                                   const weir_spelling *spelling)
{
    spelling = spelling != NULL ? spelling : &ANY_SPELLING;
    if (spelling->format != NULL)
        return count == 0 ? 0 : UINT64_MAX >> (WEIR_PLAIN_BATCH - count);
    /* The commonest types each get a loop of their own. */
    if (type == WEIR_INTEGER)
        return convert_plain(values, count, WEIR_INTEGER, NO_MARK);
    if (type == WEIR_DECIMAL)
        return convert_plain(values, count, WEIR_DECIMAL, plain_mark(spelling));
    return convert_plain(values, count, type, plain_mark(spelling));
}

weir_status weir_value_convert(weir_value *value, weir_type type, const weir_spelling *spelling,
                               weir_buffer *scratch, weir_error *error)
{
    scratch->size = 0;
    spelling = spelling != NULL ? spelling : &ANY_SPELLING;
    if (spelling->format == NULL && convert_plain(&value, 1, type, plain_mark(spelling)) == 0)
        return WEIR_OK;
    return convert_any(value, (conversion){NULL, 0, type, spelling, scratch, error});
}
