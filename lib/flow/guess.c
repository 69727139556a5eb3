/* Writing after a sample, and starting over if that was wrong. The first rows of a long input
 * nearly always say all that a survey would, and then one pass will do. Every row is surveyed all
 * the same, just before it is encoded, so the outcome is always that of a whole survey. */
#include "build.h"

#include <string.h>

typedef struct sample {
    weir__pass pass;
    _Atomic uint64_t rows;
} sample;

/* Records that were dropped, or have no columns, say nothing about the rest. */
static weir_status add_to_sample(weir_instance *self, weir__block *block, weir__flow *flow)
{
    sample *taken = (sample *)flow->common.pass;
    const weir_rows *rows = &block->batches->rows;

    taken->rows += rows->columns->count > 0 ? rows->count : 0;
    if (taken->rows >= WEIR_SAMPLE_RECORDS)
        flow->common.cut_short = true;
    return weir__block_survey(self, block, flow);
}

typedef struct guess {
    weir__pass pass;
    size_t column_count; /* with which the target began */
} guess;

/* A block that shows the guess to be wrong is not encoded, and then none is written any more. The
 * consumer knows, since it gets the block from the thread that looked. */
static weir_status check_and_encode(weir_instance *self, weir__block *block, weir__flow *flow)
{
    weir__common *common = &flow->common;

    if (block->batches->rows.columns->count > ((const guess *)common->pass)->column_count)
        common->cut_short = true;

    weir_status status = common->cut_short ? WEIR_OK : weir__block_survey(self, block, flow);
    if (status == WEIR_OK && !common->cut_short)
        status = weir__block_encode(self, block, flow);
    /* What the target refused, it might take after a whole survey. */
    if (block->marked_again)
        common->cut_short = true;
    return status;
}

void weir_context_guessed_wrong(weir_context *context)
{
    if (context->op->common->pass->prepare == check_and_encode)
        context->op->common->cut_short = true;
}

/* A count cannot be taken back, so it ends a guess. */
bool weir__pass_may_count(weir__common *common)
{
    if (common->pass->prepare != check_and_encode)
        return common->pass->writes || common->pass->spools;
    common->cut_short = true;
    return false;
}

/* A guess must fail as a whole survey would, which is before it has written anything. */
static void take_back_written(weir__target_op *target)
{
    weir__totals *totals = &target->op.common->totals;
    uint64_t written = weir__totals_progress(totals).counts.written;

    weir__totals_add(totals, (weir_job_counts){.written = -written}, 0);
    weir__operator_tally(&target->op, "written", -weir_stats_counter(target->tallies, "written"));
}

/* What the target notes as it begins is held back until all rows have shown it to be true. */
static weir_status write_on_guess(weir__flow *flow, guess *made, weir_error *error)
{
    weir__common *common = &flow->common;
    weir__target_op *target = flow->targets;
    bool was_growing = target->growing;
    weir_buffer notes = {0};
    weir_status status = weir__flow_prepare_pass(flow, &made->pass, true, error);

    if (status != WEIR_OK)
        return status;

    target->context.held_notes = &notes;
    /* A target that cannot begin on a sample might on the whole, and else will fail again. */
    if (weir__target_op_begin(target) != WEIR_OK)
        common->cut_short = true;
    target->context.held_notes = NULL;
    target->growing = was_growing;
    made->column_count = target->layout.columns->count;
    if (!common->cut_short)
        status = weir__flow_run_pass(flow, error);

    bool was_right = status == WEIR_OK && !common->cut_short;
    for (size_t at = 0; was_right && at < notes.size; at += strlen(notes.data + at) + 1)
        weir__session_add_note(common->session, notes.data + at);
    weir_buffer_free(&notes);
    if (!was_right)
        take_back_written(target);
    return status;
}

/* Discards the target's work, and opens a new one in its place. */
static weir_status start_over(weir__target_op *target)
{
    const weir_target_type *type = target->plan->type;
    weir_context *context = &target->context;
    weir_status status = weir__target_op_close(target, false);

    target->open = false;
    if (status == WEIR_OK)
        status = weir__target_op_make(target, &context->error);
    if (status == WEIR_OK && type->bind != NULL)
        status = type->bind(context, target->op.self, &target->schema);
    return status == WEIR_OK ? weir__target_op_open(target) : status;
}

/* Nothing may be seen to happen twice if the guess is wrong. */
static bool may_guess(const weir__flow *flow)
{
    const weir__flow_plan *plan = flow->common.plan;

    return flow->target_count == 1 && !weir__flow_tracks(flow) &&
           (flow->targets->needs & WEIR_MAY_GUESS) && flow->common.session->team == NULL &&
           !plan->settings.rejects && plan->hooks.on_records == NULL;
}

weir_status weir__flow_guess(weir__flow *flow, bool *is_done, weir_error *error)
{
    weir__common *common = &flow->common;
    sample taken = {.pass = {.prepare = add_to_sample}};
    guess made = {.pass = {check_and_encode, .writes = true}};
    weir_error fault;

    if (!may_guess(flow))
        return WEIR_OK;
    *is_done = true;
    common->pass = &taken.pass;
    weir_status status = weir__flow_run_pass(flow, error);
    common->pass = &weir__writing_pass;
    if (status != WEIR_OK)
        return status;
    if (!common->cut_short)
        return weir__flow_reread(flow, error);

    status = write_on_guess(flow, &made, &fault);
    common->pass = &weir__writing_pass;
    if (!common->cut_short)
        return status == WEIR_OK ? WEIR_OK : weir_error_set(error, status, "%s", fault.message);

    *is_done = false;
    status = weir__session_check(common->session, error);
    if (status == WEIR_OK)
        status = weir__flow_prepare_pass(flow, &weir__writing_pass, false, error);
    return status == WEIR_OK ? weir__flow_for_targets(flow, start_over, error) : status;
}
