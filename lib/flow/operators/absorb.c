/* Handing a block's held records to their steps. */
#include "flow/build.h"

static weir_status absorb_for_step(weir_context *context, weir__block *block)
{
    weir__step_op *step = context->op->step;
    const weir_step_type *type = step->type;
    uint64_t position = block->first_position;

    context->records.size = context->positions.size = 0;
    for (weir__record *record = block->first; record != NULL;
         record = weir__record_next(record), position++) {
        if (record->mark == WEIR__HELD && record->holder == step && record->position == 0) {
            record->position = position;
            record->mark = type->revisit != NULL ? WEIR__HELD : WEIR__ABSORBED;
            weir__context_list(context, record);
        }
    }

    weir_record **records = (weir_record **)context->records.data;
    size_t count = context->records.size / sizeof(weir_record *);
    if (context->records.failed || context->positions.failed)
        return WEIR_NO_MEMORY;
    if (count == 0)
        return WEIR_OK;

    weir_status status = weir__step_op_open_worker(context);
    if (status == WEIR_OK)
        status = type->absorb(context, step->op.self, records,
                              (const uint64_t *)context->positions.data, count);
    for (size_t i = 0; i < count && type->revisit == NULL; i++) {
        weir__record *record = weir__record_of(records[i]);
        if (record->mark == WEIR__DROPPED)
            record->mark = WEIR__AGGREGATED;
        else if (record->mark == WEIR__ABSORBED && !step->has_absorbed)
            step->has_absorbed = true;
    }
    return status;
}

static weir_status absorb(weir_instance *self, void *items, size_t count, void *unused)
{
    weir__worker_contexts *worker = weir_worker_state(self);
    weir__block *block = *(weir__block **)items;
    weir_status status = WEIR_OK;

    (void)unused;
    for (size_t i = 0; block->has_held && i < worker->count && status == WEIR_OK; i++) {
        weir_context *context = &worker->contexts[i];
        const weir__step_op *step = context->op->step;
        if (!step->is_closed && step->index <= block->barrier)
            status = weir__context_check(context, self, absorb_for_step(context, block));
    }
    return status == WEIR_OK ? weir_forward(self, count) : status;
}

static weir_status open_worker(weir_instance *self, void **state, void *arg)
{
    weir_status status = WEIR_OK;

    (void)self;
    for (weir__step_op *step = arg; step != NULL && status == WEIR_OK; step = step->next)
        if (step->type != NULL && step->type->absorb != NULL)
            status = weir__worker_add(state, &step->op);
    return status;
}

weir_segment weir__absorb_segment(weir__flow *flow)
{
    return (weir_segment){.label = "(absorb)",
                          .handler = absorb,
                          .arg = &flow->steps,
                          .batch_size = 1,
                          .workers = WEIR_ALL_WORKERS,
                          .worker_open = open_worker,
                          .worker_close = weir__worker_destroy};
}
