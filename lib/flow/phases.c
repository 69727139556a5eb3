#include "phases.h"

#include "flow/ranks/gathering.h"
#include "flow/resume/seek.h"
#include "flow/sinks/write.h"
#include "pipeline.h"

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

static weir_status run_pass(weir__flow *flow, const weir_source *sources, size_t count,
                            weir__spool *spool, weir_error *error)
{
    weir__common *common = &flow->common;
    weir__sink sink = {common, flow->targets, &flow->context, spool};
    weir_target target = weir__sink_target(&sink);
    weir__progress start = {.surveying = !weir__pass_delivers(common->pass)};

    measure_inputs(flow, &start.total);
    weir__totals_start_pass(&common->totals, start);
    weir__session_watch(common->session, common->pipeline);
    weir_status status = weir_run(common->pipeline, sources, count, &target, 1);
    weir__session_watch(common->session, NULL);
    if (status == WEIR_OK)
        return weir__ledger_check_empty(&common->ledger, error);

    const weir_error *failure = weir_last_error(common->pipeline);
    return weir_error_set(error, status, "%s",
                          failure != NULL ? failure->message : weir_status_text(status));
}

static weir_status run_from_sources(weir__flow *flow, weir__pass pass, weir__spool *spool,
                                    weir_error *error)
{
    weir_source *sources = weir_pool_alloc(&flow->pool, flow->source_count, sizeof *sources);

    if (sources == NULL)
        return weir_error_no_memory(error);
    for (size_t i = 0; i < flow->source_count; i++) {
        sources[i] = weir__source_op_source(&flow->sources[i]);
        flow->sources[i].read = 0;
    }
    weir__tracking_rewind(&flow->common.tracking);
    flow->common.pass = pass;
    flow->common.records_left = flow->common.plan->settings.limit;
    return run_pass(flow, sources, flow->source_count, spool, error);
}

/* A pipeline runs only once. The caller has put the last one away. */
static weir_status prepare_pass(weir__flow *flow, weir__pass pass, weir_error *error)
{
    flow->common.pipeline = NULL;
    flow->common.pass = pass;
    flow->common.cut_short = false;
    weir__ledger_clear(&flow->common.ledger);
    return weir__pipeline_build(flow, error);
}

static void *find_uncompared(weir__step_op *step, void *unused)
{
    const weir_step_type *type = step->plan->type;

    (void)unused;
    return step->enabled && type != NULL && type->compare != NULL && !step->compared ? step : NULL;
}

/* Across ranks, each step that must know what the others will see has a pass to find out. */
static weir_status rehearse(weir__flow *flow, weir__step_op *step, weir_error *error)
{
    weir_status status = run_from_sources(flow, WEIR__REHEARSE, NULL, error);
    weir_context context;

    if (status != WEIR_OK)
        return status;
    step->compared = true;
    weir__context_init(&context, &step->op);
    status = step->plan->type->compare(&context, step->op.self);
    if (status != WEIR_OK)
        return weir__context_outcome(&context, status, error);
    weir_destroy(flow->common.pipeline);
    return prepare_pass(flow, WEIR__DELIVER, error);
}

static weir_status begin_target(weir__target_op *target)
{
    weir_status status = weir__ranks_join_layouts(target);

    return status == WEIR_OK ? weir__target_op_begin(target) : status;
}

/* The records come from the spool if it is open, and else from the sources. */
static weir_status deliver(weir__flow *flow, weir__spool *spool, weir_error *error)
{
    weir_source replay = weir__spool_source(spool);
    weir_status status = weir__flow_for_targets(flow, begin_target, error);

    if (status != WEIR_OK)
        return status;
    return spool->file != NULL ? run_pass(flow, &replay, 1, NULL, error)
                               : run_from_sources(flow, WEIR__DELIVER, NULL, error);
}

/* Steps must run only once, and a pipe can be read only once. Otherwise reading twice is faster. */
static bool can_reread(weir__flow *flow)
{
    uint64_t total;

    return !flow->has_steps && measure_inputs(flow, &total);
}

static weir_status deliver_surveyed(weir__flow *flow, weir__spool *spool, weir_error *error)
{
    uint64_t surveyed = flow->common.ledger.numbers;

    flow->earlier_pipeline = flow->common.pipeline;
    weir_status status =
        prepare_pass(flow, spool->file != NULL ? WEIR__REPLAY : WEIR__DELIVER, error);
    if (status == WEIR_OK)
        status = deliver(flow, spool, error);
    if (status == WEIR_OK && flow->common.ledger.numbers != surveyed)
        return weir_error_set(error, WEIR_FAILED, "the input changed while it was being read");
    return status;
}

static weir_status survey_and_deliver(weir__flow *flow, weir__spool *spool, weir_error *error)
{
    weir__block_kind *kind = &flow->common.ledger.kind;
    bool rereads = can_reread(flow);
    weir_status status = rereads ? WEIR_OK : weir__spool_open(spool, &flow->common.ledger, error);

    if (status == WEIR_OK)
        status = run_from_sources(flow, rereads ? WEIR__SURVEY : WEIR__SPOOL, spool, error);
    if (status != WEIR_OK)
        return status;
    if (!rereads)
        kind->gate_count = kind->spare_columns = 0; /* a replay has no steps */
    return deliver_surveyed(flow, spool, error);
}

/* Nothing may be seen to happen twice if the guess is wrong. */
static bool may_guess(weir__flow *flow)
{
    const weir__flow_plan *plan = flow->common.plan;

    return flow->target_count == 1 && !weir__flow_tracks(flow) &&
           (flow->targets->needs & WEIR_MAY_GUESS) && flow->common.session->team == NULL &&
           !plan->settings.rejects && plan->hooks.on_records == NULL && can_reread(flow);
}

/* What the target notes as it begins is true only once all rows have borne it out, and then stands
 * where it would after a whole survey. */
static weir_status guess(weir__flow *flow, weir_error *error)
{
    weir__common *common = &flow->common;

    flow->earlier_pipeline = common->pipeline;
    weir_status status = prepare_pass(flow, WEIR__GUESS, error);
    if (status != WEIR_OK)
        return status;

    size_t first_note = weir__session_count_notes(common->session);
    /* A target that cannot begin on a sample might on the whole, and else will fail again. */
    if (weir__target_op_begin(flow->targets) != WEIR_OK)
        common->cut_short = true;
    size_t end_of_notes = weir__session_count_notes(common->session);

    if (!common->cut_short)
        status = run_from_sources(flow, WEIR__GUESS, NULL, error);
    if (status == WEIR_OK && !common->cut_short)
        weir__session_postpone_notes(common->session, first_note, end_of_notes);
    else
        weir__session_drop_notes(common->session, first_note, end_of_notes);
    return status;
}

static weir_status start_over(weir__flow *flow, weir_error *error)
{
    weir_destroy(flow->earlier_pipeline);
    weir_destroy(flow->common.pipeline);
    flow->earlier_pipeline = NULL;

    weir_status status = prepare_pass(flow, WEIR__SURVEY, error);
    return status == WEIR_OK ? weir__flow_for_targets(flow, weir__target_op_start_over, error)
                             : status;
}

/* The first rows of a long input nearly always say all that a survey would, and then one pass will
 * do. Every row is surveyed all the same, so the outcome is always that of a whole survey. */
static weir_status sample_and_deliver(weir__flow *flow, weir__spool *spool, weir_error *error)
{
    weir__common *common = &flow->common;
    weir_status status = run_from_sources(flow, WEIR__SAMPLE, NULL, error);
    weir_error fault;

    if (status != WEIR_OK)
        return status;
    if (!common->cut_short)
        return deliver_surveyed(flow, spool, error);
    status = guess(flow, &fault);
    if (!common->cut_short)
        return status == WEIR_OK ? WEIR_OK : weir_error_set(error, status, "%s", fault.message);
    status = weir__session_check(common->session, error);
    if (status == WEIR_OK)
        status = start_over(flow, error);
    return status == WEIR_OK ? survey_and_deliver(flow, spool, error) : status;
}

static bool needs_survey(const weir__flow *flow)
{
    for (size_t i = 0; i < flow->target_count; i++)
        if (flow->targets[i].needs & WEIR_NEEDS_SURVEY)
            return true;
    return false;
}

weir_status weir__flow_run_passes(weir__flow *flow, weir_error *error)
{
    weir__spool spool = {0};
    weir_status status = WEIR_OK;
    weir__step_op *step;

    while (status == WEIR_OK && flow->common.team != NULL &&
           (step = weir__flow_search(flow, find_uncompared, NULL)) != NULL)
        status = rehearse(flow, step, error);
    if (status == WEIR_OK)
        status = !needs_survey(flow) ? deliver(flow, &spool, error)
                 : may_guess(flow)   ? sample_and_deliver(flow, &spool, error)
                                     : survey_and_deliver(flow, &spool, error);
    weir__spool_close(&spool);
    weir__flow_count_skipped(flow);
    return status;
}
