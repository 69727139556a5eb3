/* Dates and times in any spelling that has only one meaning.
 *
 * The text is taken apart into a time of day, names and bare numbers, in whatever order they come.
 * Only then is it asked which number is the year and which the day. */
#include "moment.h"

static const char NO_DATE[] = "";

typedef struct {
    int values[3];
    size_t widths[3];
    int count;
} date_numbers;

static void skip_separators(cursor *text)
{
    do
        cursor_skip_spaces(text);
    while (cursor_take(text, ",") || cursor_take(text, "-") || cursor_take(text, "/") ||
           cursor_take(text, ".") || cursor_take_word(text, "of") || cursor_take_word(text, "at"));
}

/* A zone's name may follow an offset, which makes it needless: +0100 (CET), +0000 UTC. An era is
 * no such name. */
static void skip_zone_name(cursor *text)
{
    cursor_skip_spaces(text);
    if (cursor_peek(text, 0) == '(' && text->end[-1] == ')') {
        text->at = text->end;
        return;
    }

    cursor rest = *text;
    day_half half;
    if (weir__take_half(&rest, &half) || cursor_take_word(&rest, "bc") ||
        cursor_take_word(&rest, "bce"))
        return;
    while (is_letter(cursor_peek(&rest, 0)))
        rest.at++;
    if (rest.at == rest.end && rest.at - text->at <= 5)
        *text = rest;
}

/* 10:30, 10:30:15.5, 10 followed by pm; and after a whole date also 1030, 103015 and T10. */
static bool take_clock_digits(cursor *text, bool after_date, moment *time)
{
    size_t digits = cursor_count_digits(text);
    bool packed = after_date && (digits == 4 || digits == 6);

    if ((digits > 2 && !packed) || !weir__take_number(text, 1, 2, &time->hour))
        return false;
    if (!packed && !cursor_take(text, ":")) {
        cursor rest = *text;
        cursor_skip_spaces(&rest);
        return text->at[-(ptrdiff_t)digits - 1] == 'T' || weir__take_half(&rest, &time->half);
    }
    if (!weir__take_number(text, 2, 2, &time->minute))
        return false;
    if (packed ? digits == 6 : cursor_take(text, ":")) {
        if (!weir__take_number(text, 2, 2, &time->second))
            return false;
        weir__take_fraction(text, &time->nanosecond);
    }
    return !is_digit(cursor_peek(text, 0));
}

static const char *take_clock(cursor *text, bool after_date, moment *time)
{
    if (!take_clock_digits(text, after_date, time))
        return NO_DATE;
    if (cursor_peek(text, 0) == '.' && is_digit(cursor_peek(text, 1)))
        return cursor_count_digits(&(cursor){text->at + 1, text->end}) > 9
                   ? "it is finer than a nanosecond"
                   : NO_DATE;
    cursor_skip_spaces(text);
    weir__take_half(text, &time->half);
    cursor_skip_spaces(text);

    if (weir__take_zone(text, time) && is_digit(text->at[-1]))
        skip_zone_name(text);
    if (after_date && is_letter(cursor_peek(text, 0)))
        return "a time zone's name can mean several offsets; write one, such as +01:00";
    return NULL;
}

static bool take_date_number(cursor *text, date_numbers *numbers)
{
    size_t width = cursor_count_digits(text);

    /* 20240131, perhaps with 1030 or 103015 after it */
    if (numbers->count == 0 && (width == 8 || width == 12 || width == 14)) {
        *numbers = (date_numbers){.widths = {4, 2, 2}, .count = 3};
        for (int i = 0; i < 3; i++)
            weir__take_number(text, 1, numbers->widths[i], &numbers->values[i]);
        return true;
    }
    if (numbers->count == 3 || width > 4 ||
        !weir__take_number(text, 1, 4, &numbers->values[numbers->count]))
        return false;
    numbers->widths[numbers->count++] = width;
    if (!cursor_take_word(text, "st") && !cursor_take_word(text, "nd") &&
        !cursor_take_word(text, "rd"))
        cursor_take_word(text, "th");
    return true;
}

static const char *settle_date(const date_numbers *numbers, moment *time)
{
    const int *values = numbers->values;
    int last = numbers->count - 1;

    if (numbers->count != (time->month != 0 ? 2 : 3))
        return NO_DATE;
    if (numbers->widths[0] <= 2 && numbers->widths[last] <= 2)
        return "its year needs four digits, or give a format such as \"%d/%m/%y\"";

    bool year_first = numbers->widths[0] == 4;
    for (int i = 0; i <= last; i++) {
        if (i == (year_first ? 0 : last) ? numbers->widths[i] != 4 : numbers->widths[i] > 2)
            return NO_DATE;
    }
    time->year = values[year_first ? 0 : last];
    if (time->month != 0) {
        time->day = values[year_first ? 1 : 0];
    } else if (year_first) {
        time->month = values[1];
        time->day = values[2];
    } else if (values[0] <= 12 && values[1] <= 12 && values[0] != values[1]) {
        return "it could be day-first or month-first; give a format, such as \"%d/%m/%Y\" or "
               "\"%m/%d/%Y\"";
    } else {
        time->month = values[0] <= 12 ? values[0] : values[1];
        time->day = values[0] <= 12 ? values[1] : values[0];
    }
    return NULL;
}

static bool at_clock(const cursor *text)
{
    size_t digits = cursor_count_digits(text);

    return digits > 0 && digits <= 2 && cursor_peek(text, digits) == ':';
}

const char *weir__moment_read(const char *text, size_t size, moment *time)
{
    cursor rest = {text, text + size};
    date_numbers numbers = {0};
    bool has_clock = false;

    *time = (moment){0};
    if (!is_digit(*text) && !is_letter(*text))
        return NO_DATE;
    for (; rest.at < rest.end; skip_separators(&rest)) {
        bool has_date = numbers.count + (time->month != 0) >= 3;

        if (time->weekday == 0 && weir__take_weekday(&rest, &time->weekday))
            continue;
        if (!has_clock && (has_date || at_clock(&rest))) {
            /* After a hyphen it could as well be the date's offset. */
            if (rest.at > text && rest.at[-1] == '-')
                return NO_DATE;
            if (!cursor_take(&rest, "T") && !cursor_take(&rest, "t") && !cursor_take(&rest, "_"))
                cursor_take(&rest, ":");

            const char *reason = take_clock(&rest, has_date, time);
            if (reason != NULL || (has_date && rest.at != rest.end))
                return reason != NULL ? reason : NO_DATE;
            has_clock = true;
        } else if (has_date || !((time->month == 0 && weir__take_month_name(&rest, &time->month)) ||
                                 take_date_number(&rest, &numbers))) {
            return NO_DATE;
        }
    }
    return settle_date(&numbers, time);
}
