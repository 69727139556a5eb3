/* Fetching a statement's rows, one at a time. */
#include "mariadb.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROOM_FOR_NUMBERS = 400 };

/* The columns are bound with no room, so that a fetch gives only their sizes. */
weir_db_result maria_open_rows(maria *self, maria_statement *statement)
{
    size_t count = mysql_stmt_field_count(statement->handle);

    mysql_free_result(statement->description);
    free(statement->columns);
    free(statement->types);
    statement->description = NULL;
    statement->columns = NULL;
    statement->types = NULL;
    statement->column_count = 0;
    if (count == 0)
        return WEIR_DB_OK;

    statement->description = mysql_stmt_result_metadata(statement->handle);
    statement->columns = calloc(count, sizeof *statement->columns);
    statement->types = calloc(count, sizeof *statement->types);
    if (statement->description == NULL || statement->columns == NULL || statement->types == NULL)
        return weir_db_no_memory(&self->link);
    statement->column_count = count;
    for (size_t i = 0; i < count; i++) {
        MYSQL_BIND *column = &statement->columns[i];
        statement->types[i] =
            maria_type_of(mysql_fetch_field_direct(statement->description, (unsigned)i)).type;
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

/* The library would print a float with too few digits, so only the other types come as text. */
static bool read_column(maria_statement *statement, unsigned index, weir_value *value)
{
    const MYSQL_FIELD *field = mysql_fetch_field_direct(statement->description, index);
    char *room = statement->bytes.data + statement->bytes.size;
    unsigned long size = statement->columns[index].length_value + ROOM_FOR_NUMBERS;
    weir_value_type type = statement->types[index];

    if (type == WEIR_FLOAT) {
        *value = weir_value_float(0);
        if (!fetch_as(statement, index, MYSQL_TYPE_DOUBLE, &value->real,
                      &(unsigned long){sizeof(double)}))
            return false;
        if (field->type == MYSQL_TYPE_FLOAT)
            value->real = weir_float_widen((float)value->real);
        return true;
    }
    if (!fetch_as(statement, index, MYSQL_TYPE_STRING, room, &size))
        return false;
    if (field->type == MYSQL_TYPE_BIT && type == WEIR_INTEGER)
        size = spell_bits(field, room, size);
    *value = type == WEIR_INTEGER || type == WEIR_DECIMAL ? read_number(type, room, size)
                                                          : weir_db_value(type, room, size);
    if (value->type == WEIR_TIMESTAMP && statement->outputs != NULL &&
        statement->outputs[index].declared.zoned)
        value->flags |= WEIR_ZONED;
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
