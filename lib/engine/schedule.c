#include "schedule.h"

#include "order.h"
#include "queue.h"

bool weir__has_free_slot(const weir_instance *process)
{
    return atomic_load(&process->queue.running) < process->workers &&
           !weir__window_is_full(&process->window);
}

static bool is_finished(const weir_instance *process)
{
    uint64_t done = atomic_load(&process->queue.done);

    return done == atomic_load(&process->queue.in);
}

/* Only this process can get no more items from upstream, so only its short batch is final. */
static weir_instance *first_unfinished(const weir__pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->flow_count; i++) {
        weir_instance *process = atomic_load(&pipeline->flow[i]);
        if (!is_finished(process))
            return process;
    }
    return NULL;
}

static bool source_asks_for(const weir_instance *process)
{
    return atomic_load(&process->queue.taken) < atomic_load(&process->queue.asked_until);
}

static weir_instance *flush_asks_for(const weir__pipeline *pipeline)
{
    return atomic_load(&pipeline->demand) > 0 ? first_unfinished(pipeline) : NULL;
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

/* Moves `*place` down to the next occupied one, unless there is none from `first` on. */
static bool step_down(const weir__pipeline *pipeline, size_t *place, size_t first)
{
    while (*place > first) {
        size_t last = *place - 1;
        uint64_t bits = atomic_load(&pipeline->occupied[last / 64]) << (63 - last % 64);

        if (bits != 0) {
            *place = last - (size_t)__builtin_clzll(bits);
            return *place >= first;
        }
        *place = last - last % 64;
    }
    return false;
}

weir__outlook weir__look(weir__pipeline *pipeline, const weir__crew *crew, size_t first)
{
    weir__outlook outlook = {.deadline_ns = NEVER};

    for (size_t place = pipeline->flow_count; step_down(pipeline, &place, first);) {
        weir_instance *process = atomic_load(&pipeline->flow[place]);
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
        done += atomic_load(&atomic_load(&pipeline->flow[i])->queue.done);
    return done;
}

/*
 * Every `done` is read before any `in`. Counters only rise, and `done` never passes `in`, so equal
 * sums prove that they were equal in every queue at the instant between the two passes, whatever
 * the cycles. models/termination.pml checks this.
 */
bool weir__is_idle(const weir__pipeline *pipeline)
{
    if (first_unfinished(pipeline) != NULL)
        return false;

    uint64_t done = total_done(pipeline), in = 0;
    for (size_t i = 0; i < pipeline->flow_count; i++)
        in += atomic_load(&atomic_load(&pipeline->flow[i])->queue.in);
    return in == done;
}

/* The same argument, with `taken` in place of `in`. */
bool weir__is_at_rest(const weir__pipeline *pipeline)
{
    uint64_t done = total_done(pipeline), taken = 0;

    for (size_t i = 0; i < pipeline->flow_count; i++) {
        const weir_instance *process = atomic_load(&pipeline->flow[i]);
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
    if (weir__event_is_awaited(&pipeline->source) && (drained || weir__is_at_rest(pipeline)))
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
