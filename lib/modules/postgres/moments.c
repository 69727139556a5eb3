/* Moments as PostgreSQL prints them, such as 0044-03-15 00:53:28+00:53:28 BC, moved to UTC.
 *
 * Setting the session's zone would do the same, but it would also change which rows the user's
 * query selects by current_date or by a cast. */
#include "postgres.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FIRST_YEAR = 1900, MINUTE = 60, HOUR = 3600 };

/* Reads numbers that each follow one of the marks, for as long as they do. */
static const char *read_fields(const char *at, const char *marks, int *const *fields)
{
    for (char *end; *marks != '\0' && *at == *marks; marks++, at = end)
        **fields++ = (int)strtol(at + 1, &end, 10);
    return at;
}

/* Returns the place after the moment that starts at `at`. */
static const char *move_one(const char *at, weir_buffer *out)
{
    char *end;
    struct tm time = {.tm_year = (int)strtol(at, &end, 10)};
    int hours = 0, minutes = 0, seconds = 0;
    const char *fraction = read_fields(
        end,
        "-- ::", (int *[]){&time.tm_mon, &time.tm_mday, &time.tm_hour, &time.tm_min, &time.tm_sec});
    const char *sign = fraction + strspn(fraction, ".0123456789");
    const char *era =
        read_fields(sign, *sign == '-' ? "-::" : "+::", (int *[]){&hours, &minutes, &seconds});
    bool is_bc = strncmp(era, " BC", strlen(" BC")) == 0;

    time.tm_year = (is_bc ? 1 - time.tm_year : time.tm_year) - FIRST_YEAR;
    time.tm_mon--;
    time.tm_sec -= (*sign == '-' ? -1 : 1) * (hours * HOUR + minutes * MINUTE + seconds);
    timegm(&time); /* which carries the seconds over */

    int year = time.tm_year + FIRST_YEAR;
    weir_buffer_printf(out, "%04d-%02d-%02d %02d:%02d:%02d%.*s+00%s", year > 0 ? year : 1 - year,
                       time.tm_mon + 1, time.tm_mday, time.tm_hour, time.tm_min, time.tm_sec,
                       (int)(sign - fraction), fraction, year > 0 ? "" : " BC");
    return is_bc ? era + strlen(" BC") : era;
}

void postgres_move_to_utc(const char *text, weir_buffer *out)
{
    /* An array may start with its bounds, as in [0:1]={...}. */
    const char *equals = strchr(text, '=');
    size_t plain = equals == NULL ? 0 : (size_t)(equals - text);

    while (*text != '\0') {
        plain += strcspn(text + plain, "0123456789");
        weir_buffer_append(out, text, plain);
        text += plain;
        plain = 0;
        if (*text != '\0')
            text = move_one(text, out);
    }
}
