#include "step_segment.h"

#include "flow/order/routing.h"
#include "worker.h"

#include <inttypes.h>

static weir_status open_worker(weir_instance *self, void **state, void *arg)
{
    weir__step_op *step = arg;

    (void)self;
    return weir__worker_add(state, &step->op);
}

static weir_status pass_gates(const weir__step_op *step, weir_instance *self, weir_record **records,
                              size_t count)
{
    weir__passage passage = {
        .ledger = &step->op.common->ledger, .self = self, .to = step->gates_passed};

    for (size_t i = 0; step->gates_passed > 0 && i < count; i++)
        weir__passage_add(&passage, weir__record_of(records[i]));
    return weir__passage_report(&passage);
}

/* The common case of weir__route_records(): no copies and no routes, so the batch moves on in
 * place. */
static weir_status forward(weir__ledger *ledger, weir_instance *self, weir_record **records,
                           size_t count)
{
    weir__passage ended = weir__passage_to_end(ledger, self);
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        weir__record *record = weir__record_of(records[i]);
        if (record->mark == WEIR__ONWARD)
            records[kept++] = records[i];
        else
            weir__passage_add(&ended, record);
    }

    weir_status status = weir__passage_report(&ended);
    return status == WEIR_OK ? weir_forward(self, kept) : status;
}

static weir_status process(weir_instance *self, void *items, size_t count, void *arg)
{
    weir__step_op *step = arg;
    weir_context *context = &((weir__worker_contexts *)weir_worker_state(self))->contexts[0];
    weir_status status = pass_gates(step, self, items, count);

    if (status == WEIR_OK)
        status = weir__context_open_worker(context);
    context->processing = true;
    context->eventful = false;
    if (status == WEIR_OK)
        status = step->plan->type->process(context, step->op.self, items, count);
    /* The step saw only a NULL, and cannot have named the cause. */
    if (context->overgrown != NULL)
        status = weir_record_fail(context, context->overgrown,
                                  "copies of records need more than %" PRIu64
                                  " bytes of memory; raise max_memory",
                                  weir_context_settings(context)->max_memory);
    if (status == WEIR_OK)
        status = context->eventful ? weir__route_records(context, self, items, count)
                                   : forward(&step->op.common->ledger, self, items, count);
    context->processing = false;
    return weir__context_check(context, self, status);
}

static weir_status pass_through(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)items, (void)arg;
    return weir_forward(self, count);
}

static bool allow(const void *item, void *arg)
{
    weir__step_op *step = arg;
    const weir__condition *condition = &step->plan->allow;
    weir_context context;
    bool holds = false;

    weir__context_init(&context, &step->op);
    weir_status status =
        condition->test(&context, condition->arg, *(const weir_record *const *)item, &holds);
    return weir__context_check(&context, step->instance, status) == WEIR_OK && holds;
}

static weir_status open_step(weir_instance *self, void *arg)
{
    weir__step_op *step = arg;
    weir_context context;

    weir__context_init(&context, &step->op);
    weir_status status = step->plan->type->open(&context, step->op.self);
    status = weir__context_check(&context, self, status);
    weir__context_free(&context);
    return status;
}

/* What the step has held is all in memory already, so its blocks need not wait for room. */
static weir_status finish_block(weir_context *context, weir_instance *self, bool *end)
{
    weir__step_op *step = context->op->step;
    weir__block *block = weir__ledger_admit(&step->op.common->ledger);

    if (block == NULL)
        return WEIR_NO_MEMORY;
    block->from_step = true;
    block->public.file = step->op.path;

    weir_status status = step->plan->type->finish(context, step->op.self, &block->public, end);
    return status == WEIR_OK ? weir__launch_block(context, self, block, step->gates_passed)
                             : status;
}

static weir_status finish_step(weir_instance *self, void *arg)
{
    weir__step_op *step = arg;
    const weir__worker_contexts *worker = weir_worker_state(self);
    weir_status status = WEIR_OK;
    weir_context context;

    weir__context_init(&context, &step->op);
    if (worker != NULL)
        context.worker = worker->contexts[0].worker;
    for (bool end = false; !end && status == WEIR_OK && weir_last_error(self) == NULL;)
        status = weir__context_check(&context, self, finish_block(&context, self, &end));
    weir__context_free(&context);
    return status;
}

static unsigned workers_of(const weir__step_plan *plan)
{
    if (plan->workers > 0)
        return (unsigned)plan->workers;
    if (plan->workers == 0 && (plan->type->flags & (WEIR_STEP_ORDERED | WEIR_STEP_SERIAL)))
        return 1;
    return WEIR_ALL_WORKERS;
}

weir_segment weir__step_op_segment(weir__step_op *step)
{
    const weir__step_plan *plan = step->plan;
    weir_segment segment = {.label = plan->use.label != NULL ? plan->use.label : step->op.path,
                            .arg = step,
                            .allow = plan->allow.test != NULL ? allow : NULL,
                            .batch_size = plan->batch_size,
                            .disabled = plan->disabled};

    if (plan->type == NULL) {
        /* The engine has no empty pipes. */
        segment.handler = plan->step_count == 0 ? pass_through : NULL;
        return segment;
    }
    segment.handler = process;
    segment.workers = workers_of(plan);
    segment.worker_open = open_worker;
    segment.worker_close = weir__worker_destroy;
    if (step->enabled) {
        segment.blocking = plan->type->flags & WEIR_STEP_BLOCKS;
        segment.open = plan->type->open != NULL ? open_step : NULL;
        segment.close = plan->type->finish != NULL ? finish_step : NULL;
    }
    return segment;
}
