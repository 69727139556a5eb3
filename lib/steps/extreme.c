#include "extreme.h"

/* Quickly rules out most words, dates and times, since a conversion that fails is slow. */
static bool may_spell_number(const char *text, size_t size)
{
    bool has_digit = false;

    for (size_t i = 0; i < size; i++) {
        bool is_digit = text[i] >= '0' && text[i] <= '9';
        char lower = (char)(text[i] | ' ');
        if (lower >= 'a' && lower <= 'z' && lower != 'e')
            return false;
        if (is_digit && i + 2 < size &&
            (text[i + 1] == '-' || text[i + 1] == '/' || text[i + 1] == ':'))
            return false;
        has_digit |= is_digit;
    }
    return has_digit;
}

static weir_value worth_of(weir_value value, const weir_spelling *marks, weir_buffer *scratch)
{
    if (value.type == WEIR_TEXT && may_spell_number(value.text, value.size))
        (void)weir_value_convert(&value, WEIR_DECIMAL, marks, scratch, NULL);
    return value;
}

weir_status weir__extreme_compare(const weir_value *a, const weir_value *b,
                                  const weir_spelling *marks, int *order)
{
    weir_buffer a_digits = {0}, b_digits = {0};
    weir_value x = worth_of(*a, marks, &a_digits), y = worth_of(*b, marks, &b_digits);
    weir_status status = a_digits.failed || b_digits.failed ? WEIR_NO_MEMORY : WEIR_OK;

    if ((x.type == WEIR_TEXT) != (y.type == WEIR_TEXT)) {
        *order = x.type == WEIR_TEXT ? 1 : -1;
    } else if (!weir_value_compare(&x, &y, order)) {
        *order = 0;
        status = WEIR_INVALID;
    }
    weir_buffer_free(&a_digits);
    weir_buffer_free(&b_digits);
    return status;
}

bool weir__extreme_is_words(const weir_value *value, const weir_spelling *marks)
{
    weir_buffer digits = {0};
    bool is_words = worth_of(*value, marks, &digits).type == WEIR_TEXT;

    weir_buffer_free(&digits);
    return is_words;
}
