/* Currency signs, before or after a number. */
#include "character.h"
#include "number.h"

#include <string.h>

static size_t sign_size(const char *text, size_t size)
{
    int32_t character = NOT_UTF8;
    size_t length = size > 0 ? read_character(text, size, &character) : 0;

    return character != NOT_UTF8 && utf8proc_category(character) == UTF8PROC_CATEGORY_SC ? length
                                                                                         : 0;
}

static size_t count_capitals(const char *text, const char *end, int step)
{
    size_t count = 0;

    while (text != end && text[step < 0 ? -1 : 0] >= 'A' && text[step < 0 ? -1 : 0] <= 'Z') {
        text += step;
        count++;
    }
    return count;
}

/* A sign such as $ or R$, or a code of three capitals such as CHF. */
static size_t leading_size(const char *text, size_t size)
{
    size_t capitals = count_capitals(text, text + size, 1);
    size_t sign = sign_size(text + capitals, size - capitals);

    return sign > 0 && capitals < 3 ? capitals + sign : capitals == 3 ? capitals : 0;
}

static size_t trailing_size(const char *text, size_t size)
{
    size_t last = size;

    while (last > 0 && (text[--last] & 0xC0) == 0x80)
        continue;

    size_t sign = sign_size(text + last, size - last);
    size_t capitals = count_capitals(text + size - sign, text, -1);
    return sign > 0 && capitals < 3 ? capitals + sign : capitals == 3 && sign == 0 ? capitals : 0;
}

weir__amount weir__amount_read(const char *text, size_t size)
{
    size_t minus = size > 0 && *text == '-';
    size_t leading = leading_size(text + minus, size - minus);
    weir__amount amount = {text, size, text, 0, false};

    if (leading > 0) {
        amount = (weir__amount){text + minus + leading, size - minus - leading, text + minus,
                                leading, minus};
    } else {
        amount.sign_size = trailing_size(text, size);
        amount.size -= amount.sign_size;
        amount.sign = text + amount.size;
    }
    weir_text_trim(&amount.number, &amount.size);
    return amount;
}

bool weir__amount_to_numeral(const weir__amount *amount, const number_marks *marks, numeral *number)
{
    if (!weir__numeral_read(amount->number, amount->size, marks, number) ||
        (amount->negated && (number->negative || *amount->number == '+')))
        return false;
    number->negative |= amount->negated;
    return true;
}
