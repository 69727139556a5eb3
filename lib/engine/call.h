/* Calling a process's handler and hooks, in a frame that holds a call slot. */
#ifndef WEIR_ENGINE_CALL_H
#define WEIR_ENGINE_CALL_H

#include "frame.h"

/* Calls `worker_open` if the frame's state has not been used yet. A failure stops the pipeline. */
void weir__state_open(weir__frame *frame);

/* Calls the handler on the frame's claim, and disposes of that. Returns how many items it got. */
size_t weir__call_claimed(weir__frame *frame, size_t batch_size);

/*
 * Calls it on one batch, in the form that its queue holds, and sends on what it forwards. The
 * caller sets the frame's item numbers. Once the pipeline has stopped, the items go to `drop`.
 */
void weir__call_batch(weir__frame *frame, char *entries, size_t count);

/* After weir__call(): sends on what it forwarded, and fails the pipeline if it said so. */
void weir__call_settle(weir__frame *frame, weir_status result);

void weir__call_visit(weir__frame *frame, weir__visit visit);

/* Before looking whether the pipeline has stopped: from here on, a stop counts as a change. */
static inline void weir__watch_changes(weir__frame *frame)
{
    const atomic_uint *version = &frame->self->pipeline->routes_version;

    frame->call.changes = (const unsigned *)version;
    frame->call.changes_seen = atomic_load(version);
}

static inline bool weir__has_changed(const weir__frame *frame)
{
    return atomic_load(&frame->self->pipeline->routes_version) != frame->call.changes_seen;
}

/* After the last handler call of a run or a piece. */
static inline void weir__call_end(weir__frame *frame)
{
    frame->in_handler = false;
    frame->call.forwardable = 0;
}

/* Makes the items the frame's batch. */
static inline void weir__call_prepare(weir__frame *frame, char *items, size_t count)
{
    const weir_instance *process = frame->self;

    frame->batch.items = items;
    frame->batch.count = count;
    frame->call.forwardable = process->can_forward ? count : 0;
}

/* The bare call, for a frame that is `in_handler` and has its batch's `item_size`. */
static inline weir_status weir__call(weir__frame *frame, char *items, size_t count)
{
    weir_instance *process = frame->self;

    weir__call_prepare(frame, items, count);
    frame->items_in += count;
    frame->batches++;
    return process->segment.handler(process, items, count, process->segment.arg);
}

#endif
