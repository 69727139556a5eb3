/* Dates and times by a format, in strptime's notation.
 *
 * strptime() itself follows the locale and the machine's time zone, has no fractions of a second,
 * and reads "24" under %Y as the year 24. */
#include "moment.h"

static const char DIRECTIVES[] = "YymdejbBhaAHkIlMSfpzZsFTDRnt%";

/* Steps from a % to its letter. The flags that only shape output are passed over. */
static const char *directive_at(const char *percent)
{
    return percent + 1 + strspn(percent + 1, "-_0:");
}

static bool uses(const char *format, const char *letters)
{
    for (const char *at = strchr(format, '%'); at != NULL; at = strchr(at + 1, '%')) {
        at = directive_at(at);
        if (strchr(letters, *at) != NULL)
            return true;
    }
    return false;
}

static const char *flaw_of(const char *format)
{
    if (!uses(format, "YyFDs"))
        return "has no year; write one such as \"%d/%m/%Y %H:%M:%S\"";
    if (uses(format, "de") && !uses(format, "mbBh"))
        return "has a day but no month; %m is the month and %M the minute";
    if (uses(format, "HkIl") && uses(format, "S") && !uses(format, "M"))
        return "has no minute; %m is the month and %M the minute";
    if (strstr(format, "%H:%m") != NULL || strstr(format, "%I:%m") != NULL)
        return "has a month after the hour; %m is the month and %M the minute";
    if (uses(format, "Il") && !uses(format, "p"))
        return "has the hour of a 12-hour clock but no %p; %H is the hour from 0 to 23";
    return NULL;
}

weir_status weir__moment_check_format(const char *format, weir_error *error)
{
    for (const char *at = strchr(format, '%'); at != NULL; at = strchr(at + 1, '%')) {
        at = directive_at(at);
        if (*at == '\0' || strchr(DIRECTIVES, *at) == NULL)
            return weir_error_set(error, WEIR_INVALID,
                                  "the format \"%s\" has an unknown directive; after %% comes one "
                                  "of %s",
                                  format, DIRECTIVES);
    }

    const char *flaw = flaw_of(format);
    return flaw == NULL ? WEIR_OK
                        : weir_error_set(error, WEIR_INVALID, "the format \"%s\" %s", format, flaw);
}

typedef struct {
    cursor text;
    moment *time;
    int day_of_year;
    bool is_counted; /* the time came from %s */
} reading;

/* A number may lack its leading zero, unless another follows with nothing between: under %Y%m%d,
 * 2024111 could be in January or in November. */
static bool take_field(cursor *text, bool packed, int *number)
{
    cursor_skip_spaces(text);
    return weir__take_number(text, packed ? 2 : 1, 2, number);
}

static bool take_unix_time(cursor *text, moment *time)
{
    enum { MOST_DIGITS = 12 };
    bool negative = cursor_take_minus(text);
    size_t digits = cursor_count_digits(text);
    int64_t seconds = 0;

    if (digits == 0 || digits > MOST_DIGITS)
        return false;
    for (; digits > 0; digits--)
        seconds = seconds * 10 + (*text->at++ - '0');
    weir__take_fraction(text, &time->nanosecond);
    if (negative && time->nanosecond != 0) {
        seconds++;
        time->nanosecond = 1000000000 - time->nanosecond;
    }
    weir__moment_from_seconds(negative ? -seconds : seconds, time);
    time->zoned = true;
    return true;
}

/* An offset labels the clock's time, but must leave a count of seconds since 1970 as it is. */
static bool take_zone(cursor *text, moment *time, bool is_counted)
{
    weir_value instant;

    if (is_counted && weir__moment_to_timestamp(time, &instant) != NULL)
        return false;
    if (!weir__take_zone(text, time))
        return false;
    if (is_counted)
        weir__moment_from_seconds(instant.integer + time->offset * 60, time);
    return true;
}

static bool take_format(reading *state, const char *format);

/* `next` is the rest of the format. */
static bool take_directive(reading *state, char letter, bool packed, const char *next)
{
    cursor *text = &state->text;
    moment *time = state->time;

    switch (letter) {
    case 'Y':
        return weir__take_number(text, 4, 4, &time->year);
    case 'y':
        if (!weir__take_number(text, 2, 2, &time->year))
            return false;
        time->year += time->year < 69 ? 2000 : 1900;
        return true;
    case 'm':
        return take_field(text, packed, &time->month);
    case 'd':
    case 'e':
        return take_field(text, packed, &time->day);
    case 'j':
        return weir__take_number(text, 1, 3, &state->day_of_year) && state->day_of_year > 0;
    case 'b':
    case 'B':
    case 'h':
        return weir__take_month_name(text, &time->month);
    case 'a':
    case 'A':
        return weir__take_weekday(text, &time->weekday);
    case 'H':
    case 'k':
    case 'I':
    case 'l':
        return take_field(text, packed, &time->hour);
    case 'M':
        return take_field(text, packed, &time->minute);
    case 'S':
        if (!take_field(text, packed, &time->second))
            return false;
        if (*next != '.' && *next != ',')
            weir__take_fraction(text, &time->nanosecond);
        return true;
    case 'f':
        return weir__take_nanoseconds(text, &time->nanosecond);
    case 'p':
        return weir__take_half(text, &time->half);
    case 'z':
    case 'Z':
        return take_zone(text, time, state->is_counted);
    case 's':
        state->is_counted = true;
        return take_unix_time(text, time);
    case 'F':
        return take_format(state, "%Y-%m-%d");
    case 'D':
        return take_format(state, "%m/%d/%y");
    case 'R':
        return take_format(state, "%H:%M");
    case 'T':
        return take_format(state, "%H:%M:") && take_directive(state, 'S', false, next);
    case 'n':
    case 't':
        cursor_skip_spaces(text);
        return true;
    default:
        return letter == '%' && cursor_take(text, "%");
    }
}

static bool is_numeric_directive(const char *at)
{
    return at[0] == '%' && at[1] != '\0' && strchr("YymdjHIMS", at[1]) != NULL;
}

static bool take_format(reading *state, const char *format)
{
    bool after_number = false;

    for (const char *at = format; *at != '\0'; at++) {
        bool number = is_numeric_directive(at);

        if (*at == '%') {
            at = directive_at(at);
            if (*at == '\0' ||
                !take_directive(state, *at, after_number || is_numeric_directive(at + 1), at + 1))
                return false;
        } else if (*at == ' ') {
            cursor_skip_spaces(&state->text);
        } else if (!cursor_take_bytes(&state->text, at, 1)) {
            return false;
        }
        after_number = number;
    }
    return true;
}

static bool apply_day_of_year(int day_of_year, moment *time)
{
    moment date = {.year = time->year, .month = 1, .day = 1};
    weir_value new_year;

    if (weir__moment_to_timestamp(&date, &new_year) != NULL)
        return false;
    weir__moment_from_seconds(new_year.integer + (int64_t)(day_of_year - 1) * WEIR_DAY_SECONDS,
                              &date);
    time->month = date.month;
    time->day = date.day;
    return date.year == time->year;
}

bool weir__moment_read_format(const char *text, size_t size, const char *format, moment *time)
{
    reading state = {.text = {text, text + size}, .time = time};

    *time = (moment){.month = 1, .day = 1};
    return take_format(&state, format) && state.text.at == state.text.end &&
           (state.day_of_year == 0 || apply_day_of_year(state.day_of_year, time));
}
