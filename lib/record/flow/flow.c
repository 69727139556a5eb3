/* Running a flow: its targets' lives, around one or two passes of records. */
#include "team.h"
#include "works.h"

#include <inttypes.h>

static weir_status open_outlet(weir__outlet *outlet)
{
    const weir_target_type *type = outlet->plan->type;
    weir_context *context = &outlet->context;
    weir_status status = WEIR_OK;

    bool is_wanted = outlet->part.flow->is_echo
                         ? type->about.ranks == WEIR_RANKS_WHOLE
                         : type->internal || !weir_context_settings(context)->dry_run;

    if (is_wanted) {
        if (type->open != NULL)
            status = type->open(context, outlet->part.self, &outlet->schema, &outlet->needs);
        outlet->open = status == WEIR_OK;
    }
    if (outlet->needs & WEIR_NEEDS_SURVEY)
        outlet->needs |= WEIR_NEEDS_TABLE;
    outlet->growing = (outlet->needs & WEIR_NEEDS_TABLE) && !outlet->schema.settled;
    if (status == WEIR_OK && outlet->schema.settled)
        status = weir__layout_expect(context, &outlet->layout, &outlet->schema);
    return status == WEIR_OK ? weir__layout_publish(context, &outlet->layout) : status;
}

static weir_status begin_outlet(weir__outlet *outlet)
{
    const weir_target_type *type = outlet->plan->type;
    weir_context *context = &outlet->context;
    weir_status status = weir__spread_layout(outlet);

    /* With no rows to learn the columns from, those that were expected are the best there is. */
    if (status == WEIR_OK && (outlet->needs & WEIR_NEEDS_SURVEY) &&
        outlet->layout.columns->count == 0)
        status = weir__layout_expect(context, &outlet->layout, &outlet->schema);
    if (outlet->needs & WEIR_NEEDS_SURVEY)
        outlet->growing = false;
    if (status == WEIR_OK)
        status = weir__layout_publish(context, &outlet->layout);
    if (status == WEIR_OK && outlet->open && type->begin != NULL)
        status = type->begin(context, outlet->part.self, outlet->layout.columns);
    return status;
}

static weir_status finish_outlet(weir__outlet *outlet)
{
    const weir_target_type *type = outlet->plan->type;

    outlet->context.consuming = true;
    return outlet->open && type->finish != NULL ? type->finish(&outlet->context, outlet->part.self)
                                                : WEIR_OK;
}

static weir_status check_cancel(const weir__flow *flow, weir_error *error)
{
    if (!flow->session->cancelled)
        return WEIR_OK;
    return weir_error_set(error, WEIR_CANCELLED, "%s", weir_status_text(WEIR_CANCELLED));
}

static weir_status for_each_outlet(weir__flow *flow, weir_status (*act)(weir__outlet *outlet),
                                   weir_error *error)
{
    weir_status status = check_cancel(flow, error);

    for (size_t i = 0; i < flow->plan->target_count && status == WEIR_OK; i++)
        status = weir__context_outcome(&flow->outlets[i].context, act(&flow->outlets[i]), error);
    return status;
}

/* If one target cannot keep its work, those after it discard theirs. */
static weir_status close_outlets(weir__flow *flow, weir_status status, weir_error *error)
{
    size_t kept = 0;

    for (size_t i = 0; i < flow->plan->target_count; i++) {
        weir__outlet *outlet = &flow->outlets[i];
        weir_status closed = WEIR_OK;

        if (outlet->open && outlet->plan->type->close != NULL)
            closed =
                outlet->plan->type->close(&outlet->context, outlet->part.self, status == WEIR_OK);
        if (status == WEIR_OK)
            status = weir__session_agree(
                flow->session, weir__context_outcome(&outlet->context, closed, error), error);
        kept += status == WEIR_OK && outlet->open && !outlet->plan->type->internal;
    }
    if (status != WEIR_OK && kept > 0)
        weir_error_set(error, status, "%s (the output of %zu earlier %s was kept)", error->message,
                       kept, kept == 1 ? "target" : "targets");
    return status;
}

/* The size of all inputs, if all are regular files. */
static bool measure_inputs(weir__flow *flow, uint64_t *total)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(&flow->context, &count);
    bool all_files = true;

    *total = 0;
    for (size_t i = 0; i < count; i++) {
        all_files = all_files && inputs[i].path != NULL;
        *total += inputs[i].size;
    }
    if (!all_files)
        *total = 0;
    return all_files;
}

static weir_status run_pass(weir__flow *flow, weir_error *error)
{
    size_t count = flow->pass == WEIR__REPLAY ? 1 : flow->plan->source_count;
    weir_source *sources = weir_pool_alloc(&flow->pool, count, sizeof *sources);
    weir_target target = weir__delivery_target(flow);
    weir__progress start = {.surveying = flow->pass != WEIR__DELIVER && flow->pass != WEIR__REPLAY};

    if (sources == NULL)
        return weir_error_no_memory(error);
    for (size_t i = 0; i < count; i++)
        sources[i] = flow->pass == WEIR__REPLAY ? weir__spool_source(flow)
                                                : weir__inlet_source(&flow->inlets[i]);
    for (size_t i = 0; i < count && flow->pass != WEIR__REPLAY; i++)
        flow->inlets[i].read = 0;
    flow->records_left = flow->plan->settings.limit;
    flow->next_sequence = 0;
    measure_inputs(flow, &start.total);
    pthread_mutex_lock(&flow->lock);
    flow->progress = start;
    pthread_mutex_unlock(&flow->lock);

    weir__session_watch(flow->session, flow->pipeline);
    weir_status status = weir_run(flow->pipeline, sources, count, &target, 1);
    weir__session_watch(flow->session, NULL);

    const weir_error *failure = weir_last_error(flow->pipeline);
    if (status != WEIR_OK)
        weir_error_set(error, status, "%s",
                       failure != NULL ? failure->message : weir_status_text(status));
    else if (!weir__ledger_is_empty(&flow->ledger))
        status = weir_error_set(error, WEIR_FAILED, WEIR__RECORDS_MISSING);
    return status;
}

static weir_status survey(weir__flow *flow, weir_error *error)
{
    uint64_t total;
    bool rereading = !flow->has_steps && measure_inputs(flow, &total);
    weir_status status = rereading ? WEIR_OK : weir__spool_open(flow, error);

    flow->pass = rereading ? WEIR__SURVEY : WEIR__SPOOL;
    if (status == WEIR_OK)
        status = run_pass(flow, error);
    if (status != WEIR_OK)
        return status;

    weir__ledger_clear(&flow->ledger);
    flow->ledger.kind.gate_count = 0; /* the second pass has no steps */
    flow->ledger.kind.spare_columns = rereading ? flow->ledger.kind.spare_columns : 0;
    flow->pass = rereading ? WEIR__DELIVER : WEIR__REPLAY;
    flow->earlier_pipeline = flow->pipeline;
    flow->pipeline = NULL;
    return weir__shape_build(flow, error);
}

static weir_status rehearse(weir__flow *flow, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (weir__stage *stage; status == WEIR_OK && (stage = weir__spread_uncompared(flow));) {
        flow->pass = WEIR__REHEARSE;
        status = run_pass(flow, error);
        if (status == WEIR_OK)
            status = weir__spread_compare(stage, error);
    }
    return status;
}

static weir_status deliver(weir__flow *flow, weir_error *error)
{
    bool surveyed = false;

    for (size_t i = 0; i < flow->plan->target_count; i++)
        surveyed = surveyed || (flow->outlets[i].needs & WEIR_NEEDS_SURVEY);

    weir_status status = surveyed ? survey(flow, error) : WEIR_OK;
    uint64_t read_first = weir__flow_progress(flow).counts.read;
    if (status == WEIR_OK)
        status = for_each_outlet(flow, begin_outlet, error);
    if (status == WEIR_OK)
        status = run_pass(flow, error);
    if (status == WEIR_OK && surveyed && weir__flow_progress(flow).counts.read != read_first)
        status = weir_error_set(error, WEIR_FAILED, "the input changed while it was being read");
    if (flow->spool != NULL)
        (void)fclose(flow->spool); /* nothing in it is needed any more */
    flow->spool = NULL;
    return status;
}

static bool leads(const weir__flow *flow)
{
    return flow->session->team == NULL || flow->session->team->rank == 0;
}

static weir_status validate(weir__flow *flow, weir_error *error)
{
    const weir__flow_hooks *hooks = &flow->plan->hooks;
    weir_job_counts counts = weir__flow_progress(flow).counts;
    weir_status status = WEIR_OK;

    if (flow->lost_statistic)
        return weir_error_no_memory(error);
    if (hooks->validate != NULL && leads(flow))
        status = hooks->validate(&flow->context, hooks->arg, &counts);
    status = weir__context_outcome(&flow->context, status, error);
    return status == WEIR_OK ? check_cancel(flow, error) : status;
}

weir_status weir__flow_run(weir__flow *flow, weir_error *error)
{
    const weir__flow_hooks *hooks = &flow->plan->hooks;
    weir_context *context = &flow->context;
    weir_status status = weir__spread_enter(flow, error);

    if (status != WEIR_OK)
        return status;
    flow->session->flows_run++;
    if (hooks->on_start != NULL && leads(flow))
        status = weir__context_outcome(context, hooks->on_start(context, hooks->arg), error);
    if (status == WEIR_OK)
        status = weir__spread_divide(flow, error);
    if (status == WEIR_OK)
        status = for_each_outlet(flow, open_outlet, error);
    if (status == WEIR_OK)
        status = rehearse(flow, error);
    if (status == WEIR_OK)
        status = deliver(flow, error);
    if (status == WEIR_OK)
        status = for_each_outlet(flow, finish_outlet, error);
    status = weir__spread_gather(flow, status, error);
    if (status == WEIR_OK)
        status = weir__session_agree(flow->session, validate(flow, error), error);
    status = weir__spread_leave(flow, close_outlets(flow, status, error), error);
    weir__ledger_clear(&flow->ledger);

    if (status != WEIR_OK && flow->delivered > 0)
        weir_error_set(error, status, "%s (%" PRIu64 " %s already delivered)", error->message,
                       flow->delivered, flow->delivered == 1 ? "record was" : "records were");
    if (hooks->on_end == NULL || !leads(flow))
        return status;

    weir_status ended = hooks->on_end(context, hooks->arg, status == WEIR_OK ? NULL : error);
    return status == WEIR_OK ? weir__context_outcome(context, ended, error) : status;
}

weir_context *weir__flow_context(weir__flow *flow)
{
    return &flow->context;
}

weir__progress weir__flow_progress(weir__flow *flow)
{
    pthread_mutex_lock(&flow->lock);
    weir__progress progress = flow->progress;
    pthread_mutex_unlock(&flow->lock);
    return progress;
}

uint64_t weir__flow_read_from(const weir__flow *flow, size_t source)
{
    return flow->inlets[source].read;
}

const weir_tally *weir__flow_tallies(const weir__flow *flow, size_t target, size_t *count)
{
    *count = flow->outlets[target].tally_count;
    return flow->outlets[target].tallies;
}
