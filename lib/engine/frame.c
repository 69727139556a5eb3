#include "frame.h"

_Thread_local weir_call_state *weir_current_call;

/* A figure has one writer at a time, and its readers need no order. */
static void raise_figure(_Atomic uint64_t *figure, uint64_t amount)
{
    atomic_store_explicit(figure, atomic_load_explicit(figure, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

static uint64_t lap_ns(weir__frame *frame)
{
    uint64_t before_ns = frame->since_ns;

    frame->since_ns = weir__now_ns();
    return frame->since_ns - before_ns;
}

void weir__frame_count_busy(weir__frame *frame)
{
    weir__slot *slot = frame->slot;

    weir__shortcut_end(frame);
    if (slot == NULL)
        return;
    uint64_t busy_ns = lap_ns(frame);
    frame->busy_ns += busy_ns;
    raise_figure(&slot->busy_ns, busy_ns);
    raise_figure(&slot->items_in, frame->items_in);
    raise_figure(&slot->items_out, frame->items_out);
    raise_figure(&slot->batches, frame->batches);
    frame->items_in = frame->items_out = frame->batches = 0;
}

void weir__frame_count_waiting(weir__frame *frame)
{
    if (frame->slot != NULL)
        raise_figure(&frame->slot->waiting_ns, lap_ns(frame));
}

void *weir_worker_state(const weir_instance *self)
{
    const weir__frame *frame = weir__frame_of(self);

    return frame != NULL && frame->state != NULL ? frame->state->value : NULL;
}
