/* Bringing together what the ranks have found, counted and noted. Rank 0 alone judges and reports
 * it.  */
#include "ranks.h"

#include "team.h"

#include <inttypes.h>
#include <string.h>
#include <weir/ranks.h>

typedef struct totals {
    weir_job_counts counts;
    uint64_t consumed, refusals, absorbed;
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

static void pack_counts(weir__flow *flow, weir_buffer *message)
{
    weir__progress progress = weir__flow_progress(flow);
    totals own = {progress.counts, progress.consumed, flow->common.rejects.reported,
                  flow->common.totals.absorbed};

    weir_buffer_append(message, &own, sizeof own);
    for (size_t i = 0; i < flow->target_count; i++) {
        const weir__tallies *tallies = &flow->targets[i].tallies;
        add_number(message, tallies->count);
        for (size_t j = 0; j < tallies->count; j++) {
            add_name(message, tallies->items[j].name);
            add_number(message, tallies->items[j].value);
        }
    }
}

static void take_counts(weir__flow *flow, weir_buffer *message)
{
    totals other;

    weir_message_take(message, &other, sizeof other);
    weir__totals_add(&flow->common.totals, other.counts, other.consumed);
    flow->common.rejects.reported += other.refusals;
    flow->common.totals.absorbed += other.absorbed;

    for (size_t i = 0; i < flow->target_count; i++) {
        weir_context *context = &flow->targets[i].context;
        for (uint64_t left = take_number(message); left > 0; left--) {
            const char *name = weir_context_text(context, weir_message_take_text(message).text);
            uint64_t amount = take_number(message);
            if (name != NULL)
                weir_context_tally(context, name, amount);
            else
                flow->common.totals.lost_statistic = true;
        }
    }
}

/* Statistics last through a job's documents, so only what is new is sent. */
static void pack_statistics(weir__flow *flow, weir_buffer *message)
{
    weir_stats *stats = flow->common.session->stats, *reported = flow->common.team->reported;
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
    weir__team *team = flow->common.team;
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
            add_number(&sizes, flow->targets[i].tallies.items[0].value);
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

static weir_status gather_last_words(weir__flow *flow, weir_error *error)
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
        weir__totals_add_delivered(&flow->common.totals, take_number(&other));
        while (other.size > 0)
            weir__session_add_note(flow->common.session, weir_message_take_text(&other).text);
    }
    return status;
}

weir_status weir__ranks_leave(weir__flow *flow, weir_status status, weir_error *error)
{
    return despite_failure(flow, status, gather_last_words, error);
}
