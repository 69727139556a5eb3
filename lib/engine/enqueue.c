/* Input from outside a pipeline. */
#include "capacity.h"
#include "failure.h"
#include "flush.h"
#include "life.h"
#include "route.h"
#include "send.h"

static bool is_shape(weir_instance *self)
{
    if (weir__is_hidden(self))
        weir__fail(self, WEIR_INVALID, "weir_enqueue() needs a segment of the shape");
    return !weir__is_hidden(self);
}

weir_status weir_enqueue(weir_instance *self, const void *items, size_t count)
{
    weir__pipeline *pipeline = self->pipeline;
    weir__frame *frame = weir__frame_in(pipeline);

    if (!is_shape(self) || !weir__start(pipeline) ||
        (frame == NULL && atomic_load(&pipeline->closing.by_pool))) {
        weir__drop((weir__is_hidden(self) ? pipeline->root : self)->takes, items, count);
        return weir__stopped(pipeline) ? weir__status(pipeline) : WEIR_INVALID;
    }
    if (frame != NULL) {
        frame->items_out += count;
        return weir__send_in(frame, weir__route, self, items, count);
    }

    if (weir__gate_is_closed(pipeline))
        weir__wait_at_gate(pipeline);
    weir__frame outsider = {
        .self = self, .eager = true, .is_outsider = true, .wait_style = WAIT_ASLEEP};
    weir_status status = weir__send_in(&outsider, weir__route, self, items, count);
    if (pipeline->is_inline)
        weir__advance(pipeline);
    return status;
}

static size_t room_in(const weir_instance *queue)
{
    return weir__gate_is_closed(queue->pipeline) ? 0 : weir__room(queue);
}

/* Returns how many items there was room for. If that is not all, room will be signalled. */
static size_t send_what_fits(weir__frame *outsider, const char *items, size_t count)
{
    weir_instance *self = outsider->self;
    size_t sent = 0;

    while (sent < count && !weir__is_over(self->pipeline)) {
        weir_instance *queue = weir__tightest_queue(self);
        size_t part = weir__least(count - sent, room_in(queue));

        /* Whoever makes room after this second look finds the request. */
        if (part == 0) {
            atomic_store(&self->pipeline->has_refused, true);
            atomic_store(&queue->queue.wants_room, true);
            if (room_in(queue) == 0)
                break;
        } else {
            weir__send_in(outsider, weir__route, self, items + sent * self->takes->size, part);
            sent += part;
        }
    }
    return sent;
}

size_t weir_try_enqueue(weir_instance *self, const void *items, size_t count)
{
    weir__pipeline *pipeline = self->pipeline;
    const weir__frame *caller = weir__frame_in(pipeline);
    weir__frame outsider = {.self = self,
                            .eager = true,
                            .is_outsider = true,
                            .first_later = caller != NULL ? caller->first_later : 0};

    if (!is_shape(self) || !weir__start(pipeline) || atomic_load(&pipeline->closing.by_pool))
        return 0;
    size_t sent = send_what_fits(&outsider, items, count);
    weir__advance(pipeline);
    return sent;
}
