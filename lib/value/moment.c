/* The Gregorian calendar, and ISO 8601 as programs write it.
 *
 * Days are counted in years that begin in March, so that a leap day comes last. The C library's
 * timegm() and gmtime_r() do the same sums, but under a lock that all threads share. */
#include "moment.h"

#include "digits.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DAYS_PER_400_YEARS = 146097,
    DAYS_BEFORE_1970 = 719468, /* from 1 March of the year 0 */
};

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

    return days[month - 1] + (month == 2 && leap);
}

static int days_before_year(int year)
{
    unsigned years = (unsigned)year;

    return (int)(years * 365 + years / 4 - years / 100 + years / 400);
}

/* From March on, every five months have 153 days. */
static int days_before_month(int months_after_march)
{
    return (153 * months_after_march + 2) / 5;
}

static int days_since_1970(const moment *time)
{
    return days_before_year(time->year - (time->month < 3)) +
           days_before_month((time->month + 9) % 12) + time->day - 1 - DAYS_BEFORE_1970;
}

static void set_date(int64_t days, moment *time)
{
    int64_t cycle = floor_divide(days + DAYS_BEFORE_1970, DAYS_PER_400_YEARS);
    int day = (int)(days + DAYS_BEFORE_1970 - cycle * DAYS_PER_400_YEARS);
    int year = day / 365;

    year -= days_before_year(year) > day;
    day -= days_before_year(year);
    int months = (5 * day + 2) / 153;
    time->day = day - days_before_month(months) + 1;
    time->month = (months + 2) % 12 + 1;
    time->year = (int)(cycle * 400 + year + (time->month < 3));
}

void weir__moment_from_seconds(int64_t seconds, moment *time)
{
    int of_day = (int)((seconds % WEIR_DAY_SECONDS + WEIR_DAY_SECONDS) % WEIR_DAY_SECONDS);

    set_date(floor_divide(seconds, WEIR_DAY_SECONDS), time);
    time->hour = of_day / 3600;
    time->minute = of_day / 60 % 60;
    time->second = of_day % 60;
}

const char *weir__moment_to_timestamp(const moment *time, weir_value *value)
{
    if (time->year < 1 || time->year > 9999)
        return "its year is not from 1 to 9999";
    if (time->month < 1 || time->month > 12 || time->day < 1 ||
        time->day > days_in_month(time->year, time->month))
        return "the calendar has no such day";

    int days = days_since_1970(time);
    if (time->weekday != 0 && time->weekday != (days - WEIR_FIRST_DAY) % 7 + 1)
        return "that date falls on another day of the week";

    int hour = time->half == WHOLE_DAY ? time->hour
                                       : time->hour % 12 + (time->half == AFTER_NOON ? 12 : 0);
    int of_day = hour * 3600 + time->minute * 60 + time->second;
    bool ends_day = of_day == WEIR_DAY_SECONDS && time->nanosecond == 0 && days < WEIR_LAST_DAY;
    if ((time->half != WHOLE_DAY && time->hour > 12) || (hour > 23 && !ends_day) ||
        time->minute > 59 || time->second > 59)
        return "the clock has no such time";

    *value = (weir_value){.integer = (int64_t)days * WEIR_DAY_SECONDS + of_day - time->offset * 60,
                          .size = (uint32_t)time->nanosecond,
                          .type = WEIR_TIMESTAMP,
                          .flags = time->zoned ? WEIR_ZONED : 0,
                          .scale = (int16_t)time->offset};
    return NULL;
}

static int64_t local_seconds(const weir_value *value)
{
    int64_t offset = value->flags & WEIR_ZONED ? value->scale * 60 : 0;

    return (int64_t)((uint64_t)value->integer + (uint64_t)offset);
}

bool weir__timestamp_to_date(weir_value *value)
{
    int64_t seconds = local_seconds(value);

    if (seconds % WEIR_DAY_SECONDS != 0 || value->size != 0)
        return false;
    *value = (weir_value){.integer = seconds / WEIR_DAY_SECONDS, .type = WEIR_DATE};
    return true;
}

/* Reads `count` digits that are known to lie in the text; gives -1 if they are not all digits. */
static inline int fixed_number(const char *text, int count)
{
    int number = 0;

    for (int i = 0; i < count; i++) {
        if (!is_digit(text[i]))
            return -1;
        number = number * 10 + (text[i] - '0');
    }
    return number;
}

static bool take_iso_clock(cursor *text, moment *time)
{
    const char *at = text->at;

    if (text->end - at < (ptrdiff_t)strlen("Thh:mm") || (*at != 'T' && *at != ' ') || at[3] != ':')
        return false;
    time->hour = fixed_number(at + 1, 2);
    time->minute = fixed_number(at + 4, 2);
    text->at += strlen("Thh:mm");
    if (text->end - text->at >= 3 && *text->at == ':') {
        time->second = fixed_number(text->at + 1, 2);
        text->at += 3;
        if (cursor_peek(text, 0) == '.')
            weir__take_fraction(text, &time->nanosecond);
    }

    char next = cursor_peek(text, 0);
    if (next == '+' || next == '-')
        weir__take_zone(text, time);
    else
        time->zoned = cursor_take(text, "Z");
    return (time->hour | time->minute | time->second) >= 0 && time->hour < 24;
}

bool weir_value_read_iso_time(const char *text, size_t size, weir_value *value)
{
    if (size < ISO_DATE_SIZE || text[4] != '-' || text[7] != '-')
        return false;

    moment time = {.year = fixed_number(text, 4),
                   .month = fixed_number(text + 5, 2),
                   .day = fixed_number(text + 8, 2)};
    cursor rest = {text + ISO_DATE_SIZE, text + size};
    if (size > ISO_DATE_SIZE && (!take_iso_clock(&rest, &time) || rest.at != rest.end))
        return false;
    return weir__moment_to_timestamp(&time, value) == NULL &&
           (size > ISO_DATE_SIZE || weir__timestamp_to_date(value));
}

static inline char *put_number(char *at, char before, int number, int digits)
{
    *at++ = before;
    put_digits(at + digits, (uint64_t)number, digits);
    return at + digits;
}

static char *put_clock(char *at, const moment *time, const weir_value *value)
{
    int fraction = (int)(value->size % 1000000000), digits = 9;

    at = put_number(at, 'T', time->hour, 2);
    at = put_number(at, ':', time->minute, 2);
    at = put_number(at, ':', time->second, 2);
    if (fraction != 0) {
        for (; fraction % 1000 == 0; fraction /= 1000)
            digits -= 3;
        at = put_number(at, '.', fraction, digits);
    }
    if (!(value->flags & WEIR_ZONED))
        return at;
    if (value->scale == 0) {
        *at = 'Z';
        return at + 1;
    }
    at = put_number(at, value->scale < 0 ? '-' : '+', abs(value->scale) / 60, 2);
    return put_number(at, ':', abs(value->scale) % 60, 2);
}

size_t weir__time_print(const weir_value *value, char room[WEIR_VALUE_ROOM])
{
    moment time = {0};
    char *at = room;

    if (value->type == WEIR_DATE)
        set_date(value->integer, &time);
    else
        weir__moment_from_seconds(local_seconds(value), &time);

    if (time.year >= 0 && time.year <= 9999)
        at = put_number(at, (char)('0' + time.year / 1000), time.year, 3);
    else
        at += snprintf(at, WEIR_VALUE_ROOM, "%+05d", time.year);
    at = put_number(at, '-', time.month, 2);
    at = put_number(at, '-', time.day, 2);
    if (value->type == WEIR_TIMESTAMP)
        at = put_clock(at, &time, value);
    return (size_t)(at - room);
}
