/*
 * Groups the hits of an access log into each user's sessions, and prints each soon after it ends.
 *
 *   tail -f access.log | example-sessions [GAP_SECONDS]
 */
#include "access_log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <weir/weir.h>

static const weir_type line_type = {"line", sizeof(weir_bytes), weir_bytes_drop};
static const weir_type hit_type = {"hit", sizeof(hit), NULL};
static const weir_type session_type = {"session", sizeof(session), NULL};

static weir_status parse(weir_instance *self, void *items, size_t count, void *arg)
{
    weir_bytes *lines = items;

    for (size_t i = 0; i < count; i++) {
        hit parsed;

        if (parse_hit(lines[i].data, &parsed))
            weir_emit(self, &parsed, 1);
        else
            weir_reject(self, &lines[i], "the line has no client address and time");
    }
    weir_bytes_drop(lines, count, arg);
    return WEIR_OK;
}

static uint64_t user_of(const void *item, void *arg)
{
    (void)arg;
    return ((const hit *)item)->user_hash;
}

static void emit_session(const session *ended, void *self)
{
    weir_emit(self, ended, 1);
}

/* Each partition has a table of its own users. Calls on it never overlap, so it needs no lock. */
static weir_status open_table(weir_instance *self, void **state, void *gap)
{
    session_table *table = calloc(1, sizeof *table);

    if (table == NULL)
        return weir_fail(self, "out of memory");
    table->gap = *(time_t *)gap;
    table->on_end = emit_session;
    table->arg = self;
    *state = table;
    return WEIR_OK;
}

static weir_status add_hits(weir_instance *self, void *items, size_t count, void *arg)
{
    session_table *table = weir_worker_state(self);
    const hit *hits = items;

    (void)arg;
    for (size_t i = 0; i < count; i++)
        if (is_too_late(table, &hits[i]))
            weir_reject(self, &hits[i], "a hit by %s is far out of order", hits[i].user);
        else if (!add_hit(table, &hits[i]))
            return weir_fail(self, "out of memory");
    return WEIR_OK;
}

static weir_status each_second(weir_instance *self, void *arg)
{
    session_table *table = weir_worker_state(self);

    (void)arg;
    table->real_time++;
    end_idle_sessions(table);
    return WEIR_OK;
}

static weir_status finish_table(weir_instance *self, void *arg)
{
    (void)arg;
    end_all_sessions(weir_worker_state(self));
    return WEIR_OK;
}

static void close_table(void *table, void *arg)
{
    (void)arg;
    discard_sessions(table);
    free(table);
}

static weir_status print(weir_instance *self, void *items, size_t count, const weir_buffer *encoded,
                         void *arg)
{
    const session *sessions = items;
    bool written = true;

    (void)encoded, (void)arg;
    for (size_t i = 0; written && i < count; i++)
        written = print_session(&sessions[i], stdout);
    if (!written || fflush(stdout) != 0)
        return weir_fail(self, "cannot write: %s", strerror(errno));
    return WEIR_OK;
}

int main(int argc, char **argv)
{
    char *rest = "";
    time_t gap = argc > 1 ? strtol(argv[1], &rest, 10) : 30 * 60;

    if (argc > 2 || gap < 1 || gap > INT_MAX || *rest != '\0') {
        fputs("usage: example-sessions [GAP_SECONDS] <access.log\n", stderr);
        return 2;
    }

    weir_file standard_input = {0};
    const weir_source source = weir_line_source(&standard_input);
    const weir_segment shape = {
        .label = "sessions",
        .linger_ms = 100,
        WEIR_CHILDREN(WEIR_PROCESS("parse", parse, .takes = &line_type, .gives = &hit_type,
                                   .workers = WEIR_ALL_WORKERS),
                      WEIR_PROCESS("group", add_hits, .gives = &session_type, .arg = &gap,
                                   .workers = WEIR_ALL_WORKERS, .key = user_of, .tick_ms = 1000,
                                   .on_tick = each_second, .worker_open = open_table,
                                   .worker_finish = finish_table, .worker_close = close_table)),
    };
    const weir_target target = {.write = print};
    weir_error error;
    weir_instance *pipeline = weir_init(&shape, NULL, &error);

    if (pipeline == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    weir_status status = weir_run(pipeline, &source, 1, &target, 1);
    if (status != WEIR_OK)
        fprintf(stderr, "%s\n", weir_last_error(pipeline)->message);
    weir_destroy(pipeline);
    return status == WEIR_OK ? 0 : 1;
}
