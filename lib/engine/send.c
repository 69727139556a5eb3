/* The calls of <weir/send.h> that a callback makes at once. */
#include "send.h"

#include "entry.h"
#include "failure.h"
#include "life.h"
#include "outbox.h"
#include "playback.h"
#include "route.h"

#include <string.h>

/* Keeps the usual path of the caller free of this one's registers and stack. */
#define SELDOM __attribute__((noinline))

enum { STEP = 16, FEW_BYTES = 128 };

/* In slices, so that a stop ends a long send and `allow` needs little scratch memory. */
weir_status weir__send_in(weir__frame *frame, weir__delivery *deliver, weir_instance *to,
                          const char *items, size_t count)
{
    weir__pipeline *pipeline = to->pipeline;
    size_t slice = pipeline->is_inline ? count : atomic_load(&to->chunk_items);

    if (atomic_load(&pipeline->phase) == PHASE_FINISHED) {
        weir__drop(to->takes, items, count);
        return weir__stopped(pipeline) ? weir__status(pipeline) : WEIR_INVALID;
    }
    weir__route_kept(frame);
    while (count > 0 && !weir__stopped(pipeline)) {
        slice = weir__least(slice, count);
        deliver(frame, to, items, slice);
        if (frame->tape != NULL)
            weir__playback_if_long(frame);
        items += slice * to->takes->size;
        count -= slice;
    }
    weir__drop(to->takes, items, count);
    return weir__status(pipeline);
}

/* After failing the pipeline over a send that has nowhere to go. */
static weir_status discard(const weir_instance *from, const void *items, size_t count)
{
    weir__drop(from->gives, items, count);
    return weir__status(from->pipeline);
}

/* `from` is the instance that the caller speaks for. */
static weir_status send(weir_instance *from, weir__delivery *deliver, weir_instance *to,
                        const void *items, size_t count)
{
    weir__pipeline *pipeline = to->pipeline;
    weir__frame *frame = weir__frame_in(pipeline);

    if (to != from->drain && to->takes != from->gives) {
        weir__fail(from, WEIR_INVALID, "it gives %s, but sent to \"%s\", which takes %s",
                   weir__type_name(from->gives), to->path, weir__type_name(to->takes));
        return discard(from, items, count);
    }
    if (frame != NULL) {
        frame->items_out += deliver == weir__route ? count : 0;
        return weir__send_in(frame, deliver, to, items, count);
    }

    /* A thread that sends for a handler may be what that handler's worker waits for: it helps. */
    (void)weir__start(pipeline); /* In a forked child the pipeline has now stopped. */
    weir__frame outsider = {.self = from,
                            .eager = true,
                            .is_outsider = true,
                            .first_later = from->first_later,
                            .wait_style = pipeline->is_inline ? WAIT_NEVER : WAIT_HELPING};
    return weir__send_in(&outsider, deliver, to, items, count);
}

static weir_status refuse_target(weir_instance *self)
{
    return weir__fail(self, WEIR_INVALID, "a target only borrows its items, and cannot send them");
}

/* Lets the next emits go straight into the outbox, until a chunk fills or a route changes. */
SELDOM static weir_status emit_and_remember(weir_instance *self, const void *items, size_t count)
{
    if (weir__is_target(self))
        return refuse_target(self);
    if (self->spent) {
        weir__drop(&self->items, items, count);
        return weir__fail(self, WEIR_INVALID, "a source cannot send once it has ended");
    }

    weir_status status = send(self, weir__route, self->drain, items, count);
    weir__frame *frame = weir__top_frame();
    unsigned version = atomic_load(&self->pipeline->routes_version);
    if (frame != NULL && frame->self == self && !frame->eager && !weir__stopped(self->pipeline))
        weir__shortcut_begin(frame, weir__plain_route(self->drain), version);
    return status;
}

SELDOM static weir_status copy_many(char *to, const void *items, size_t bytes)
{
    if (bytes > 0)
        memcpy(to, items, bytes);
    return WEIR_OK;
}

/* Moves of a constant size, of which the last may overlap the one before. */
static inline void copy_in_steps(char *to, const char *items, size_t bytes)
{
    for (size_t at = 0; at + STEP < bytes; at += STEP)
        memcpy(to + at, items + at, STEP);
    memcpy(to + bytes - STEP, items + bytes - STEP, STEP);
}

/* The header has the case of 8 to 16 bytes. */
weir_status(weir_emit)(weir_instance *self, const void *items, size_t count)
{
    weir_call_state *call = weir_current_call;

    if (!weir_shortcut_fits(call, self, count))
        return emit_and_remember(self, items, count);

    size_t bytes = count * call->shortcut.item_size;
    char *to = weir_shortcut_take(&call->shortcut, count);
    if (bytes < STEP || bytes > FEW_BYTES)
        return copy_many(to, items, bytes);
    copy_in_steps(to, items, bytes); /* A few moves take less time than a call would. */
    return WEIR_OK;
}

/* The frame of the handler of `self`, if this thread is in it. */
static weir__frame *handler_frame(const weir_instance *self)
{
    weir__frame *frame = weir__frame_of(self);

    return frame != NULL && frame->in_handler ? frame : NULL;
}

/* The header has the usual case. */
weir_status(weir_forward)(weir_instance *self, size_t count)
{
    weir__frame *frame = handler_frame(self);

    if (weir__is_target(self))
        return refuse_target(self);
    if (frame == NULL)
        return weir__fail(self, WEIR_INVALID, "weir_forward() is only for the handler's thread");
    if (count > frame->batch.count)
        return weir__fail(self, WEIR_INVALID, "weir_forward() of %zu items from a batch of %zu",
                          count, frame->batch.count);
    if (frame->dropped == frame->batch.items)
        return weir__status(self->pipeline);
    if (count > 0 && !self->can_forward) {
        weir__fail(self, WEIR_INVALID, "weir_forward() cannot turn %s into %s: use weir_emit()",
                   weir__type_name(self->takes), weir__type_name(self->gives));
        frame->dropped = frame->batch.items;
        weir__drop(self->takes, frame->batch.items, count);
        return weir__status(self->pipeline);
    }
    frame->call.forwarded = count;
    return weir__status(self->pipeline);
}

weir_status weir_eject(weir_instance *self, const void *items, size_t count)
{
    if (self->parent == NULL)
        return weir_emit(self, items, count);
    return send(self, weir__route, self->parent->drain, items, count);
}

weir_status weir_inject(weir_instance *self, const void *items, size_t count)
{
    if (weir__is_hidden(self))
        return weir_emit(self, items, count);
    return send(self, weir__route, self->parent != NULL ? self->parent : self, items, count);
}

static weir_status inject_near(weir_instance *self, const char *location, bool after,
                               const void *items, size_t count)
{
    weir_instance *found = weir_find(self, location);

    if (weir__is_target(self))
        return refuse_target(self);
    if (found != NULL)
        return send(self, weir__route, after ? found->drain : found, items, count);

    weir__fail(self, WEIR_NOT_FOUND, "there is no segment \"%s\"",
               location != NULL ? location : "");
    return discard(self, items, count);
}

weir_status weir_inject_at(weir_instance *self, const char *location, const void *items,
                           size_t count)
{
    return inject_near(self, location, false, items, count);
}

weir_status weir_inject_after(weir_instance *self, const char *location, const void *items,
                              size_t count)
{
    return inject_near(self, location, true, items, count);
}

weir_status weir_post(weir_instance *self, weir_instance *process, const void *items, size_t count)
{
    if (process == NULL || process->pipeline != self->pipeline ||
        process->kind != WEIR_STAGE_PROCESS) {
        weir__fail(self, WEIR_INVALID, "weir_post() needs a process of the same pipeline");
        return discard(self, items, count);
    }
    return send(self, weir__route_into, process, items, count);
}

/* Recycled chunks fill from the end, as each call's items go ahead of the last one's. */
static bool recycle(weir__frame *frame, const void *items, size_t count)
{
    size_t size = frame->self->items.size;
    weir__chunk *chunk = frame->recycled;

    if (chunk == NULL || chunk->begin < count) {
        chunk = weir__frame_get_chunk(frame, count * size);
        if (chunk == NULL)
            return false;
        chunk->begin = weir__chunk_bytes(chunk) / size;
        chunk->next = frame->recycled;
        frame->recycled = chunk;
    }
    chunk->begin -= count;
    chunk->count += count;
    weir__entries_wrap(frame->self, NULL, weir__chunk_item(chunk, 0, size), items, count);
    weir__interrupt(frame);
    frame->items_out += count;
    return true;
}

weir_status weir_recycle(weir_instance *self, const void *items, size_t count)
{
    weir__frame *frame = handler_frame(self);

    if (weir__is_target(self))
        return refuse_target(self);
    if (frame == NULL)
        weir__fail(self, WEIR_INVALID, "weir_recycle() is only for the handler's thread");
    else if (count == 0 || (!weir__stopped(self->pipeline) && recycle(frame, items, count)))
        return weir__status(self->pipeline);
    else
        weir__fail_memory(self);
    weir__drop(self->takes, items, count);
    return weir__status(self->pipeline);
}
