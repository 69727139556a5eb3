/* The calls of <weir/send.h>. */
#include "failure.h"
#include "life.h"
#include "outbox.h"
#include "route.h"

#include <string.h>

/* Keeps the usual path of the caller free of this one's registers and stack. */
#define SELDOM __attribute__((noinline))

typedef void delivery(weir__frame *frame, weir_instance *to, const char *items, size_t count);

/* In slices, so that a stop ends a long send and `allow` needs little scratch memory. */
static weir_status send_in(weir__frame *frame, delivery *deliver, weir_instance *to,
                           const char *items, size_t count)
{
    weir__pipeline *pipeline = to->pipeline;
    size_t slice = pipeline->is_inline ? count : atomic_load(&to->chunk_items);

    weir__route_kept(frame);
    while (count > 0 && !weir__stopped(pipeline)) {
        slice = weir__least(slice, count);
        deliver(frame, to, items, slice);
        items += slice * to->items.size;
        count -= slice;
    }
    weir__drop(&to->items, items, count);
    return weir__status(pipeline);
}

/* `from` is the instance that the caller speaks for, or NULL for weir_enqueue(). */
static weir_status send(weir_instance *from, delivery *deliver, weir_instance *to,
                        const void *items, size_t count)
{
    weir__pipeline *pipeline = to->pipeline;
    weir__frame *frame = weir__frame_in(pipeline);

    if (frame == NULL && atomic_load(&pipeline->phase) == PHASE_FRESH)
        weir__start(pipeline);
    if (frame != NULL && deliver == weir__route)
        frame->items_out += count;
    if (atomic_load(&pipeline->phase) == PHASE_FINISHED) {
        weir__drop(&to->items, items, count);
        return weir__stopped(pipeline) ? weir__status(pipeline) : WEIR_INVALID;
    }
    if (frame != NULL)
        return send_in(frame, deliver, to, items, count);

    /* A thread that sends for a handler may be what that handler's worker waits for: it helps. */
    weir__frame visitor = {.self = from != NULL ? from : to, .eager = true};
    if (!pipeline->is_inline) {
        visitor.wait_style = from != NULL ? WAIT_HELPING : WAIT_ASLEEP;
        visitor.first_later = from != NULL ? from->first_later : 0;
    }
    return send_in(&visitor, deliver, to, items, count);
}

/* Fails the pipeline over a send that has nowhere to go. */
static weir_status refuse(weir_instance *self, const void *items, size_t count, const char *why)
{
    weir_status status = weir__fail(self, WEIR_INVALID, "%s", why);

    weir__drop(&self->pipeline->root->items, items, count);
    return status;
}

static weir_status refuse_target(weir_instance *self)
{
    return weir__fail(self, WEIR_INVALID, "a target only borrows its items, and cannot send them");
}

weir_status weir_enqueue(weir_instance *self, const void *items, size_t count)
{
    if (weir__is_hidden(self))
        return refuse(self, items, count, "weir_enqueue() needs a segment of the shape");
    return send(NULL, weir__route, self, items, count);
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
    weir__frame *frame = weir__top_frame;
    if (frame != NULL && frame->self == self && !frame->eager) {
        frame->routes_version = atomic_load(&self->pipeline->routes_version);
        frame->drain_chunk = weir__stopped(self->pipeline)
                                 ? NULL
                                 : weir__outbox_open_chunk(frame, weir__plain_route(self->drain));
    }
    return status;
}

weir_status weir_emit(weir_instance *self, const void *items, size_t count)
{
    weir__frame *frame = weir__top_frame;
    weir__chunk *chunk = frame != NULL && frame->self == self ? frame->drain_chunk : NULL;

    if (chunk == NULL || frame->kept > 0 || count == 0 || count >= chunk->limit - chunk->count ||
        frame->routes_version != atomic_load(&self->pipeline->routes_version))
        return emit_and_remember(self, items, count);

    size_t size = chunk->to->items.size;
    char *end = chunk->bytes + chunk->count * size;
    chunk->count += count;
    frame->items_out += count;
    if (count * size == sizeof(void *))
        memcpy(end, items, sizeof(void *)); /* One move, where a call would double the cost. */
    else
        memcpy(end, items, count * size);
    return WEIR_OK;
}

/* The frame of the handler of `self`, if this thread is in it. */
static weir__frame *handler_frame(const weir_instance *self)
{
    weir__frame *frame = weir__top_frame;

    while (frame != NULL && frame->self != self)
        frame = frame->outer;
    return frame != NULL && frame->claimed != NULL ? frame : NULL;
}

SELDOM static weir_status check_and_forward(weir_instance *self, size_t count)
{
    weir__frame *frame = handler_frame(self);

    if (weir__is_target(self))
        return refuse_target(self);
    if (frame == NULL)
        return weir__fail(self, WEIR_INVALID, "weir_forward() is only for the handler's thread");
    if (count > frame->batch.count)
        return weir__fail(self, WEIR_INVALID, "weir_forward() of %zu items from a batch of %zu",
                          count, frame->batch.count);
    frame->forwarded = count;
    return weir__status(self->pipeline);
}

weir_status weir_forward(weir_instance *self, size_t count)
{
    weir__frame *frame = weir__top_frame;

    if (frame == NULL || frame->self != self || count > frame->forwardable)
        return check_and_forward(self, count);
    frame->forwarded = count;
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

    weir_status status = weir__fail(self, WEIR_NOT_FOUND, "there is no segment \"%s\"",
                                    location != NULL ? location : "");
    weir__drop(&self->pipeline->root->items, items, count);
    return status;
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
        process->kind != WEIR_STAGE_PROCESS)
        return refuse(self, items, count, "weir_post() needs a process of the same pipeline");
    return send(self, weir__outbox_add, process, items, count);
}

/* Recycled chunks fill from the end, as each call's items go ahead of the last one's. */
static bool recycle(weir__frame *frame, const void *items, size_t count)
{
    size_t size = frame->self->items.size;
    weir__chunk *chunk = frame->recycled;

    if (chunk == NULL || chunk->begin < count) {
        chunk =
            weir__chunk_get(&frame->self->pipeline->depot, weir__frame_cache(frame), count * size);
        if (chunk == NULL)
            return false;
        chunk->begin = weir__chunk_bytes(chunk) / size;
        chunk->next = frame->recycled;
        frame->recycled = chunk;
    }
    chunk->begin -= count;
    chunk->count += count;
    memcpy(weir__chunk_item(chunk, 0, size), items, count * size);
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
    weir__drop(&self->items, items, count);
    return weir__status(self->pipeline);
}
