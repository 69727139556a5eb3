/* Running a flow's records. A pass is one run of the engine, and most flows make one. Its phases
 * are its sources in turn: the job's own, and then each step that gives records at its end. */
#include "flow/ranks/ranks.h"
#include "flow/resume/seek.h"

const weir__pass weir__writing_pass = {weir__block_encode, .writes = true};
static const weir__pass replaying_pass = {weir__block_encode, .writes = true, .replays = true};
static const weir__pass surveying_pass = {.prepare = weir__block_survey};
static const weir__pass spooling_pass = {weir__block_survey, .spools = true};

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

static weir_status run_engine(weir__flow *flow, weir_source *sources, size_t count,
                              weir_error *error)
{
    weir__common *common = &flow->common;
    weir_target target = weir__flow_sink(flow);
    weir__progress start = {.surveying = !common->pass->writes};

    measure_inputs(flow, &start.total);
    weir__totals_start_pass(&common->totals, start);
    weir__tracking_rewind(&common->tracking);
    common->records_left = common->plan->settings.limit;
    for (size_t i = 0; i < flow->source_count; i++)
        flow->sources[i].read = 0;
    /* The ledger holds a source back. A shorter queue would wake it for every block or two. */
    for (size_t i = 0; i < count; i++)
        sources[i].queue_batches = (unsigned)common->ledger.window;

    weir__session_watch(common->session, common->pipeline);
    weir_status status = weir_run(common->pipeline, sources, count, &target, 1);
    weir__session_watch(common->session, NULL);
    if (status == WEIR_OK)
        return weir__ledger_check_empty(&common->ledger, error);

    const weir_error *failure = weir_last_error(common->pipeline);
    return weir_error_set(error, status, "%s",
                          failure != NULL ? failure->message : weir_status_text(status));
}

weir_status weir__flow_run_pass(weir__flow *flow, weir_error *error)
{
    weir_source replay = weir__spool_source(&flow->surveyed);

    if (flow->common.pass->replays)
        return run_engine(flow, &replay, 1, error);

    size_t count = 0, steps = flow->targets[flow->target_count - 1].steps.end;
    weir_source *sources =
        weir_pool_alloc(&flow->pool, flow->source_count + steps, sizeof *sources);
    bool has_memory = sources != NULL && weir__spool_open(&flow->held, &flow->common) == WEIR_OK;

    for (size_t i = 0; has_memory && i < flow->source_count; i++)
        sources[count++] = weir__source_op_source(&flow->sources[i]);
    for (weir__step_op *step = &flow->steps; has_memory && step != NULL; step = step->next)
        if (step->phase_label != NULL)
            has_memory = weir__phase_source(flow, step, &sources[count++]);

    weir_status status =
        has_memory ? run_engine(flow, sources, count, error) : weir_error_no_memory(error);
    weir__spool_close(&flow->held);
    return status;
}

weir_status weir__flow_prepare_pass(weir__flow *flow, const weir__pass *pass, bool keeps_last,
                                    weir_error *error)
{
    weir__common *common = &flow->common;

    weir_destroy(flow->earlier_pipeline);
    flow->earlier_pipeline = keeps_last ? common->pipeline : NULL;
    if (!keeps_last)
        weir_destroy(common->pipeline);
    common->pipeline = NULL;
    common->pass = pass;
    common->cut_short = false;
    weir__ledger_clear(&common->ledger);
    if (pass->replays) /* Such a pass has no steps. */
        common->ledger.kind.gate_count = common->ledger.kind.spare_columns = 0;
    return weir__pipeline_build(flow, error);
}

static weir_status begin_target(weir__target_op *target)
{
    weir_status status = weir__ranks_join_layouts(target);

    return status == WEIR_OK ? weir__target_op_begin(target) : status;
}

static weir_status begin_and_write(weir__flow *flow, weir_error *error)
{
    weir_status status = weir__flow_for_targets(flow, begin_target, error);

    return status == WEIR_OK ? weir__flow_run_pass(flow, error) : status;
}

weir_status weir__flow_reread(weir__flow *flow, weir_error *error)
{
    uint64_t surveyed = flow->common.ledger.numbers;
    weir_status status = weir__flow_prepare_pass(flow, &weir__writing_pass, true, error);

    if (status == WEIR_OK)
        status = begin_and_write(flow, error);
    if (status == WEIR_OK && flow->common.ledger.numbers != surveyed)
        return weir_error_set(error, WEIR_FAILED, "the input changed while it was being read");
    return status;
}

static weir_status survey_and_reread(weir__flow *flow, weir_error *error)
{
    bool is_done = false;
    weir_status status = weir__flow_guess(flow, &is_done, error);

    if (status != WEIR_OK || is_done)
        return status;
    flow->common.pass = &surveying_pass;
    status = weir__flow_run_pass(flow, error);
    return status == WEIR_OK ? weir__flow_reread(flow, error) : status;
}

static weir_status survey_and_replay(weir__flow *flow, weir_error *error)
{
    flow->common.pass = &spooling_pass;
    weir_status status = weir__spool_open(&flow->surveyed, &flow->common) == WEIR_OK
                             ? weir__flow_run_pass(flow, error)
                             : weir_error_no_memory(error);

    if (status == WEIR_OK)
        status = weir__flow_prepare_pass(flow, &replaying_pass, true, error);
    if (status == WEIR_OK)
        status = begin_and_write(flow, error);
    weir__spool_close(&flow->surveyed);
    return status;
}

weir_status weir__flow_run_passes(weir__flow *flow, weir_error *error)
{
    bool surveys = false;
    uint64_t total;

    for (size_t i = 0; i < flow->target_count; i++)
        surveys |= (flow->targets[i].needs & WEIR_NEEDS_SURVEY) != 0;

    /* Steps must run only once, and a pipe can be read only once. Else reading twice is faster. */
    bool can_reread = !flow->has_steps && measure_inputs(flow, &total);
    weir_status status = !surveys     ? begin_and_write(flow, error)
                         : can_reread ? survey_and_reread(flow, error)
                                      : survey_and_replay(flow, error);
    weir__flow_count_skipped(flow);
    return status;
}
