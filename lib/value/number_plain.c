/* Numbers that fit 64 bits, as programs write them. */
#include "number_plain.h"

#include "cursor.h"
#include "digits.h"
#include "number.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
                                      : guess + (magnitude >= (uint64_t)weir_powers_of_ten[guess]);
}

/* Eight digits as bytes from 0 to 9, the first lowest. Each step halves every part of the word at
 * once, dividing by a multiplication that is exact over that part's range. */
static inline uint64_t eight_digits(uint32_t magnitude)
{
    uint64_t fours = magnitude / 10000 | (uint64_t)(magnitude % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000F;

    return tens | (pairs - 10 * tens) << 8;
}

/* Up to eight digits, of which up to seven are decimals, with no branch on how many there are. */
static inline char *print_short(uint32_t magnitude, unsigned scale, char *out)
{
    uint64_t digits = eight_digits(magnitude), text = digits + 0x3030303030303030;
    unsigned units = 8 * (7 - scale); /* places in the word are in bits */
    unsigned first = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << units) & ~7U;
    uint64_t whole = htole64(text >> first), decimals = htole64(text >> units >> 8);
    char *point = out + (units - first) / 8 + 1;

    memcpy(out, &whole, sizeof whole);
    *point = '.';
    memcpy(point + 1, &decimals, sizeof decimals);
    return point + (scale > 0) + scale;
}

__attribute__((noinline)) static size_t print_long(int64_t integer, int scale, char *room)
{
    /* weir makes no value with such a scale, but a caller may. */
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

size_t weir__plain_print(int64_t integer, int scale, char room[WEIR_VALUE_ROOM])
{
    enum { SHORT_DIGITS = 8, SHORT_BELOW = 100000000 };

    if (integer <= -SHORT_BELOW || integer >= SHORT_BELOW || scale < 0 || scale >= SHORT_DIGITS)
        return print_long(integer, scale, room);
    room[0] = '-';
    char *end = print_short((uint32_t)llabs(integer), (unsigned)scale, room + (integer < 0));
    return (size_t)(end - room);
}
