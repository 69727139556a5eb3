#include "collect.h"

#include "flow/operators/operator.h"

enum { BATCH_SIZE = 256 };

/* The first target that allows a record gets the record itself, and each other a twin. */
static weir_status offer(weir_context *context, weir__record *record, size_t *takers)
{
    const weir__condition *allow = &context->op->target->plan->allow;
    bool holds = true;
    weir_status status =
        allow->test == NULL ? WEIR_OK : allow->test(context, allow->arg, &record->public, &holds);

    if (status != WEIR_OK || !holds)
        return status;
    if (++*takers > 1) {
        record->flags |= WEIR__FANNED;
        record = weir__record_clone(record, record);
        if (record == NULL)
            return WEIR_NO_MEMORY;
        record->flags = WEIR__TWIN;
        weir__ledger_add(record);
    }
    weir__push_pointer(&context->records, record);
    return context->records.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

static weir_status fan_out(weir_instance *self, void *items, size_t count, void *arg)
{
    const weir__target_op *targets = arg;
    weir__worker_contexts *worker = weir_worker_state(self);
    weir__record **records = items;
    weir__passage ended = weir__passage_to_end(&targets->op.common->ledger, self);
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK; i++) {
        size_t takers = 0;
        for (size_t at = 0; at < worker->count && status == WEIR_OK; at++) {
            weir_context *context = &worker->contexts[at];
            status = weir__context_check(context, self, offer(context, records[i], &takers));
        }
        if (takers == 0) {
            records[i]->mark = WEIR__DROPPED;
            weir__passage_add(&ended, records[i]);
        }
    }
    for (size_t at = 0; at < worker->count && status == WEIR_OK; at++) {
        weir_buffer *taken = &worker->contexts[at].records;
        if (taken->size > 0)
            status = weir_inject_at(self, targets[at].label, taken->data,
                                    taken->size / sizeof(weir__record *));
        taken->size = 0;
    }
    return status == WEIR_OK ? weir__passage_report(&ended) : status;
}

weir_segment weir__fan_out_segment(weir__target_op *targets)
{
    return (weir_segment){.label = "(fan-out)",
                          .handler = fan_out,
                          .arg = targets,
                          .batch_size = BATCH_SIZE,
                          .workers = WEIR_ALL_WORKERS,
                          .worker_open = weir__worker_for_targets,
                          .worker_close = weir__worker_destroy};
}

static weir_status collect(weir_instance *self, void *items, size_t count, void *arg)
{
    const weir__target_op *target = arg;
    weir__record **records = items;
    weir__passage ended = weir__passage_to_end(&target->op.common->ledger, self);

    for (size_t i = 0; i < count; i++) {
        records[i]->mark = WEIR__ARRIVED;
        records[i]->target = target->index;
        if (target->growing && !weir__layout_has_seen(&target->layout, records[i]->public.columns))
            atomic_store_explicit(&records[i]->block->may_widen, true, memory_order_relaxed);
        weir__passage_add(&ended, records[i]);
    }
    return weir__passage_report(&ended);
}

weir_segment weir__collect_segment(weir__target_op *target)
{
    return (weir_segment){.label = WEIR__COLLECT_LABEL,
                          .handler = collect,
                          .arg = target,
                          .batch_size = BATCH_SIZE,
                          .workers = WEIR_ALL_WORKERS,
                          .unordered = true};
}
