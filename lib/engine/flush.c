#include "flush.h"

#include "frontier.h"
#include "inline.h"
#include "pool.h"
#include "queue.h"
#include "schedule.h"
#include "wake.h"

enum { LEAST_PATIENCE_NS = 50 * NS_PER_MS };

typedef struct {
    weir__pipeline *pipeline;
    size_t wanted;
} goal;

static bool has_enough(const goal *goal)
{
    return weir__is_over(goal->pipeline) || weir__queued(goal->pipeline->output) >= goal->wanted;
}

static bool is_reached(const void *arg)
{
    const goal *goal = arg;

    return has_enough(goal) || weir__is_idle(goal->pipeline);
}

static void drive_inline(const goal *goal)
{
    weir__steps_begin(goal->pipeline);
    for (;;) {
        while (!has_enough(goal) && weir__step(goal->pipeline, STEP_FULLEST, 0))
            continue;
        if (is_reached(goal))
            return;
        weir__step_or_sleep(goal->pipeline, STEP_FULLEST, 0, is_reached, goal, NEVER);
    }
}

static void raise_demand(weir__pipeline *pipeline)
{
    weir__frontier_reset(pipeline);
    atomic_fetch_add(&pipeline->demand, 1);
    weir__notify(pipeline, NULL);
}

void weir__drive(weir__pipeline *pipeline, size_t wanted)
{
    weir__event *event =
        wanted == SIZE_MAX ? &pipeline->progress : &pipeline->output->queue.changed;
    const goal goal = {pipeline, wanted};

    if (pipeline->is_inline) {
        drive_inline(&goal);
    } else if (!has_enough(&goal)) {
        raise_demand(pipeline);
        for (;;) {
            unsigned key = weir__event_announce(event);
            if (is_reached(&goal))
                break;
            weir__sleep(event, key, NEVER);
        }
        atomic_fetch_sub(&pipeline->demand, 1);
    }
    weir__received(&pipeline->progress);
}

/* Sleeps until one of the process's counts is `wanted`, asking for a wake-up when `done` is `mark`.
 */
static void await(weir_instance *process, const _Atomic uint64_t *count, uint64_t wanted,
                  uint64_t mark)
{
    weir__pipeline *pipeline = process->pipeline;

    while (atomic_load(count) < wanted && !weir__is_over(pipeline)) {
        unsigned key = weir__event_announce(&pipeline->progress);

        weir__lower_to(&process->queue.flush_mark, mark);
        if (atomic_load(count) < wanted && !weir__is_over(pipeline))
            weir__sleep(&pipeline->progress, key, NEVER);
    }
}

/* Returns whether the work that was done is sure to be the work that had come in. */
static bool sweep_past(weir_instance *process)
{
    weir__queue *queue = &process->queue;

    /* Under the flag, as a sender that holds it adds its items ahead of those pushed meanwhile. */
    weir__queue_lock(queue);
    uint64_t in = atomic_load(&queue->in);
    weir__queue_unlock(queue);

    if (atomic_load(&queue->taken) < in && weir__raise_to(&queue->asked_until, in))
        weir__notify(process->pipeline, NULL);
    await(process, &queue->done, in, in);
    await(process, &queue->tasks_done, atomic_load(&queue->tasks_in), 0);

    bool mixes_tasks = process->has_chores && atomic_load(&process->held.in_use);
    if (!process->segment.unordered && !mixes_tasks)
        return true;
    uint64_t done = atomic_load(&queue->done);
    return done == atomic_load(&queue->taken) && weir__open_tasks(process) == 0;
}

static bool sweep(weir__pipeline *pipeline)
{
    uint64_t backward_sends = atomic_load(&pipeline->backward_sends);

    /* It ends at the first doubt, or it could ask for a batch that more items will yet fill. */
    for (size_t place = 0; place < pipeline->flow_count; place++)
        if (!sweep_past(weir__process_at(pipeline, place)) ||
            atomic_load(&pipeline->backward_sends) != backward_sends)
            return false;
    return true;
}

static void drive_behind_gate(weir__pipeline *pipeline)
{
    if (!weir__gate_is_closed(pipeline))
        atomic_store(&pipeline->gate_closed_ns, weir__now_ns());
    atomic_fetch_add(&pipeline->gate_holders, 1);
    weir__drive(pipeline, SIZE_MAX);
    if (atomic_fetch_sub(&pipeline->gate_holders, 1) == 1) {
        weir__wake_producers(pipeline);
        weir__notify(pipeline, NULL); /* Ticks go on. */
    }
}

void weir__flush(weir__pipeline *pipeline)
{
    if (pipeline->is_inline || weir__is_over(pipeline)) {
        weir__drive(pipeline, SIZE_MAX);
        return;
    }
    raise_demand(pipeline);
    if (!sweep(pipeline) && !weir__is_idle(pipeline))
        drive_behind_gate(pipeline);
    atomic_fetch_sub(&pipeline->demand, 1);
    weir__received(&pipeline->progress);
}

/*
 * The work that the flush waits for may itself be waiting for this producer. So it goes in after
 * all once the gate has been closed for twice as long, which still lets the pipeline drain.
 */
void weir__wait_at_gate(weir__pipeline *pipeline)
{
    uint64_t closed_ns = atomic_load(&pipeline->gate_closed_ns), now_ns = weir__now_ns();
    uint64_t deadline_ns = now_ns + (now_ns - closed_ns) + LEAST_PATIENCE_NS;

    for (;;) {
        unsigned key = weir__event_announce(&pipeline->gate);
        if (!weir__gate_is_closed(pipeline) || weir__is_over(pipeline) ||
            weir__now_ns() >= deadline_ns)
            return;
        weir__sleep(&pipeline->gate, key, deadline_ns);
    }
}
