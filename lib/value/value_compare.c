/* Comparing values, and converting them to doubles. */
#include "moment.h"
#include "number.h"

#include <math.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Any number of up to 15 digits survives the trip through a double. */
static const int64_t SAFE_UNITS = 1000000000000000;

bool weir_value_to_double(const weir_value *value, double *real)
{
    char room[WEIR_VALUE_ROOM], float_room[WEIR_VALUE_ROOM];
    numeral number, back;
    size_t size;

    if (value->type == WEIR_FLOAT) {
        *real = value->real;
        return true;
    }
    if (weir__is_plain(value) && value->integer > -SAFE_UNITS && value->integer < SAFE_UNITS) {
        /* Both are exact as doubles, so the quotient is rounded only once. */
        *real = (double)value->integer / (double)weir_powers_of_ten[weir__scale_of(value)];
        return true;
    }

    const char *text = weir_value_print(value, room, &size);
    if (!weir__is_number(value) || !weir__numeral_read(text, size, NULL, &number)) {
        *real = NAN;
        return false;
    }
    if (!weir__float_read(text, size, real)) {
        *real =
            copysign(number.count + number.exponent > 0 ? HUGE_VAL : 0, number.negative ? -1 : 1);
        return false;
    }
    /* With an exponent, so that 2^63 has only the 16 digits that other programs would show. */
    size = weir__float_print(*real, true, float_room);
    return weir__numeral_read(float_room, size, NULL, &back) &&
           weir__numeral_compare(&number, &back) == 0;
}

static int compare_plain(const weir_value *a, const weir_value *b)
{
    __int128 x = (__int128)a->integer * weir_powers_of_ten[weir__scale_of(b)];
    __int128 y = (__int128)b->integer * weir_powers_of_ten[weir__scale_of(a)];

    return ORDER(x, y);
}

/* A float counts as the number that it prints as, so the float 0.1 equals the decimal 0.1. */
static bool compare_numbers(const weir_value *a, const weir_value *b, int *order)
{
    char a_room[WEIR_VALUE_ROOM], b_room[WEIR_VALUE_ROOM];
    numeral x, y;

    if (a->type == WEIR_FLOAT || b->type == WEIR_FLOAT) {
        double a_real, b_real;
        bool a_exact = weir_value_to_double(a, &a_real), b_exact = weir_value_to_double(b, &b_real);

        *order = ORDER(a_real, b_real);
        if (isunordered(a_real, b_real))
            return false;
        if (*order != 0 || (a_exact && b_exact))
            return true;
        if (isinf(a_real)) {
            *order = (a_real > 0) == a_exact ? 1 : -1;
            return true;
        }
    }
    if (!weir__numeral_of(a, a_room, &x) || !weir__numeral_of(b, b_room, &y))
        return false;
    *order = weir__numeral_compare(&x, &y);
    return true;
}

static bool is_time(const weir_value *value)
{
    return value->type == WEIR_DATE || value->type == WEIR_TIMESTAMP;
}

static int compare_times(const weir_value *a, const weir_value *b)
{
    __int128 x = (__int128)a->integer * (a->type == WEIR_DATE ? WEIR_DAY_SECONDS : 1);
    __int128 y = (__int128)b->integer * (b->type == WEIR_DATE ? WEIR_DAY_SECONDS : 1);

    return x != y ? ORDER(x, y) : ORDER(a->size, b->size);
}

static int compare_bytes(const weir_value *a, const weir_value *b)
{
    size_t shared = a->size < b->size ? a->size : b->size;
    int difference = shared > 0 ? memcmp(a->text, b->text, shared) : 0;

    return difference != 0 ? ORDER(difference, 0) : ORDER(a->size, b->size);
}

bool weir_value_compare(const weir_value *a, const weir_value *b, int *order)
{
    if (weir__is_plain(a) && weir__is_plain(b))
        *order = compare_plain(a, b);
    else if (weir__is_number(a) && weir__is_number(b))
        return compare_numbers(a, b, order);
    else if (is_time(a) && is_time(b))
        *order = compare_times(a, b);
    else if (a->type == WEIR_BOOLEAN && b->type == WEIR_BOOLEAN)
        *order = ORDER(a->integer, b->integer);
    else if (a->type == b->type && weir_value_has_bytes(a))
        *order = compare_bytes(a, b);
    else
        return false;
    return true;
}
