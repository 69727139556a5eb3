#include "column_fit.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { NANOSECOND_DIGITS = 9 };

const char weir__fit_no_memory[] = "needs more memory than there is";

static const char not_plain[] = "is not a plain number; if it stands for one, say so in `types`";
static const char rounded[] = "would be rounded";

static bool is_number(const weir_value *value)
{
    return value->type == WEIR_INTEGER || value->type == WEIR_DECIMAL || value->type == WEIR_FLOAT;
}

/* Converts by worth, which fails rather than round. */
static weir__complaint convert(const weir_record *record, weir_value *value, weir_value_type type,
                               weir__complaint otherwise)
{
    weir_buffer scratch = {0};
    weir_status status = weir_value_convert(value, type, NULL, &scratch, NULL);

    if (status == WEIR_OK && scratch.size != 0)
        status = weir_record_adopt(record, value);
    weir_buffer_free(&scratch);
    if (status == WEIR_NO_MEMORY)
        return weir__fit_no_memory;
    return status == WEIR_OK && value->type != WEIR_NULL ? NULL : otherwise;
}

static weir__complaint print(const weir_record *record, weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);

    *value = weir_value_text(text, size);
    return text != room || weir_record_adopt(record, value) == WEIR_OK ? NULL : weir__fit_no_memory;
}

static size_t count_characters(const weir_value *value)
{
    size_t count = 0;

    for (size_t i = 0; i < value->size; i++)
        count += ((unsigned char)value->text[i] & 0xC0U) != 0x80U;
    return count;
}

/* Errs on the side of yes. */
static bool looks_like_number(const weir_value *value)
{
    bool has_digit = false;
    char before = ' ';

    for (size_t i = 0; i < value->size; before = value->text[i++]) {
        char next = value->text[i];
        bool is_sign = next == '+' || next == '-';
        has_digit |= next >= '0' && next <= '9';
        if (is_sign ? strchr(" \t\n\v\f\reE", before) == NULL
                    : strchr("0123456789.eE \t\n\v\f\r", next) == NULL)
            return false;
    }
    return has_digit;
}

static weir__complaint fit_text(const weir_db_column *column, const weir_record *record,
                                weir_value *value)
{
    if (value->type == WEIR_BYTES) {
        if (weir_text_valid_prefix(value->text, value->size) != value->size)
            return "is not text";
        value->type = WEIR_TEXT;
    }
    if (value->type != WEIR_TEXT && print(record, value) != NULL)
        return weir__fit_no_memory;
    if (column->length != 0 && value->size > column->length &&
        count_characters(value) > column->length)
        return "is too long";
    return NULL;
}

static bool read_number(weir_value *value)
{
    if (value->type == WEIR_BOOLEAN)
        *value = weir_value_integer(value->integer);
    if (value->type == WEIR_TEXT)
        return weir_value_read_plain_number(value->text, value->size, value);
    return is_number(value);
}

static weir__complaint fit_integer(const weir_db_column *column, const weir_record *record,
                                   weir_value *value)
{
    if (!read_number(value))
        return not_plain;
    if (value->type != WEIR_INTEGER) {
        weir__complaint complaint = convert(record, value, WEIR_INTEGER, "is not a 64-bit integer");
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
    return !isfinite(real) || (double)(float)real == real || weir_db_widen((float)real) == real;
}

static weir__complaint fit_float(const weir_db_dialect *dialect, const weir_db_column *column,
                                 weir_value *value)
{
    if (!read_number(value))
        return not_plain;

    bool asked = value->type == WEIR_FLOAT && (value->flags & WEIR_CONVERTED);
    if (value->type != WEIR_FLOAT) {
        double real;
        if (has_more_decimals(column, value) || !weir_value_to_double(value, &real))
            return rounded;
        *value = weir_value_float(real);
    } else if (!isfinite(value->real) && !(dialect->flags & WEIR_DB_NAN)) {
        return "is not a finite number";
    } else if (!asked && isfinite(value->real) && has_more_decimals(column, value)) {
        return rounded;
    }
    if (column->length != sizeof(float))
        return NULL;
    if (isfinite(value->real) && fabs(value->real) > FLT_MAX)
        return "is out of range";
    return asked || single_keeps(value->real) ? NULL : rounded;
}

static weir__complaint fit_decimal(const weir_db_column *column, const weir_record *record,
                                   weir_value *value)
{
    if (!read_number(value))
        return not_plain;
    if (value->type == WEIR_FLOAT) {
        weir__complaint complaint = convert(record, value, WEIR_DECIMAL, "is not a finite number");
        if (complaint != NULL)
            return complaint;
    }
    return has_more_decimals(column, value) ? rounded : NULL;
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
        return was_text && looks_like_number(value) ? "would be turned into a number" : NULL;
    }
    if (loose && was_text && number.type == WEIR_DECIMAL && value->text[value->size - 1] == '0')
        return "would lose its trailing zeros";
    *value = number;
    return number.type == WEIR_INTEGER ? NULL : fit_float(dialect, column, value);
}

static weir__complaint fit_time(const weir_db_column *column, weir_value *value)
{
    if (value->type == WEIR_TEXT && !weir_value_read_iso_time(value->text, value->size, value))
        return "is not an ISO 8601 date or time; if it stands for one, say so in `types`";
    if (value->type == WEIR_DATE && column->type == WEIR_TIMESTAMP)
        *value = (weir_value){.type = WEIR_TIMESTAMP, .integer = value->integer * WEIR_DAY_SECONDS};
    if (value->type != column->type)
        return column->type == WEIR_DATE ? "is not a date" : "is not a timestamp";
    if (value->type == WEIR_DATE)
        return NULL;
    if ((value->flags & WEIR_ZONED) && value->scale != 0 && !(column->traits & WEIR_DB_ZONED))
        return "would lose its offset";

    uint32_t step = 1;
    for (int digits = column->scale; digits < NANOSECOND_DIGITS; digits++)
        step *= 10;
    return value->size % step == 0 ? NULL : rounded;
}

static weir__complaint fit_bytes(const weir_record *record, weir_value *value)
{
    weir__complaint complaint = value->type == WEIR_BYTES ? NULL : print(record, value);

    value->type = WEIR_BYTES;
    return complaint;
}

/* The database reads the text by its own rules, and would round each number in it in silence. */
static weir__complaint fit_untyped(const weir_db_column *column, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size = 0, place = 0; /* of the next digit after a point; 0 outside a fraction */
    const char *text =
        column->scale == WEIR_DB_ANY_SCALE ? "" : weir_value_print(value, room, &size);

    for (size_t i = 0; i < size; i++) {
        if (text[i] < '0' || text[i] > '9')
            place = text[i] == '.';
        else if (place > 0 && place++ > (size_t)column->scale && text[i] != '0')
            return rounded;
    }
    return NULL;
}

static weir__complaint fit(const weir_db_dialect *dialect, const weir_db_column *column,
                           const weir_record *record, weir_value *value)
{
    switch (column->type) {
    case WEIR_TEXT:
    case WEIR_JSON:
        return fit_text(column, record, value);
    case WEIR_INTEGER:
        return fit_integer(column, record, value);
    case WEIR_FLOAT:
        return fit_float(dialect, column, value);
    case WEIR_DECIMAL:
        return column->traits & WEIR_DB_INEXACT ? fit_inexact(dialect, column, value)
                                                : fit_decimal(column, record, value);
    case WEIR_BOOLEAN:
        return convert(record, value, WEIR_BOOLEAN, "is not true or false");
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        return fit_time(column, value);
    case WEIR_BYTES:
        return fit_bytes(record, value);
    default:
        if (value->type == WEIR_BOOLEAN && (column->traits & WEIR_DB_WORDS))
            return print(record, value);
        return fit_untyped(column, value);
    }
}

static weir__complaint vet(const weir_db_column *column, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    weir_name text;

    text.text = weir_value_print(value, room, &text.size);
    return column->vet(column, text);
}

/* Where no value is empty, even the empty string of JSON or of a database means null. */
static bool means_null(const weir_db_column *column, const weir_value *value)
{
    return weir__is_blank(value) ||
           (value->type == WEIR_TEXT && value->size == 0 && column->type != WEIR_TEXT &&
            column->type != WEIR_BYTES && column->type != WEIR_NULL);
}

weir__complaint weir__fit_row(const weir_db_dialect *dialect, const weir_db_column *columns,
                              size_t count, const weir_record *record, const weir_value *values,
                              weir_value *fitted, size_t *failed)
{
    bool no_nul = dialect->flags & WEIR_DB_NO_NUL;

    for (size_t i = 0; i < count; i++) {
        const weir_db_column *column = &columns[i];
        weir_value *value = &fitted[i];
        weir__complaint complaint = NULL;

        *value = values[i];
        if (means_null(column, value)) {
            *value = (weir_value){0};
            if (column->traits & WEIR_DB_STAMPS_NULL)
                complaint = "is empty, and would become the present time";
        } else if (value->type != WEIR_TEXT || column->type != WEIR_TEXT || column->length != 0) {
            complaint = fit(dialect, column, record, value);
            if (column->vet != NULL && complaint == NULL)
                complaint = vet(column, value);
        }
        if (complaint == NULL && no_nul && value->type == WEIR_TEXT && value->size != 0 &&
            memchr(value->text, '\0', value->size) != NULL)
            complaint = "holds a NUL character, which this database cannot store";
        if (complaint != NULL) {
            *failed = i;
            return complaint;
        }
    }
    return NULL;
}
