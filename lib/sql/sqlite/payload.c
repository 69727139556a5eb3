#include "payload.h"

#include "format.h"
#include "sql/common/number_fit.h"
#include "sqlite.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Serial types. Those from 1 to 6 are integers, and a string's is its base plus twice its size. */
enum { NULL_TYPE = 0, WIDEST_INTEGER = 6, REAL_TYPE = 7, ZERO_TYPE = 8, BLOB_BASE = 12, TEXT_BASE };

enum { LONGEST_TYPE = 5, SHORT_TEXT = 16 };

static const char no_memory[] = "out of memory";

typedef struct cursor {
    char *type, *value;
} cursor;

bool weir__payload_format_open(weir__payload_format *format)
{
    sqlite3 *database;

    if (sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX,
                        NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(database, "SELECT ?", -1, &format->echo, NULL) != SQLITE_OK) {
        sqlite3_close(database);
        return false;
    }
    format->longest = (size_t)sqlite3_limit(database, SQLITE_LIMIT_LENGTH, -1);
    return true;
}

void weir__payload_format_free(weir__payload_format *format)
{
    sqlite3 *database = sqlite3_db_handle(format->echo);

    sqlite3_finalize(format->echo);
    sqlite3_close(database);
    for (size_t i = 0; i < format->width; i++)
        free(format->columns[i].null_refusal);
    free(format->columns);
}

static bool is_numeric(weir_value_type affinity)
{
    return affinity == WEIR_INTEGER || affinity == WEIR_FLOAT || affinity == WEIR_DECIMAL;
}

/* A decimal that no double holds is given to SQLite as text, and only SQLite knows to the last bit
 * what a numeric column makes of that. Returns false if memory ran out. */
static bool read_as_sqlite_does(sqlite3_stmt *echo, weir_value *value)
{
    sqlite3_mutex *mutex = sqlite3_db_mutex(sqlite3_db_handle(echo));

    sqlite3_mutex_enter(mutex);
    bool has_row = sqlite3_bind_text64(echo, 1, value->text, value->size, SQLITE_TRANSIENT,
                                       SQLITE_UTF8) == SQLITE_OK &&
                   sqlite3_step(echo) == SQLITE_ROW;
    if (has_row) {
        sqlite3_value *number = sqlite3_column_value(echo, 0);
        int type = sqlite3_value_numeric_type(number);

        if (type == SQLITE_INTEGER)
            *value = weir_value_integer(sqlite3_value_int64(number));
        else if (type == SQLITE_FLOAT)
            *value = weir_value_float(sqlite3_value_double(number));
    }
    sqlite3_reset(echo);
    sqlite3_mutex_leave(mutex);
    return has_row;
}

/* It writes eight bytes, for which every value has room. */
static inline void put_bits(cursor *at, unsigned type, uint64_t bits, unsigned size)
{
    bits = htobe64(bits << (64 - 8 * size));
    memcpy(at->value, &bits, sizeof bits);
    at->value += size;
    *at->type++ = (char)type;
}

static inline void put_double(cursor *at, double real)
{
    uint64_t bits;

    memcpy(&bits, &real, sizeof bits);
    put_bits(at, REAL_TYPE, bits, sizeof bits);
}

/* A REAL column keeps a whole number as an integer where that is shorter, and reads it as real. */
static inline void put_integer(cursor *at, weir_value_type affinity, int64_t integer)
{
    static const uint8_t types[] = {1, 2, 3, 4, 5, 5, 6, 6}, sizes[] = {1, 2, 3, 4, 6, 6, 8, 8};
    size_t more_bytes = (size_t)(63 - __builtin_clrsbll(integer)) / 8;

    if (integer == 0 || integer == 1)
        *at->type++ = (char)(ZERO_TYPE + integer);
    else if (affinity == WEIR_FLOAT && types[more_bytes] == WIDEST_INTEGER)
        put_double(at, (double)integer);
    else
        put_bits(at, types[more_bytes], (uint64_t)integer, sizes[more_bytes]);
}

static inline void put_real(cursor *at, weir_value_type affinity, double real)
{
    if (is_numeric(affinity) && fabs(real) < 0x1p63 && real == (double)(int64_t)real)
        put_integer(at, affinity, (int64_t)real);
    else
        put_double(at, real);
}

/* Two moves that overlap copy a short string faster than a call does. */
static inline void put_string(cursor *at, unsigned base, const char *text, size_t size)
{
    char *to = at->value;

    if (size > SHORT_TEXT) {
        memcpy(to, text, size);
    } else if (size >= 8) {
        memcpy(to, text, 8);
        memcpy(to + size - 8, text + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, text, 4);
        memcpy(to + size - 4, text + size - 4, 4);
    } else if (size > 0) {
        to[0] = text[0];
        to[size / 2] = text[size / 2];
        to[size - 1] = text[size - 1];
    }
    at->value += size;
    at->type = weir__put_varint(at->type, base + 2 * (uint64_t)size);
}

static inline const char *put_value(cursor *at, sqlite3_stmt *echo,
                                    const weir__payload_column *column, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    weir_value stored;

    if (value->type == WEIR_TEXT) {
        put_string(at, TEXT_BASE, value->text, value->size);
        return NULL;
    }
    stored = weir__sqlite_is_stored(value) ? *value : weir__sqlite_to_stored(value, room);
    if (stored.type == WEIR_TEXT && is_numeric(column->affinity) &&
        weir__looks_like_number(&stored) && !read_as_sqlite_does(echo, &stored))
        return no_memory;
    if (stored.type == WEIR_INTEGER) {
        put_integer(at, column->affinity, stored.integer);
    } else if (stored.type == WEIR_FLOAT) {
        if (isnan(stored.real))
            return WEIR__SQLITE_NAN_REFUSAL;
        put_real(at, column->affinity, stored.real);
    } else if (stored.type == WEIR_NULL) {
        *at->type++ = NULL_TYPE;
        return column->null_refusal;
    } else {
        put_string(at, stored.type == WEIR_TEXT ? TEXT_BASE : BLOB_BASE, stored.text, stored.size);
    }
    return NULL;
}

/* A timestamp's `size` is not one of bytes. */
static size_t most_room(const weir__payload_format *format, const weir_value *row)
{
    size_t room = WEIR__LONGEST_VARINT + format->width * (LONGEST_TYPE + WEIR_VALUE_ROOM);

    for (size_t i = 0; i < format->width; i++)
        room += row[i].type == WEIR_TIMESTAMP ? 0 : row[i].size;
    return room;
}

const char *weir__payload_add(const weir__payload_format *format, const weir_value *row,
                              weir_buffer *out)
{
    size_t width = format->width, room = most_room(format, row);
    char *start =
        room <= out->capacity - out->size ? out->data + out->size : weir_buffer_reserve(out, room);
    if (start == NULL)
        return NULL;

    /* The header is made apart, since its size is known last. Most rows need a byte a column. */
    char types[WEIR__PAYLOAD_MOST_COLUMNS * LONGEST_TYPE], *values = start + 1 + width;
    cursor at = {types, values};
    for (size_t i = 0; i < width; i++) {
        const char *refusal = put_value(&at, format->echo, &format->columns[i], &row[i]);
        if (refusal != NULL) {
            out->failed |= refusal == no_memory;
            return out->failed ? NULL : refusal;
        }
    }

    /* The header starts with its size, which counts its own bytes. */
    size_t types_size = (size_t)(at.type - types), values_size = (size_t)(at.value - values);
    size_t header = types_size + weir__varint_size(types_size + weir__varint_size(types_size));
    if (header + values_size > format->longest)
        return sqlite3_errstr(SQLITE_TOOBIG);
    if (start + header != values)
        memmove(start + header, values, values_size);
    memcpy(weir__put_varint(start, header), types, types_size);
    out->size += header + values_size;
    return NULL;
}
