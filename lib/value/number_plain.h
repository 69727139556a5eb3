/* Reading a plain number is compiled into its callers, as a call would cost as much as the work. */
#ifndef WEIR_VALUE_NUMBER_PLAIN_H
#define WEIR_VALUE_NUMBER_PLAIN_H

#include <endian.h>
#include <string.h>
#include <weir/value.h>

/* Any 19 digits fit 64 bits without a sign. */
enum { MOST_DIGITS = WEIR_DECIMAL_SCALE + 1 };

static inline const char *take_digits(const char *at, const char *end, uint64_t *magnitude)
{
    for (uint64_t digit; at < end && (digit = (uint64_t)*at - '0') <= 9; at++)
        *magnitude = *magnitude * 10 + digit;
    return at;
}

/* One to eight bytes as a word, the last one highest, with no byte read beyond them. */
static inline uint64_t load_short(const char *text, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t head, tail;

    if (size < sizeof head)
        return (uint64_t)bytes[0] << (64 - 8 * size) |
               (uint64_t)bytes[size / 2] << (64 - 8 * (size - size / 2)) |
               (uint64_t)bytes[size - 1] << 56;
    memcpy(&head, text, sizeof head);
    memcpy(&tail, text + size - sizeof tail, sizeof tail);
    return (uint64_t)le32toh(head) << (64 - 8 * size) | (uint64_t)le32toh(tail) << 32;
}

/* Eight digits as bytes from 0 to 9, the first lowest. Each step joins all neighbours at once. */
static inline uint64_t join_digits(uint64_t digits)
{
    uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF;

    return (fours * 10000 + (fours >> 32)) & UINT32_MAX;
}

/* A number of up to eight bytes with no sign, and with no branch on how many digits it has. */
static inline __attribute__((always_inline)) bool read_short(const char *text, size_t size,
                                                             char mark, weir_value *value)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t digits = load_short(text, size) ^ ('0' * ones << (64 - 8 * size));
    /* This marks the bytes that are not digits. A carry can mark a digit too, but only next to a
     * byte that is not one. */
    uint64_t others = (digits | (digits + (0x80 - 10) * ones)) & 0x80 * ones;
    size_t scale = 0, whole = size;

    if (others != 0) {
        uint64_t before = (others >> 7) - 1, after = -(others << 1);
        scale = (size_t)__builtin_clzll(others) / 8;
        whole = size - scale - 1;
        if ((others & (others - 1)) != 0 || text[whole] != mark || scale == 0 || whole == 0)
            return false;
        digits = (digits & before) << 8 | (digits & after);
    }
    if ((*text == '0') & (whole > 1))
        return false;
    *value = (weir_value){.integer = (int64_t)join_digits(digits),
                          .type = scale > 0 ? WEIR_DECIMAL : WEIR_INTEGER,
                          .scale = (int16_t)scale};
    return true;
}

/* Reads -?(0|[1-9][0-9]*)(MARK[0-9]+)? if an integer or an unspelled decimal prints back the same.
 */
static inline __attribute__((always_inline)) bool weir__plain_read(const char *text, size_t size,
                                                                   char mark, weir_value *value)
{
    if (size == 0)
        return false;
    if (size <= sizeof(uint64_t) && *text != '-')
        return read_short(text, size, mark, value);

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

#endif
