/* From blocks whose records have all ended to the targets: in order, encoded anywhere, written by
 * one consumer. Each block has one holder at a time, and the engine's hand-overs pass it on. */
#include "slices.h"
#include "works.h"

static bool is_surveying(const weir__flow *flow)
{
    return flow->pass != WEIR__DELIVER && flow->pass != WEIR__REPLAY;
}

/* Columns take their places in input order, so that the layout is the same on every run. */
static weir_status lay_out(weir__outlet *outlet, weir_instance *self, weir__block *block)
{
    weir_status status = WEIR_OK;

    if (outlet->growing && outlet->part.flow->pass != WEIR__REHEARSE) {
        weir_context context;
        weir__context_init(&context, &outlet->part);
        for (const weir__record *record = block->first; record != NULL && status == WEIR_OK;
             record = weir__record_next(record))
            if (record->mark == WEIR__ARRIVED && record->target == outlet->index)
                status = weir__layout_cover(&context, &outlet->layout, &record->public);
        status = weir__context_check(&context, self, status);
    }
    block->shares[outlet->index].rows = (weir_rows){.columns = outlet->layout.columns};
    return status;
}

static weir_status sequence(weir_instance *self, void *nudges, size_t count, void *arg)
{
    weir__flow *flow = arg;
    weir_status status = WEIR_OK;

    (void)nudges, (void)count;
    while (status == WEIR_OK) {
        weir__block *block = weir__ledger_block(&flow->ledger, flow->next_sequence);
        /* Acquire pairs with the ledger's count_down(). */
        if (block == NULL || atomic_load_explicit(&block->live, memory_order_acquire) > 0)
            break;
        flow->next_sequence++;
        for (size_t i = 0; i < flow->plan->target_count && status == WEIR_OK; i++)
            status = lay_out(&flow->outlets[i], self, block);
        if (status == WEIR_OK)
            status = weir_emit(self, &block, 1);
    }
    return status;
}

weir_segment weir__sequencer_segment(weir__flow *flow)
{
    return (weir_segment){
        .label = "(sequencer)", .handler = sequence, .arg = flow, .batch_size = 1};
}

/* Hands rows to the target's `survey` or `encode`, whichever this pass is for. */
static weir_status prepare(weir_context *context, weir__share *share, weir_rows *rows)
{
    const weir__outlet *outlet = context->part->outlet;
    const weir_target_type *type = outlet->plan->type;
    weir_status (*call)(weir_context *, void *, const weir_rows *) =
        is_surveying(outlet->part.flow) ? type->survey : type->encode;
    weir_status status = WEIR_OK;

    share->encoded.size = 0;
    if (outlet->needs & WEIR_NEEDS_TABLE)
        status = weir__layout_fill(context, share, rows);
    if (status != WEIR_OK || call == NULL)
        return status;
    status = weir__context_open_worker(context);
    if (status == WEIR_OK)
        status = call(context, outlet->part.self, rows);
    return status == WEIR_OK && share->encoded.failed ? WEIR_NO_MEMORY : status;
}

static weir_status survey_share(weir_context *context, weir__block *block, weir__share *share)
{
    const weir__outlet *outlet = context->part->outlet;
    weir_status status = WEIR_OK;

    if (!(outlet->needs & WEIR_NEEDS_SURVEY) || outlet->plan->type->survey == NULL)
        return WEIR_OK;
    if (!weir__rows_need_slicing(block, &share->rows))
        return prepare(context, share, &share->rows);
    for (weir_rows rest = share->rows; rest.count > 0 && status == WEIR_OK;) {
        weir_rows slice = weir__rows_take_slice(&rest);
        status = prepare(context, share, &slice);
    }
    return status;
}

/* Slices are left to the consumer, since each must be written before the next is encoded. */
static weir_status encode_share(weir_context *context, weir__block *block, weir__share *share)
{
    const weir__outlet *outlet = context->part->outlet;

    share->is_sliced =
        (outlet->needs & WEIR_NEEDS_TABLE) && weir__rows_need_slicing(block, &share->rows);
    return outlet->open && !share->is_sliced ? prepare(context, share, &share->rows) : WEIR_OK;
}

static weir_status for_each_share(weir_instance *self, weir__block *block,
                                  weir_status (*act)(weir_context *, weir__block *, weir__share *))
{
    weir__crew *crew = weir_worker_state(self);
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < crew->count && status == WEIR_OK; i++) {
        weir_context *context = &crew->contexts[i];
        status = weir__context_check(context, self, act(context, block, &block->shares[i]));
    }
    return status;
}

/* After targets have marked records. Sifting keeps each share's values beside their records. */
static weir_status sort_again(weir__flow *flow, weir__block *block)
{
    if (!block->marked_again)
        return WEIR_OK;
    for (size_t i = 0; i < flow->plan->target_count; i++)
        weir__rows_sift(&block->shares[i].rows);
    return weir__account_sort(flow, block);
}

static weir_status survey_block(weir__flow *flow, weir_instance *self, weir__block *block,
                                weir_buffer *packed)
{
    weir_status status = for_each_share(self, block, survey_share);

    if (status == WEIR_OK)
        status = sort_again(flow, block);
    if (status == WEIR_OK && flow->pass == WEIR__SPOOL)
        weir__spool_pack(block, packed);
    return status == WEIR_OK && packed->failed ? WEIR_NO_MEMORY : status;
}

static weir_status encode_block(weir__flow *flow, weir_instance *self, weir__block *block)
{
    weir_status status = WEIR_OK;

    for (bool again = true; again && status == WEIR_OK;) {
        status = for_each_share(self, block, encode_share);
        /* Where a reject stops the job, the rows after it must not be in what is written. */
        again = block->marked_again && !flow->plan->settings.rejects;
        if (status == WEIR_OK)
            status = sort_again(flow, block);
    }
    return status;
}

static weir_status prepare_block(weir_instance *self, void *items, size_t count,
                                 weir_buffer *packed, void *arg)
{
    weir__flow *flow = arg;
    weir__block *block = *(weir__block **)items;
    weir_status status = weir__account_sort(flow, block);

    (void)count;
    if (status != WEIR_OK || flow->pass == WEIR__REHEARSE)
        return status;
    return is_surveying(flow) ? survey_block(flow, self, block, packed)
                              : encode_block(flow, self, block);
}

static weir_status call_hook(weir__flow *flow, weir_instance *self, weir__moment moment,
                             const weir_rows *rows)
{
    const weir__flow_hooks *hooks = &flow->plan->hooks;

    if (hooks->on_records == NULL || rows->count == 0)
        return WEIR_OK;
    return weir__context_check(
        &flow->context, self,
        hooks->on_records(&flow->context, hooks->arg, moment, rows->records, rows->count));
}

static weir_status write_rows(weir__outlet *outlet, weir_instance *self, weir__block *block,
                              weir_rows *rows)
{
    weir__flow *flow = outlet->part.flow;
    weir_context *context = &outlet->context;
    weir_status status = weir__context_check(context, self, weir__account_check_limit(context));

    if (status == WEIR_OK)
        status = call_hook(flow, self, WEIR__ON_LOADING, rows);
    if (status == WEIR_OK)
        status = call_hook(flow, self, WEIR__ON_LOADED, rows);
    if (status == WEIR_OK && outlet->open) {
        context->consuming = true;
        status = outlet->plan->type->write(context, outlet->part.self, rows);
        status = weir__context_check(context, self, status);
    }
    if (block->marked_again)
        weir__rows_sift(rows);
    return status == WEIR_OK ? call_hook(flow, self, WEIR__ON_WRITE, rows) : status;
}

static weir_status settle(weir__flow *flow, weir_instance *self, weir__block *block)
{
    weir_status status = block->marked_again ? weir__account_sort(flow, block) : WEIR_OK;

    if (status == WEIR_OK)
        status = weir__account_settle(flow, block);
    return weir__context_check(&flow->context, self, status);
}

static weir_status write_slice(weir_context *encoder, weir_instance *self, weir__block *block,
                               weir_rows slice)
{
    weir__outlet *outlet = encoder->part->outlet;
    weir__flow *flow = outlet->part.flow;
    weir__share *share = &block->shares[outlet->index];
    weir_status status = prepare(encoder, share, &slice);
    bool stops = false;

    while (status == WEIR_OK && !flow->plan->settings.rejects && weir__rows_cut_at_reject(&slice)) {
        stops = true;
        weir__rows_sift(&slice);
        status = prepare(encoder, share, &slice);
    }
    weir__rows_sift(&slice);
    status = weir__context_check(encoder, self, status);
    if (status == WEIR_OK)
        status = write_rows(outlet, self, block, &slice);
    /* Settling reports the reject, which fails the run. */
    return status == WEIR_OK && stops ? settle(flow, self, block) : status;
}

static weir_status write_share(weir__outlet *outlet, weir_instance *self, weir__block *block)
{
    weir__share *share = &block->shares[outlet->index];
    weir_status status = WEIR_OK;
    weir_context encoder;

    if (!share->is_sliced || share->rows.count == 0)
        return write_rows(outlet, self, block, &share->rows);

    weir__context_init(&encoder, &outlet->part);
    /* The block is in hand, so its rejects must count towards their limit as they come. */
    encoder.consuming = weir_context_settings(&encoder)->rejects;
    for (weir_rows rest = share->rows; rest.count > 0 && status == WEIR_OK;)
        status = weir_context_stopped(&encoder)
                     ? WEIR_CANCELLED
                     : write_slice(&encoder, self, block, weir__rows_take_slice(&rest));
    weir__context_free(&encoder);
    return status;
}

static weir_status write_block(weir_instance *self, void *items, size_t count,
                               const weir_buffer *packed, void *arg)
{
    weir__flow *flow = arg;
    weir__block *block = *(weir__block **)items;
    weir_status status = WEIR_OK;

    (void)count;
    if (flow->pass == WEIR__SPOOL)
        status = weir__context_check(&flow->context, self, weir__spool_write(flow, block, packed));
    flow->in_hand = block;
    for (size_t i = 0; !is_surveying(flow) && i < flow->plan->target_count && status == WEIR_OK;
         i++)
        status = write_share(&flow->outlets[i], self, block);
    flow->in_hand = NULL;
    if (status == WEIR_OK)
        status = settle(flow, self, block);
    if (status == WEIR_OK)
        weir__ledger_retire(&flow->ledger, self, block);
    return status;
}

weir_target weir__delivery_target(weir__flow *flow)
{
    return (weir_target){.label =
                             flow->plan->target_count == 1 ? flow->outlets[0].part.path : "targets",
                         .arg = flow,
                         .batch_size = 1,
                         .encode = prepare_block,
                         .worker_open = weir__crew_for_targets,
                         .worker_close = weir__crew_destroy,
                         .write = write_block};
}
