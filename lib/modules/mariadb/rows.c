/* Fetching a statement's rows, one at a time. */
#include "mariadb.h"

#include <stdlib.h>

enum { BINARY_CHARSET = 63, ROOM_FOR_NUMBERS = 400 };

static weir_value_type type_of(const MYSQL_FIELD *field)
{
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
        return WEIR_INTEGER;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        return WEIR_DECIMAL;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        return WEIR_FLOAT;
    case MYSQL_TYPE_DATE:
        return WEIR_DATE;
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return WEIR_TIMESTAMP;
    case MYSQL_TYPE_TIME:
        return WEIR_TEXT;
    default:
        return field->charsetnr == BINARY_CHARSET ? WEIR_BYTES : WEIR_TEXT;
    }
}

/* The columns are bound with no room, so that a fetch gives only their sizes. */
weir_db_result maria_open_rows(maria *self, maria_statement *statement)
{
    size_t count = mysql_stmt_field_count(statement->handle);

    mysql_free_result(statement->description);
    free(statement->columns);
    statement->description = NULL;
    statement->columns = NULL;
    statement->column_count = 0;
    if (count == 0)
        return WEIR_DB_OK;

    statement->description = mysql_stmt_result_metadata(statement->handle);
    statement->columns = calloc(count, sizeof *statement->columns);
    if (statement->description == NULL || statement->columns == NULL)
        return weir_db_no_memory(&self->link);
    statement->column_count = count;
    for (size_t i = 0; i < count; i++) {
        MYSQL_BIND *column = &statement->columns[i];
        column->buffer_type = MYSQL_TYPE_STRING;
        column->length = &column->length_value;
        column->is_null = &column->is_null_value;
    }
    return mysql_stmt_bind_result(statement->handle, statement->columns) == 0
               ? WEIR_DB_OK
               : maria_fail(self, statement->handle);
}

static bool fetch_as(maria_statement *statement, unsigned index, enum enum_field_types type,
                     void *room, unsigned long *size)
{
    my_bool is_null, is_cut;
    MYSQL_BIND bind = {.buffer_type = type,
                       .buffer = room,
                       .buffer_length = *size,
                       .length = size,
                       .is_null = &is_null,
                       .error = &is_cut};

    return mysql_stmt_fetch_column(statement->handle, &bind, index, 0) == 0;
}

/* The library would print a float with too few digits, so only the other types come as text. */
static bool read_column(maria_statement *statement, unsigned index, weir_value *value)
{
    const MYSQL_FIELD *field = mysql_fetch_field_direct(statement->description, index);
    char *room = statement->bytes.data + statement->bytes.size;
    unsigned long size = statement->columns[index].length_value + ROOM_FOR_NUMBERS;

    if (type_of(field) == WEIR_FLOAT) {
        *value = weir_value_float(0);
        if (!fetch_as(statement, index, MYSQL_TYPE_DOUBLE, &value->real,
                      &(unsigned long){sizeof(double)}))
            return false;
        if (field->type == MYSQL_TYPE_FLOAT)
            value->real = weir_db_widen((float)value->real);
        return true;
    }
    if (!fetch_as(statement, index, MYSQL_TYPE_STRING, room, &size))
        return false;
    *value = weir_db_value(type_of(field), room, size);
    statement->bytes.size += size;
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
    if (*end && code != MYSQL_NO_DATA)
        return maria_fail(self, statement->handle);
    if (*end)
        return statement->changes_rows ? maria_check_warnings(self) : WEIR_DB_OK;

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
