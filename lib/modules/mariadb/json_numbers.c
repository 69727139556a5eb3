/* What MySQL's JSON columns do to numbers.
 *
 * They keep an integer of 64 bits exactly, and any other number as a double. Some versions, 8.4
 * among them, compute that double with more than one rounding, and read 0.9999999999999999 as 1.0.
 * The same steps are taken here, to find the numbers that would not come back equal. */
#include "mariadb.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 100, NUMBER_ROOM = 32 };

static bool is_small_integer(const char *number)
{
    char *end;

    errno = 0;
    if (*number == '-')
        (void)strtoll(number, &end, 10);
    else
        (void)strtoull(number, &end, 10);
    return *end == '\0' && errno == 0;
}

/* This form has no decimal point, so the locale does not matter. */
static double nearest_double(uint64_t digits, long exponent)
{
    char text[2 * NUMBER_ROOM];

    snprintf(text, sizeof text, "%jue%ld", (uintmax_t)digits, exponent);
    return strtod(text, NULL);
}

static double scale(double number, long exponent)
{
    if (exponent < -DBL_MAX_10_EXP)
        return scale(number, -DBL_MAX_10_EXP) / nearest_double(1, -exponent - DBL_MAX_10_EXP);
    return exponent < 0 ? number / nearest_double(1, -exponent)
                        : number * nearest_double(1, exponent);
}

/* A number without its sign, as `digits` times ten to the `exponent`. */
typedef struct reading {
    uint64_t digits; /* with no zero at the end */
    long exponent;
    double stored; /* what the server makes of it */
} reading;

/* Returns false if it has more digits than a double could give back. */
static bool read_number(const char *text, reading *number)
{
    const uint64_t most_exact = (UINT64_C(1) << DBL_MANT_DIG) - 1;
    uint64_t whole = 0; /* the server gathers digits here at first, and then in a double */
    long zeros = 0, decimals = 0, used_decimals = 0, counted = 0;
    bool in_fraction = false, in_double = false;

    *number = (reading){0};
    for (text += *text == '-'; isdigit((unsigned char)*text) || *text == '.'; text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        unsigned digit = (unsigned)(*text - '0');
        for (zeros++; digit != 0 && zeros > 0; zeros--) {
            if (number->digits > most_exact * 10)
                return false;
            number->digits *= 10;
        }
        number->digits += digit;
        decimals += in_fraction;

        in_double |= whole > (in_fraction ? most_exact : (UINT64_MAX - digit) / 10);
        if (in_double && in_fraction && counted >= DBL_DECIMAL_DIG)
            continue;
        /* The server does not count the first digit before the point. */
        counted += in_fraction ? number->digits != 0 : whole != 0;
        whole = in_double ? whole : whole * 10 + digit;
        volatile double shifted = number->stored * 10; /* rounded by itself, and never fused */
        number->stored = in_double ? shifted + digit : (double)whole;
        used_decimals += in_fraction;
    }

    long exponent = *text == '\0' ? 0 : strtol(text + 1, NULL, 10);
    if (exponent < -2L * DBL_MAX_10_EXP || exponent > 2L * DBL_MAX_10_EXP)
        return false;
    number->exponent = exponent + zeros - decimals;
    number->stored = scale(number->stored, exponent - used_decimals);
    return true;
}

/* The server prints a double with the fewest digits that identify it, as weir does. */
static bool survives(const char *text, bool rounds_twice)
{
    char room[WEIR_VALUE_ROOM + 1];
    reading given, printed;
    size_t size;

    if (is_small_integer(text))
        return true;
    if (!read_number(text, &given))
        return false;
    if (!rounds_twice)
        given.stored = nearest_double(given.digits, given.exponent);
    if (!isfinite(given.stored))
        return false;

    weir_value stored = weir_value_float(given.stored);
    const char *shown = weir_value_print(&stored, room, &size);
    memmove(room, shown, size);
    room[size] = '\0';
    return read_number(room, &printed) && printed.digits == given.digits &&
           (given.digits == 0 || printed.exponent == given.exponent);
}

static const char *vet(weir_name text, bool rounds_twice)
{
    bool in_string = false;

    for (size_t at = 0; at < text.size; at++) {
        char byte = text.text[at];
        size_t size = 0;

        in_string ^= byte == '"';
        at += byte == '\\';
        if (in_string || (byte != '-' && !isdigit((unsigned char)byte)))
            continue;
        while (at + size < text.size && size < LONGEST_NUMBER &&
               strchr("0123456789.eE+-", text.text[at + size]) != NULL)
            size++;
        char number[LONGEST_NUMBER + 1] = "";
        memcpy(number, text.text + at, size);
        if (size == LONGEST_NUMBER || !survives(number, rounds_twice))
            return "has a number that MySQL's JSON would round; a text column would keep it";
        at += size - 1;
    }
    return NULL;
}

const char *maria_vet_json_numbers(const weir_db_column *column, weir_name text)
{
    (void)column;
    return vet(text, false);
}

const char *maria_vet_json_numbers_rounded_twice(const weir_db_column *column, weir_name text)
{
    (void)column;
    return vet(text, true);
}
