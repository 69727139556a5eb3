/* Writing digits, two at a time. */
#ifndef WEIR_VALUE_DIGITS_H
#define WEIR_VALUE_DIGITS_H

#include <stdint.h>
#include <string.h>

/* Writes the last `count` digits so that they end at `end`, and returns the rest. */
static inline uint64_t put_digits(char *end, uint64_t magnitude, int count)
{
#define TEN_PAIRS(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"
    static const char pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3")
        TEN_PAIRS("4") TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");
#undef TEN_PAIRS

    for (; count >= 2; count -= 2, magnitude /= 100) {
        end -= 2;
        memcpy(end, &pairs[magnitude % 100 * 2], 2);
    }
    if (count == 0)
        return magnitude;
    end[-1] = (char)('0' + magnitude % 10);
    return magnitude / 10;
}

#endif
