/* What the files that read and print dates and timestamps share. Nothing here depends on the
 * locale or the machine's time zone. */
#ifndef WEIR_VALUE_MOMENT_H
#define WEIR_VALUE_MOMENT_H

#include "cursor.h"

#include <weir/value.h>

enum { ISO_DATE_SIZE = sizeof "yyyy-mm-dd" - 1 };

typedef enum { WHOLE_DAY, BEFORE_NOON, AFTER_NOON } day_half;

/* A date and time as written, not yet checked against the calendar. */
typedef struct {
    int year, month, day;
    int weekday; /* 1 for Monday to 7, or 0 if none was named */
    int hour, minute, second, nanosecond;
    day_half half; /* WHOLE_DAY on a clock of 24 hours */
    int offset;    /* minutes east of UTC */
    bool zoned;
} moment;

/* moment.c: the calendar. A reason, here and below, ends a sentence that begins with the value; it
 * is NULL on success. */

/* Makes a timestamp, or says why the calendar has no such time. */
const char *weir__moment_to_timestamp(const moment *time, weir_value *value);

/* Sets the date and the time of day from seconds since 1970. */
void weir__moment_from_seconds(int64_t seconds, moment *time);

/* False unless its own clock shows midnight. */
bool weir__timestamp_to_date(weir_value *value);

size_t weir__time_print(const weir_value *value, char room[WEIR_VALUE_ROOM]);

/* moment_parts.c: each takes one part of a date or time, or moves nothing. */

bool weir__take_number(cursor *text, size_t fewest_digits, size_t most_digits, int *number);
bool weir__take_month_name(cursor *text, int *month);
bool weir__take_weekday(cursor *text, int *weekday);
bool weir__take_half(cursor *text, day_half *half);
bool weir__take_zone(cursor *text, moment *time);
/* The digits after a second's decimal mark, unless they are finer than a nanosecond. */
bool weir__take_nanoseconds(cursor *text, int *nanosecond);
/* The same, with their mark. */
bool weir__take_fraction(cursor *text, int *nanosecond);

/* moment_read.c: any unambiguous spelling. Returns a reason, which is empty if there is no more to
 * say than that this is no date. */
const char *weir__moment_read(const char *text, size_t size, moment *time);

/* moment_format.c: the spelling that a format describes. */

weir_status weir__moment_check_format(const char *format, weir_error *error);
bool weir__moment_read_format(const char *text, size_t size, const char *format, moment *time);

#endif
