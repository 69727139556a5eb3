/* Steps that have something to do when their input has ended. Each has a phase of its own, in which
 * it is the pipeline's source. Phases come in tree order, and each starts and ends with no block in
 * flight, so a step's phase begins when nothing before it can give another record.
 *
 * A held record ends its way like any other. So its block comes to the reorder segment, gets its
 * positions there, and is then absorbed on any worker. From the first block that has a record to be
 * revisited, all blocks go to a spool and not to the targets. Later steps absorb nothing from them
 * until they come back, so that those steps too see their records in input order.
 *
 * A phase's `read` goes through the states below in turn. It hands the heavy work to `decode`,
 * which sends records on as if the step itself had. */
#include "flow/build.h"
#include "flow/order/routing.h"

#include <stdlib.h>
#include <weir/ranks.h>

typedef struct weir__phase {
    weir__flow *flow;
    weir__step_op *step;
    weir_context context; /* the reader's, as are the next three */
    enum { WAITING, COMBINING, REVISITING, FINISHING, ENDING } state;
    size_t rounds;
    weir__spool spool;
    atomic_size_t tasks_left;
} weir__phase;

typedef struct work {
    enum { COMBINE, REVISIT, FILL } kind;
    union {
        size_t task;
        weir__block *block;
    };
} work;

static weir_status exchange(weir_context *context, const weir_step_type *type)
{
    size_t count = weir_rank_count(context);
    weir_buffer *sent = calloc(count, sizeof *sent);
    const weir_buffer *received = NULL;
    weir_status status = sent != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    for (size_t rank = 0; rank < count && status == WEIR_OK; rank++)
        status = type->pack(context, context->op->self, rank, &sent[rank]);
    if (status == WEIR_OK)
        status = weir_ranks_exchange(context, sent, &received);
    for (size_t rank = 0; sent != NULL && rank < count; rank++)
        weir_buffer_free(&sent[rank]);
    free(sent);
    for (size_t rank = 0; rank < count && status == WEIR_OK; rank++)
        status = type->unpack(context, context->op->self, rank, received[rank]);
    return status;
}

static bool has_combined(void *phase)
{
    return ((weir__phase *)phase)->tasks_left == 0;
}

static weir_status run_round(weir__phase *phase, weir_instance *self, bool *is_last)
{
    const weir__step_op *step = phase->step;
    const weir_step_type *type = step->type;
    weir_round round = {phase->rounds++, (void *const *)step->workers.data,
                        .worker_count = step->workers.size / sizeof(void *)};
    weir_status status =
        type->plan != NULL ? type->plan(&phase->context, step->op.self, &round) : WEIR_OK;

    *is_last = !round.exchanges && round.tasks == 0;
    if (status == WEIR_OK && round.exchanges && weir_rank_count(&phase->context) > 1)
        status = exchange(&phase->context, type);
    phase->tasks_left = round.tasks;
    for (size_t task = 0; task < round.tasks && status == WEIR_OK; task++)
        status = weir_emit(self, (&(work){COMBINE, .task = task}), 1);
    return status == WEIR_OK ? weir_source_wait(self, has_combined, phase) : status;
}

/* The blocks that come back may have to wait again, for a later step, in a new spool. */
static weir_status take_spool(weir__phase *phase)
{
    weir__flow *flow = phase->flow;

    phase->spool = flow->held;
    flow->held = (weir__spool){0};
    flow->reorder.barrier = WEIR__NO_STEP;
    for (const weir__step_op *step = &flow->steps; step != NULL; step = step->next)
        if (step->gate != NULL)
            step->gate->pauses = false;
    weir__totals_add(&flow->common.totals, (weir_job_counts){0}, -phase->spool.consumed);
    return weir__spool_open(&flow->held, &flow->common);
}

static weir_status finish_block(weir__phase *phase, weir_instance *self, bool *is_last)
{
    const weir__step_op *step = phase->step;
    weir__ledger *ledger = &phase->flow->common.ledger;
    weir__block *block;
    weir_status status = weir__ledger_admit(ledger, self, &block);

    if (status != WEIR_OK)
        return status;
    block->from_step = true;
    block->gives_back = step->has_absorbed;
    block->for_one_target = step->section != &phase->flow->steps;
    block->public.file = step->op.path;
    *is_last = false;
    status = step->type->finish(&phase->context, step->op.self, &block->public, is_last);
    if (status == WEIR_OK)
        status = weir_emit(self, (&(work){FILL, .block = block}), 1);
    /* A route may bring a result back to `process`, which must not run beside `finish`. */
    return status == WEIR_OK && phase->flow->has_routes && !(step->flags & WEIR_STEP_HOLDS)
               ? weir__ledger_drain(ledger, self)
               : status;
}

static weir_status advance(weir__phase *phase, weir_instance *self, bool *is_done)
{
    weir__step_op *step = phase->step;
    weir__block *block = NULL;
    weir_status status = WEIR_OK;

    switch (phase->state) {
    case WAITING:
        if ((status = weir__ledger_drain(&phase->flow->common.ledger, self)) != WEIR_OK)
            return status;
        step->is_closed = true;
        /* A step with one worker finishes with that worker's state. */
        if (step->workers.size > 0 && weir_figures_of(step->instance).workers == 1 &&
            step->key_label == NULL)
            phase->context.worker = *(void **)step->workers.data;
        return phase->flow->reorder.barrier == step->index ? take_spool(phase) : WEIR_OK;
    case COMBINING:
        return run_round(phase, self, is_done);
    case REVISITING:
        status = weir__spool_next(&phase->spool, self, &block);
        *is_done = block == NULL;
        return status == WEIR_OK && block != NULL
                   ? weir_emit(self, (&(work){REVISIT, .block = block}), 1)
                   : status;
    case FINISHING:
        *is_done = step->type->finish == NULL;
        return *is_done ? WEIR_OK : finish_block(phase, self, is_done);
    default:
        /* Results may point into worker states, which the engine closes before its last writes. */
        return weir__ledger_drain(&phase->flow->common.ledger, self);
    }
}

static weir_status read_phase(weir_instance *self, bool *ended, void *arg)
{
    weir__phase *phase = arg;
    bool is_done = true;
    weir_status status = advance(phase, self, &is_done);

    *ended = phase->state == ENDING;
    phase->state += is_done && !*ended;
    return weir__context_check(&phase->context, self, status);
}

/* Puts a record that has waited back on its way, behind that many gates. */
static void resume(weir__record *record, size_t gates_passed)
{
    record->mark = WEIR__ONWARD;
    record->kin = NULL;
    record->gates_passed = (uint16_t)gates_passed;
    weir__ledger_add(record);
}

static weir_status resume_others(const weir__step_op *step, weir_instance *self, weir__block *block)
{
    weir_status status = WEIR_OK;

    /* A gate keeps its records until the block is let go, so the list does not change here. */
    for (weir__record *record = block->first; record != NULL && status == WEIR_OK;
         record = weir__record_next(record)) {
        if (record->mark == WEIR__HELD && record->holder != step) {
            weir__record_await(record, record->holder);
        } else if (record->mark == WEIR__PAUSED) {
            size_t gate = ((const weir__gate *)record->holder)->index;
            resume(record, gate);
            status = weir_post(self, step->op.common->ledger.gates[gate], &record, 1);
        }
    }
    return status;
}

static weir_status revisit(weir_context *context, weir_instance *self, weir__block *block)
{
    const weir__step_op *step = context->op->step;

    context->records.size = context->positions.size = 0;
    for (weir__record *record = block->first; record != NULL; record = weir__record_next(record))
        if (record->mark == WEIR__HELD && record->holder == step)
            weir__context_list(context, record);

    /* Routing needs the context's own list. */
    size_t count = context->records.size / sizeof(weir_record *);
    weir_record **records = weir_block_alloc(&block->public, context->records.size + 1);
    if (records == NULL || context->records.failed || context->positions.failed)
        return WEIR_NO_MEMORY;

    weir_status status = resume_others(step, self, block);
    for (size_t i = 0; i < count; i++) {
        records[i] = ((weir_record **)context->records.data)[i];
        resume(weir__record_of(records[i]), step->gates_passed);
    }
    if (status != WEIR_OK || count == 0)
        return status;
    context->revisiting = true;
    status = step->type->revisit(context, step->op.self, records,
                                 (const uint64_t *)context->positions.data, count);
    context->revisiting = false;
    return weir__route_records(context, step->instance, records, count, status);
}

static weir_status do_work(weir__phase *phase, weir_context *context, weir_instance *self,
                           const work *item)
{
    const weir__step_op *step = phase->step;
    const weir_step_type *type = step->type;
    weir_status status = WEIR_OK;

    if (item->kind == COMBINE) {
        status = type->combine(context, step->op.self, item->task);
        if (status == WEIR_OK && --phase->tasks_left == 0)
            weir_source_wake(self);
        return status;
    }
    if (item->kind == REVISIT) {
        if ((status = weir__spool_load(&phase->spool, self, item->block)) == WEIR_OK)
            status = revisit(context, self, item->block);
        return status == WEIR_OK ? weir__ledger_let_go(&step->op.common->ledger, self, item->block)
                                 : status;
    }
    if (type->fill != NULL)
        status = type->fill(context, step->op.self, &item->block->public);
    return status == WEIR_OK
               ? weir__launch_block(context, step->instance, item->block, step->gates_passed)
               : status;
}

static weir_status decode_work(weir_instance *self, void *items, size_t count, void *arg)
{
    weir__phase *phase = arg;
    weir_context *context = &((weir__worker_contexts *)weir_worker_state(self))->contexts[0];
    const work *item = items;
    bool calls_step = item->kind != FILL || phase->step->type->fill != NULL;
    weir_status status = calls_step ? weir__context_open_worker(context) : WEIR_OK;

    (void)count;
    if (status == WEIR_OK)
        status = do_work(phase, context, self, item);
    return weir__context_check(context, self, status);
}

static weir_status open_worker(weir_instance *self, void **state, void *phase)
{
    (void)self;
    return weir__worker_add(state, &((weir__phase *)phase)->step->op);
}

static weir_status close_phase(weir_instance *self, void *arg)
{
    weir__phase *phase = arg;

    (void)self;
    weir__spool_close(&phase->spool);
    weir__context_free(&phase->context);
    return WEIR_OK;
}

bool weir__phase_source(weir__flow *flow, weir__step_op *step, weir_source *source)
{
    weir__phase *phase = weir_pool_alloc(&flow->pool, 1, sizeof *phase);

    if (phase == NULL)
        return false;
    *phase = (weir__phase){.flow = flow, .step = step, .context = {.op = &step->op}};
    *source = (weir_source){.label = step->phase_label,
                            .arg = phase,
                            .read = read_phase,
                            .decode = decode_work,
                            .batch_size = 1,
                            .item_size = sizeof(work),
                            .worker_open = open_worker,
                            .worker_close = weir__worker_destroy,
                            .close = close_phase};
    return true;
}
