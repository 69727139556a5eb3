#include "column_fit.h"

#include "number_fit.h"

#include <string.h>
#include <weir/nested.h>

enum { NANOSECOND_DIGITS = 9 };

const char weir__fit_no_memory[] = "needs more memory than there is";

weir_status weir__keep(weir__keeper keeper, weir_value *value)
{
    if (keeper.record != NULL)
        return weir_record_adopt(keeper.record, value);
    if (!weir_value_has_bytes(value))
        return WEIR_OK;
    value->text = weir_pool_text(keeper.pool, value->text, value->size);
    return value->text == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

static weir__complaint print(weir__keeper keeper, weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);

    *value = weir_value_text(text, size);
    return text != room || weir__keep(keeper, value) == WEIR_OK ? NULL : weir__fit_no_memory;
}

static size_t count_characters(const weir_value *value)
{
    size_t count = 0;

    for (size_t i = 0; i < value->size; i++)
        count += ((unsigned char)value->text[i] & 0xC0U) != 0x80U;
    return count;
}

static weir__complaint fit_text(const weir_db_column *column, weir__keeper keeper,
                                weir_value *value)
{
    if (value->type == WEIR_BYTES) {
        if (weir_text_valid_prefix(value->text, value->size) != value->size)
            return "is not text";
        value->type = WEIR_TEXT;
    }
    if (value->type != WEIR_TEXT && print(keeper, value) != NULL)
        return weir__fit_no_memory;
    if (column->length != 0 && value->size > column->length &&
        count_characters(value) > column->length)
        return "is too long";
    return NULL;
}

/* Other text is JSON itself, which the database checks. */
static weir__complaint fit_json(const weir_db_column *column, weir__keeper keeper,
                                weir_value *value)
{
    bool is_string = value->type == WEIR_TEXT
                         ? value->flags & WEIR_STRING
                         : value->type == WEIR_DATE || value->type == WEIR_TIMESTAMP;
    weir__complaint complaint = NULL;
    weir_buffer scratch = {0};

    if (is_string) {
        weir_value_to_json(value, &scratch);
        *value = weir_value_text(scratch.data, scratch.size);
        scratch.failed = scratch.failed || weir__keep(keeper, value) != WEIR_OK;
    } else if (value->type != WEIR_JSON) {
        complaint = fit_text(column, keeper, value);
    }
    if (complaint == NULL && !is_string && (column->traits & WEIR_DB_PARSED)) {
        if (value->type != WEIR_JSON &&
            !weir_nested_read(value->text, value->size, WEIR_NESTED_DEPTH, value))
            complaint = "is not JSON, or is nested too deeply";
        else if (weir_nested_repeats_key(value, &scratch))
            complaint = "repeats a key, of which the column would keep only the last";
    }
    if (scratch.failed)
        complaint = weir__fit_no_memory;
    weir_buffer_free(&scratch);
    return complaint;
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
    if ((value->flags & WEIR_ZONED) && !(column->traits & WEIR_DB_ZONED)) {
        if (value->scale != 0)
            return "would lose its offset";
        value->flags = 0; /* so that no driver moves it to the session's zone */
    } else if (!(value->flags & WEIR_ZONED) && (column->traits & WEIR_DB_ZONED)) {
        value->flags |= WEIR_DB_SESSION_TIME;
    }

    uint32_t step = 1;
    for (int digits = column->scale; digits < NANOSECOND_DIGITS; digits++)
        step *= 10;
    return value->size % step == 0 ? NULL : weir__fit_rounded;
}

static weir__complaint fit_bytes(weir__keeper keeper, weir_value *value)
{
    static const char not_bytes[] =
        "is not bytes such as \\x00ff; if it is base64, give it the type `bytes` in `types`";

    if (value->type == WEIR_BYTES)
        return NULL;
    if (value->type != WEIR_TEXT ||
        (value->size > 0 && (value->size < 2 || memcmp(value->text, "\\x", 2) != 0)))
        return not_bytes;
    return weir__fit_convert(keeper, value, WEIR_BYTES, not_bytes);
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
            return weir__fit_rounded;
    }
    return NULL;
}

static weir__complaint fit(const weir_db_dialect *dialect, const weir_db_column *column,
                           weir__keeper keeper, weir_value *value)
{
    switch (column->type) {
    case WEIR_TEXT:
        return fit_text(column, keeper, value);
    case WEIR_JSON:
        return fit_json(column, keeper, value);
    case WEIR_INTEGER:
        return weir__fit_integer(column, keeper, value);
    case WEIR_FLOAT:
        return weir__fit_float(dialect, column, value);
    case WEIR_DECIMAL:
        return weir__fit_decimal(dialect, column, keeper, value);
    case WEIR_BOOLEAN:
        return weir__fit_convert(keeper, value, WEIR_BOOLEAN, "is not true or false");
    case WEIR_DATE:
    case WEIR_TIMESTAMP:
        return fit_time(column, value);
    case WEIR_BYTES:
        return fit_bytes(keeper, value);
    default:
        if (value->type == WEIR_BOOLEAN && (column->traits & WEIR_DB_WORDS))
            return print(keeper, value);
        return fit_untyped(column, value);
    }
}

static weir_name text_of(const weir_value *value, char room[WEIR_VALUE_ROOM])
{
    weir_name text;

    text.text = weir_value_print(value, room, &text.size);
    return text;
}

/* Whether a column that holds values of any type leaves this one as it is. */
static bool is_left_alone(const weir_db_column *column, const weir_value *value)
{
    if (column->type == WEIR_NULL || column->type == WEIR_BYTES || value->type == WEIR_BYTES)
        return true;
    if (value->type == WEIR_TEXT)
        return column->type == WEIR_TEXT || !weir__looks_like_number(value);
    return column->type != WEIR_TEXT && (value->type != WEIR_INTEGER || column->type != WEIR_FLOAT);
}

/* Where no value is empty, even the empty string of JSON or of a database means null. */
static bool means_null(const weir_db_column *column, const weir_value *value)
{
    if (value->type != WEIR_TEXT || value->size > 0)
        return value->type == WEIR_NULL;
    if (column->type == WEIR_TEXT || (column->traits & WEIR_DB_HAS_EMPTY))
        return !(value->flags & (WEIR_CONVERTED | WEIR_QUOTED));
    if (column->type == WEIR_JSON)
        return !(value->flags & WEIR_STRING);
    return !(value->flags & WEIR_CONVERTED) ||
           (column->type != WEIR_BYTES && column->type != WEIR_NULL &&
            !(column->traits & WEIR_DB_OWN));
}

static weir__complaint fit_value(const weir_db_dialect *dialect, const weir_db_column *column,
                                 weir__keeper keeper, weir_value *value)
{
    const weir_value given = *value;
    bool is_own = column->traits & WEIR_DB_OWN, is_flexible = column->traits & WEIR_DB_FLEXIBLE;
    char room[WEIR_VALUE_ROOM];

    if (is_own && is_flexible && is_left_alone(column, value))
        return NULL;
    /* A server that parses JSON may not read back even what it has printed. */
    if (is_own && !is_flexible && column->type == WEIR_JSON)
        return column->vet == NULL ? NULL : column->vet(column, text_of(value, room));

    weir__complaint complaint = fit(dialect, column, keeper, value);
    if (complaint == NULL)
        return column->vet == NULL || is_own ? NULL : column->vet(column, text_of(value, room));
    if (complaint == weir__fit_no_memory)
        return complaint;

    /* What a column has given, another of its type holds, whether or not weir can tell. */
    *value = given;
    if (is_own && !is_flexible)
        return NULL;
    if (column->takes == NULL || !column->takes(column, text_of(value, room)) ||
        fit_untyped(column, value) != NULL)
        return complaint;
    return print(keeper, value);
}

/* Most values are this, and need no work. */
static bool is_unlimited_text(const weir_db_column *column, const weir_value *value)
{
    return value->type == WEIR_TEXT && column->type == WEIR_TEXT && column->length == 0 &&
           value->size > 0;
}

weir__complaint weir__fit_values(const weir_db_dialect *dialect, const weir_db_column *columns,
                                 size_t count, weir__keeper keeper, const weir_value *values,
                                 weir_value *fitted, size_t *failed)
{
    bool no_nul = dialect->flags & WEIR_DB_NO_NUL;

    for (size_t i = 0; i < count; i++) {
        const weir_db_column *column = &columns[i];
        weir_value *value = &fitted[i];
        weir__complaint complaint = NULL;

        *value = values[i];
        if (is_unlimited_text(column, value)) {
            if (!no_nul)
                continue;
        } else if (means_null(column, value)) {
            *value = (weir_value){0};
            if (column->traits & WEIR_DB_STAMPS_NULL)
                complaint = "is empty, and would become the present time";
        } else {
            complaint = fit_value(dialect, column, keeper, value);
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
