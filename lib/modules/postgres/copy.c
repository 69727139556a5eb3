/* COPY: binary where every value has an exact encoding for its column, and text otherwise. */
#include "postgres.h"

#include <endian.h>
#include <string.h>

enum {
    DAYS_BEFORE_2000 = 10957,
    JSONB_VERSION = 1,
    NUMERIC_BASE = 10000,
    NUMERIC_NEGATIVE = 0x4000,
    MAX_NUMERIC_GROUPS = 7,
    MAX_FIXED_SIZE = 4 + 8 + 2 * MAX_NUMERIC_GROUPS, /* of a field without bytes of its own */
    /* A server reads a whole message before it starts on the rows in it. */
    MESSAGE_SIZE = 60 << 10,
};

static const char binary_header[19] = "PGCOPY\n\377\r\n";

static char *put16(char *out, uint16_t number)
{
    return mempcpy(out, &(uint16_t){htobe16(number)}, sizeof number);
}

static char *put32(char *out, uint32_t number)
{
    return mempcpy(out, &(uint32_t){htobe32(number)}, sizeof number);
}

static char *put64(char *out, uint64_t number)
{
    return mempcpy(out, &(uint64_t){htobe64(number)}, sizeof number);
}

static char *put_sized(char *out, uint32_t size, uint64_t bits)
{
    out = put32(out, size);
    return size == 8   ? put64(out, bits)
           : size == 4 ? put32(out, (uint32_t)bits)
                       : put16(out, (uint16_t)bits);
}

static char *put_float(char *out, uint32_t size, double real)
{
    float single = size == sizeof single ? (float)real : 0;
    uint32_t narrow;
    uint64_t wide;

    memcpy(&narrow, &single, sizeof narrow);
    memcpy(&wide, &real, sizeof wide);
    return put_sized(out, size, size == sizeof single ? narrow : wide);
}

/* Groups of four digits, which line up with the decimal point. */
static char *put_numeric(char *out, int64_t integer, int scale)
{
    static const uint64_t powers[] = {1, 10, 100, 1000};
    uint64_t rest = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    uint16_t groups[MAX_NUMERIC_GROUPS];
    int count = 0, odd = scale % 4;

    if (odd != 0) {
        groups[count++] = (uint16_t)(rest % powers[odd] * powers[4 - odd]);
        rest /= powers[odd];
    }
    for (; rest != 0; rest /= NUMERIC_BASE)
        groups[count++] = (uint16_t)(rest % NUMERIC_BASE);

    out = put32(out, (uint32_t)(8 + 2 * count));
    out = put16(out, (uint16_t)count);
    out = put16(out, (uint16_t)(count - 1 - (scale + 3) / 4));
    out = put16(out, integer < 0 ? NUMERIC_NEGATIVE : 0);
    out = put16(out, (uint16_t)scale);
    while (count > 0)
        out = put16(out, groups[--count]);
    return out;
}

/* NULL if it must go as text. */
static char *put_timestamp(char *out, const weir_db_column *column, const weir_value *value)
{
    int64_t microseconds;

    /* Only the server knows which time zone a local time is taken in. */
    if ((column->traits & WEIR_DB_ZONED) && !(value->flags & WEIR_ZONED))
        return NULL;
    if (__builtin_mul_overflow(value->integer - (int64_t)DAYS_BEFORE_2000 * WEIR_DAY_SECONDS,
                               1000000, &microseconds))
        return NULL;
    return put_sized(out, 8, (uint64_t)microseconds + value->size / 1000);
}

size_t postgres_binary_room(const weir_value *value)
{
    return MAX_FIXED_SIZE + (value->type == WEIR_TIMESTAMP ? 0 : (size_t)value->size);
}

char *postgres_put_value(char *out, const weir_db_column *column, const weir_value *value)
{
    bool is_jsonb = column->traits & WEIR_DB_PARSED;

    if (value->type == WEIR_NULL)
        return put32(out, UINT32_MAX);
    if (value->type == WEIR_TEXT && column->type != WEIR_TEXT && column->type != WEIR_JSON)
        return NULL;
    switch (column->type) {
    case WEIR_TEXT:
    case WEIR_JSON:
    case WEIR_BYTES:
        out = put32(out, value->size + is_jsonb);
        if (is_jsonb)
            *out++ = JSONB_VERSION;
        return value->size == 0 ? out : mempcpy(out, value->text, value->size);
    case WEIR_INTEGER:
        return put_sized(out, column->length, (uint64_t)value->integer);
    case WEIR_FLOAT:
        return put_float(out, column->length, value->real);
    case WEIR_BOOLEAN:
        return mempcpy(put32(out, 1), value->integer ? "\1" : "", 1);
    case WEIR_DATE:
        return put_sized(out, 4, (uint64_t)(value->integer - DAYS_BEFORE_2000));
    case WEIR_TIMESTAMP:
        return put_timestamp(out, column, value);
    case WEIR_DECIMAL:
        if ((value->flags & WEIR_SPELLED) || value->scale < 0 || value->scale > WEIR_DECIMAL_SCALE)
            return NULL;
        return put_numeric(out, value->integer, value->type == WEIR_DECIMAL ? value->scale : 0);
    default:
        return NULL;
    }
}

/* Returns false if the rows must go as text. */
static bool write_binary(const weir_db_rows *rows, weir_buffer *bytes)
{
    const weir_value *values = rows->values;

    /* A type that weir does not know may have no binary form, even for a null. */
    for (size_t i = 0; i < rows->width; i++) {
        if (rows->columns[i].type == WEIR_NULL)
            return false;
    }
    for (size_t row = 0; row < rows->count; row++, values += rows->width) {
        size_t room = 2;
        for (size_t i = 0; i < rows->width; i++)
            room += postgres_binary_room(&values[i]);

        char *out = weir_buffer_reserve(bytes, room);
        if (out == NULL)
            return true;
        out = put16(out, (uint16_t)rows->width);
        for (size_t i = 0; i < rows->width && out != NULL; i++)
            out = postgres_put_value(out, &rows->columns[i], &values[i]);
        if (out == NULL)
            return false;
        bytes->size = (size_t)(out - bytes->data);
    }
    return true;
}

/* With every backslash doubled, no value can be taken for a null or for the end of the data. */
static void write_text(const weir_db_rows *rows, weir_buffer *bytes)
{
    static const char special[] = "\\\n\r\t", escapes[] = "\\nrt";
    weir_buffer field = {0};

    for (size_t i = 0; i < rows->count * rows->width; i++) {
        field.size = 0;
        if (rows->values[i].type == WEIR_NULL)
            weir_buffer_append(bytes, "\\N", 2);
        else
            postgres_print(&rows->values[i], &field);
        for (size_t at = 0, plain = 0; at < field.size; at++) {
            const char *found = memchr(special, field.data[at], sizeof special - 1);
            if (found == NULL && at + 1 < field.size)
                continue;
            weir_buffer_append(bytes, field.data + plain, at + (found == NULL) - plain);
            if (found != NULL)
                weir_buffer_append(bytes, (char[]){'\\', escapes[found - special]}, 2);
            plain = at + 1;
        }
        weir_buffer_append(bytes, (i + 1) % rows->width == 0 ? "\n" : "\t", 1);
    }
    bytes->failed |= field.failed;
    weir_buffer_free(&field);
}

static weir_db_result put_data(postgres *self, const char *data, size_t size)
{
    /* What was queued last time must have left, which bounds libpq's buffer. */
    weir_db_result result = postgres_flush(self);

    for (size_t at = 0; at < size && result == WEIR_DB_OK; at += MESSAGE_SIZE) {
        size_t part = size - at < MESSAGE_SIZE ? size - at : MESSAGE_SIZE;
        if (PQputCopyData(self->connection, data + at, (int)part) != 1)
            result = postgres_fail(self);
    }
    return result == WEIR_DB_OK && PQflush(self->connection) < 0 ? postgres_fail(self) : result;
}

weir_db_result postgres_start_copy(postgres *self, const char *sql, ExecStatusType direction)
{
    PGresult *answer = NULL;
    weir_db_result result =
        PQsendQuery(self->connection, sql) ? postgres_next(self, &answer) : postgres_fail(self);

    if (result == WEIR_DB_OK && PQresultStatus(answer) != direction) {
        result = postgres_judge(self, answer);
        if (result != WEIR_DB_LOST && postgres_finish(self, NULL) == WEIR_DB_LOST)
            result = WEIR_DB_LOST;
    }
    PQclear(answer);
    return result;
}

static weir_db_result begin_copy(postgres *self, const char *into, postgres_copying kind)
{
    weir_buffer sql = {0};

    weir_buffer_printf(&sql, "COPY %s FROM STDIN (FORMAT %s)", into,
                       kind == POSTGRES_BINARY_COPY ? "binary" : "text");
    weir_db_result result = sql.failed ? weir_db_no_memory(&self->link)
                                       : postgres_start_copy(self, sql.data, PGRES_COPY_IN);
    weir_buffer_free(&sql);
    if (result != WEIR_DB_OK)
        return result;
    self->copying = kind;
    return kind == POSTGRES_BINARY_COPY ? put_data(self, binary_header, sizeof binary_header)
                                        : WEIR_DB_OK;
}

weir_db_result postgres_end_copy(postgres *self)
{
    postgres_copying kind = self->copying;
    weir_db_result result = WEIR_DB_OK;

    self->copying = POSTGRES_NO_COPY;
    if (kind == POSTGRES_NO_COPY)
        return WEIR_DB_OK;
    if (kind == POSTGRES_BINARY_COPY)
        result = put_data(self, "\377\377", 2);
    if (result == WEIR_DB_OK && PQputCopyEnd(self->connection, NULL) != 1)
        result = postgres_fail(self);
    return result == WEIR_DB_OK ? postgres_finish(self, NULL) : result;
}

weir_db_result postgres_copy_bytes(postgres *self, const char *into, postgres_copying kind,
                                   const weir_buffer *bytes)
{
    weir_db_result result = self->copying == kind ? WEIR_DB_OK : postgres_end_copy(self);

    if (result == WEIR_DB_OK && self->copying != kind)
        result = begin_copy(self, into, kind);
    return result == WEIR_DB_OK ? put_data(self, bytes->data, bytes->size) : result;
}

weir_db_result postgres_copy(weir_db_link *link, const weir_db_rows *rows)
{
    postgres *self = (postgres *)link;
    postgres_copying kind = POSTGRES_BINARY_COPY;

    self->bytes.size = 0;
    if (!write_binary(rows, &self->bytes)) {
        kind = POSTGRES_TEXT_COPY;
        self->bytes.size = 0;
        write_text(rows, &self->bytes);
    }
    if (self->bytes.failed)
        return weir_db_no_memory(link);
    return postgres_copy_bytes(self, rows->into, kind, &self->bytes);
}
