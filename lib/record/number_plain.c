/* Numbers that fit 64 bits, as programs write them. */
#include "cursor.h"
#include "digits.h"
#include "number.h"

#include <inttypes.h>
#include <stdio.h>

const int64_t weir__powers_of_ten[WEIR_DECIMAL_SCALE + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

/* Any 19 digits fit 64 bits without a sign. */
enum { MOST_DIGITS = WEIR_DECIMAL_SCALE + 1 };

static inline const char *take_digits(const char *at, const char *end, uint64_t *magnitude)
{
    for (; at < end && is_digit(*at); at++)
        *magnitude = *magnitude * 10 + (uint64_t)(*at - '0');
    return at;
}

bool weir__plain_read(const char *text, size_t size, char mark, weir_value *value)
{
    if (size == 0 || size > MOST_DIGITS + 2)
        return false;

    bool negative = *text == '-';
    const char *first = text + negative, *end = text + size;
    uint64_t magnitude = 0;
    const char *point = take_digits(first, end, &magnitude);
    ptrdiff_t whole = point - first, scale = 0;

    if (whole == 0 || (*first == '0' && whole > 1))
        return false;
    if (point != end) {
        scale = end - point - 1;
        if (*point != mark || scale == 0 || take_digits(point + 1, end, &magnitude) != end)
            return false;
    }
    /* Minus zero wraps round here, and so is refused with what is too large. */
    if (whole + scale > MOST_DIGITS || magnitude - negative > INT64_MAX)
        return false;

    *value = (weir_value){.integer = (int64_t)(negative ? 0 - magnitude : magnitude),
                          .type = scale > 0 ? WEIR_DECIMAL : WEIR_INTEGER,
                          .scale = (int16_t)scale};
    return true;
}

weir_value weir_value_number(const char *text, size_t size)
{
    weir_value value;

    if (weir__plain_read(text, size, '.', &value))
        return value;
    return (weir_value){
        .text = text, .size = (uint32_t)size, .type = WEIR_DECIMAL, .flags = WEIR_SPELLED};
}

bool weir_value_read_plain_number(const char *text, size_t size, weir_value *value)
{
    if (weir__plain_read(text, size, '.', value))
        return true;
    if (size == 0)
        return false;

    cursor rest = {text, text + size};
    cursor_take(&rest, "-");
    size_t whole = cursor_count_digits(&rest);
    if (whole == 0 || (whole > 1 && *rest.at == '0'))
        return false;
    rest.at += whole;
    if (cursor_peek(&rest, 0) == '.' && is_digit(cursor_peek(&rest, 1))) {
        rest.at++;
        rest.at += cursor_count_digits(&rest);
    }
    if (rest.at != rest.end)
        return false;
    *value = weir_value_number(text, size);
    return true;
}

static int count_digits(uint64_t magnitude)
{
    /* 1233 / 4096 is just under log10(2), so this is the count or one less. */
    int guess = (64 - __builtin_clzll(magnitude | 1)) * 1233 >> 12;

    return guess > WEIR_DECIMAL_SCALE ? MOST_DIGITS
                                      : guess + (magnitude >= (uint64_t)weir__powers_of_ten[guess]);
}

size_t weir__plain_print(int64_t integer, int scale, char room[WEIR_VALUE_ROOM])
{
    /* weir makes no such value, but a caller may. */
    if (scale < 0 || scale > WEIR_VALUE_ROOM - 4)
        return (size_t)snprintf(room, WEIR_VALUE_ROOM, "%" PRId64 "e%d", integer, -scale);

    uint64_t magnitude = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    int digits = count_digits(magnitude);
    int whole = digits > scale ? digits - scale : 1;
    char *point = room + (integer < 0) + whole, *end = point;

    room[0] = '-';
    if (scale > 0) {
        *point = '.';
        end += 1 + scale;
        magnitude = put_digits(end, magnitude, scale);
    }
    put_digits(point, magnitude, whole);
    return (size_t)(end - room);
}
