/* Reading a plain number is compiled into its callers, as a call would cost as much as the work. */
#ifndef WEIR_RECORD_NUMBER_PLAIN_H
#define WEIR_RECORD_NUMBER_PLAIN_H

#include <weir/value.h>

/* Any 19 digits fit 64 bits without a sign. */
enum { MOST_DIGITS = WEIR_DECIMAL_SCALE + 1 };

static inline const char *take_digits(const char *at, const char *end, uint64_t *magnitude)
{
    for (uint64_t digit; at < end && (digit = (uint64_t)*at - '0') <= 9; at++)
        *magnitude = *magnitude * 10 + digit;
    return at;
}

/* Reads -?(0|[1-9][0-9]*)(MARK[0-9]+)? if an integer or an unspelled decimal prints back the same.
 */
static inline __attribute__((always_inline)) bool weir__plain_read(const char *text, size_t size,
                                                                   char mark, weir_value *value)
{
    if (size == 0)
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

#endif
