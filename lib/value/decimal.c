/* Exact arithmetic: in 64 bits where operands and result fit, else with GMP. */
#include "number.h"

#include <gmp.h>
#include <string.h>

enum { QUOTIENT_DIGITS = 28 };

/* Both operands in units of 10^-scale. */
static bool align_plain(const weir_value *a, const weir_value *b, int64_t *x, int64_t *y,
                        int *scale)
{
    int a_scale = weir__scale_of(a), b_scale = weir__scale_of(b);

    *scale = a_scale > b_scale ? a_scale : b_scale;
    return !__builtin_mul_overflow(a->integer, weir_powers_of_ten[*scale - a_scale], x) &&
           !__builtin_mul_overflow(b->integer, weir_powers_of_ten[*scale - b_scale], y);
}

static bool divide_plain(int64_t x, int64_t y, int64_t *quotient, int *scale)
{
    if (y == 0 || y == -1)
        return false;
    for (; *scale < 0 || x % y != 0; ++*scale) {
        if (__builtin_mul_overflow(x, 10, &x))
            return false;
    }
    *quotient = x / y;
    return true;
}

static bool round_plain(const weir_value *a, const weir_value *b, int64_t *rounded, int *scale)
{
    if (b->type != WEIR_INTEGER || b->integer < 0 || b->integer > WEIR_DECIMAL_SCALE)
        return false;

    *scale = a->type == WEIR_INTEGER ? 0 : (int)b->integer;
    int dropped = weir__scale_of(a) - *scale;
    if (dropped <= 0)
        return !__builtin_mul_overflow(a->integer, weir_powers_of_ten[-dropped], rounded);

    int64_t unit = weir_powers_of_ten[dropped], rest = a->integer % unit;
    *rounded = a->integer / unit + (2 * rest >= unit) - (2 * rest <= -unit);
    return true;
}

/* Returns false to leave the work, and every error, to the general path. */
static bool compute_plain(weir_operation operation, const weir_value *a, const weir_value *b,
                          int64_t *result, int *scale)
{
    int64_t x, y;

    switch (operation) {
    case WEIR_ADD:
        return align_plain(a, b, &x, &y, scale) && !__builtin_add_overflow(x, y, result);
    case WEIR_SUBTRACT:
        return align_plain(a, b, &x, &y, scale) && !__builtin_sub_overflow(x, y, result);
    case WEIR_MULTIPLY:
        *scale = weir__scale_of(a) + weir__scale_of(b);
        return !__builtin_mul_overflow(a->integer, b->integer, result);
    case WEIR_DIVIDE:
        *scale = weir__scale_of(a) - weir__scale_of(b);
        return divide_plain(a->integer, b->integer, result, scale);
    case WEIR_REMAINDER:
        if (!align_plain(a, b, &x, &y, scale) || y <= 0)
            return false;
        *result = x % y + (x % y < 0 ? y : 0);
        return true;
    case WEIR_ROUND:
        return round_plain(a, b, result, scale);
    }
    return false;
}

/* units / 10^scale */
typedef struct {
    mpz_t units;
    long scale;
} wide;

/* Adds decimals; never drops any. */
static void widen(wide *number, long scale)
{
    mpz_t power;

    if (scale <= number->scale)
        return;
    mpz_init(power);
    mpz_ui_pow_ui(power, 10, (unsigned long)(scale - number->scale));
    mpz_mul(number->units, number->units, power);
    mpz_clear(power);
    number->scale = scale;
}

static void align(wide *a, wide *b)
{
    widen(a, b->scale);
    widen(b, a->scale);
}

/* Halves go away from zero. */
static void round_to(wide *number, long scale)
{
    mpz_t unit, rest;

    widen(number, scale);
    mpz_inits(unit, rest, NULL);
    mpz_ui_pow_ui(unit, 10, (unsigned long)(number->scale - scale));
    mpz_tdiv_qr(number->units, rest, number->units, unit);
    mpz_mul_2exp(rest, rest, 1);
    if (mpz_cmpabs(rest, unit) >= 0) {
        mpz_set_si(rest, mpz_sgn(rest));
        mpz_add(number->units, number->units, rest);
    }
    mpz_clears(unit, rest, NULL);
    number->scale = scale;
}

/* How many decimals a / b takes to end, or -1 if it never does. */
static long decimals_of_quotient(const mpz_t a, const mpz_t b)
{
    mpz_t denominator, factor;

    mpz_inits(denominator, factor, NULL);
    mpz_gcd(factor, a, b);
    mpz_divexact(denominator, b, factor);
    mpz_set_ui(factor, 2);
    mp_bitcnt_t twos = mpz_remove(denominator, denominator, factor);
    mpz_set_ui(factor, 5);
    mp_bitcnt_t fives = mpz_remove(denominator, denominator, factor);
    bool ends = mpz_cmpabs_ui(denominator, 1) == 0;
    mpz_clears(denominator, factor, NULL);
    return ends ? (long)(twos > fives ? twos : fives) : -1;
}

static long count_digits(const mpz_t units)
{
    /* GMP may count one too many. */
    size_t count = mpz_sizeinbase(units, 10);
    mpz_t smallest;

    mpz_init(smallest);
    mpz_ui_pow_ui(smallest, 10, count - 1);
    count -= mpz_cmpabs(units, smallest) < 0;
    mpz_clear(smallest);
    return (long)count;
}

static void divide(wide *a, const wide *b)
{
    long decimals = decimals_of_quotient(a->units, b->units);
    /* Enough that the quotient has a digit beyond those that are kept. */
    long spare = QUOTIENT_DIGITS + 1 + (long)mpz_sizeinbase(b->units, 10);

    widen(a, a->scale + (decimals >= 0 ? decimals : spare));
    mpz_tdiv_q(a->units, a->units, b->units);
    a->scale -= b->scale;
    if (decimals < 0)
        round_to(a, a->scale - (count_digits(a->units) - QUOTIENT_DIGITS));
}

static weir_status too_many_digits(weir_error *error)
{
    return weir_error_set(error, WEIR_INVALID,
                          "a decimal may have at most %d digits on each side of its point",
                          WEIR_DECIMAL_DIGITS);
}

static weir_status check_memory(const weir_buffer *buffer, weir_error *error)
{
    return buffer->failed ? weir_error_no_memory(error) : WEIR_OK;
}

static weir_status load(const weir_value *value, wide *number, weir_buffer *digits,
                        weir_error *error)
{
    char room[WEIR_VALUE_ROOM];
    numeral written;

    if (!weir__is_number(value))
        return weir_error_set(error, WEIR_INVALID, "arithmetic needs a number, not %s",
                              weir_type_name(value->type));
    if (!weir__numeral_of(value, room, &written))
        return weir_error_set(error, WEIR_INVALID, "exact arithmetic needs a finite number");
    if (!weir__numeral_in_range(&written))
        return too_many_digits(error);

    digits->size = 0;
    weir_buffer_append(digits, "-", written.negative);
    weir__numeral_append_digits(&written, digits);
    weir_buffer_append(digits, "", 1);
    if (!digits->failed)
        mpz_set_str(number->units, digits->data, 10);
    number->scale = -written.exponent;
    widen(number, 0);
    return check_memory(digits, error);
}

static weir_status store(wide *number, weir_value *value, weir_buffer *digits, weir_buffer *scratch,
                         weir_error *error)
{
    numeral written;

    widen(number, 0);
    digits->size = 0;
    char *room = weir_buffer_reserve(digits, mpz_sizeinbase(number->units, 10) + 2);
    if (room == NULL)
        return check_memory(digits, error);
    weir__numeral_read(room, strlen(mpz_get_str(room, 10, number->units)), NULL, &written);
    written.exponent = -number->scale;
    if (!weir__numeral_in_range(&written))
        return too_many_digits(error);
    *value = weir__numeral_to_decimal(&written, scratch);
    return check_memory(scratch, error);
}

static weir_status round_wide(wide *a, wide *decimals, bool stays_whole, weir_error *error)
{
    wide one = {.scale = 0};

    mpz_init_set_ui(one.units, 1);
    align(decimals, &one);
    bool whole = mpz_divisible_p(decimals->units, one.units);
    mpz_clear(one.units);
    if (!whole)
        return weir_error_set(error, WEIR_INVALID, "round needs a whole number of decimals");

    round_to(decimals, 0);
    if (mpz_cmpabs_ui(decimals->units, WEIR_DECIMAL_DIGITS) > 0)
        return too_many_digits(error);
    if (!stays_whole || mpz_sgn(decimals->units) < 0)
        round_to(a, mpz_get_si(decimals->units));
    return WEIR_OK;
}

/* Leaves the result in `a`. */
static weir_status apply(weir_operation operation, wide *a, wide *b, bool integers,
                         weir_error *error)
{
    if ((operation == WEIR_DIVIDE || operation == WEIR_REMAINDER) && mpz_sgn(b->units) == 0)
        return weir_error_set(error, WEIR_INVALID, "division by zero");

    switch (operation) {
    case WEIR_ADD:
        align(a, b);
        mpz_add(a->units, a->units, b->units);
        return WEIR_OK;
    case WEIR_SUBTRACT:
        align(a, b);
        mpz_sub(a->units, a->units, b->units);
        return WEIR_OK;
    case WEIR_MULTIPLY:
        mpz_mul(a->units, a->units, b->units);
        a->scale += b->scale;
        return WEIR_OK;
    case WEIR_DIVIDE:
        divide(a, b);
        return WEIR_OK;
    case WEIR_REMAINDER:
        align(a, b);
        mpz_fdiv_r(a->units, a->units, b->units);
        return WEIR_OK;
    case WEIR_ROUND:
        return round_wide(a, b, integers, error);
    }
    return weir_error_set(error, WEIR_INVALID, "unknown operation %d", (int)operation);
}

__attribute__((noinline)) static weir_status compute_wide(weir_operation operation,
                                                          const weir_value *a, const weir_value *b,
                                                          weir_value *result, weir_buffer *scratch,
                                                          weir_error *error)
{
    bool integers = a->type == WEIR_INTEGER && b->type == WEIR_INTEGER;
    weir_buffer digits = {0};
    wide x = {.scale = 0}, y = {.scale = 0};

    mpz_inits(x.units, y.units, NULL);
    weir_status status = load(a, &x, &digits, error);
    if (status == WEIR_OK)
        status = load(b, &y, &digits, error);
    if (status == WEIR_OK)
        status = apply(operation, &x, &y, integers, error);
    if (status == WEIR_OK)
        status = store(&x, result, &digits, scratch, error);
    if (status == WEIR_OK && integers && weir__is_plain(result) && result->scale == 0)
        result->type = WEIR_INTEGER;
    mpz_clears(x.units, y.units, NULL);
    weir_buffer_free(&digits);
    return status;
}

weir_status weir_value_compute(weir_operation operation, const weir_value *a, const weir_value *b,
                               weir_value *result, weir_buffer *scratch, weir_error *error)
{
    int64_t units = 0;
    int scale;

    scratch->size = 0;
    if (!weir__is_plain(a) || !weir__is_plain(b) ||
        !compute_plain(operation, a, b, &units, &scale) || scale > WEIR_DECIMAL_SCALE)
        return compute_wide(operation, a, b, result, scratch, error);

    bool integer = a->type == WEIR_INTEGER && b->type == WEIR_INTEGER && scale == 0;
    *result = (weir_value){
        .integer = units, .type = integer ? WEIR_INTEGER : WEIR_DECIMAL, .scale = (int16_t)scale};
    return WEIR_OK;
}
