/* Numbers of any length, as people write them. Nothing here does arithmetic, so the time taken is
 * in proportion to the text, however large its exponent. */
#include "cursor.h"
#include "number.h"

#include <inttypes.h>

/* An exponent stops growing here, far outside every limit and far from overflow. */
static const int64_t HUGE_EXPONENT = 100000000000000000;

/* A decimal keeps its exponent rather than gain more zeros than this. */
enum { MOST_PADDING = 64 };

static size_t take_digits(cursor *text, numeral *number)
{
    size_t count = cursor_count_digits(text);

    for (const char *end = text->at + count; text->at < end; text->at++) {
        if (number->count == 0 && *text->at == '0')
            continue;
        if (number->count++ == 0)
            number->digits = text->at;
        number->zeros = *text->at == '0' ? number->zeros + 1 : 0;
    }
    return count;
}

static bool at_decimal_mark(cursor text, const number_marks *marks)
{
    return cursor_take_bytes(&text, marks->decimal, marks->decimal_size);
}

/* Returns the same letter for marks that may stand together in one number, or 0 if there is no
 * mark. '.' and ',' stand for themselves. */
static char take_thousands_mark(cursor *text, const number_marks *marks)
{
    if (at_decimal_mark(*text, marks))
        return 0;
    if (cursor_take_space(text))
        return 's';
    if (cursor_take(text, "'") || cursor_take(text, "\u2019"))
        return 'a';
    if (cursor_take_bytes(text, marks->thousands, marks->thousands_size))
        return 'n';
    if (marks->thousands_size == 0 && (cursor_take(text, ",") || cursor_take(text, ".")))
        return text->at[-1];
    return 0;
}

/* Takes what follows the first group of digits: groups of three, or of two and then one of three,
 * as in India. */
static bool take_groups(cursor *text, const number_marks *marks, size_t first, numeral *number)
{
    char kind = take_thousands_mark(text, marks), next = kind;
    size_t groups = 0, width = 0, last = 0;

    if (kind == 0)
        return true;
    if (first == 0 || first > 3 || number->count != (int64_t)first)
        return false;
    for (; next == kind; next = take_thousands_mark(text, marks), groups++) {
        if (groups > 0 && (last != width || last < first || last < 2 || last > 3))
            return false;
        last = take_digits(text, number);
        width = groups == 0 ? last : width;
    }
    if (next != 0 || last != 3)
        return false;
    /* 1,234 may be a little over one; 1,234,567 and 1,234.5 cannot be misread. */
    return (kind != ',' && kind != '.') || groups > 1 || at_decimal_mark(*text, marks);
}

static bool take_exponent(cursor *text, numeral *number)
{
    if (!cursor_take(text, "e") && !cursor_take(text, "E"))
        return true;

    bool negative = !cursor_take(text, "+") && cursor_take_minus(text);
    int64_t exponent = 0;
    if (!is_digit(cursor_peek(text, 0)))
        return false;
    for (; is_digit(cursor_peek(text, 0)); text->at++)
        exponent = exponent < HUGE_EXPONENT ? exponent * 10 + (*text->at - '0') : exponent;
    number->exponent += negative ? -exponent : exponent;
    return true;
}

bool weir__numeral_read(const char *text, size_t size, const number_marks *marks, numeral *number)
{
    static const number_marks point = {.decimal = ".", .decimal_size = 1};
    cursor rest = {text, text + size};
    size_t decimals = 0;

    marks = marks != NULL ? marks : &point;
    *number = (numeral){.negative = !cursor_take(&rest, "+") && cursor_take_minus(&rest)};
    size_t whole = take_digits(&rest, number);
    if (!take_groups(&rest, marks, whole, number))
        return false;
    if (cursor_take_bytes(&rest, marks->decimal, marks->decimal_size))
        decimals = take_digits(&rest, number);
    number->exponent = -(int64_t)decimals;
    return whole + decimals > 0 && take_exponent(&rest, number) && rest.at == rest.end;
}

bool weir__numeral_of(const weir_value *value, char room[WEIR_VALUE_ROOM], numeral *number)
{
    size_t size;
    const char *text = weir_value_print(value, room, &size);

    return weir__numeral_read(text, size, NULL, number);
}

static char next_digit(const char **at)
{
    while (!is_digit(**at))
        ++*at;
    return *(*at)++;
}

static int compare_magnitudes(const numeral *a, const numeral *b)
{
    int64_t a_places = a->count + a->exponent, b_places = b->count + b->exponent;
    int64_t a_left = a->count - a->zeros, b_left = b->count - b->zeros;
    const char *a_at = a->digits, *b_at = b->digits;

    if (a_places != b_places)
        return a_places < b_places ? -1 : 1;
    for (; a_left > 0 && b_left > 0; a_left--, b_left--) {
        char a_digit = next_digit(&a_at), b_digit = next_digit(&b_at);
        if (a_digit != b_digit)
            return a_digit < b_digit ? -1 : 1;
    }
    return (a_left > 0) - (b_left > 0);
}

static int sign_of(const numeral *number)
{
    return number->count == 0 ? 0 : number->negative ? -1 : 1;
}

int weir__numeral_compare(const numeral *a, const numeral *b)
{
    int a_sign = sign_of(a), b_sign = sign_of(b);

    if (a_sign != b_sign || a_sign == 0)
        return (a_sign > b_sign) - (a_sign < b_sign);
    return a_sign * compare_magnitudes(a, b);
}

bool weir__numeral_in_range(const numeral *number)
{
    return number->count + number->exponent <= WEIR_DECIMAL_DIGITS &&
           -number->exponent <= WEIR_DECIMAL_DIGITS;
}

/* Appends the digits of places `from` up to `to`, place 0 being the first digit's, and zeros for
 * places outside the digits. `at` is the next digit. */
static void append_places(const numeral *number, const char **at, int64_t from, int64_t to,
                          weir_buffer *out)
{
    char *room = weir_buffer_reserve(out, (size_t)(to - from));

    if (room == NULL)
        return;
    for (int64_t place = from; place < to; place++)
        *room++ = place >= 0 && place < number->count ? next_digit(at) : '0';
    out->size += (size_t)(to - from);
}

void weir__numeral_append_digits(const numeral *number, weir_buffer *out)
{
    const char *at = number->digits;

    append_places(number, &at, 0, number->count > 0 ? number->count : 1, out);
}

/* The first `places` digits, with zeros added to make up the number, if they fit. */
static bool leading_places(const numeral *number, int64_t places, int64_t *integer)
{
    const char *at = number->digits;
    int64_t sum = 0;

    for (int64_t place = 0; number->count > 0 && place < places; place++) {
        int digit = place < number->count ? next_digit(&at) - '0' : 0;
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, number->negative ? -digit : digit, &sum))
            return false;
    }
    *integer = sum;
    return true;
}

bool weir__numeral_to_integer(const numeral *number, int64_t *integer)
{
    return (number->count == 0 || number->zeros + number->exponent >= 0) &&
           leading_places(number, number->count + number->exponent, integer);
}

static void spell(const numeral *number, weir_buffer *out)
{
    int64_t point = number->count + number->exponent;
    const char *at = number->digits;

    if (sign_of(number) < 0)
        weir_buffer_append(out, "-", 1);
    if (number->exponent > MOST_PADDING || point < -MOST_PADDING) {
        weir__numeral_append_digits(number, out);
        weir_buffer_printf(out, "e%" PRId64, number->exponent);
        return;
    }
    if (point > 0)
        append_places(number, &at, 0, point, out);
    else
        weir_buffer_append(out, "0", 1);
    if (number->exponent < 0) {
        weir_buffer_append(out, ".", 1);
        append_places(number, &at, point, number->count, out);
    }
}

weir_value weir__numeral_to_decimal(const numeral *number, weir_buffer *scratch)
{
    int64_t scale = number->exponent < 0 ? -number->exponent : 0;
    weir_value value = {.type = WEIR_DECIMAL};

    scratch->size = 0;
    if (scale <= WEIR_DECIMAL_SCALE &&
        leading_places(number, number->count + number->exponent + scale, &value.integer)) {
        value.scale = (int16_t)scale;
        return value;
    }
    spell(number, scratch);
    value.text = scratch->data;
    value.size = (uint32_t)scratch->size;
    value.flags = WEIR_SPELLED;
    return value;
}
