/* Fetching a statement's rows, one at a time. */
#include "mariadb.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROOM_FOR_NUMBERS = 400, VECTOR_TYPE = 242 };

/* The library would print these with printf, and do so twice. */
static void bind_natively(const MYSQL_FIELD *field, weir_value_type type, MYSQL_BIND *column,
                          maria_native *room)
{
    if (type == WEIR_DATE || type == WEIR_TIMESTAMP)
        column->buffer_type = field->type;
    else if (type == WEIR_FLOAT)
        column->buffer_type = MYSQL_TYPE_DOUBLE;
    else if (type == WEIR_INTEGER && field->type != MYSQL_TYPE_BIT)
        column->buffer_type = MYSQL_TYPE_LONGLONG;
    else
        return;
    column->buffer = room;
    column->is_unsigned = type == WEIR_INTEGER && (field->flags & UNSIGNED_FLAG);
}

/* The other columns are bound with no room, so that a fetch gives only their sizes. */
weir_db_result maria_open_rows(maria *self, maria_statement *statement)
{
    size_t count = mysql_stmt_field_count(statement->handle);

    mysql_free_result(statement->description);
    free(statement->columns);
    free(statement->types);
    free(statement->natives);
    statement->description = NULL;
    statement->columns = NULL;
    statement->types = NULL;
    statement->natives = NULL;
    statement->column_count = 0;
    if (count == 0)
        return WEIR_DB_OK;

    /* The library does not know MySQL's vectors, which are sent as bytes are. */
    for (size_t i = 0; i < count; i++) {
        if (statement->handle->fields[i].type == (enum enum_field_types)VECTOR_TYPE)
            statement->handle->fields[i].type = MYSQL_TYPE_BLOB;
    }
    statement->description = mysql_stmt_result_metadata(statement->handle);
    statement->columns = calloc(count, sizeof *statement->columns);
    statement->types = calloc(count, sizeof *statement->types);
    statement->natives = calloc(count, sizeof *statement->natives);
    if (statement->description == NULL || statement->natives == NULL ||
        statement->columns == NULL || statement->types == NULL)
        return weir_db_no_memory(&self->link);
    statement->column_count = count;
    for (size_t i = 0; i < count; i++) {
        MYSQL_BIND *column = &statement->columns[i];
        const MYSQL_FIELD *field = mysql_fetch_field_direct(statement->description, (unsigned)i);

        statement->types[i] = maria_type_of(field).type;
        column->buffer_type = MYSQL_TYPE_STRING;
        bind_natively(field, statement->types[i], column, &statement->natives[i]);
        column->length = &column->length_value;
        column->is_null = &column->is_null_value;
    }
    return mysql_stmt_bind_result(statement->handle, statement->columns) == 0
               ? WEIR_DB_OK
               : maria_fail(self, statement->handle);
}

static bool fetch_text(maria_statement *statement, unsigned index, void *room, unsigned long *size)
{
    my_bool is_null, is_cut;
    MYSQL_BIND bind = {.buffer_type = MYSQL_TYPE_STRING,
                       .buffer = room,
                       .buffer_length = *size,
                       .length = size,
                       .is_null = &is_null,
                       .error = &is_cut};

    return mysql_stmt_fetch_column(statement->handle, &bind, index, 0) == 0;
}

/* Rewrites the bytes of a BIT as digits, and returns how many. A view's expression has digits. */
static size_t spell_bits(const MYSQL_FIELD *field, char *bytes, size_t size)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[i];
    if (size != (field->length + 7) / 8 || (field->length < 64 && bits >> field->length != 0))
        return size;
    return (size_t)snprintf(bytes, ROOM_FOR_NUMBERS, "%" PRIu64, bits);
}

/* ZEROFILL and YEAR have zeros in front. */
static weir_value read_number(weir_value_type type, const char *text, size_t size)
{
    for (; size > 1 && text[0] == '0' && isdigit((unsigned char)text[1]); size--)
        text++;
    return weir_db_value(type, text, size);
}

static char *put_digits(char *out, unsigned long number, size_t count, char after)
{
    for (size_t i = count; i > 0; i--, number /= 10)
        out[i - 1] = (char)('0' + number % 10);
    out[count] = after;
    return out + count + 1;
}

/* Returns false if weir has no such date, as for 0000-00-00. */
static bool read_time(const MYSQL_TIME *time, weir_value_type type, weir_value *value)
{
    char text[sizeof "0000-00-00 00:00:00"], *at = text;

    at = put_digits(at, time->year, strlen("0000"), '-');
    at = put_digits(at, time->month, 2, '-');
    at = put_digits(at, time->day, 2, ' ');
    if (type == WEIR_TIMESTAMP) {
        at = put_digits(at, time->hour, 2, ':');
        at = put_digits(at, time->minute, 2, ':');
        at = put_digits(at, time->second, 2, '\0');
    }
    if (!weir_value_read_iso_time(text, (size_t)(at - text) - 1, value))
        return false;
    value->size = (uint32_t)time->second_part * 1000;
    return true;
}

/* Returns false if the value must be read as text. */
static bool read_native(const maria_statement *statement, unsigned index, weir_value *value)
{
    const MYSQL_BIND *column = &statement->columns[index];
    const maria_native *native = column->buffer;
    weir_value_type type = statement->types[index];

    if (native == NULL)
        return false;
    if (type == WEIR_INTEGER) {
        *value = weir_value_integer(native->integer);
        return !column->is_unsigned || native->integer >= 0;
    }
    if (type != WEIR_FLOAT)
        return read_time(&native->time, type, value);

    bool is_single =
        mysql_fetch_field_direct(statement->description, index)->type == MYSQL_TYPE_FLOAT;
    *value = weir_value_float(is_single ? weir_float_widen((float)native->real) : native->real);
    return true;
}

static bool read_text(maria_statement *statement, unsigned index, weir_value *value)
{
    const MYSQL_FIELD *field = mysql_fetch_field_direct(statement->description, index);
    char *room = statement->bytes.data + statement->bytes.size;
    unsigned long size = statement->columns[index].length_value + ROOM_FOR_NUMBERS;
    weir_value_type type = statement->types[index];

    if (!fetch_text(statement, index, room, &size))
        return false;
    if (field->type == MYSQL_TYPE_BIT && type == WEIR_INTEGER)
        size = spell_bits(field, room, size);
    *value = type == WEIR_INTEGER || type == WEIR_DECIMAL ? read_number(type, room, size)
                                                          : weir_db_value(type, room, size);
    statement->bytes.size += size;
    return true;
}

static bool read_column(maria_statement *statement, unsigned index, weir_value *value)
{
    if (!read_native(statement, index, value) && !read_text(statement, index, value))
        return false;
    if (value->type == WEIR_TIMESTAMP && statement->outputs != NULL &&
        statement->outputs[index].declared.zoned)
        value->flags |= WEIR_ZONED;
    return true;
}

weir_db_result maria_fetch(weir_db_link *link, weir_db_statement *prepared, weir_value *row,
                           bool *end)
{
    maria *self = maria_enter(link);
    maria_statement *statement = prepared->handle;
    int code = statement->column_count == 0 ? MYSQL_NO_DATA : mysql_stmt_fetch(statement->handle);
    size_t room = 0;

    *end = code != 0 && code != MYSQL_DATA_TRUNCATED;
    statement->is_open = !*end;
    if (*end)
        return maria_restore_zone(self, code != MYSQL_NO_DATA ? maria_fail(self, statement->handle)
                                        : statement->changes_rows ? maria_check_warnings(self)
                                                                  : WEIR_DB_OK);

    for (size_t i = 0; i < statement->column_count; i++)
        room += statement->columns[i].length_value + ROOM_FOR_NUMBERS;
    statement->bytes.size = 0;
    if (weir_buffer_reserve(&statement->bytes, room) == NULL)
        return weir_db_no_memory(link);
    for (unsigned i = 0; i < statement->column_count; i++) {
        row[i] = (weir_value){0};
        if (!statement->columns[i].is_null_value && !read_column(statement, i, &row[i]))
            return maria_fail(self, statement->handle);
    }
    return WEIR_DB_OK;
}
