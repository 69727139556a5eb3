/* The reorder segment passes blocks on in input order, each once all its records have ended. It has
 * one worker, which the ledger nudges. */
#include "collect.h"

#include <weir/ranks.h>

/* Columns take their places in input order, so that the layout is the same on every run. The
 * workers have noted which blocks may bring any, so this one thread looks at few records. */
static weir_status lay_out(weir__target_op *target, weir_instance *self, weir__block *block)
{
    weir_status status = WEIR_OK;

    if (target->growing && block->barrier == WEIR__NO_STEP &&
        atomic_load_explicit(&block->may_widen, memory_order_relaxed)) {
        weir_context context;
        weir__context_init(&context, &target->op);
        for (const weir__record *record = block->first; record != NULL && status == WEIR_OK;
             record = weir__record_next(record))
            if (record->mark == WEIR__ARRIVED && record->target == target->index)
                status = weir__layout_cover(&context, &target->layout, &record->public);

        status = weir__context_check(&context, self, status);
    }
    block->batches[target->index].rows = (weir_rows){.columns = target->layout.columns};
    return status;
}

/* Decides whether the block must wait in the spool, and sets aside a position for each record. */
static void number_held(weir__reorder *reorder, weir__block *block)
{
    size_t waiter = atomic_load_explicit(&block->first_waiter, memory_order_relaxed), count;

    block->barrier = reorder->barrier = waiter < reorder->barrier ? waiter : reorder->barrier;
    block->first_position = reorder->position;
    weir__block_added(block, &count);
    if (atomic_load_explicit(&block->has_held, memory_order_relaxed))
        reorder->position += count + atomic_load_explicit(&block->copies, memory_order_relaxed);
}

static weir_status pass_ready_blocks(weir_instance *self, void *nudges, size_t count, void *arg)
{
    weir__reorder *reorder = arg;
    weir__common *common = reorder->targets->op.common;
    weir_status status = WEIR_OK;

    (void)nudges, (void)count;
    while (status == WEIR_OK) {
        weir__block *block = weir__ledger_block(&common->ledger, reorder->sequence);
        /* Acquire pairs with the ledger's count_down(). */
        if (block == NULL || atomic_load_explicit(&block->live, memory_order_acquire) > 0)
            break;
        reorder->sequence++;
        number_held(reorder, block);
        for (size_t i = 0; i < common->plan->target_count && status == WEIR_OK; i++)
            status = lay_out(&reorder->targets[i], self, block);
        if (status == WEIR_OK)
            status = weir_emit(self, &block, 1);
    }
    return status;
}

weir_segment weir__reorder_segment(weir__reorder *reorder, weir__target_op *targets)
{
    uint64_t rank = weir_rank(&targets->context);

    *reorder = (weir__reorder){.targets = targets,
                               .position = (rank << WEIR_POSITION_RANK_SHIFT) + 1,
                               .barrier = WEIR__NO_STEP};
    return (weir_segment){
        .label = "(reorder)", .handler = pass_ready_blocks, .arg = reorder, .batch_size = 1};
}
