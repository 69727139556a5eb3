#include "numerals.h"

#include <math.h>

/* 256 bits hold any 76 digits. A limb has 32, and the lowest comes first. */
enum { LIMBS = 8, WIDE_BYTES = LIMBS * 4, BILLION = 1000000000, MOST_DIGITS = 81 };

static void multiply_and_add(uint32_t *limbs, uint32_t factor, uint64_t carry)
{
    for (size_t i = 0; i < LIMBS; i++, carry >>= 32)
        limbs[i] = (uint32_t)(carry += (uint64_t)limbs[i] * factor);
}

static void negate(uint32_t *limbs)
{
    for (size_t i = 0; i < LIMBS; i++)
        limbs[i] = ~limbs[i];
    multiply_and_add(limbs, 1, 1);
}

/* Returns the remainder. `*used` falls as the highest limbs become zero. */
static uint32_t divide_by_billion(uint32_t *limbs, size_t *used)
{
    uint64_t rest = 0;

    for (size_t i = *used; i-- > 0; rest %= BILLION) {
        rest = rest << 32 | limbs[i];
        limbs[i] = (uint32_t)(rest / BILLION);
    }
    while (*used > 0 && limbs[*used - 1] == 0)
        --*used;
    return (uint32_t)rest;
}

bool pq_decimal_print(pq_bytes stored, int scale, weir_buffer *out)
{
    uint32_t limbs[LIMBS];
    char digits[MOST_DIGITS], *end = digits + sizeof digits, *first = end;

    if (pq_left(&stored) == 0)
        return false;
    uint8_t sign = *stored.at >= 0x80 ? 0xFF : 0;
    while (pq_left(&stored) > 1 && stored.at[0] == sign && (stored.at[1] ^ sign) < 0x80)
        stored.at++;
    if (pq_left(&stored) > WIDE_BYTES)
        return false;
    memset(limbs, sign, sizeof limbs);
    for (size_t i = 0; i < pq_left(&stored); i++)
        ((uint8_t *)limbs)[i] = *(stored.end - 1 - i);
    if (sign != 0)
        negate(limbs);

    memset(digits, '0', sizeof digits);
    for (size_t used = LIMBS, done = 0; used > 0; done += 9) {
        char *at = end - done;
        for (uint32_t nine = divide_by_billion(limbs, &used); nine > 0; nine /= 10)
            *(first = --at) = (char)('0' + nine % 10);
    }
    char *point = end - scale;
    first = first < point ? first : point - 1;
    weir_buffer_append(out, "-", sign != 0);
    weir_buffer_append(out, first, (size_t)(point - first));
    weir_buffer_append(out, ".", scale > 0);
    weir_buffer_append(out, point, (size_t)scale);
    return true;
}

void pq_decimal_store(const weir_value *number, int scale, uint8_t *out, size_t width)
{
    static const uint32_t zero[LIMBS];
    uint32_t limbs[LIMBS] = {0};
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(number, room, &size);
    bool is_negative = *text == '-';
    int zeros = 0;

    /* The digits are taken without their point and exponent, and without trailing zeros. */
    for (const char *at = text + is_negative; at < text + size && (*at | 0x20) != 'e'; at++) {
        zeros += *at == '0';
        for (; *at > '0' && zeros > 0; zeros--)
            multiply_and_add(limbs, 10, 0);
        if (*at > '0')
            multiply_and_add(limbs, 10, (uint64_t)(*at - '0'));
    }
    int missing =
        memcmp(limbs, zero, sizeof zero) != 0 ? scale - weir_value_digits(number).needed : 0;
    for (; missing > 0; missing--)
        multiply_and_add(limbs, 10, 0);
    if (is_negative)
        negate(limbs);
    for (size_t i = 0; i < width; i++)
        out[width - 1 - i] = ((const uint8_t *)limbs)[i];
}

/* A NaN keeps its sign and payload, which are the highest bits of a double's. */
typedef union double_bits {
    double real;
    uint64_t bits;
} double_bits;

enum { PAYLOAD_SHIFT = 42 };

double pq_half_to_double(uint16_t half)
{
    int exponent = half >> 10 & 31, fraction = half & 1023;
    double_bits special = {INFINITY};

    special.bits |= (uint64_t)fraction << PAYLOAD_SHIFT;
    double magnitude = exponent == 31  ? special.real
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(1024 + fraction, exponent - 25);

    return half >> 15 ? -magnitude : magnitude;
}

uint16_t pq_half_of(double real)
{
    enum { INFINITE = 31 << 10, QUIET = 512 };
    double magnitude = fabs(real);
    int sign = signbit(real) ? 1 << 15 : 0;
    int payload = (int)((double_bits){real}.bits >> PAYLOAD_SHIFT & 1023);

    if (isnan(real))
        return (uint16_t)(sign | INFINITE | (payload != 0 ? payload : QUIET));
    if (magnitude >= 0x1p16)
        return (uint16_t)(sign | INFINITE);

    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    return (uint16_t)(sign | (((exponent + 14) << 10) + (int)ldexp(magnitude, 10 - exponent)));
}
