/*
 * A frame is what one thread knows about the callback that it is in: a run of handler calls, a
 * hook or a read. Frames nest, because a send that waits for room runs later processes.
 */
#ifndef WEIR_ENGINE_FRAME_H
#define WEIR_ENGINE_FRAME_H

#include "engine.h"

typedef enum {
    WAIT_NEVER,   /* Inline handlers, and hooks that run before the threads start. */
    WAIT_ASLEEP,  /* Threads from outside the pool. */
    WAIT_HELPING, /* It runs later processes meanwhile. */
} weir__wait_style;

/* The items that messages speak of. */
typedef struct {
    char *items;
    size_t count, item_size;
    uint64_t first_number;
    const uint64_t *numbers; /* Each item's own, if they have gaps. */
} weir__batch;

typedef struct weir__frame {
    weir_instance *self;
    struct weir__frame *outer;
    weir__worker *worker; /* NULL on a thread that is not the pipeline's. */
    weir__slot *slot;     /* NULL where no figures are kept. */
    size_t first_later;
    weir__wait_style wait_style;
    bool eager;
    bool awaits_turn; /* An earlier ticket may not have handed over yet. */
    uint64_t ticket;

    weir__chunk *outbox; /* Newest first. */
    unsigned outbox_chunks;
    unsigned routes_version;  /* When `drain_chunk` was found. */
    weir__chunk *drain_chunk; /* The chunk of the outbox that weir_emit() may add to directly. */
    weir__chunk *recycled;    /* Newest first. */

    weir__chunk *claimed; /* The batches of a run; NULL in a hook. */
    size_t kept;          /* Forwarded items, moved up to the start of `claimed`. */
    size_t forwarded;     /* Of the batch in hand. */
    size_t forwardable;   /* The most that `forwarded` may be. */
    weir__batch batch;

    uint64_t items_in, items_out, batches; /* Not yet added to the slot's. */
    uint64_t since_ns, busy_ns;
} weir__frame;

extern _Thread_local weir__frame *weir__top_frame;

/* The innermost frame of this thread in a pipeline, or NULL. */
static inline weir__frame *weir__frame_in(const weir__pipeline *pipeline)
{
    weir__frame *frame = weir__top_frame;

    while (frame != NULL && frame->self->pipeline != pipeline)
        frame = frame->outer;
    return frame;
}

static inline weir__cache *weir__frame_cache(const weir__frame *frame)
{
    return frame->worker != NULL ? &frame->worker->cache : NULL;
}

/* Makes a frame this thread's innermost, and starts its clock. */
void weir__frame_enter(weir__frame *frame);
void weir__frame_leave(weir__frame *frame);

/* Each adds the time since the last of them to one of the slot's figures. */
void weir__frame_count_busy(weir__frame *frame);
void weir__frame_count_waiting(weir__frame *frame);

#endif
