#include "schedule.h"

#include "capacity.h"
#include "frontier.h"
#include "partition.h"
#include "pool.h"
#include "visit.h"

/* Completed results wait behind open ones. This times `deferred_limit` bounds their chunks. */
enum { HELD_PER_DEFERRED = 2 };

static bool has_free_slot(const weir_instance *process)
{
    return atomic_load(&process->queue.running) < process->workers;
}

static bool window_is_full(const weir__window *window)
{
    if (window->berths == NULL)
        return false;
    uint64_t next_ticket = atomic_load(&window->next_ticket);
    return next_ticket >= atomic_load(&window->start) + window->size;
}

bool weir__may_begin(const weir_instance *process)
{
    return has_free_slot(process) && !window_is_full(&process->window) &&
           (process->partitions == NULL || weir__may_add_round(process));
}

size_t weir__deferral_room(const weir_instance *process)
{
    size_t limit = process->segment.deferred_limit;

    if (!process->will_defer && !atomic_load(&process->held.in_use))
        return SIZE_MAX;
    if (weir__open_tasks(process) / HELD_PER_DEFERRED >= limit)
        return 0;
    return limit - weir__least(limit, atomic_load(&process->held.open) +
                                          atomic_load(&process->queue.split));
}

bool weir__may_claim(const weir_instance *process)
{
    return weir__may_begin(process) && weir__deferral_room(process) > 0 &&
           (process->partitions == NULL ||
            atomic_load(&process->queue.split) < weir__limit(process));
}

static bool has_chore_for(const weir_instance *process, const weir__worker *worker,
                          uint64_t *deadline_ns)
{
    if (!process->has_chores || !has_free_slot(process))
        return false;
    return (process->partitions != NULL && weir__pieces_are_ready(process, worker)) ||
           (weir__visit_find(process) < process->state_count && weir__may_begin(process)) ||
           weir__tick_rank(process, deadline_ns) == TICK_FIRST;
}

bool weir__has_last_resort(const weir_instance *process)
{
    return process->has_chores && has_free_slot(process) &&
           ((process->partitions != NULL && weir__pieces_are_ready(process, NULL)) ||
            weir__tick_rank(process, &(uint64_t){NEVER}) != TICK_NOT_DUE);
}

bool weir__has_chore(const weir_instance *process, uint64_t *deadline_ns)
{
    return has_chore_for(process, NULL, deadline_ns);
}

bool weir__has_lingered(const weir_instance *process, uint64_t *deadline_ns)
{
    uint64_t due_ns = atomic_load(&process->queue.due_ns);

    if (due_ns == 0)
        return false;
    if (due_ns <= weir__now_ns())
        return true;
    if (due_ns < *deadline_ns)
        *deadline_ns = due_ns;
    return false;
}

static bool is_marked(const weir_instance *process)
{
    return atomic_load(&process->queue.taken) < atomic_load(&process->queue.asked_until);
}

static weir_instance *flush_asks_for(const weir__pipeline *pipeline)
{
    return atomic_load(&pipeline->demand) > 0 ? weir__first_unfinished(pipeline) : NULL;
}

bool weir__is_asked_for(const weir_instance *process)
{
    return is_marked(process) || flush_asks_for(process->pipeline) == process;
}

static bool has_batch(const weir_instance *process, uint64_t *deadline_ns)
{
    size_t queued = weir__queued(process);

    return queued > 0 && weir__may_claim(process) &&
           (queued >= atomic_load(&process->batch_size) || is_marked(process) ||
            weir__has_lingered(process, deadline_ns));
}

bool weir__output_is_full(const weir__pipeline *pipeline)
{
    return pipeline->options.output_limit != 0 && weir__room(pipeline->output) == 0;
}

/* Concurrent sources are not upstream of each other, so they are looked at in rotation. */
static weir_instance *look_at_sources(const weir__pipeline *pipeline, uint64_t *deadline_ns)
{
    size_t turn = atomic_load(&pipeline->source_turn);

    for (size_t i = 0; i < pipeline->source_places; i++) {
        weir_instance *decode = weir__process_at(pipeline, (turn + i) % pipeline->source_places);
        if (has_batch(decode, deadline_ns))
            return decode;
    }
    return NULL;
}

weir__outlook weir__look(weir__pipeline *pipeline, const weir__wait_group *group, size_t first,
                         const weir__worker *worker)
{
    weir__outlook outlook = {.deadline_ns = NEVER};
    size_t place = pipeline->flow_count;

    if (weir__output_is_full(pipeline))
        return outlook;
    while (weir__step_to_occupied(pipeline, &place, weir__most(first, pipeline->source_places))) {
        weir_instance *process = weir__process_at(pipeline, place);

        if (process->group == group) {
            if (has_chore_for(process, worker, &outlook.deadline_ns) ||
                has_batch(process, &outlook.deadline_ns))
                return (weir__outlook){process, outlook.deadline_ns};
            if (outlook.process == NULL && weir__has_last_resort(process))
                outlook.process = process;
        }
        if (weir__room(process) == 0 && !process->capacity.is_guarded)
            return outlook;
    }

    weir_instance *found = NULL;
    if (first < pipeline->source_places && group == pipeline->pool)
        found = look_at_sources(pipeline, &outlook.deadline_ns);
    if (found == NULL && (found = flush_asks_for(pipeline)) != NULL &&
        (found->group != group || found->position < first || weir__queued(found) == 0 ||
         !weir__may_claim(found)))
        found = NULL;
    if (found != NULL)
        outlook.process = found;
    return outlook;
}

uint64_t weir__total_done(const weir__pipeline *pipeline)
{
    uint64_t done = 0;

    for (size_t i = 0; i < pipeline->flow_count; i++) {
        const weir__queue *queue = &weir__process_at(pipeline, i)->queue;
        done += atomic_load(&queue->done) + atomic_load(&queue->tasks_done);
    }
    return done;
}

/*
 * Every `done` is read before any `in`. Counters only rise, and `done` never passes `in`, so equal
 * sums prove that they were equal in every queue at the instant between the two passes, whatever
 * the cycles. Tasks are counted in the same way. models/termination.pml checks this. The search
 * before it proves nothing: it only spares a busy pipeline the two passes.
 */
bool weir__is_idle(const weir__pipeline *pipeline)
{
    if (weir__first_unfinished(pipeline) != NULL)
        return false;

    uint64_t done = weir__total_done(pipeline), in = 0;
    for (size_t i = 0; i < pipeline->flow_count; i++) {
        const weir__queue *queue = &weir__process_at(pipeline, i)->queue;
        in += atomic_load(&queue->in) + atomic_load(&queue->tasks_in);
    }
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

    uint64_t done = weir__total_done(pipeline), taken = 0;

    for (size_t i = 0; i < pipeline->flow_count; i++) {
        const weir_instance *process = weir__process_at(pipeline, i);
        if (weir__queued(process) >= atomic_load(&process->batch_size))
            return false;
        taken += atomic_load(&process->queue.taken) + atomic_load(&process->queue.tasks_in);
    }
    return taken == done;
}

bool weir__closing_is_due(const weir__pipeline *pipeline)
{
    return atomic_load(&pipeline->closing.by_pool) && !atomic_load(&pipeline->closing.busy) &&
           !weir__is_over(pipeline) && weir__is_idle(pipeline);
}

/* When `group` is next needed: 0 if it is now. */
static uint64_t next_need_ns(weir__pipeline *pipeline, const weir__wait_group *group, size_t first)
{
    weir__outlook outlook = weir__look(pipeline, group, first, NULL);

    if (outlook.process != NULL || (group == pipeline->pool && weir__closing_is_due(pipeline)))
        return 0;
    return outlook.deadline_ns;
}

static void notify_group(weir__pipeline *pipeline, weir__wait_group *group, size_t first)
{
    if (weir__wait_group_needs_waking(group))
        weir__wait_group_wake_by(group, next_need_ns(pipeline, group, first));
}

/* An executor's threads look only at pipelines whose seats ask for it. */
static void notify_executor(weir__pipeline *pipeline, const weir__wait_group *looking)
{
    weir__seat *seat = atomic_load(&pipeline->seat);
    uint64_t need_ns = seat != NULL ? next_need_ns(pipeline, pipeline->pool, 0) : NEVER;

    if (need_ns == NEVER)
        return;
    weir__lower_to(&seat->due_ns, need_ns);
    if (looking != pipeline->pool && weir__wait_group_needs_waking(pipeline->pool))
        weir__wait_group_wake_by(pipeline->pool, need_ns);
}

void weir__notify(weir__pipeline *pipeline, const weir__wait_group *looking)
{
    weir__event_wake(&pipeline->senders);
    if (pipeline->options.executor != NULL)
        notify_executor(pipeline, looking);
    else if (looking != pipeline->pool)
        notify_group(pipeline, pipeline->pool, 0);
    for (size_t i = 0; i < pipeline->blocking_count; i++) {
        weir_instance *process = pipeline->blocking[i];
        if (looking != process->group && (process->has_chores || weir__queued(process) > 0))
            notify_group(pipeline, process->group, process->position);
    }
}

static void wake_source(weir_instance *process)
{
    weir__pipeline *pipeline = process->pipeline;

    /* A source that has ended waits for its own `decode` alone, not for the stages after it. */
    bool drained = process->kind == WEIR_STAGE_DECODE &&
                   atomic_load(&process->queue.asked_until) == UINT64_MAX;
    if (drained || weir__is_at_rest(pipeline, process->position))
        weir__event_wake(&pipeline->source);
}

void weir__count_done(weir_instance *process, weir__amount amount, const weir__wait_group *looking)
{
    weir__pipeline *pipeline = process->pipeline;
    weir__queue *queue = &process->queue;

    weir__given(&pipeline->progress);
    if (amount.tasks > 0)
        atomic_fetch_add(&queue->tasks_done, amount.tasks);
    uint64_t done = atomic_fetch_add(&queue->done, amount.items) + amount.items;
    bool is_awaited = atomic_load(&pipeline->demand) > 0;

    if (is_awaited)
        weir__frontier_advance(pipeline);
    weir__notify(pipeline, looking);
    if (is_awaited && done >= atomic_load(&queue->flush_mark)) {
        atomic_store(&queue->flush_mark, UINT64_MAX);
        weir__event_wake(&pipeline->progress);
    }

    if (atomic_load(&queue->done) != atomic_load(&queue->taken))
        return;
    if (weir__event_is_awaited(&pipeline->source))
        wake_source(process);
    if (is_awaited && weir__is_idle(pipeline)) {
        weir__event_wake(&pipeline->progress);
        weir__event_wake(&pipeline->output->queue.changed);
    }
}
