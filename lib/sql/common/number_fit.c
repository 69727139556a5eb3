#include "number_fit.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <weir/nested.h>

const char weir__fit_rounded[] = "would be rounded";

static const char not_plain[] = "is not a plain number; if it stands for one, say so in `types`";

static const double largest_single = 3.4028235e38; /* as it is printed, a little over FLT_MAX */

static bool is_number(const weir_value *value)
{
    return value->type == WEIR_INTEGER || value->type == WEIR_DECIMAL || value->type == WEIR_FLOAT;
}

weir__complaint weir__fit_convert(weir__keeper keeper, weir_value *value, weir_value_type type,
                                  weir__complaint otherwise)
{
    weir_buffer scratch = {0};
    weir_status status = weir_value_convert(value, type, NULL, &scratch, NULL);

    if (status == WEIR_OK && scratch.size != 0)
        status = weir__keep(keeper, value);
    weir_buffer_free(&scratch);
    if (status == WEIR_NO_MEMORY)
        return weir__fit_no_memory;
    return status == WEIR_OK && value->type != WEIR_NULL ? NULL : otherwise;
}

static size_t span(const weir_value *text, size_t *at, const char *bytes, size_t most)
{
    size_t start = *at;

    while (*at < text->size && *at - start < most && text->text[*at] != '\0' &&
           strchr(bytes, text->text[*at]) != NULL)
        ++*at;
    return *at - start;
}

bool weir__looks_like_number(const weir_value *text)
{
    static const char spaces[] = " \t\n\v\f\r", digits[] = "0123456789";
    size_t at = 0;

    span(text, &at, spaces, SIZE_MAX);
    span(text, &at, "+-", 1);
    size_t count = span(text, &at, digits, SIZE_MAX);
    if (span(text, &at, ".", 1) > 0)
        count += span(text, &at, digits, SIZE_MAX);
    if (span(text, &at, "eE", 1) > 0) {
        span(text, &at, "+-", 1);
        if (span(text, &at, digits, SIZE_MAX) == 0)
            return false;
    }
    span(text, &at, spaces, SIZE_MAX);
    return count > 0 && (at == text->size || text->text[at] == '\0');
}

static bool read_number(weir_value *value)
{
    if (value->type == WEIR_BOOLEAN)
        *value = weir_value_integer(value->integer);
    if (value->type == WEIR_TEXT || value->type == WEIR_JSON)
        return weir_value_read_plain_number(value->text, value->size, value);
    return is_number(value);
}

weir__complaint weir__fit_integer(const weir_db_column *column, weir__keeper keeper,
                                  weir_value *value)
{
    if (!read_number(value))
        return not_plain;
    if (value->type != WEIR_INTEGER) {
        weir__complaint complaint =
            weir__fit_convert(keeper, value, WEIR_INTEGER, "is not a 64-bit integer");
        if (complaint != NULL)
            return complaint;
    }
    if (column->length == 0 || column->length >= sizeof(int64_t))
        return NULL;

    int64_t limit = INT64_C(1) << (column->length * 8 - 1);
    return value->integer < -limit || value->integer >= limit ? "is out of range" : NULL;
}

static bool has_more_decimals(const weir_db_column *column, const weir_value *number)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;

    if (column->scale == WEIR_DB_ANY_SCALE)
        return false;
    if (number->type != WEIR_FLOAT)
        return weir_value_digits(number).needed > column->scale;

    const char *text = weir_value_print(number, room, &size);
    weir_value printed = weir_value_number(text, size);
    return weir_value_digits(&printed).needed > column->scale;
}

static bool single_keeps(double real)
{
    return !isfinite(real) || (double)(float)real == real || weir_float_widen((float)real) == real;
}

static bool is_word(const weir_value *text, const char *word)
{
    return text->size == strlen(word) && memcmp(text->text, word, text->size) == 0;
}

static bool is_json_number(const weir_value *text)
{
    weir_value json;

    return weir_nested_read(text->text, text->size, 0, &json) &&
           (text->text[0] == '-' || isdigit((unsigned char)text->text[0])) &&
           isdigit((unsigned char)text->text[text->size - 1]);
}

/* A float is also written as 1e-7, or as a word. */
static bool read_float(weir_value *value)
{
    if (read_number(value))
        return true;
    if (value->type != WEIR_TEXT)
        return false;
    if (is_word(value, "NaN"))
        *value = weir_value_float(NAN);
    else if (is_word(value, "Infinity") || is_word(value, "-Infinity"))
        *value = weir_value_float(value->text[0] == '-' ? -INFINITY : INFINITY);
    else if (is_json_number(value))
        *value = weir_value_number(value->text, value->size);
    return value->type != WEIR_TEXT;
}

static bool holds_float(const weir_db_dialect *dialect, const weir_db_column *column, double real)
{
    return isfinite(real) || dialect->storage.nan ||
           (isinf(real) && (column->traits & WEIR_DB_FLEXIBLE));
}

weir__complaint weir__fit_float(const weir_db_dialect *dialect, const weir_db_column *column,
                                weir_value *value)
{
    if (!read_float(value))
        return not_plain;

    bool asked = value->type == WEIR_FLOAT && (value->flags & WEIR_CONVERTED);
    if (value->type != WEIR_FLOAT) {
        double real;
        if (has_more_decimals(column, value) || !weir_value_to_double(value, &real))
            return weir__fit_rounded;
        *value = weir_value_float(real);
    } else if (!holds_float(dialect, column, value->real)) {
        return "is not a finite number";
    } else if (!asked && isfinite(value->real) && has_more_decimals(column, value)) {
        return weir__fit_rounded;
    }
    if (column->length != sizeof(float))
        return NULL;
    if (isfinite(value->real) && fabs(value->real) > largest_single)
        return "is out of range";
    if (!asked && !single_keeps(value->real))
        return weir__fit_rounded;
    value->real = (float)value->real;
    return NULL;
}

static weir__complaint fit_exact(const weir_db_column *column, weir__keeper keeper,
                                 weir_value *value)
{
    if (!read_number(value))
        return not_plain;
    if (value->type == WEIR_FLOAT) {
        weir__complaint complaint =
            weir__fit_convert(keeper, value, WEIR_DECIMAL, "is not a finite number");
        if (complaint != NULL)
            return complaint;
    }
    return has_more_decimals(column, value) ? weir__fit_rounded : NULL;
}

static weir__complaint fit_inexact(const weir_db_dialect *dialect, const weir_db_column *column,
                                   weir_value *value)
{
    bool loose = column->traits & WEIR_DB_LOOSE;
    bool was_text = value->type == WEIR_TEXT;
    weir_value number = *value;

    if (!read_number(&number)) {
        if (!loose)
            return not_plain;
        return was_text && weir__looks_like_number(value) ? "would be turned into a number" : NULL;
    }
    if (loose && was_text && number.type == WEIR_DECIMAL && value->text[value->size - 1] == '0')
        return "would lose its trailing zeros";
    *value = number;
    return number.type == WEIR_INTEGER ? NULL : weir__fit_float(dialect, column, value);
}

weir__complaint weir__fit_decimal(const weir_db_dialect *dialect, const weir_db_column *column,
                                  weir__keeper keeper, weir_value *value)
{
    return column->traits & WEIR_DB_INEXACT ? fit_inexact(dialect, column, value)
                                            : fit_exact(column, keeper, value);
}
