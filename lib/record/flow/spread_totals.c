/* Bringing what the ranks have counted and noted to rank 0, which alone judges and reports it. */
#include "team.h"
#include "works.h"

#include <inttypes.h>
#include <string.h>
#include <weir/ranks.h>

typedef struct totals {
    weir_job_counts counts;
    uint64_t consumed, refusals;
} totals;

static void add_number(weir_buffer *message, uint64_t number)
{
    weir_buffer_append(message, &number, sizeof number);
}

static uint64_t take_number(weir_buffer *message)
{
    uint64_t number;

    weir_message_take(message, &number, sizeof number);
    return number;
}

static void add_name(weir_buffer *message, const char *name)
{
    weir_message_add_text(message, name, strlen(name));
}

static void pack_counts(weir__flow *flow, weir_buffer *message)
{
    totals own = {flow->progress.counts, flow->progress.consumed, flow->refusals};

    weir_buffer_append(message, &own, sizeof own);
    for (size_t i = 0; i < flow->plan->target_count; i++) {
        const weir__outlet *outlet = &flow->outlets[i];
        add_number(message, outlet->tally_count);
        for (size_t j = 0; j < outlet->tally_count; j++) {
            add_name(message, outlet->tallies[j].name);
            add_number(message, outlet->tallies[j].value);
        }
    }
}

static void take_counts(weir__flow *flow, weir_buffer *message)
{
    weir_job_counts *counts = &flow->progress.counts;
    totals other;

    weir_message_take(message, &other, sizeof other);
    pthread_mutex_lock(&flow->lock);
    counts->read += other.counts.read;
    counts->created += other.counts.created;
    counts->written += other.counts.written;
    counts->dropped += other.counts.dropped;
    counts->rejected += other.counts.rejected;
    flow->progress.consumed += other.consumed;
    pthread_mutex_unlock(&flow->lock);
    flow->refusals += other.refusals;

    for (size_t i = 0; i < flow->plan->target_count; i++) {
        weir_context *context = &flow->outlets[i].context;
        for (uint64_t left = take_number(message); left > 0; left--) {
            const char *name = weir_context_text(context, weir_message_take_text(message).text);
            uint64_t amount = take_number(message);
            if (name != NULL)
                weir_context_tally(context, name, amount);
            else
                flow->lost_statistic = true;
        }
    }
}

/* Statistics last through a job's documents, so only what is new is sent. */
static void pack_statistics(weir__flow *flow, weir_buffer *message)
{
    weir_stats *stats = flow->session->stats, *reported = flow->team->reported;
    weir_statistic statistic;
    weir_buffer key = {0};

    for (size_t i = 0; weir_stats_at(stats, i, &statistic); i++) {
        key.size = 0;
        weir_buffer_printf(&key, "%d%s", statistic.is_list, statistic.name);
        uint64_t known = key.failed ? 0 : weir_stats_counter(reported, key.data);
        if (key.failed || weir_stats_count(reported, key.data, statistic.count - known) != WEIR_OK)
            message->failed = true;

        add_name(message, statistic.name);
        add_number(message, statistic.is_list);
        add_number(message, statistic.count - known);
        add_number(message,
                   statistic.is_list && statistic.kept > known ? statistic.kept - known : 0);
        for (size_t at = known, size = 0; statistic.is_list && at < statistic.kept; at++) {
            const char *entry = weir_stats_entry(stats, statistic.name, at, &size);
            weir_message_add_text(message, entry, size);
        }
    }
    weir_buffer_free(&key);
}

/* Where a rank's list was full, so is this one by then, and it counts what it is not given. */
static void take_statistics(weir__flow *flow, weir_buffer *message)
{
    while (message->size > 0) {
        const char *name = weir_message_take_text(message).text;
        bool is_list = take_number(message);
        uint64_t count = take_number(message), kept = take_number(message);

        if (!is_list)
            weir_context_count(&flow->context, name, (int64_t)count);
        for (uint64_t i = 0; is_list && i < count; i++) {
            weir_name entry = i < kept ? weir_message_take_text(message) : (weir_name){"", 0};
            weir_context_collect(&flow->context, name, entry.text, entry.size);
        }
    }
}

static weir_status add_up(weir__flow *flow, weir_error *error)
{
    weir__team *team = flow->team;
    weir_buffer message = {0};

    if (team->rank > 0) {
        pack_counts(flow, &message);
        pack_statistics(flow, &message);
    }
    weir_status status = weir__team_send(team, "adding up", &message, 0, error);
    weir_buffer_free(&message);
    for (size_t rank = 1; status == WEIR_OK && team->rank == 0 && rank < team->count; rank++) {
        weir_buffer other = team->received[rank];
        take_counts(flow, &other);
        take_statistics(flow, &other);
    }
    return status;
}

/* A failure that all ranks know of ends their meetings; but here all of them take them up again. */
static weir_status despite_failure(weir__flow *flow, weir_status status,
                                   weir_status (*act)(weir__flow *flow, weir_error *error),
                                   weir_error *error)
{
    weir__team *team = flow->team;
    weir_error later;

    status = weir__session_agree(flow->session, status, error);
    if (team == NULL)
        return status;
    if (status == WEIR_OK)
        return weir__session_agree(flow->session, act(flow, error), error);

    team->failure.status = WEIR_OK;
    team->agreed = false;
    (void)weir__session_agree(flow->session, act(flow, &later), &later);
    team->failure = *error;
    team->agreed = true;
    return status;
}

static weir_status gather(weir__flow *flow, weir_error *error)
{
    const weir__flow_hooks *hooks = &flow->plan->hooks;
    uint64_t limit = flow->plan->settings.max_rejects;
    weir_status status = add_up(flow, error);

    if (status == WEIR_OK && hooks->gather != NULL)
        status =
            weir__context_outcome(&flow->context, hooks->gather(&flow->context, hooks->arg), error);
    if (status == WEIR_OK && flow->plan->settings.rejects && flow->refusals > limit)
        return weir_error_set(error, WEIR_FAILED,
                              "more records were rejected than the limit of %" PRIu64
                              " allows: %" PRIu64 " on all ranks together",
                              limit, flow->refusals);
    return status;
}

/* A table or a script may not have given every rank the same records. */
static weir_status compare_stores(weir__flow *flow, weir_error *error)
{
    weir__team *team = flow->session->team;
    weir_buffer sizes = {0};

    for (size_t i = 0; i < flow->plan->target_count; i++)
        if (flow->outlets[i].plan->type->about.ranks == WEIR_RANKS_WHOLE)
            add_number(&sizes, flow->outlets[i].tallies[WEIR__WRITTEN].value);
    weir_status status = weir__team_send(team, "comparing", &sizes, 0, error);
    for (size_t rank = 1; status == WEIR_OK && team->rank == 0 && rank < team->count; rank++)
        if (sizes.size > 0 && memcmp(team->received[rank].data, sizes.data, sizes.size) != 0)
            status = weir_error_set(error, WEIR_FAILED,
                                    "each rank fills a memory store by itself, and rank %zu found "
                                    "another number of records than rank 0",
                                    rank);
    weir_buffer_free(&sizes);
    return status;
}

weir_status weir__spread_gather(weir__flow *flow, weir_status status, weir_error *error)
{
    if (status == WEIR_OK && flow->team == NULL && flow->session->team != NULL)
        status = compare_stores(flow, error);
    return despite_failure(flow, status, gather, error);
}

static weir_status gather_last_words(weir__flow *flow, weir_error *error)
{
    weir__team *team = flow->team;
    weir_buffer message = {0};
    const char *note;

    add_number(&message, flow->delivered);
    for (size_t i = 0; team->rank > 0 && (note = weir__session_note(flow->session, i)) != NULL; i++)
        add_name(&message, note);
    weir_status status = weir__team_send(team, "closing", &message, 0, error);
    weir_buffer_free(&message);
    for (size_t rank = 1; status == WEIR_OK && team->rank == 0 && rank < team->count; rank++) {
        weir_buffer other = team->received[rank];
        flow->delivered += take_number(&other);
        while (other.size > 0)
            weir__session_add_note(flow->session, weir_message_take_text(&other).text);
    }
    return status;
}

weir_status weir__spread_leave(weir__flow *flow, weir_status status, weir_error *error)
{
    return despite_failure(flow, status, gather_last_words, error);
}
