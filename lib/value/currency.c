/* The signs around an amount of money: its currency, and those with which books mark a debt. */
#include "character.h"
#include "number.h"

#include <string.h>
#include <strings.h>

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

/* The capitals of a currency such as IDR are no such word. */
static bool ends_in_word(const char *text, size_t size, const char *word)
{
    return size > 2 && strncasecmp(text + size - 2, word, 2) == 0 &&
           count_capitals(text + size - 2, text, -1) == 0;
}

static void take_book_sign(weir__money *amount)
{
    const char *text = amount->number;
    size_t size = amount->size;

    if (amount->book_sign != WEIR__NO_BOOK_SIGN || size < 2)
        return;
    if (text[0] == '(' && text[size - 1] == ')')
        amount->book_sign = WEIR__PARENTHESES;
    else if (text[size - 1] == '-')
        amount->book_sign = WEIR__TRAILING_MINUS;
    else if (ends_in_word(text, size, "CR"))
        amount->book_sign = WEIR__CREDIT;
    else if (ends_in_word(text, size, "DR"))
        amount->book_sign = WEIR__DEBIT;
    else
        return;
    amount->number += amount->book_sign == WEIR__PARENTHESES;
    amount->size -= amount->book_sign == WEIR__TRAILING_MINUS ? 1 : 2;
    weir_text_trim(&amount->number, &amount->size);
}

static void take_currency(weir__money *amount)
{
    size_t minus = amount->size > 0 && *amount->number == '-';

    amount->sign_size = leading_size(amount->number + minus, amount->size - minus);
    if (amount->sign_size > 0) {
        amount->negated = minus;
        amount->sign = amount->number + minus;
        amount->number += minus + amount->sign_size;
        amount->size -= minus + amount->sign_size;
    } else {
        amount->sign_size = trailing_size(amount->number, amount->size);
        amount->size -= amount->sign_size;
        amount->sign = amount->number + amount->size;
    }
    weir_text_trim(&amount->number, &amount->size);
}

/* A book sign may stand outside the currency sign or inside it, as in ($5) and $(5). */
weir__money weir__money_read(const char *text, size_t size)
{
    weir__money amount = {.number = text, .size = size};

    take_book_sign(&amount);
    take_currency(&amount);
    take_book_sign(&amount);
    return amount;
}

bool weir__money_to_numeral(const weir__money *amount, const number_marks *marks,
                            weir__book_sign negative, numeral *number)
{
    weir__book_sign own = amount->book_sign;
    bool has_own = own != WEIR__NO_BOOK_SIGN;

    if (has_own && own != negative && (own < WEIR__CREDIT || negative < WEIR__CREDIT))
        return false;
    if (!weir__numeral_read(amount->number, amount->size, marks, number))
        return false;
    /* Two signs might be meant to agree, or to cancel. */
    if (has_own + amount->negated + (number->negative || *amount->number == '+') > 1)
        return false;
    number->negative |= amount->negated || (has_own && own == negative);
    return true;
}

const char *weir__book_sign_before(weir__book_sign sign)
{
    return sign == WEIR__PARENTHESES ? "(" : "";
}

const char *weir__book_sign_after(weir__book_sign sign)
{
    return (const char *const[]){"", ")", "-", " CR", " DR"}[sign];
}
