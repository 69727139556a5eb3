#include "team.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <xxhash.h>

enum { WATCH_MS = 20 };

/* The marks of ranks that have failed, the most telling last. Any other is a purpose's hash. */
enum { STOPPED_BY_ALARM, INTERRUPTED, FAILED, FIRST_PURPOSE };

static void raise_alarm(weir__team *team)
{
    if (!team->alarmed && !atomic_exchange(&team->has_alarmed, true))
        team->transport->alarm(team->run);
}

static void *watch(void *arg)
{
    weir__team *team = arg;

    while (poll(&(struct pollfd){.fd = team->wake, .events = POLLIN}, 1, WATCH_MS) <= 0) {
        if (team->session->cancelled) {
            raise_alarm(team);
        } else if (team->transport->is_alarmed(team->run)) {
            team->alarmed = true;
            weir__session_cancel(team->session);
        }
    }
    return NULL;
}

static void stop_watching(weir__team *team)
{
    if (team->wake < 0)
        return;
    eventfd_write(team->wake, 1); /* adding 1 to a counter that is 0 cannot fail */
    pthread_join(team->watcher, NULL);
    close(team->wake);
    team->wake = -1;
}

static weir_status start_watching(weir__team *team, weir_error *error)
{
    team->wake = eventfd(0, EFD_CLOEXEC);

    int cause = team->wake < 0 ? errno : pthread_create(&team->watcher, NULL, watch, team);
    if (cause == 0)
        return WEIR_OK;
    if (team->wake >= 0)
        close(team->wake);
    team->wake = -1;
    return weir_error_set(error, WEIR_FAILED, "cannot watch the other ranks: %s", strerror(cause));
}

weir_status weir__session_join(weir__session *session, weir_cluster *cluster, weir_error *error)
{
    if (cluster == NULL || cluster->count == 1)
        return WEIR_OK;

    weir__team *team = malloc(sizeof *team);
    if (team == NULL)
        return weir_error_no_memory(error);
    *team = (weir__team){.transport = cluster->transport,
                         .rank = cluster->rank,
                         .count = cluster->count,
                         .run = cluster->runs++,
                         .session = session,
                         .reported = weir_stats_create(0),
                         .sent = calloc(cluster->count, sizeof *team->sent),
                         .received = calloc(cluster->count, sizeof *team->received),
                         .marks = calloc(cluster->count, sizeof *team->marks),
                         .wake = -1};
    if (team->reported == NULL || team->sent == NULL || team->received == NULL ||
        team->marks == NULL) {
        weir__team_destroy(team);
        return weir_error_no_memory(error);
    }
    session->team = team;
    return start_watching(team, error);
}

static void forget_received(weir__team *team)
{
    for (size_t rank = 0; team->received != NULL && rank < team->count; rank++)
        weir_buffer_free(&team->received[rank]);
}

void weir__team_destroy(weir__team *team)
{
    if (team == NULL)
        return;
    stop_watching(team);
    forget_received(team);
    if (team->reported != NULL)
        weir_stats_destroy(team->reported);
    free(team->sent);
    free(team->received);
    free(team->marks);
    free(team);
}

/* Of the failures that tell most, the lowest rank's is the earliest in the input. */
static void find_failure(weir__team *team)
{
    const uint64_t *marks = team->marks;
    size_t first = team->count, alike = 0;
    bool in_step = true;

    for (size_t rank = 0; rank < team->count; rank++) {
        in_step = in_step && marks[rank] == marks[0];
        if (marks[rank] < FIRST_PURPOSE && (first == team->count || marks[rank] > marks[first]))
            first = rank;
    }
    if (first == team->count) {
        if (!in_step)
            weir_error_set(&team->failure, WEIR_FAILED,
                           "the ranks are out of step; do they all run the same job?");
        return;
    }

    const weir_error *cause = (const weir_error *)team->received[first].data;
    for (size_t rank = 0; rank < team->count; rank++)
        alike += marks[rank] == marks[first] &&
                 strcmp(((weir_error *)team->received[rank].data)->message, cause->message) == 0;
    if (alike == team->count)
        team->failure = *cause;
    else
        weir_error_set(&team->failure, cause->status, "%s (on rank %zu)", cause->message, first);
}

static weir_status meet(weir__team *team, uint64_t mark, const weir_buffer *sent, weir_error *error)
{
    if (team->failure.status == WEIR_OK) {
        forget_received(team);
        team->transport->exchange(mark, sent, team->marks, team->received);
        find_failure(team);
    }
    if (team->failure.status != WEIR_OK)
        *error = team->failure;
    return team->failure.status;
}

static const weir_buffer *address(weir__team *team, const weir_buffer *message, ptrdiff_t to)
{
    for (size_t rank = 0; rank < team->count; rank++)
        team->sent[rank] =
            to == WEIR__ALL_RANKS || (size_t)to == rank ? *message : (weir_buffer){0};
    return team->sent;
}

weir_status weir__team_exchange(weir__team *team, const char *purpose, const weir_buffer *sent,
                                weir_error *error)
{
    for (size_t rank = 0; rank < team->count; rank++)
        if (sent[rank].failed)
            return weir_error_no_memory(error);
    return meet(team, XXH3_64bits(purpose, strlen(purpose)) | UINT64_C(1) << 63, sent, error);
}

weir_status weir__team_send(weir__team *team, const char *purpose, const weir_buffer *message,
                            ptrdiff_t to, weir_error *error)
{
    return weir__team_exchange(team, purpose, address(team, message, to), error);
}

static weir_status announce(weir__team *team, weir_status status, weir_error *error)
{
    weir_error own = {0};
    uint64_t mark = status != WEIR_CANCELLED ? FAILED
                    : team->alarmed          ? STOPPED_BY_ALARM
                                             : INTERRUPTED;

    weir_error_set(&own, status, "%s", error->message);
    if (team->failure.status == WEIR_OK)
        raise_alarm(team);
    return meet(
        team, mark,
        address(team, &(weir_buffer){.data = (char *)&own, .size = sizeof own}, WEIR__ALL_RANKS),
        error);
}

weir_status weir__session_agree(weir__session *session, weir_status status, weir_error *error)
{
    weir__team *team = session->team;

    if (team == NULL || (team->agreed && status != WEIR_OK))
        return status;
    status = status == WEIR_OK
                 ? weir__team_send(team, "agreeing", &(weir_buffer){0}, WEIR__ALL_RANKS, error)
                 : announce(team, status, error);
    if (status == WEIR_OK)
        return WEIR_OK;

    /* The alarm has done its work, and must not cut short what follows a failure. */
    stop_watching(team);
    if (atomic_exchange(&team->alarmed, false))
        session->cancelled = false;
    team->has_alarmed = team->agreed = true;
    return status;
}

void weir__team_set_failure_aside(weir__team *team)
{
    team->failure.status = WEIR_OK;
    team->agreed = false;
}

void weir__team_restore_failure(weir__team *team, const weir_error *failure)
{
    team->failure = *failure;
    team->agreed = true;
}
