/* The parts that dates and times are written with. */
#include "moment.h"

bool weir__take_number(cursor *text, size_t fewest_digits, size_t most_digits, int *number)
{
    size_t count = 0;
    int sum = 0;

    for (; count < most_digits && is_digit(cursor_peek(text, count)); count++)
        sum = sum * 10 + (text->at[count] - '0');
    if (count < fewest_digits)
        return false;
    text->at += count;
    *number = sum;
    return true;
}

/* Takes one of the names, whole or cut to three letters or more, and gives its place from 1. */
static bool take_name(cursor *text, const char *const *names, int *number)
{
    for (int i = 0; names[i] != NULL; i++) {
        size_t size = 0;

        while (names[i][size] != '\0' && (cursor_peek(text, size) | 0x20) == names[i][size])
            size++;
        if (size >= 3 && !is_letter(cursor_peek(text, size))) {
            text->at += size;
            *number = i + 1;
            return true;
        }
    }
    return false;
}

bool weir__take_month_name(cursor *text, int *month)
{
    static const char *const names[] = {"january",  "february", "march",  "april",     "may",
                                        "june",     "july",     "august", "september", "october",
                                        "november", "december", NULL};

    return take_name(text, names, month);
}

bool weir__take_weekday(cursor *text, int *weekday)
{
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday",    NULL};

    return take_name(text, names, weekday);
}

bool weir__take_half(cursor *text, day_half *half)
{
    int first = cursor_peek(text, 0) | 0x20;

    if (first != 'a' && first != 'p')
        return false;

    cursor rest = {text->at + 1, text->end};
    bool dotted = cursor_take(&rest, ".");
    if (!cursor_take_word(&rest, "m"))
        return false;
    if (dotted)
        cursor_take(&rest, ".");
    *text = rest;
    *half = first == 'a' ? BEFORE_NOON : AFTER_NOON;
    return true;
}

/* +1, +01, +100, +0100, +1:00, +01:00 or +01:00:00 */
static bool take_offset(cursor *text, int *offset)
{
    cursor rest = *text;
    bool negative = cursor_take_minus(&rest);
    int hours = 0, minutes = 0;

    if (!negative && !cursor_take(&rest, "+"))
        return false;

    size_t digits = cursor_count_digits(&rest);
    if (digits > 4 || !weir__take_number(&rest, 1, digits > 2 ? digits - 2 : 2, &hours))
        return false;
    if ((digits > 2 || cursor_take(&rest, ":")) && !weir__take_number(&rest, 2, 2, &minutes))
        return false;
    if (hours > 23 || minutes > 59)
        return false;
    cursor_take(&rest, ":00");
    *text = rest;
    *offset = (negative ? -1 : 1) * (hours * 60 + minutes);
    return true;
}

/* Names other than UTC's are not taken: CST is in China, in Cuba and in Chicago. */
bool weir__take_zone(cursor *text, moment *time)
{
    bool named = cursor_take_word(text, "z") || cursor_take_word(text, "utc") ||
                 cursor_take_word(text, "gmt") || cursor_take_word(text, "ut");

    if (!take_offset(text, &time->offset) && !named)
        return false;
    time->zoned = true;
    return true;
}

bool weir__take_nanoseconds(cursor *text, int *nanosecond)
{
    size_t count = cursor_count_digits(text);
    int sum = 0;

    for (size_t i = 9; i < count; i++) {
        if (text->at[i] != '0')
            return false;
    }
    for (size_t i = 0; i < 9; i++)
        sum = sum * 10 + (i < count ? text->at[i] - '0' : 0);
    text->at += count;
    *nanosecond = sum;
    return count > 0;
}

bool weir__take_fraction(cursor *text, int *nanosecond)
{
    cursor rest = *text;

    if ((!cursor_take(&rest, ".") && !cursor_take(&rest, ",")) ||
        !weir__take_nanoseconds(&rest, nanosecond))
        return false;
    *text = rest;
    return true;
}
