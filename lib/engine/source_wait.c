/*
 * weir_source_wait(), and knowing when its condition can never come true.
 *
 * Only work in the pipeline, another source or a weir_source_wake() can change a condition, and
 * each of these raises a version. A source that finds the pipeline idle and its condition false
 * counts itself as stuck at that version. The run has stalled if all the sources are stuck at the
 * same version, and it is still the newest.
 */
#include "failure.h"
#include "inline.h"
#include "outbox.h"
#include "pool.h"
#include "queue.h"
#include "schedule.h"

/* `stuck` holds a version, and in these low bits the number of sources stuck at it. */
enum { COUNT_BITS = 16 };

/* Lets the first part-filled batch run. Returns false if there is none. */
static bool ask_upstream(weir__pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->flow_count; i++) {
        weir_instance *process = weir__process_at(pipeline, i);
        if (weir__queued(process) > 0) {
            weir__raise_to(&process->queue.asked_until, atomic_load(&process->queue.in));
            weir__notify(pipeline, NULL);
            return true;
        }
    }
    return false;
}

typedef struct {
    weir__pipeline *pipeline;
    bool (*ready)(void *arg);
    void *arg;
} condition;

static bool may_go_on(const void *arg)
{
    const condition *condition = arg;

    weir__received(&condition->pipeline->source);
    return weir__stopped(condition->pipeline) || condition->ready(condition->arg);
}

static bool may_go_on_or_stalls(const void *arg)
{
    return weir__is_idle(((const condition *)arg)->pipeline) || may_go_on(arg);
}

static uint64_t version_of(const weir__pipeline *pipeline)
{
    return (atomic_load(&pipeline->source_changes) + weir__total_done(pipeline)) << COUNT_BITS;
}

/* `*counted` is the version at which this source last counted itself. */
static bool all_are_stuck(weir__pipeline *pipeline, uint64_t version, uint64_t *counted)
{
    if (*counted != version) {
        *counted = version;
        uint64_t seen = atomic_load(&pipeline->stuck);
        while (seen >> COUNT_BITS <= version >> COUNT_BITS &&
               !atomic_compare_exchange_strong(&pipeline->stuck, &seen,
                                               (seen < version ? version : seen) + 1))
            continue;
        if (atomic_load(&pipeline->waiters) > 1)
            weir__event_wake(&pipeline->source); /* The others must look at this version too. */
    }
    return atomic_load(&pipeline->stuck) == version + atomic_load(&pipeline->waiters) &&
           atomic_load(&pipeline->readers) == 0 && version_of(pipeline) == version &&
           weir__is_idle(pipeline);
}

/* The pipeline's state is read before `ready`, so that what its last run did is seen. */
static weir_status await(const condition *condition)
{
    weir__pipeline *pipeline = condition->pipeline;

    for (uint64_t counted = NEVER;;) {
        unsigned key = pipeline->is_inline ? 0 : weir__event_announce(&pipeline->source);
        uint64_t version = version_of(pipeline);
        bool at_rest = weir__is_at_rest(pipeline, 0);
        bool idle = at_rest && weir__is_idle(pipeline);

        if (at_rest)
            weir__received(&pipeline->progress);
        if (may_go_on(condition))
            return weir__status(pipeline);
        if (idle && all_are_stuck(pipeline, version, &counted))
            return WEIR_STALLED;
        if (pipeline->is_inline) {
            if (!weir__step(pipeline, STEP_UPSTREAM, 0))
                weir__step_or_sleep(pipeline, STEP_UPSTREAM, 0, may_go_on_or_stalls, condition,
                                    NEVER);
        } else if (!at_rest || ask_upstream(pipeline) ||
                   (idle && version == version_of(pipeline))) {
            weir__sleep(&pipeline->source, key, NEVER);
        }
    }
}

weir_status weir_source_wait(weir_instance *self, bool (*ready)(void *arg), void *arg)
{
    weir__pipeline *pipeline = self->pipeline;
    weir__frame *frame = weir__frame_in(pipeline);

    if (frame == NULL || frame->self->kind != WEIR_STAGE_READ)
        return weir__fail(self, WEIR_INVALID, "weir_source_wait() is only for a source's read");
    weir__outbox_flush(frame);
    if (weir__stopped(pipeline) || ready(arg))
        return weir__status(pipeline);

    weir__frame_count_busy(frame);
    atomic_fetch_add(&pipeline->waiters, 1);
    atomic_fetch_add(&pipeline->source_changes, 1);
    atomic_fetch_sub(&pipeline->readers, 1);
    weir_status status = await(&(condition){pipeline, ready, arg});
    atomic_fetch_add(&pipeline->readers, 1);
    atomic_fetch_add(&pipeline->source_changes, 1);
    atomic_fetch_sub(&pipeline->waiters, 1);
    weir__frame_count_waiting(frame);
    return status;
}

void weir_source_wake(weir_instance *self)
{
    /* Always a write, so that it orders the caller's change however weakly that was made. */
    weir__given(&self->pipeline->source);
    atomic_fetch_add(&self->pipeline->source_changes, 1);
    weir__event_wake(&self->pipeline->source);
    if (self->pipeline->is_inline)
        weir__event_wake(&self->pipeline->senders);
}
