/* What a column of intervals would drop from the text that it is given. */
#include "postgres.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char digits[] = "0123456789";

enum { YEARS, MONTHS, DAYS, HOURS, MINUTES, SECONDS };

/* A unit of an interval is known by its first letters. The server turns a fraction of it into
 * `parts` of the rank `below`. */
typedef struct unit {
    const char *start;
    int rank, below;
    unsigned parts;
} unit;

static const unit *unit_of(const char *name)
{
    static const unit units[] = {{"mille", YEARS, MONTHS, 12000}, {"c", YEARS, MONTHS, 1200},
                                 {"dec", YEARS, MONTHS, 120},     {"y", YEARS, MONTHS, 12},
                                 {"mo", MONTHS, DAYS, 30},        {"w", DAYS, DAYS, 7},
                                 {"d", DAYS, HOURS, 24},          {"h", HOURS, MINUTES, 60},
                                 {"ms", SECONDS, SECONDS, 1000},  {"milli", SECONDS, SECONDS, 1000},
                                 {"mic", SECONDS, SECONDS, 1},    {"us", SECONDS, SECONDS, 1},
                                 {"m", MINUTES, SECONDS, 60},     {"", SECONDS, SECONDS, 1000000}};
    const unit *found = units;

    while (strncasecmp(name, found->start, strlen(found->start)) != 0)
        found++;
    return found;
}

/* Whether `count` decimals come to a whole number of parts. */
static bool is_whole(const char *decimals, size_t count, unsigned parts)
{
    unsigned carried = 0;

    while (count > 0) {
        carried += (unsigned)(decimals[--count] - '0') * parts;
        if (carried % 10 != 0)
            return false;
        carried /= 10;
    }
    return true;
}

/* The unit that follows a number. In ISO 8601, an M is a month until a T has come. */
static const unit *unit_after(const char *text, const char *end, const unit *otherwise)
{
    const char *name = end + strspn(end, " ");

    if (*text == 'P' && *name == 'M' && memchr(text, 'T', (size_t)(end - text)) == NULL)
        return unit_of("month");
    return isalpha((unsigned char)*name) ? unit_of(name) : otherwise;
}

/* A column such as `interval day` drops all finer units. Any column rounds a fraction of a year to
 * months, and one of a second to microseconds. */
const char *postgres_vet_interval(const weir_db_column *column, weir_name text)
{
    const char *last_field = strrchr(column->declared, ' ');
    const unit *finest = unit_of(last_field == NULL ? "second" : last_field + 1);
    char copy[4 * WEIR_VALUE_ROOM]; /* no interval that makes sense is longer */
    int rank = YEARS;

    snprintf(copy, sizeof copy, "%.*s", (int)text.size, text.text);
    for (const char *at = copy; *(at += strcspn(at, ".0123456789")) != '\0';) {
        const char *point = at + strspn(at, digits), *decimals = point + (*point == '.');
        size_t count = strspn(decimals, digits);
        const unit *own = unit_after(copy, decimals + count, finest);
        char before = at == copy ? ' ' : at[-1];

        if (before == ':' || (before == '-' && at - 1 > copy && isdigit((unsigned char)at[-2])))
            rank++;
        else
            rank = *point == ':' ? HOURS : *point == '-' ? YEARS : own->rank;

        int reached = is_whole(decimals, count, 1)            ? rank
                      : is_whole(decimals, count, own->parts) ? own->below
                                                              : SECONDS;
        if (reached > finest->rank && at + strspn(at, "0.") < decimals + count)
            return "has finer units than the column keeps";
        if ((own->rank == YEARS || own->rank == SECONDS) && !is_whole(decimals, count, own->parts))
            return "would be rounded";
        at = decimals + count;
    }
    return NULL;
}
