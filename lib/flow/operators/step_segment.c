/* A step as a segment of the engine: calling its step, and acting on what that did. */
#include "step.h"

#include "flow/order/routing.h"

/* A keyed step splits each batch among its partitions, and each piece should be worth a call. */
enum { PARTITIONS = 32, KEYED_BATCH_SIZE = 2048 };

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
static weir_status forward(weir_context *context, weir_instance *self, weir_record **records,
                           size_t count)
{
    weir__passage ended = weir__passage_to_end(&context->op->common->ledger, self);
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        weir__record *record = weir__record_of(records[i]);
        if (record->mark == WEIR__ONWARD)
            records[kept++] = records[i];
        else
            weir__end_way(context, &ended, record);
    }

    weir_status status = weir__passage_report(&ended);
    return status == WEIR_OK ? weir_forward(self, kept) : status;
}

static weir_status process(weir_instance *self, void *items, size_t count, void *arg)
{
    weir__step_op *step = arg;
    weir_context *context = &((weir__worker_contexts *)weir_worker_state(self))->contexts[0];
    weir_record **records = items;
    bool holds = step->flags & WEIR_STEP_HOLDS;
    weir_status status = pass_gates(step, self, records, count);

    context->processing = true;
    context->eventful = false;
    for (size_t i = 0; holds && i < count; i++)
        weir__record_of(records[i])->mark = WEIR__HELD;
    if (status == WEIR_OK && !holds)
        status = weir__step_op_open_worker(context);
    if (status == WEIR_OK && !holds)
        status = step->plan->type->process(context, step->op.self, records, count);
    if (context->eventful)
        status = weir__route_records(context, self, records, count, status);
    else if (status == WEIR_OK)
        status = forward(context, self, records, count);
    context->processing = false;
    return weir__context_check(context, self, status);
}

/* The engine asks for keys on one thread, so they are hashed beforehand on all. */
static weir_status hash_keys(weir_instance *self, void *items, size_t count, void *arg)
{
    const weir__step_op *step = arg;
    weir__record **records = items;

    for (size_t i = 0; i < count; i++)
        records[i]->key = step->plan->type->key(step->op.self, &records[i]->public);
    return weir_forward(self, count);
}

static uint64_t key_of(const void *item, void *unused)
{
    (void)unused;
    return (*(const weir__record *const *)item)->key;
}

weir_segment weir__key_segment(weir__step_op *step)
{
    return (weir_segment){
        .label = step->key_label, .handler = hash_keys, .arg = step, .workers = WEIR_ALL_WORKERS};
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
    bool is_serial = plan->workers == 0 && (step->flags & (WEIR_STEP_ORDERED | WEIR_STEP_SERIAL));
    segment.workers = plan->workers > 0 ? (unsigned)plan->workers
                      : is_serial       ? 1
                                        : WEIR_ALL_WORKERS;
    segment.worker_open = open_worker;
    segment.worker_close = weir__worker_destroy;
    if (step->enabled) {
        segment.blocking = step->flags & WEIR_STEP_BLOCKS;
        segment.open = plan->type->open != NULL ? open_step : NULL;
    }
    if (step->key_label != NULL) {
        segment.key = key_of;
        segment.partitions = PARTITIONS;
        if (plan->batch_size == 0 && step->op.common->plan->steps.batch_size == 0)
            segment.batch_size = KEYED_BATCH_SIZE;
    }
    return segment;
}
