#include "schedule.h"

#include "frontier.h"
#include "order.h"
#include "queue.h"

bool weir__has_free_slot(const weir_instance *process)
{
    return atomic_load(&process->queue.running) < process->workers &&
           !weir__window_is_full(&process->window);
}

static bool source_asks_for(const weir_instance *process)
{
    return atomic_load(&process->queue.taken) < atomic_load(&process->queue.asked_until);
}

static weir_instance *flush_asks_for(const weir__pipeline *pipeline)
{
    return atomic_load(&pipeline->demand) > 0 ? weir__first_unfinished(pipeline) : NULL;
}

bool weir__is_asked_for(const weir_instance *process)
{
    return source_asks_for(process) || flush_asks_for(process->pipeline) == process;
}

static bool has_batch(const weir_instance *process, size_t queued, uint64_t *deadline_ns)
{
    if (queued >= atomic_load(&process->batch_size) || source_asks_for(process))
        return true;

    uint64_t due_ns = atomic_load(&process->queue.due_ns);
    if (due_ns == 0)
        return false;
    if (due_ns <= weir__now_ns())
        return true;
    if (due_ns < *deadline_ns)
        *deadline_ns = due_ns;
    return false;
}

weir__outlook weir__look(weir__pipeline *pipeline, const weir__crew *crew, size_t first)
{
    weir__outlook outlook = {.deadline_ns = NEVER};

    for (size_t place = pipeline->flow_count; weir__step_to_occupied(pipeline, &place, first);) {
        weir_instance *process = weir__process_at(pipeline, place);
        size_t queued = weir__queued(process);

        if (queued > 0 && process->crew == crew && weir__has_free_slot(process) &&
            has_batch(process, queued, &outlook.deadline_ns)) {
            outlook.process = process;
            return outlook;
        }
        if (queued > atomic_load(&process->queue_limit))
            return outlook;
    }

    weir_instance *asked = flush_asks_for(pipeline);
    if (asked != NULL && asked->crew == crew && asked->position >= first &&
        weir__queued(asked) > 0 && weir__has_free_slot(asked))
        outlook.process = asked;
    return outlook;
}

static uint64_t total_done(const weir__pipeline *pipeline)
{
    uint64_t done = 0;

    for (size_t i = 0; i < pipeline->flow_count; i++)
        done += atomic_load(&weir__process_at(pipeline, i)->queue.done);
    return done;
}

/*
 * Every `done` is read before any `in`. Counters only rise, and `done` never passes `in`, so equal
 * sums prove that they were equal in every queue at the instant between the two passes, whatever
 * the cycles. models/termination.pml checks this. The search before it proves nothing: it only
 * spares a busy pipeline the two passes.
 */
bool weir__is_idle(const weir__pipeline *pipeline)
{
    if (weir__first_unfinished(pipeline) != NULL)
        return false;

    uint64_t done = total_done(pipeline), in = 0;
    for (size_t i = 0; i < pipeline->flow_count; i++)
        in += atomic_load(&weir__process_at(pipeline, i)->queue.in);
    return in == done;
}

static bool is_resting(const weir_instance *process)
{
    uint64_t done = atomic_load(&process->queue.done);

    return done == atomic_load(&process->queue.taken) &&
           weir__queued(process) < atomic_load(&process->batch_size);
}

/* The same argument, with `taken` in place of `in`. */
bool weir__is_at_rest(const weir__pipeline *pipeline, size_t likely_busy)
{
    for (size_t i = 0; i < pipeline->flow_count; i++)
        if (!is_resting(weir__process_at(pipeline, (likely_busy + i) % pipeline->flow_count)))
            return false;

    uint64_t done = total_done(pipeline), taken = 0;

    for (size_t i = 0; i < pipeline->flow_count; i++) {
        const weir_instance *process = weir__process_at(pipeline, i);
        if (weir__queued(process) >= atomic_load(&process->batch_size))
            return false;
        taken += atomic_load(&process->queue.taken);
    }
    return taken == done;
}

static void notify_crew(weir__pipeline *pipeline, weir__crew *crew, size_t first)
{
    if (!weir__crew_needs_waking(crew))
        return;

    weir__outlook outlook = weir__look(pipeline, crew, first);
    if (outlook.process != NULL || !weir__crew_wakes_by(crew, outlook.deadline_ns))
        weir__crew_wake_one(crew);
}

void weir__notify(weir__pipeline *pipeline, const weir__crew *looking)
{
    weir__event_wake(&pipeline->senders);
    if (looking != &pipeline->pool)
        notify_crew(pipeline, &pipeline->pool, 0);
    for (size_t i = 0; i < pipeline->blocking_count; i++) {
        weir_instance *process = pipeline->blocking[i];
        if (looking != process->crew && weir__queued(process) > 0)
            notify_crew(pipeline, process->crew, process->position);
    }
}

void weir__notify_finished(weir_instance *process)
{
    weir__pipeline *pipeline = process->pipeline;
    uint64_t done = atomic_load(&process->queue.done);

    if (done != atomic_load(&process->queue.taken))
        return;

    /* A source that has ended waits for its own `decode` alone, not for the stages after it. */
    bool drained = process->kind == WEIR_STAGE_DECODE &&
                   atomic_load(&process->queue.asked_until) == UINT64_MAX;
    if (weir__event_is_awaited(&pipeline->source) &&
        (drained || weir__is_at_rest(pipeline, process->position)))
        weir__event_wake(&pipeline->source);

    if (atomic_load(&pipeline->demand) > 0 && weir__is_idle(pipeline)) {
        weir__event_wake(&pipeline->idle);
        weir__event_wake(&pipeline->output->queue.changed);
    }
}

void weir__wake_everyone(weir__pipeline *pipeline)
{
    const weir__stages *stages = atomic_load(&pipeline->stages);

    weir__crew_wake_all(&pipeline->pool);
    weir__event_wake(&pipeline->senders);
    weir__event_wake(&pipeline->idle);
    weir__event_wake(&pipeline->source);
    weir__event_wake(&pipeline->output->queue.changed);
    for (size_t i = 0; i < stages->count; i++) {
        weir__crew_wake_all(&stages->at[i]->own_crew);
        weir__event_wake(&stages->at[i]->queue.changed);
    }
}
