#include "reorder.h"

/* Columns take their places in input order, so that the layout is the same on every run. */
static weir_status lay_out(weir__outlet *outlet, weir_instance *self, weir__block *block)
{
    weir_status status = WEIR_OK;

    if (outlet->growing && outlet->part.common->pass != WEIR__REHEARSE) {
        size_t known = outlet->layout.columns->count;
        weir_context context;
        weir__context_init(&context, &outlet->part);
        for (const weir__record *record = block->first; record != NULL && status == WEIR_OK;
             record = weir__record_next(record))
            if (record->mark == WEIR__ARRIVED && record->target == outlet->index)
                status = weir__layout_cover(&context, &outlet->layout, &record->public);
        if (outlet->layout.columns->count > known)
            weir_context_guessed_wrong(&context);
        status = weir__context_check(&context, self, status);
    }
    block->shares[outlet->index].rows = (weir_rows){.columns = outlet->layout.columns};
    return status;
}

static weir_status sequence(weir_instance *self, void *nudges, size_t count, void *arg)
{
    weir__sequencer *sequencer = arg;
    weir__common *common = sequencer->outlets->part.common;
    weir_status status = WEIR_OK;

    (void)nudges, (void)count;
    while (status == WEIR_OK) {
        weir__block *block = weir__ledger_block(&common->ledger, sequencer->sequence);
        /* Acquire pairs with the ledger's count_down(). */
        if (block == NULL || atomic_load_explicit(&block->live, memory_order_acquire) > 0)
            break;
        sequencer->sequence++;
        for (size_t i = 0; i < common->plan->target_count && status == WEIR_OK; i++)
            status = lay_out(&sequencer->outlets[i], self, block);
        if (status == WEIR_OK)
            status = weir_emit(self, &block, 1);
    }
    return status;
}

weir_segment weir__sequencer_segment(weir__sequencer *sequencer, weir__outlet *outlets)
{
    *sequencer = (weir__sequencer){.outlets = outlets};
    return (weir_segment){
        .label = "(sequencer)", .handler = sequence, .arg = sequencer, .batch_size = 1};
}
