/* Binding values: one row, or an array of rows whose columns each have one type. */
#include "mariadb.h"

#include <math.h>
#include <stdalign.h>
#include <string.h>
#include <time.h>

enum {
    ARRAY_SIZE = 1 << 20,
    PACKET_OVERHEAD = 1024,
    FIELD_OVERHEAD = 16,
};

static const int64_t YEAR_1000 = -30610224000, YEAR_10000 = 253402300800; /* in seconds from 1970 */

_Static_assert(sizeof(MYSQL_TIME) + alignof(MYSQL_TIME) <= WEIR_VALUE_ROOM,
               "a time fits a value's room");

/* One parameter, for each row. */
typedef struct column_arrays {
    union cell {
        int64_t integer;
        double real;
        const char *text;
    } * cells;
    unsigned long *sizes;
    char *indicators;
} column_arrays;

static enum enum_field_types type_of(const weir_value *value)
{
    switch (value->type) {
    case WEIR_NULL:
        return MYSQL_TYPE_NULL;
    case WEIR_INTEGER:
    case WEIR_BOOLEAN:
        return MYSQL_TYPE_LONGLONG;
    case WEIR_FLOAT:
        return MYSQL_TYPE_DOUBLE;
    case WEIR_DECIMAL:
        return MYSQL_TYPE_NEWDECIMAL;
    case WEIR_BYTES:
        return MYSQL_TYPE_BLOB;
    default:
        return MYSQL_TYPE_STRING;
    }
}

/* Values of unlike types all go as text, or as decimals if that is what they all are. */
static enum enum_field_types common_type(const weir_value *values, size_t width, size_t count)
{
    enum enum_field_types common = MYSQL_TYPE_NULL;

    for (size_t row = 0; row < count; row++) {
        enum enum_field_types type = type_of(&values[row * width]);
        bool exact = (type == MYSQL_TYPE_LONGLONG || type == MYSQL_TYPE_NEWDECIMAL) &&
                     (common == MYSQL_TYPE_LONGLONG || common == MYSQL_TYPE_NEWDECIMAL);

        if (common == MYSQL_TYPE_NULL)
            common = type;
        else if (type != MYSQL_TYPE_NULL && type != common)
            common = exact ? MYSQL_TYPE_NEWDECIMAL : MYSQL_TYPE_STRING;
    }
    return common == MYSQL_TYPE_NULL ? MYSQL_TYPE_STRING : common;
}

/* Text and times cost the server less in the form that their column stores. Bytes go into a column
 * unconverted, so they can stand for text only where that is in UTF-8 too. */
static enum enum_field_types stored_type(const weir_db_column *column, const weir_value *values,
                                         size_t width, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        const weir_value *value = &values[row * width];
        if (value->type != WEIR_NULL && value->type != column->type)
            return MYSQL_TYPE_STRING;
        if (value->type == WEIR_TIMESTAMP &&
            (value->integer < YEAR_1000 || value->integer >= YEAR_10000))
            return MYSQL_TYPE_STRING;
    }
    if (column->type == WEIR_TIMESTAMP)
        return MYSQL_TYPE_DATETIME;
    return column->type == WEIR_TEXT && column->vet == NULL &&
                   strstr(column->declared, " COLLATE utf8mb4_") != NULL
               ? MYSQL_TYPE_BLOB
               : MYSQL_TYPE_STRING;
}

/* A packet that is too large would cost the connection. */
size_t maria_rows_that_fit(const maria *self, const weir_value *values, size_t width, size_t count)
{
    size_t size = PACKET_OVERHEAD, rows = 0;

    for (; rows < count && size < ARRAY_SIZE; rows++) {
        for (size_t i = 0; i < width; i++, values++)
            size +=
                FIELD_OVERHEAD + (weir_value_has_bytes(values) ? values->size : WEIR_VALUE_ROOM);
        if (size > self->max_packet)
            break;
    }
    return rows;
}

static bool is_fixed(enum enum_field_types type)
{
    return type == MYSQL_TYPE_LONGLONG || type == MYSQL_TYPE_DOUBLE;
}

static void fill_text(maria *self, weir_value value, const char **text, unsigned long *length)
{
    char *room = self->bytes.data + self->bytes.size;
    size_t size = value.size;

    if (value.type ==
        WEIR_TIMESTAMP) /* MariaDB reads no offsets, and a moment is local time by now */
        value = (weir_value){.type = WEIR_TIMESTAMP, .integer = value.integer, .size = value.size};
    if (value.type == WEIR_BOOLEAN)
        value = weir_value_integer(value.integer);
    *text = weir_value_has_bytes(&value) ? value.text : weir_value_print(&value, room, &size);
    *text = size == 0 ? "" : *text;
    *length = size;
    self->bytes.size += *text == room ? size : 0;
}

static const char *fill_time(maria *self, const weir_value *value)
{
    size_t start = (self->bytes.size + alignof(MYSQL_TIME) - 1) & ~(alignof(MYSQL_TIME) - 1);
    struct tm parts = {0};

    if (value->type == WEIR_NULL)
        return "";
    gmtime_r(&(time_t){value->integer}, &parts);
    *(MYSQL_TIME *)(self->bytes.data + start) =
        (MYSQL_TIME){.year = (unsigned)(parts.tm_year + 1900),
                     .month = (unsigned)parts.tm_mon + 1,
                     .day = (unsigned)parts.tm_mday,
                     .hour = (unsigned)parts.tm_hour,
                     .minute = (unsigned)parts.tm_min,
                     .second = (unsigned)parts.tm_sec,
                     .second_part = value->size / 1000,
                     .time_type = MYSQL_TIMESTAMP_DATETIME};
    self->bytes.size = start + sizeof(MYSQL_TIME);
    return self->bytes.data + start;
}

/* Returns false if a value cannot be sent. */
static bool fill_column(maria *self, enum enum_field_types type, const column_arrays *arrays,
                        const weir_value *values, size_t width, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        const weir_value *value = &values[row * width];

        if (value->type == WEIR_FLOAT && !isfinite(value->real))
            return false;
        arrays->indicators[row] =
            value->type == WEIR_NULL ? STMT_INDICATOR_NULL : STMT_INDICATOR_NONE;
        if (is_fixed(type))
            arrays->cells[row].integer = value->integer; /* or the bits of `real` */
        else if (type == MYSQL_TYPE_DATETIME)
            arrays->cells[row].text = fill_time(self, value);
        else
            fill_text(self, *value, &arrays->cells[row].text, &arrays->sizes[row]);
    }
    return true;
}

static MYSQL_BIND bind_array(enum enum_field_types type, const column_arrays *arrays)
{
    return (MYSQL_BIND){.buffer_type = type,
                        .buffer = arrays->cells,
                        .length =
                            is_fixed(type) || type == MYSQL_TYPE_DATETIME ? NULL : arrays->sizes,
                        .u.indicator = arrays->indicators};
}

/* Outside an array, null is a type, and text is not behind a further pointer. */
static MYSQL_BIND bind_one(enum enum_field_types type, const column_arrays *arrays)
{
    if (*arrays->indicators == STMT_INDICATOR_NULL)
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_NULL};
    if (is_fixed(type))
        return (MYSQL_BIND){.buffer_type = type, .buffer = arrays->cells};
    return (MYSQL_BIND){
        .buffer_type = type, .buffer = (void *)arrays->cells->text, .length = arrays->sizes};
}

weir_db_result maria_bind(maria *self, const weir_db_statement *prepared, const weir_value *values,
                          size_t count)
{
    MYSQL_STMT *statement = ((maria_statement *)prepared->handle)->handle;
    size_t width = prepared->parameter_count;
    size_t total = width * count;
    unsigned array_size = count > 1 ? (unsigned)count : 0;

    if (width == 0)
        return maria_drain(&self->link);
    self->bytes.size = 0;
    MYSQL_BIND *binds = (MYSQL_BIND *)weir_buffer_reserve(&self->binds, width * sizeof *binds);
    union cell *cells = (union cell *)weir_buffer_reserve(
        &self->cells, total * (sizeof *cells + sizeof(unsigned long) + 1));
    if (binds == NULL || cells == NULL ||
        !weir_buffer_reserve(&self->bytes, total * WEIR_VALUE_ROOM))
        return weir_db_no_memory(&self->link);

    unsigned long *sizes = (unsigned long *)(cells + total);
    char *indicators = (char *)(sizes + total);
    bool is_finite = true;
    for (size_t i = 0; i < width && is_finite; i++) {
        column_arrays arrays = {cells + i * count, sizes + i * count, indicators + i * count};
        enum enum_field_types type = common_type(values + i, width, count);

        if (type == MYSQL_TYPE_STRING && prepared->stored_in != NULL && count > 1)
            type = stored_type(&prepared->stored_in[i], values + i, width, count);

        is_finite = fill_column(self, type, &arrays, values + i, width, count);
        if (is_finite)
            binds[i] = count > 1 ? bind_array(type, &arrays) : bind_one(type, &arrays);
    }

    /* Until here, the server may still have been at work on the rows before. */
    weir_db_result earlier = maria_drain(&self->link);
    if (earlier != WEIR_DB_OK)
        return earlier;
    if (!is_finite)
        return weir_db_fail(&self->link, WEIR_DB_REFUSED, "%s cannot store NaN or infinity",
                            self->is_mysql ? "MySQL" : "MariaDB");
    if (mysql_stmt_attr_set(statement, STMT_ATTR_ARRAY_SIZE, &array_size) != 0 ||
        mysql_stmt_bind_param(statement, binds) != 0)
        return maria_fail(self, statement);
    return WEIR_DB_OK;
}
