/* weir_defer() and weir_complete(). held.h says how the results keep their place. */
#include "failure.h"
#include "held.h"
#include "outbox.h"
#include "pipeline.h"
#include "route.h"
#include "tape.h"
#include "wake.h"

/* Returns false if there is no memory. */
static bool keep_place(weir__frame *frame, weir__chunk *chunk)
{
    if (frame->self->segment.unordered) {
        atomic_fetch_add(&frame->self->queue.tasks_in, 1);
        return true;
    }
    if (frame->tape != NULL)
        return weir__tape_add(frame, NULL, &chunk, 1) == 1;
    weir__route_kept(frame);
    weir__outbox_add_chunk(frame, NULL, chunk);
    return true;
}

weir_deferred *weir_defer(weir_instance *self)
{
    weir__pipeline *pipeline = self->pipeline;
    weir__frame *frame = weir__frame_of(self);

    if (frame == NULL || self->segment.handler == NULL || weir__is_target(self)) {
        weir__fail(self, WEIR_INVALID, "weir_defer() is only for the callbacks of a process");
        return NULL;
    }
    if (weir__stopped(pipeline))
        return NULL;

    weir__chunk *chunk = weir__frame_get_chunk(frame, sizeof(weir_deferred));
    if (chunk == NULL) {
        weir__fail_memory(self);
        return NULL;
    }
    weir_deferred *deferred = (weir_deferred *)chunk->bytes;
    *deferred = (weir_deferred){.process = self, .chunk = chunk};
    atomic_store(&self->held.in_use, true);
    if (!keep_place(frame, chunk)) {
        weir__frame_put_chunk(frame, chunk);
        weir__fail_memory(self);
        return NULL;
    }

    atomic_fetch_add(&self->held.open, 1);
    atomic_fetch_add(&pipeline->references, 1);
    weir__interrupt(frame);
    return deferred;
}

/* Sorts the items into chunks for the queues that they enter. It hands nothing over. */
static weir__chunk *pack(weir_instance *process, const void *items, size_t count)
{
    weir__frame frame = {.self = process, .awaits_turn = true, .ticket = NEVER, .hoards = true};

    if (weir__stopped(process->pipeline))
        weir__drop(process->gives, items, count);
    else if (count > 0)
        weir__route(&frame, process->drain, items, count);
    return weir__outbox_take(&frame);
}

/*
 * A halt follows a stop and then waits until `completers` is 0. So a completer either ends before
 * the halt drops anything, or sees the stop and touches no queue or thread.
 */
weir_status weir_complete(weir_deferred *deferred, const void *items, size_t count)
{
    if (deferred == NULL)
        return WEIR_INVALID;
    weir_instance *process = deferred->process;
    weir__pipeline *pipeline = process->pipeline;

    if (weir__is_forked(pipeline)) {
        weir__drop(process->gives, items, count);
        return weir__status(pipeline);
    }
    atomic_fetch_add(&pipeline->completers, 1);
    atomic_fetch_add_explicit(&process->completed, count, memory_order_relaxed);
    weir__held_complete(deferred, pack(process, items, count));
    if (pipeline->is_inline && !weir__stopped(pipeline))
        weir__signal_fd(pipeline); /* The event loop's next call runs what can run now. */
    weir_status status = weir__status(pipeline);
    weir__given(&pipeline->completers);
    atomic_fetch_sub(&pipeline->completers, 1);
    weir__pipeline_release(pipeline);
    return status;
}
