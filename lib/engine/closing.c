#include "closing.h"

#include "claim.h"
#include "frontier.h"
#include "hook.h"
#include "inline.h"
#include "queue.h"
#include "schedule.h"
#include "visit.h"
#include "wake.h"

enum { STEP_STOP_TICKS, STEP_FINISH_STATES, STEP_CLOSE, STEP_COUNT };

/* Who takes a step. */
typedef struct {
    bool is_pool;
    weir__worker *worker;
} closer;

static bool stop_ticks(weir_instance *process)
{
    if (process->tick_ns == 0)
        return false;
    weir__queue_lock(&process->queue);
    atomic_store(&process->tick_due_ns, NEVER);
    weir__queue_unlock(&process->queue);
    return true;
}

static bool finish_states(weir_instance *process)
{
    if (process->segment.worker_finish == NULL || weir__stopped(process->pipeline))
        return false;
    weir__queue_lock(&process->queue);
    weir__visits_owe(process, VISIT_FINISH);
    weir__queue_unlock(&process->queue);
    return true;
}

/* Takes every slot meanwhile, so that items sent back cannot start the handler beside `close`. */
static bool call_close(weir_instance *instance, closer closer)
{
    weir__frame frame;

    if (instance->segment.close == NULL)
        return false;
    weir__slots_seize(instance);
    weir__hook_begin(&frame, instance);
    frame.slot = instance->slots;
    if (instance->segment.workers <= 1 && instance->partitions == NULL)
        frame.state = instance->states;
    if (closer.is_pool) {
        frame.worker = closer.worker;
        frame.wait_style = instance->pipeline->is_inline ? WAIT_NEVER : WAIT_HELPING;
    }
    weir__hook_end(&frame, "close", instance->segment.close(instance, instance->segment.arg));
    weir__slots_return(instance);
    return true;
}

static weir_instance *closes_after(const weir_instance *instance)
{
    return instance->next != NULL ? weir__first_process(instance->next) : instance->parent;
}

static bool take_step(weir__pipeline *pipeline, closer closer)
{
    weir__closing *closing = &pipeline->closing;
    bool has_acted = false;

    weir__received(&pipeline->progress);
    weir__steps_note_closing(pipeline, true);
    while (closing->at != NULL && !has_acted) {
        weir_instance *instance = closing->at;
        unsigned step = closing->step;

        closing->step = (step + 1) % STEP_COUNT;
        if (step == STEP_CLOSE)
            closing->at = closes_after(instance);
        has_acted =
            instance->opened && (step == STEP_STOP_TICKS      ? stop_ticks(instance)
                                 : step == STEP_FINISH_STATES ? finish_states(instance)
                                                              : call_close(instance, closer));
    }
    weir__frontier_reset(pipeline); /* A send may have slipped in behind it. */
    weir__steps_note_closing(pipeline, false);
    weir__given(&pipeline->progress);
    return has_acted;
}

bool weir__closing_step(weir__pipeline *pipeline)
{
    return take_step(pipeline, (closer){0});
}

bool weir__closing_help(weir__pipeline *pipeline, weir__worker *worker)
{
    if (!weir__closing_is_due(pipeline) || atomic_exchange(&pipeline->closing.busy, true))
        return false;

    /* Another thread may have taken a whole step since that look. */
    if (!weir__is_over(pipeline) && weir__is_idle(pipeline)) {
        /* No part-filled batch is asked for while a step is still sending. */
        atomic_fetch_sub(&pipeline->demand, 1);
        if (!take_step(pipeline, (closer){true, worker}) && !weir__stopped(pipeline))
            weir__closing_end(pipeline);
        atomic_fetch_add(&pipeline->demand, 1);
    }
    atomic_store(&pipeline->closing.busy, false);
    weir__notify(pipeline, NULL);
    return true;
}

void weir__close_states(weir_instance *process)
{
    weir__slots_seize(process);
    for (unsigned i = 0; i < process->state_count; i++) {
        weir__state *state = &process->states[i];
        if (atomic_exchange(&state->opened, false) && process->segment.worker_open != NULL &&
            process->segment.worker_close != NULL)
            process->segment.worker_close(state->value, process->segment.arg);
        state->value = NULL;
    }
    weir__slots_return(process);
}

void weir__closing_end(weir__pipeline *pipeline)
{
    const weir__stages *stages = atomic_load(&pipeline->stages);
    uint64_t never_ended = 0;

    atomic_store(&pipeline->phase, PHASE_FINISHED);
    for (size_t i = 0; i < stages->count; i++)
        weir__close_states(stages->at[i]);
    weir__given(&pipeline->progress);
    if (atomic_compare_exchange_strong(&pipeline->ended_ns, &never_ended, weir__now_ns())) {
        weir__wake_everyone(pipeline);
        weir__signal_fd(pipeline);
    }
}
