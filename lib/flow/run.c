/* Running a flow: its hooks and its targets' lives, around the passes of its records. */
#include "flow/ranks/ranks.h"
#include "flow/ranks/team.h"
#include "flow/resume/seek.h"

#include <inttypes.h>
#include <weir/file_use.h>

/* If one target cannot keep its work, those after it discard theirs. Those that store positions
 * come last, since once they are kept no rerun gives the others that input. */
static weir_status close_targets(weir__flow *flow, weir_status status, weir_error *error)
{
    size_t kept = 0, count = flow->target_count;

    for (size_t turn = 0; turn < 2 * count; turn++) {
        weir__target_op *target = &flow->targets[turn < count ? turn : turn - count];
        if ((target->positions != NULL) != (turn >= count))
            continue;

        weir_status closed = weir__target_op_close(target, status == WEIR_OK);

        if (status == WEIR_OK)
            status =
                weir__session_agree(flow->common.session,
                                    weir__context_outcome(&target->context, closed, error), error);
        kept += status == WEIR_OK && target->open && !target->plan->type->internal &&
                !flow->common.plan->settings.dry_run;
    }
    if (status != WEIR_OK && kept > 0)
        weir_error_set(error, status, "%s (the output of %zu earlier %s was kept)", error->message,
                       kept, kept == 1 ? "target" : "targets");
    return status;
}

static bool leads(const weir__flow *flow)
{
    return flow->common.session->team == NULL || flow->common.session->team->rank == 0;
}

static weir_status start(weir__flow *flow, weir_error *error)
{
    const weir__flow_hooks *hooks = &flow->common.plan->hooks;
    weir_context *context = &flow->context;
    weir_status status = WEIR_OK;

    if (hooks->on_start != NULL && leads(flow))
        status = weir__context_outcome(context, hooks->on_start(context, hooks->arg), error);
    if (status == WEIR_OK)
        status = weir__session_agree(flow->common.session, WEIR_OK, error);
    if (status == WEIR_OK)
        status = weir__flow_for_targets(flow, weir__target_op_open, error);
    if (status == WEIR_OK)
        status = weir__flow_seek(flow, error);
    return status == WEIR_OK ? weir__ranks_divide(flow, error) : status;
}

static weir_status validate(weir__flow *flow, weir_error *error)
{
    const weir__flow_hooks *hooks = &flow->common.plan->hooks;
    weir_job_counts counts = weir__flow_progress(flow).counts;
    weir_status status = WEIR_OK;

    if (flow->common.totals.ran_out_of_memory)
        return weir_error_no_memory(error);
    if (hooks->validate != NULL && leads(flow))
        status = hooks->validate(&flow->context, hooks->arg, &counts);
    status = weir__context_outcome(&flow->context, status, error);
    return status == WEIR_OK ? weir__session_check(flow->common.session, error) : status;
}

static weir_status end(weir__flow *flow, weir_status status, weir_error *error)
{
    const weir__flow_hooks *hooks = &flow->common.plan->hooks;
    weir_context *context = &flow->context;
    uint64_t delivered = flow->common.totals.delivered;

    if (status != WEIR_OK && delivered > 0)
        weir_error_set(error, status, "%s (%" PRIu64 " %s already delivered)", error->message,
                       delivered, delivered == 1 ? "record was" : "records were");
    if (status != WEIR_OK && delivered > 0 && weir__flow_repeats_commits(flow))
        weir_error_set(error, status, "%s; they are committed, and a rerun repeats them",
                       error->message);
    if (hooks->on_end == NULL || !leads(flow))
        return status;

    weir_status ended = hooks->on_end(context, hooks->arg, status == WEIR_OK ? NULL : error);
    return status == WEIR_OK ? weir__context_outcome(context, ended, error) : status;
}

weir_status weir__flow_run(weir__flow *flow, weir_error *error)
{
    weir_status status = weir__ranks_enter(flow, error);

    if (status != WEIR_OK)
        return status;
    flow->common.session->flows_run++;
    status = start(flow, error);
    if (status == WEIR_OK)
        status = weir__flow_run_passes(flow, error);
    if (status == WEIR_OK)
        status = weir__flow_for_targets(flow, weir__target_op_finish, error);
    status = weir__ranks_gather(flow, status, error);
    weir__totals_settle_blocking(&flow->common.totals);
    if (status == WEIR_OK)
        status = weir__session_agree(flow->common.session, validate(flow, error), error);
    status = weir__ranks_leave(flow, close_targets(flow, status, error), error);
    weir__ledger_free_spare(&flow->common.ledger, &flow->context);
    weir__ledger_clear(&flow->common.ledger);
    if (status == WEIR_OK)
        status = weir__flow_tell_sources(flow, error);
    return end(flow, status, error);
}

weir_context *weir__flow_context(weir__flow *flow)
{
    return &flow->context;
}

weir__progress weir__flow_progress(weir__flow *flow)
{
    return weir__totals_progress(&flow->common.totals);
}

uint64_t weir__flow_read_from(const weir__flow *flow, size_t source)
{
    return flow->sources[source].read;
}

weir_stats *weir__flow_tallies(const weir__flow *flow, size_t target)
{
    return flow->targets[target].tallies;
}

bool weir_context_read_nothing(const weir_context *context)
{
    weir__common *common = context->op->common;
    const weir__flow *flow = weir__flow_of(context);
    weir__progress progress = weir__totals_progress(&common->totals);

    for (size_t i = 0; i < flow->source_count; i++) {
        const weir__source_op *source = &flow->sources[i];
        bool was_read = !common->plan->settings.limited || common->plan->settings.limit > 0;
        if (source->inputs.size == 0 || (source->has_pipe && (progress.consumed > 0 || !was_read)))
            return false;
    }
    return progress.counts.read == 0;
}
