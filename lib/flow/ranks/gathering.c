/* Bringing together what the ranks have found, counted and noted. Rank 0 alone judges and reports
 * it. */
#include "ranks.h"

#include "team.h"

#include <inttypes.h>
#include <string.h>
#include <weir/ranks.h>

typedef struct rank_totals {
    weir_job_counts counts;
    uint64_t consumed, rejects;
    struct weir__absorptions blocking;
} rank_totals;

/* What comes next in a message of statistics. */
enum { NO_MORE, COUNTER, LIST };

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

static weir_status lay_out_names(weir_context *context, weir__table_layout *layout,
                                 weir_buffer message)
{
    weir_status status = WEIR_OK;

    while (message.size > 0 && status == WEIR_OK)
        status = weir__layout_add(context, layout, NULL, weir_message_take_text(&message));
    return status;
}

weir_status weir__ranks_join_layouts(weir__target_op *target)
{
    weir_context *context = &target->context;
    const weir_columns *own = target->layout.columns;
    const weir_buffer *received;
    weir_buffer message = {0};

    if (weir_rank_count(context) == 1 || target->schema.settled)
        return WEIR_OK;
    for (size_t i = 0; i < own->count; i++)
        weir_message_add_text(&message, own->names[i].text, own->names[i].size);
    weir_status status = weir_ranks_gather(context, &message, &received);
    weir_buffer_free(&message);
    if (status != WEIR_OK)
        return status;

    target->layout = (weir__table_layout){.columns = weir__no_columns};
    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++)
        status = lay_out_names(context, &target->layout, received[rank]);
    return status;
}

/* The session's statistics last through a job's documents, so only what has not been `reported` is
 * sent. A target's are sent whole, with NULL for that. */
static void pack_statistics(weir_stats *stats, weir_stats *reported, weir_buffer *message)
{
    weir_statistic statistic;
    weir_buffer key = {0};

    for (size_t i = 0; weir_stats_at(stats, i, &statistic); i++) {
        uint64_t known = 0;

        key.size = 0;
        weir_buffer_printf(&key, "%d%s", statistic.is_list, statistic.name);
        message->failed |= key.failed;
        if (reported != NULL && !key.failed) {
            known = weir_stats_counter(reported, key.data);
            message->failed |=
                weir_stats_count(reported, key.data, statistic.count - known) != WEIR_OK;
        }
        add_number(message, statistic.is_list ? LIST : COUNTER);
        add_name(message, statistic.name);
        add_number(message, statistic.count - known);
        add_number(message, statistic.kept > known ? statistic.kept - known : 0);
        for (size_t at = known, size = 0; at < statistic.kept; at++) {
            const char *entry = weir_stats_entry(stats, statistic.name, at, &size);
            weir_message_add_text(message, entry, size);
        }
    }
    add_number(message, NO_MORE);
    weir_buffer_free(&key);
}

/* Where a rank's list was full, so is this one by then, and it counts what it is not given. Returns
 * false if memory ran out. */
static bool take_statistics(weir_stats *stats, weir_buffer *message)
{
    weir_status status = WEIR_OK;

    for (uint64_t kind; status == WEIR_OK && (kind = take_number(message)) != NO_MORE;) {
        const char *name = weir_message_take_text(message).text;
        uint64_t count = take_number(message), kept = take_number(message);

        if (kind == COUNTER)
            status = weir_stats_count(stats, name, count);
        for (uint64_t i = 0; kind == LIST && i < count && status == WEIR_OK; i++) {
            weir_name entry = i < kept ? weir_message_take_text(message) : (weir_name){"", 0};
            status = weir_stats_collect(stats, name, entry.text, entry.size);
        }
    }
    return status == WEIR_OK;
}

static void pack_counts(weir__flow *flow, weir_buffer *message)
{
    weir__progress progress = weir__flow_progress(flow);
    rank_totals own = {progress.counts, progress.consumed, flow->common.rejects.reported,
                       flow->common.totals.blocking};

    weir_buffer_append(message, &own, sizeof own);
    pack_statistics(flow->common.session->stats, flow->common.team->reported, message);
    for (size_t i = 0; i < flow->target_count; i++)
        pack_statistics(flow->targets[i].tallies, NULL, message);
}

static void take_counts(weir__flow *flow, weir_buffer message)
{
    struct weir__absorptions *blocking = &flow->common.totals.blocking;
    rank_totals other;

    weir_message_take(&message, &other, sizeof other);
    weir__totals_add(&flow->common.totals, other.counts, other.consumed);
    flow->common.rejects.reported += other.rejects;
    blocking->unreturned += other.blocking.unreturned;
    blocking->twins += other.blocking.twins;
    blocking->surplus += other.blocking.surplus;
    blocking->dropped += other.blocking.dropped;

    bool has_all = take_statistics(flow->common.session->stats, &message);
    for (size_t i = 0; i < flow->target_count && has_all; i++)
        has_all = take_statistics(flow->targets[i].tallies, &message);
    if (!has_all)
        flow->common.totals.ran_out_of_memory = true;
}

static weir_status add_up(weir__flow *flow, weir_error *error)
{
    weir__team *team = flow->common.team;
    weir_buffer message = {0};

    if (team->rank > 0)
        pack_counts(flow, &message);
    weir_status status = weir__team_send(team, "adding up", &message, 0, error);
    weir_buffer_free(&message);
    for (size_t rank = 1; status == WEIR_OK && team->rank == 0 && rank < team->count; rank++)
        take_counts(flow, team->received[rank]);
    return status;
}

/* A failed run's message and summary need the totals too. */
static weir_status despite_failure(weir__flow *flow, weir_status status,
                                   weir_status (*act)(weir__flow *flow, weir_error *error),
                                   weir_error *error)
{
    weir__team *team = flow->common.team;
    weir_error later;

    status = weir__session_agree(flow->common.session, status, error);
    if (team == NULL)
        return status;
    if (status == WEIR_OK)
        return weir__session_agree(flow->common.session, act(flow, error), error);

    weir__team_set_failure_aside(team);
    (void)weir__session_agree(flow->common.session, act(flow, &later), &later);
    weir__team_restore_failure(team, error);
    return status;
}

static weir_status gather(weir__flow *flow, weir_error *error)
{
    const weir__flow_hooks *hooks = &flow->common.plan->hooks;
    uint64_t limit = flow->common.plan->settings.max_rejects;
    weir_status status = add_up(flow, error);

    if (status == WEIR_OK && hooks->gather != NULL)
        status =
            weir__context_outcome(&flow->context, hooks->gather(&flow->context, hooks->arg), error);
    if (status == WEIR_OK && flow->common.plan->settings.rejects &&
        flow->common.rejects.reported > limit)
        return weir_error_set(error, WEIR_FAILED,
                              "more records were rejected than the limit of %" PRIu64
                              " allows: %" PRIu64 " on all ranks together",
                              limit, flow->common.rejects.reported);
    return status;
}

/* A table or a script may not have given every rank the same records. */
static weir_status compare_stores(weir__flow *flow, weir_error *error)
{
    weir__team *team = flow->common.session->team;
    weir_buffer sizes = {0};

    for (size_t i = 0; i < flow->target_count; i++)
        if (flow->targets[i].plan->type->about.ranks == WEIR_RANKS_WHOLE)
            add_number(&sizes, weir_stats_counter(flow->targets[i].tallies, "written"));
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

weir_status weir__ranks_gather(weir__flow *flow, weir_status status, weir_error *error)
{
    if (status == WEIR_OK && flow->common.team == NULL && flow->common.session->team != NULL)
        status = compare_stores(flow, error);
    return despite_failure(flow, status, gather, error);
}

static weir_status gather_notes(weir__flow *flow, weir_error *error)
{
    weir__team *team = flow->common.team;
    weir_buffer message = {0};
    const char *note;

    add_number(&message, flow->common.totals.delivered);
    for (size_t i = 0;
         team->rank > 0 && (note = weir__session_note(flow->common.session, i)) != NULL; i++)
        add_name(&message, note);
    weir_status status = weir__team_send(team, "closing", &message, 0, error);
    weir_buffer_free(&message);
    for (size_t rank = 1; status == WEIR_OK && team->rank == 0 && rank < team->count; rank++) {
        weir_buffer other = team->received[rank];
        flow->common.totals.delivered += take_number(&other);
        while (other.size > 0)
            weir__session_add_note(flow->common.session, weir_message_take_text(&other).text);
    }
    return status;
}

weir_status weir__ranks_leave(weir__flow *flow, weir_status status, weir_error *error)
{
    return despite_failure(flow, status, gather_notes, error);
}
