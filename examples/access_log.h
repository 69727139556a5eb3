/* The part of sessions.c that has nothing to do with weir: hits, and a table of open sessions. */
#ifndef ACCESS_LOG_H
#define ACCESS_LOG_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { USER_SIZE = 48, BUCKETS = 1 << 14 };

/* A server logs a request when it ends, so a line may be older than those before it. */
enum { MOST_SECONDS_LATE = 300 };

typedef struct {
    char user[USER_SIZE];
    uint64_t user_hash;
    time_t time;
} hit;

typedef struct {
    char user[USER_SIZE];
    time_t first, last;
    uint64_t hits;
} session;

/* Set the first three fields, and leave the rest zero. */
typedef struct {
    time_t gap; /* A longer pause than this, in seconds, ends a session. */
    void (*on_end)(const session *ended, void *arg);
    void *arg;
    time_t log_time;  /* That of the newest hit. */
    time_t real_time; /* The caller raises it as seconds pass. */
    struct open_session *buckets[BUCKETS];
} session_table;

/* Reads a line in Common or Combined Log Format. The user is the client's address. */
bool parse_hit(const char *line, hit *parsed);

/* Whether a hit is so old that its session may have been ended already. */
bool is_too_late(const session_table *table, const hit *next);

/* Adds a hit to its user's session, or ends that and starts another. False if memory runs out. */
bool add_hit(session_table *table, const hit *next);

/* Ends the sessions that have been idle for longer than the gap, in the log or in real time. */
void end_idle_sessions(session_table *table);

/* Each of these leaves the table empty. The second reports nothing. */
void end_all_sessions(session_table *table);
void discard_sessions(session_table *table);

/* Prints the user, the start in seconds since 1970, the length in seconds, and the hits. */
bool print_session(const session *ended, FILE *file);

#endif
