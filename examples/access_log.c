#include "access_log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct open_session {
    struct open_session *next;
    session session;
    time_t heard_at; /* The table's real time at the latest hit. */
} open_session;

/* POSIX's formula. timegm() would take a lock that all threads share. */
static time_t seconds_since_1970(const struct tm *date)
{
    time_t year = date->tm_year;
    time_t leap_days = (year - 69) / 4 - (year - 1) / 100 + (year + 299) / 400;
    time_t days = (year - 70) * 365 + leap_days + date->tm_yday;

    return ((days * 24 + date->tm_hour) * 60 + date->tm_min) * 60 + date->tm_sec - date->tm_gmtoff;
}

bool parse_hit(const char *line, hit *parsed)
{
    size_t size = strcspn(line, " ");
    const char *bracket = strchr(line + size, '[');
    struct tm date = {0};

    if (size == 0 || size >= USER_SIZE || bracket == NULL ||
        strptime(bracket, "[%d/%b/%Y:%H:%M:%S %z]", &date) == NULL)
        return false;
    *parsed = (hit){.user_hash = 0xcbf29ce484222325, .time = seconds_since_1970(&date)};
    memcpy(parsed->user, line, size);
    for (size_t i = 0; i < size; i++) /* FNV-1a */
        parsed->user_hash = (parsed->user_hash ^ (unsigned char)line[i]) * 0x100000001b3;
    return true;
}

bool is_too_late(const session_table *table, const hit *next)
{
    return table->log_time - next->time > MOST_SECONDS_LATE;
}

static bool is_idle(const session_table *table, const open_session *open)
{
    return table->log_time - open->session.last > table->gap + MOST_SECONDS_LATE ||
           table->real_time - open->heard_at > table->gap;
}

static void remove_session(open_session **link)
{
    open_session *removed = *link;

    *link = removed->next;
    free(removed);
}

static void end_session(session_table *table, open_session **link)
{
    table->on_end(&(*link)->session, table->arg);
    remove_session(link);
}

static open_session **find_user(session_table *table, const hit *next)
{
    open_session **link = &table->buckets[next->user_hash % BUCKETS];

    while (*link != NULL && strcmp((*link)->session.user, next->user) != 0)
        link = &(*link)->next;
    return link;
}

bool add_hit(session_table *table, const hit *next)
{
    open_session **link = find_user(table, next), *open = *link;

    if (next->time > table->log_time)
        table->log_time = next->time;
    if (open != NULL && next->time - open->session.last > table->gap) {
        end_session(table, link);
        open = NULL;
    }
    if (open == NULL) {
        if ((open = malloc(sizeof *open)) == NULL)
            return false;
        *open = (open_session){.next = *link, .session = {.first = next->time, .last = next->time}};
        memcpy(open->session.user, next->user, USER_SIZE);
        *link = open;
    }
    if (next->time < open->session.first)
        open->session.first = next->time;
    if (next->time > open->session.last)
        open->session.last = next->time;
    open->session.hits++;
    open->heard_at = table->real_time;
    return true;
}

void end_idle_sessions(session_table *table)
{
    for (size_t i = 0; i < BUCKETS; i++)
        for (open_session **link = &table->buckets[i]; *link != NULL;)
            if (is_idle(table, *link))
                end_session(table, link);
            else
                link = &(*link)->next;
}

void end_all_sessions(session_table *table)
{
    for (size_t i = 0; i < BUCKETS; i++)
        while (table->buckets[i] != NULL)
            end_session(table, &table->buckets[i]);
}

void discard_sessions(session_table *table)
{
    for (size_t i = 0; i < BUCKETS; i++)
        while (table->buckets[i] != NULL)
            remove_session(&table->buckets[i]);
}

bool print_session(const session *ended, FILE *file)
{
    return fprintf(file, "%s %jd %jd %" PRIu64 "\n", ended->user, (intmax_t)ended->first,
                   (intmax_t)(ended->last - ended->first), ended->hits) > 0;
}
