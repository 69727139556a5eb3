/* What the files that read, print and compute numbers share. */
#ifndef WEIR_VALUE_NUMBER_H
#define WEIR_VALUE_NUMBER_H

#include <weir/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/* number_plain.c: numbers that fit 64 bits, as programs write them. The hot path. */

size_t weir__plain_print(int64_t integer, int scale, char room[WEIR_VALUE_ROOM]);

static inline bool weir__is_number(const weir_value *value)
{
    return value->type == WEIR_INTEGER || value->type == WEIR_DECIMAL || value->type == WEIR_FLOAT;
}

/* Whether the value is `integer` / 10^`scale`, with a scale that weir_powers_of_ten covers. */
static inline bool weir__is_plain(const weir_value *value)
{
    return value->type == WEIR_INTEGER ||
           (value->type == WEIR_DECIMAL && !(value->flags & WEIR_SPELLED) && value->scale >= 0 &&
            value->scale <= WEIR_DECIMAL_SCALE);
}

static inline int weir__scale_of(const weir_value *value)
{
    return value->type == WEIR_DECIMAL ? value->scale : 0;
}

/* number_float.cpp: doubles to and from text. */

/* Prints the fewest digits that read back the same; with an exponent only if the number is very
 * large or small, or if `scientific` is set. */
size_t weir__float_print(double real, bool scientific, char room[WEIR_VALUE_ROOM]);

/* Reads a JSON number. Returns false if it is beyond the range of a double. */
bool weir__float_read(const char *text, size_t size, double *real);

/* numeral.c: numbers of any length, as people write them. */

/* A number that still lies in its text: its digits, read as a whole number, times 10^exponent. */
typedef struct {
    const char *digits; /* from the first that is not 0; marks may stand between them */
    int64_t count;      /* 0 for zero */
    int64_t zeros;      /* how many of the digits are trailing zeros */
    int64_t exponent;
    bool negative;
} numeral;

typedef struct {
    const char *decimal, *thousands;
    size_t decimal_size, thousands_size;
} number_marks;

/* In spelling.c. Returns false if the spelling's format is no sample of a number. */
bool weir__marks_of(const weir_spelling *spelling, number_marks *marks);

/* `marks` may be NULL, for a decimal point. Digits may be grouped without a thousands mark being
 * named, wherever the mark cannot be taken for a decimal one. */
bool weir__numeral_read(const char *text, size_t size, const number_marks *marks, numeral *number);

/* currency.c: text taken apart into a number and the signs around it, if it has any. */

/* The signs of bookkeeping, as in (5), 5-, 5 CR and 5 DR. */
typedef enum weir__book_sign {
    WEIR__NO_BOOK_SIGN,
    WEIR__PARENTHESES,
    WEIR__TRAILING_MINUS,
    WEIR__CREDIT,
    WEIR__DEBIT,
} weir__book_sign;

typedef struct weir__money {
    const char *number;
    size_t size;
    const char *sign;
    size_t sign_size;
    bool negated; /* by a minus before the sign, as in -$5 */
    weir__book_sign book_sign;
} weir__money;

weir__money weir__money_read(const char *text, size_t size);

/* As weir__numeral_read(), whatever the currency is. `negative` is the book sign of negative
 * amounts. If that is CR or DR, a positive amount may have the other. No others are allowed. */
bool weir__money_to_numeral(const weir__money *amount, const number_marks *marks,
                            weir__book_sign negative, numeral *number);

/* What a format has before and after its number, to show that book sign. */
const char *weir__book_sign_before(weir__book_sign sign);
const char *weir__book_sign_after(weir__book_sign sign);

/* The numeral that a number prints as, lying in `room` or the value. False for NaN and infinities.
 */
bool weir__numeral_of(const weir_value *value, char room[WEIR_VALUE_ROOM], numeral *number);

int weir__numeral_compare(const numeral *a, const numeral *b);

/* Whether it has at most WEIR_DECIMAL_DIGITS digits on each side of the point. */
bool weir__numeral_in_range(const numeral *number);

void weir__numeral_append_digits(const numeral *number, weir_buffer *out);

/* False unless it is whole and fits 64 bits. */
bool weir__numeral_to_integer(const numeral *number, int64_t *integer);

/* Keeps the numeral's decimals. A spelled result lies in `scratch`, which is otherwise left empty;
 * the caller checks scratch->failed. */
weir_value weir__numeral_to_decimal(const numeral *number, weir_buffer *scratch);

#ifdef __cplusplus
}
#endif

#endif
