#include <weir/value.h>

enum { MAX_EXPONENT = 1000000, MAX_PLACES = 1 << 30 };

static int clamp(int64_t places)
{
    return places > MAX_PLACES ? MAX_PLACES : places < -MAX_PLACES ? -MAX_PLACES : (int)places;
}

static weir_digit_count arrange(int64_t digits, int64_t trailing_zeros, int64_t scale)
{
    return (weir_digit_count){.whole = digits > scale ? clamp(digits - scale) : 0,
                              .written = scale > 0 ? clamp(scale) : 0,
                              .needed = digits == 0 ? -MAX_PLACES : clamp(scale - trailing_zeros)};
}

static weir_digit_count of_spelled(const char *text, const char *end)
{
    int64_t digits = 0, zeros = 0, scale = 0, exponent = 0;
    bool after_point = false, negative = false;

    for (; text < end && *text != 'e' && *text != 'E'; text++) {
        if (*text == '.' || *text == '-') {
            after_point = *text == '.';
            continue;
        }
        digits += digits > 0 || *text != '0';
        zeros = *text == '0' ? zeros + 1 : 0;
        scale += after_point;
    }
    for (; text < end; text++) {
        negative |= *text == '-';
        if (*text >= '0' && *text <= '9' && exponent < MAX_EXPONENT)
            exponent = exponent * 10 + (*text - '0');
    }
    return arrange(digits, zeros, negative ? scale + exponent : scale - exponent);
}

weir_digit_count weir_value_digits(const weir_value *number)
{
    int digits = 0, zeros = 0;

    if (number->flags & WEIR_SPELLED)
        return of_spelled(number->text, number->text + number->size);
    for (int64_t rest = number->integer; rest != 0; rest /= 10) {
        zeros += zeros == digits && rest % 10 == 0;
        digits++;
    }
    return arrange(digits, zeros, number->type == WEIR_DECIMAL ? number->scale : 0);
}
