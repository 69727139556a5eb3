#include "visit.h"

#include "frontier.h"

/* Ticks could keep a pipeline busy for ever, so while it must drain they end from the top down. */
static bool ticks_are_held(const weir_instance *process)
{
    const weir__pipeline *pipeline = process->pipeline;

    if (!atomic_load(&pipeline->closing.begun) && atomic_load(&pipeline->gate_holders) == 0)
        return false;
    const weir_instance *first = weir__first_unfinished(pipeline);
    return first == NULL || first->position > process->position;
}

/* Inline, each call from outside also earns a tick, as no thread is there to be idle. */
static uint64_t progress_at(const weir_instance *process)
{
    uint64_t progress = atomic_load(&process->pipeline->inline_calls);

    for (size_t place = 0; place <= process->position; place++)
        progress += atomic_load(&weir__process_at(process->pipeline, place)->queue.done);
    return progress;
}

weir__tick weir__tick_rank(const weir_instance *process, uint64_t *deadline_ns)
{
    uint64_t due_ns = atomic_load(&process->tick_due_ns);

    if (due_ns == NEVER || ticks_are_held(process))
        return TICK_NOT_DUE;
    if (due_ns <= weir__now_ns())
        return progress_at(process) != atomic_load(&process->ticked_at) ? TICK_FIRST
                                                                        : TICK_LAST_RESORT;
    if (due_ns < *deadline_ns)
        *deadline_ns = due_ns;
    return TICK_NOT_DUE;
}

void weir__visits_owe(weir_instance *process, weir__visit visit)
{
    bool is_stateless = process->segment.worker_open == NULL && process->partitions == NULL;

    if (visit == VISIT_TICK) {
        weir__raise_to(&process->tick_due_ns, weir__now_ns() + process->tick_ns);
        atomic_store(&process->ticked_at, progress_at(process));
    }
    atomic_store(&process->next_visit, 0);
    for (unsigned i = 0; i < process->state_count; i++) {
        weir__state *state = &process->states[i];
        bool is_open =
            atomic_load(&state->opened) || (visit == VISIT_TICK && is_stateless && i == 0);

        if (is_open && atomic_load(&state->owed) == VISIT_NONE) {
            atomic_fetch_add(&process->queue.tasks_in, 1);
            atomic_store(&state->owed, visit);
            atomic_fetch_add(&process->visits_owed, 1);
        }
    }
}

unsigned weir__visit_find(const weir_instance *process)
{
    if (atomic_load(&process->visits_owed) == 0)
        return process->state_count;

    /* A partition's visit waits among its pieces, so all those before the last one have begun. */
    bool is_keyed = process->partitions != NULL;
    unsigned index = is_keyed ? atomic_load(&process->next_visit) : 0;
    for (; index < process->state_count; index++) {
        weir__visit owed = atomic_load(&process->states[index].owed);
        if (owed != VISIT_NONE && owed != VISIT_BEGUN &&
            (is_keyed || !atomic_load(&process->slots[index].in_use)))
            break;
    }
    return index;
}

weir__visit weir__visit_begin(weir_instance *process, unsigned index)
{
    atomic_fetch_sub(&process->visits_owed, 1);
    atomic_store(&process->next_visit, index + 1);
    return atomic_exchange(&process->states[index].owed, VISIT_BEGUN);
}

void weir__visit_end(weir_instance *process, weir__state *state)
{
    /* Otherwise a hook that is slower than its period would leave no time for other ticks. */
    weir__raise_to(&process->tick_due_ns, weir__now_ns() + process->tick_ns / 2);
    atomic_store(&state->owed, VISIT_NONE);
}
