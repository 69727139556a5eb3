/* From blocks whose records have all ended to the targets: in order, encoded anywhere, written by
 * one consumer. Each block has one holder at a time, and the engine's hand-overs pass it on. */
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
        if (status == WEIR_OK)
            status = weir__layout_publish(&context, &outlet->layout);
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

static weir_status sort_rows(weir__flow *flow, weir_instance *self, weir__block *block)
{
    unsigned tabular = is_surveying(flow) ? WEIR_NEEDS_SURVEY : WEIR_NEEDS_TABLE;
    weir_status status = weir__account_sort(flow, block);

    for (size_t i = 0; i < flow->plan->target_count && status == WEIR_OK; i++) {
        weir_context context;
        weir__context_init(&context, &flow->outlets[i].part);
        bool looks = !is_surveying(flow) || flow->outlets[i].plan->type->survey != NULL;
        if (looks && (flow->outlets[i].needs & tabular))
            status = weir__layout_fill(&context, &block->shares[i]);
        status = weir__context_check(&context, self, status);
    }
    return status;
}

static weir_status prepare_share(weir_context *context, weir__block *block)
{
    const weir__outlet *outlet = context->part->outlet;
    const weir_target_type *type = outlet->plan->type;
    weir__share *share = &block->shares[outlet->index];
    bool surveying = is_surveying(outlet->part.flow);
    weir_status (*prepare)(weir_context *, void *, const weir_rows *) =
        surveying ? type->survey : type->encode;

    share->encoded.size = 0;
    if (!outlet->open || prepare == NULL || (surveying && !(outlet->needs & WEIR_NEEDS_SURVEY)))
        return WEIR_OK;

    weir_status status = weir__context_open_worker(context);
    if (status == WEIR_OK)
        status = prepare(context, outlet->part.self, &share->rows);
    return status == WEIR_OK && share->encoded.failed ? WEIR_NO_MEMORY : status;
}

static weir_status encode_block(weir_instance *self, void *items, size_t count, weir_buffer *packed,
                                void *arg)
{
    weir__flow *flow = arg;
    weir__crew *crew = weir_worker_state(self);
    weir__block *block = *(weir__block **)items;

    (void)count;
    if (flow->pass == WEIR__REHEARSE)
        return weir__account_sort(flow, block);

    weir_status status = sort_rows(flow, self, block);
    for (bool again = true; again && status == WEIR_OK;) {
        for (size_t i = 0; i < crew->count && status == WEIR_OK; i++) {
            weir_context *context = &crew->contexts[i];
            status = weir__context_check(context, self, prepare_share(context, block));
        }
        /* Where a reject stops the job, the rows after it must not be in what is written. */
        again = block->marked_again && !flow->plan->settings.rejects && !is_surveying(flow);
        if (block->marked_again && status == WEIR_OK)
            status = sort_rows(flow, self, block);
    }
    if (status == WEIR_OK && flow->pass == WEIR__SPOOL)
        weir__spool_pack(block, packed);
    return status == WEIR_OK && packed->failed ? WEIR_NO_MEMORY : status;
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

static weir_status write_share(weir__outlet *outlet, weir_instance *self, weir__block *block)
{
    weir__flow *flow = outlet->part.flow;
    weir_context *context = &outlet->context;
    const weir_rows *rows = &block->shares[outlet->index].rows;
    weir_status status =
        weir__context_check(context, self, weir__account_check_limit(context, block));

    if (status == WEIR_OK)
        status = call_hook(flow, self, WEIR__ON_LOADING, rows);
    if (status == WEIR_OK)
        status = call_hook(flow, self, WEIR__ON_LOADED, rows);
    if (status == WEIR_OK && outlet->open) {
        context->consuming = true;
        status = outlet->plan->type->write(context, outlet->part.self, rows);
        status = weir__context_check(context, self, status);
    }
    if (status == WEIR_OK && block->marked_again)
        status = sort_rows(flow, self, block);
    return status == WEIR_OK ? call_hook(flow, self, WEIR__ON_WRITE, rows) : status;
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
    for (size_t i = 0; !is_surveying(flow) && i < flow->plan->target_count && status == WEIR_OK;
         i++)
        status = write_share(&flow->outlets[i], self, block);
    if (status == WEIR_OK)
        status = weir__context_check(&flow->context, self, weir__account_settle(flow, block));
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
                         .encode = encode_block,
                         .worker_open = weir__crew_for_targets,
                         .worker_close = weir__crew_destroy,
                         .write = write_block};
}
