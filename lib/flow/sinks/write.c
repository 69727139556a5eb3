/* From the reorder segment to the targets: blocks are surveyed or encoded on any worker, and then
 * written by one consumer. Each block has one holder at a time, and the engine's hand-overs pass it
 * on. */
#include "flow/build.h"

static weir_status survey_batch(weir_context *context, weir__block *block,
                                weir__target_batch *batch)
{
    const weir__target_op *target = context->op->target;
    weir_status status = WEIR_OK;

    if (!(target->needs & WEIR_NEEDS_SURVEY) || target->plan->type->survey == NULL)
        return WEIR_OK;
    if (!weir__rows_need_slicing(block, &batch->rows))
        return weir__target_op_call(context, batch, &batch->rows, target->plan->type->survey);
    for (weir_rows rest = batch->rows; rest.count > 0 && status == WEIR_OK;) {
        weir_rows slice = weir__rows_take_slice(&rest);
        status = weir__target_op_call(context, batch, &slice, target->plan->type->survey);
    }
    weir__batch_free_table(batch);
    return status;
}

/* Slices are left to the consumer, since each must be written before the next is encoded. */
static weir_status encode_batch(weir_context *context, weir__block *block,
                                weir__target_batch *batch)
{
    const weir__target_op *target = context->op->target;

    batch->is_sliced =
        (target->needs & WEIR_NEEDS_TABLE) && weir__rows_need_slicing(block, &batch->rows);
    return target->open && !batch->is_sliced
               ? weir__target_op_call(context, batch, &batch->rows, target->plan->type->encode)
               : WEIR_OK;
}

static weir_status for_each_batch(weir_instance *self, weir__block *block,
                                  weir_status (*act)(weir_context *, weir__block *,
                                                     weir__target_batch *))
{
    weir__worker_contexts *worker = weir_worker_state(self);
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < worker->count && status == WEIR_OK; i++) {
        weir_context *context = &worker->contexts[i];
        status = weir__context_check(context, self, act(context, block, &block->batches[i]));
    }
    return status;
}

static weir_status partition(weir__flow *flow, weir__block *block)
{
    if (block->lost_value)
        return WEIR_NO_MEMORY;
    return weir__block_partition(block, flow->common.plan->settings.rejects);
}

/* After targets have marked records. Sifting keeps each batch's values beside their records. */
static weir_status partition_again(weir__flow *flow, weir__block *block)
{
    if (!block->marked_again)
        return WEIR_OK;
    for (size_t i = 0; i < flow->common.plan->target_count; i++)
        weir__rows_sift(&block->batches[i].rows);
    return partition(flow, block);
}

weir_status weir__block_survey(weir_instance *self, weir__block *block, weir__flow *flow)
{
    (void)flow;
    return for_each_batch(self, block, survey_batch);
}

weir_status weir__block_encode(weir_instance *self, weir__block *block, weir__flow *flow)
{
    (void)flow;
    return for_each_batch(self, block, encode_batch);
}

static weir_status prepare_block(weir_instance *self, void *items, size_t count,
                                 weir_buffer *header, void *arg)
{
    weir__flow *flow = arg;
    const weir__pass *pass = flow->common.pass;
    weir__block *block = *(weir__block **)items;

    (void)count;
    if (block->barrier != WEIR__NO_STEP)
        return block->lost_value ? WEIR_NO_MEMORY
                                 : weir__spool_put(&flow->held, self, block, header);
    weir__tracking_arrived(&flow->common.tracking, block);

    weir_status status = partition(flow, block);
    for (bool again = true; again && status == WEIR_OK;) {
        status = pass->prepare(self, block, flow);
        /* Where a reject stops the job, the rows after it must not be in what is written. */
        again = block->marked_again && pass->writes && !flow->common.plan->settings.rejects;
        if (status == WEIR_OK)
            status = partition_again(flow, block);
    }
    return status == WEIR_OK && pass->spools ? weir__spool_put(&flow->surveyed, self, block, header)
                                             : status;
}

static weir_status call_hook(weir__flow *flow, weir_instance *self, weir__hook_point moment,
                             const weir_rows *rows)
{
    const weir__flow_hooks *hooks = &flow->common.plan->hooks;

    if (hooks->on_records == NULL || rows->count == 0)
        return WEIR_OK;
    return weir__context_check(
        &flow->context, self,
        hooks->on_records(&flow->context, hooks->arg, moment, rows->records, rows->count));
}

static weir_status write_rows(weir__flow *flow, weir__target_op *target, weir_instance *self,
                              weir__block *block, weir_rows *rows)
{
    weir_context *context = &target->context;
    weir_status status = weir__context_check(context, self, weir__rejects_check_limit(context));

    if (status == WEIR_OK)
        status = call_hook(flow, self, WEIR__ON_LOADING, rows);
    if (status == WEIR_OK)
        status = call_hook(flow, self, WEIR__ON_LOADED, rows);
    if (status == WEIR_OK && target->open) {
        context->consuming = true;
        status = target->plan->type->write(context, target->op.self, rows);
        status = weir__context_check(context, self, status);
    }
    if (block->marked_again)
        weir__rows_sift(rows);
    if (status != WEIR_OK)
        return status;
    weir_context_tally(context, "written", rows->count);
    return call_hook(flow, self, WEIR__ON_WRITE, rows);
}

/* Counts a block that has been dealt with, and reports its rejects. */
static weir_status settle(weir__flow *flow, weir_instance *self, weir__block *block)
{
    weir__common *common = &flow->common;
    bool is_written = common->pass->writes;
    weir_status status = block->marked_again ? partition(flow, block) : WEIR_OK;

    if (status != WEIR_OK || block->lost_value)
        return status != WEIR_OK ? status : WEIR_NO_MEMORY;

    weir_job_counts counts = is_written ? weir__totals_note_blocking(&common->totals, block)
                                        : (weir_job_counts){.read = block->counts.read};
    counts.written -= block->rejected_late;
    weir__totals_add(&common->totals, counts, block->public.consumed);
    if (block->source_count != NULL)
        *block->source_count += counts.read;
    /* Rejects that are tolerated wait for the second pass, where those of targets join them. */
    if (is_written || !common->plan->settings.rejects)
        status = weir__rejects_report(&flow->context, block->first_rejected);
    if (status == WEIR_OK)
        status = weir__rejects_count_late(&flow->context);
    return weir__context_check(&flow->context, self, status);
}

static weir_status write_slice(weir__flow *flow, weir_context *encoder, weir_instance *self,
                               weir__block *block, weir_rows slice)
{
    weir__target_op *target = encoder->op->target;
    weir__target_batch *batch = &block->batches[target->index];
    weir_status status = weir__target_op_call(encoder, batch, &slice, target->plan->type->encode);
    bool stops = false;

    while (status == WEIR_OK && !flow->common.plan->settings.rejects &&
           weir__rows_cut_at_reject(&slice)) {
        stops = true;
        weir_context_guessed_wrong(encoder);
        weir__rows_sift(&slice);
        status = weir__target_op_call(encoder, batch, &slice, target->plan->type->encode);
    }
    weir__rows_sift(&slice);
    slice.continues |= stops;
    status = weir__context_check(encoder, self, status);
    if (status == WEIR_OK)
        status = write_rows(flow, target, self, block, &slice);
    /* Settling reports the reject, which fails the run. */
    return status == WEIR_OK && stops ? settle(flow, self, block) : status;
}

static weir_status write_batch(weir__flow *flow, weir__target_op *target, weir_instance *self,
                               weir__block *block)
{
    weir__target_batch *batch = &block->batches[target->index];
    weir_status status = WEIR_OK;
    weir_context encoder;

    if (!batch->is_sliced || batch->rows.count == 0)
        return write_rows(flow, target, self, block, &batch->rows);

    weir__context_init(&encoder, &target->op);
    /* The block is in hand, so its rejects must count towards their limit as they come. */
    encoder.consuming = weir_context_settings(&encoder)->rejects;
    for (weir_rows rest = batch->rows; rest.count > 0 && status == WEIR_OK;)
        status = weir_context_stopped(&encoder)
                     ? WEIR_CANCELLED
                     : write_slice(flow, &encoder, self, block, weir__rows_take_slice(&rest));
    weir__context_free(&encoder);
    weir__batch_free_table(batch);
    return status;
}

static weir_status write_batches(weir__flow *flow, weir_instance *self, weir__block *block)
{
    weir__common *common = &flow->common;
    weir_status status = weir__tracking_follow(&common->tracking, block);

    if (status == WEIR_OK)
        status = weir__rejects_announce(&flow->context, block);
    common->rejects.in_hand = block;
    for (size_t i = 0; i < common->plan->target_count && status == WEIR_OK; i++)
        status = write_batch(flow, &flow->targets[i], self, block);
    common->rejects.in_hand = NULL;
    return status;
}

static weir_status write_block(weir_instance *self, void *items, size_t count,
                               const weir_buffer *header, void *arg)
{
    weir__flow *flow = arg;
    weir__common *common = &flow->common;
    weir__block *block = *(weir__block **)items;
    weir_status status = WEIR_OK;

    (void)count;
    if (block->barrier != WEIR__NO_STEP) {
        status = weir__spool_link(&flow->held, self, header);
        weir__totals_add(&common->totals, (weir_job_counts){0}, block->public.consumed);
    } else if (!common->pass->writes || !common->cut_short) {
        if (common->pass->writes)
            status = write_batches(flow, self, block);
        else if (common->pass->spools)
            status = weir__spool_link(&flow->surveyed, self, header);
        if (status == WEIR_OK)
            status = settle(flow, self, block);
    }
    if (status == WEIR_OK)
        weir__ledger_retire(&common->ledger, self, block);
    return status;
}

static weir_status open_worker(weir_instance *self, void **state, void *arg)
{
    return weir__worker_for_targets(self, state, ((weir__flow *)arg)->targets);
}

weir_target weir__flow_sink(weir__flow *flow)
{
    bool is_one = flow->common.plan->target_count == 1;

    return (weir_target){.label = is_one ? flow->targets[0].op.path : WEIR__TARGETS_LABEL,
                         .arg = flow,
                         .batch_size = 1,
                         .encode = prepare_block,
                         .worker_open = open_worker,
                         .worker_close = weir__worker_destroy,
                         .write = write_block};
}
