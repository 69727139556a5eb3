/* The first byte gives the kind of value. Descending order inverts every byte. */
#include "sort_key.h"

#include <math.h>
#include <weir/sorter.h>

enum {
    KIND_FALSE = 1,
    KIND_TRUE,
    KIND_MINUS_INFINITY,
    KIND_NEGATIVE,
    KIND_ZERO,
    KIND_POSITIVE,
    KIND_INFINITY,
    KIND_NAN,
    KIND_TIME,
    KIND_TEXT,
    KIND_JSON,
    KIND_BYTES,
    KIND_NULL = 0xFF,
};

enum { FIXED_ROOM = 16, SHORT_EXPONENT = 126 };

/* An exponent beyond this counts as this, which leaves room to add a count of digits to it. */
static const int64_t LARGEST_EXPONENT = INT64_MAX / 16;

static char *put_kind(char *at, int kind)
{
    *at = (char)kind;
    return at + 1;
}

static char *put_signed(char *at, int64_t number)
{
    weir_sorter_put_number(at, (uint64_t)number ^ UINT64_C(1) << 63);
    return at + 8;
}

static void invert(char *at, const char *end)
{
    for (; at < end; at++)
        *at = (char)~*at;
}

/* A zero ends the bytes, so 0 and 1 within them are written as 1 1 and 1 2. */
static char *put_bytes(char *at, int kind, const weir_value *value)
{
    const char *text = value->text;

    at = put_kind(at, kind);
    for (size_t i = 0, size = value->size; i < size; i++) {
        char byte = text[i];
        if ((uint8_t)byte <= 1) {
            *at++ = 1;
            byte++;
        }
        *at++ = byte;
    }
    *at++ = 0;
    return at;
}

static char *put_time(char *at, int64_t seconds, uint32_t nanoseconds)
{
    at = put_signed(put_kind(at, KIND_TIME), seconds);
    for (int shift = 24; shift >= 0; shift -= 8)
        *at++ = (char)(nanoseconds >> shift);
    return at;
}

/* `at` is just after the `e` of a JSON number. */
static int64_t read_exponent(const char *at, const char *end)
{
    bool is_negative = *at == '-';
    int64_t exponent = 0;

    for (at += *at == '-' || *at == '+'; at < end && exponent < LARGEST_EXPONENT; at++)
        exponent = 10 * exponent + (*at - '0');
    exponent = exponent < LARGEST_EXPONENT ? exponent : LARGEST_EXPONENT;
    return is_negative ? -exponent : exponent;
}

static char *put_exponent(char *at, int64_t exponent)
{
    bool is_short = exponent >= -SHORT_EXPONENT && exponent <= SHORT_EXPONENT;

    *at++ = (char)(is_short ? 0x80 + exponent : exponent < 0 ? 0 : 0xFF);
    return is_short ? at : put_signed(at, exponent);
}

/* Each digit plus one takes half a byte, and a zero ends them. */
static char *put_digits(char *at, const char *first, const char *last)
{
    size_t count = 0;

    *at = 0;
    for (; first <= last; first++) {
        if (*first == '.')
            continue;
        if (count++ % 2 == 0) {
            *at = (char)((*first - '0' + 1) << 4);
        } else {
            *at = (char)(*at | (*first - '0' + 1));
            *++at = 0;
        }
    }
    return at + 1;
}

/* Every number is taken as it prints, so that all types and spellings of one worth are equal. It is
 * written as 0.DIGITS times a power of ten, with no zero at either end of the digits. */
static char *put_number(char *at, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size), *end = text + size;
    const char *first = NULL, *last = NULL, *point = NULL, *next = text;

    for (; next < end && *next != 'e' && *next != 'E'; next++) {
        if (*next == '.')
            point = next;
        if (*next > '0')
            last = next;
        first = first != NULL ? first : last;
    }
    if (first == NULL)
        return put_kind(at, KIND_ZERO);

    point = point != NULL ? point : next;
    int64_t exponent = point - first + (first > point);
    if (next < end)
        exponent += read_exponent(next + 1, end);

    char *start = put_kind(at, *text == '-' ? KIND_NEGATIVE : KIND_POSITIVE);
    at = put_digits(put_exponent(start, exponent), first, last);
    if (*text == '-')
        invert(start, at);
    return at;
}

static char *put_value(char *at, const weir_value *value)
{
    switch (value->type) {
    case WEIR_TEXT:
        return put_bytes(at, KIND_TEXT, value);
    case WEIR_JSON:
        return put_bytes(at, KIND_JSON, value);
    case WEIR_BYTES:
        return put_bytes(at, KIND_BYTES, value);
    case WEIR_BOOLEAN:
        return put_kind(at, value->integer != 0 ? KIND_TRUE : KIND_FALSE);
    case WEIR_DATE:
        return put_time(at, value->integer * WEIR_DAY_SECONDS, 0);
    case WEIR_TIMESTAMP:
        return put_time(at, value->integer, value->size);
    default:
        break;
    }
    if (value->type != WEIR_FLOAT || isfinite(value->real))
        return put_number(at, value);
    if (isnan(value->real))
        return put_kind(at, KIND_NAN);
    return put_kind(at, value->real < 0 ? KIND_MINUS_INFINITY : KIND_INFINITY);
}

/* An empty cell is null here, as it is to a database. Text that was written as "" is not. */
static bool is_null(const weir_value *value)
{
    return value->type == WEIR_NULL || (value->type == WEIR_TEXT && value->size == 0 &&
                                        !(value->flags & (WEIR_CONVERTED | WEIR_QUOTED)));
}

void weir__sort_key_add(weir_buffer *key, const weir_value *value, bool descending)
{
    size_t size = weir_value_has_bytes(value) ? value->size : WEIR_VALUE_ROOM;
    char *start = weir_buffer_reserve(key, FIXED_ROOM + 2 * size);

    if (start == NULL)
        return;

    char *end = is_null(value) ? put_kind(start, KIND_NULL) : put_value(start, value);
    if (descending && !is_null(value))
        invert(start, end);
    key->size += (size_t)(end - start);
}
