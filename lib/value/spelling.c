/* What a weir_spelling means, and whether it makes sense. */
#include "bytes.h"
#include "moment.h"
#include "number.h"

/* Takes the marks from a sample, such as "1.234,5" or "$#,##0.00". A lone mark before three digits
 * is a thousands mark, except after 0. */
static bool marks_of_sample(const char *format, number_marks *marks)
{
    static const char places[] = "#0123456789";
    number_marks found = {0};
    weir__money amount = weir__money_read(format, strlen(format));
    bool has_sign = amount.sign_size > 0 || amount.book_sign != WEIR__NO_BOOK_SIGN;
    const char *sample = has_sign ? amount.number : format;
    const char *end = sample + (has_sign ? amount.size : strlen(format));
    const char *at = sample + strspn(sample, places);
    size_t digits = 0;

    if (at == sample)
        return false;
    for (; at < end; at += found.decimal_size + digits) {
        size_t size = strcspn(at, places);
        bool repeated = found.decimal != NULL && size == found.decimal_size &&
                        memcmp(at, found.decimal, size) == 0;

        found = (number_marks){at, found.decimal, size, found.decimal_size};
        digits = strspn(at + size, places);
        if (digits == 0)
            return false;
        if (at + size + digits == end && digits == 3 &&
            (repeated || (found.thousands == NULL && *sample != '0'))) {
            *marks = (number_marks){.thousands = at, .thousands_size = size};
            return true;
        }
    }
    *marks = found;
    return true;
}

bool weir__marks_of(const weir_spelling *spelling, number_marks *marks)
{
    const char *decimal = spelling->decimal_mark, *thousands = spelling->thousands_mark;

    *marks = (number_marks){decimal, thousands, decimal != NULL ? strlen(decimal) : 0,
                            thousands != NULL ? strlen(thousands) : 0};
    bool known = spelling->format == NULL || marks_of_sample(spelling->format, marks);
    if (marks->decimal_size == 0) {
        marks->decimal = marks->thousands_size == 1 && *marks->thousands == '.' ? "," : ".";
        marks->decimal_size = 1;
    }
    return known;
}

static bool is_mark(const char *mark, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (is_digit(mark[i]) || is_letter(mark[i]) || strchr("+-%", mark[i]) != NULL)
            return false;
    }
    return true;
}

static weir_status check_marks(const weir_spelling *spelling, weir_error *error)
{
    number_marks marks;
    bool known = weir__marks_of(spelling, &marks);
    bool usable = is_mark(marks.decimal, marks.decimal_size) &&
                  is_mark(marks.thousands, marks.thousands_size);

    if (spelling->format != NULL && !(known && usable))
        return weir_error_set(error, WEIR_INVALID,
                              "the format \"%s\" is not a number that shows its marks, such as "
                              "\"1.234,5\" or \"$1,234.5\"",
                              spelling->format);
    if (!usable)
        return weir_error_set(
            error, WEIR_INVALID,
            "decimal_mark and thousands_mark cannot hold a digit, letter or sign");
    if (marks.decimal_size == marks.thousands_size &&
        memcmp(marks.decimal, marks.thousands, marks.decimal_size) == 0)
        return weir_error_set(error, WEIR_INVALID, "decimal_mark and thousands_mark must differ");
    return WEIR_OK;
}

static weir_status check_boolean_format(const char *format, weir_error *error)
{
    const char *slash = strchr(format, '/');

    if (slash != NULL && slash != format && slash[1] != '\0' && strchr(slash + 1, '/') == NULL)
        return WEIR_OK;
    return weir_error_set(error, WEIR_INVALID,
                          "the format \"%s\" is not a word for true and one for false, such as "
                          "\"ja/nein\"",
                          format);
}

weir_status weir_spelling_check(const weir_spelling *spelling, weir_value_type type,
                                weir_error *error)
{
    if (type == WEIR_NULL)
        return weir_error_set(error, WEIR_INVALID, "nothing converts to %s", weir_type_name(type));
    if (spelling == NULL)
        return WEIR_OK;
    if (type == WEIR_INTEGER || type == WEIR_DECIMAL || type == WEIR_FLOAT)
        return check_marks(spelling, error);
    if (spelling->format == NULL)
        return WEIR_OK;
    if (type == WEIR_DATE || type == WEIR_TIMESTAMP)
        return weir__moment_check_format(spelling->format, error);
    if (type == WEIR_BOOLEAN)
        return check_boolean_format(spelling->format, error);
    if (type == WEIR_BYTES)
        return weir__is_bytes_format(spelling->format)
                   ? WEIR_OK
                   : weir_error_set(error, WEIR_INVALID,
                                    "the format of bytes is \"base64\", \"hex\" or \"text\"");
    return weir_error_set(error, WEIR_INVALID, "%s takes no format", weir_type_name(type));
}
