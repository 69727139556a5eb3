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
    const uint64_t *numbers;   /* Each item's own, if they have gaps. */
    const char *numbered_from; /* If set, `first_number` is that of the item there. */
} weir__batch;

typedef struct weir__frame {
    /* Programs have this layout compiled into them. `forwardable` is 0 outside a handler. */
    union {
        weir_call_state call;
        weir_instance *self;
    };
    size_t kept; /* Forwarded items, moved up to the start of `claimed`; or ALL_KEPT. */
    weir__batch batch;
    bool in_handler;
    const char *dropped;   /* The last batch that went to `drop` under its handler. */
    weir__chunk *claimed;  /* The batches of a run. */
    weir__chunk *recycled; /* Newest first. */

    struct weir__frame *outer;
    weir__worker *worker; /* NULL on a thread that is not the pipeline's. */
    weir__slot *slot;     /* NULL where no figures are kept. */
    weir__state *state;
    size_t first_later;
    weir__wait_style wait_style;
    size_t allowance; /* How many more items it may hand over without waiting for room. */
    bool eager;
    bool is_outsider; /* It stands for a thread that sends from outside any callback. */
    bool has_ticket;
    bool awaits_turn; /* An earlier ticket may not have handed over yet. */
    bool hoards;      /* It must not wait for that turn, however much it has sent. */
    uint64_t ticket;

    struct weir__tape *tape;           /* If set, its sends are recorded there instead. */
    const struct weir__pieces *pieces; /* Those that it runs, if its process has a key. */
    weir__chunk *outbox;               /* Newest first. */
    unsigned outbox_chunks;
    weir__chunk *shortcut_chunk; /* The one that `call.shortcut` has room in. See outbox.h. */

    uint64_t items_in, items_out, batches; /* Not yet added to the slot's. */
    uint64_t since_ns, busy_ns;
} weir__frame;

/* This thread's innermost frame, or NULL. */
static inline weir__frame *weir__top_frame(void)
{
    return (weir__frame *)weir_current_call;
}

/* The innermost frame of this thread in a pipeline, or NULL. */
static inline weir__frame *weir__frame_in(const weir__pipeline *pipeline)
{
    weir__frame *frame = weir__top_frame();

    while (frame != NULL && frame->self->pipeline != pipeline)
        frame = frame->outer;
    return frame;
}

/* The innermost frame of this thread in a callback of `self`, or NULL. */
static inline weir__frame *weir__frame_of(const weir_instance *self)
{
    weir__frame *frame = weir__top_frame();

    while (frame != NULL && frame->self != self)
        frame = frame->outer;
    return frame;
}

static inline weir__cache *weir__frame_cache(const weir__frame *frame)
{
    return frame->worker != NULL ? &frame->worker->cache : NULL;
}

static inline weir__chunk *weir__frame_get_chunk(const weir__frame *frame, size_t bytes)
{
    return weir__chunk_get(&frame->self->pipeline->depot, weir__frame_cache(frame), bytes);
}

static inline void weir__frame_put_chunk(const weir__frame *frame, weir__chunk *chunk)
{
    weir__chunk_put(&frame->self->pipeline->depot, weir__frame_cache(frame), chunk);
}

static inline bool weir__has_turn(weir__frame *frame)
{
    if (frame->awaits_turn && atomic_load(&frame->self->window.turn) == frame->ticket)
        frame->awaits_turn = false;
    return !frame->awaits_turn;
}

/* Makes a frame this thread's innermost. Its `since_ns` starts its clock. */
static inline void weir__frame_enter(weir__frame *frame)
{
    frame->outer = weir__top_frame();
    weir_current_call = &frame->call;
}

static inline void weir__frame_leave(weir__frame *frame)
{
    weir_current_call = (weir_call_state *)frame->outer;
}

/* As `kept`: every item of the claim before the batch in hand. */
#define ALL_KEPT SIZE_MAX

static inline size_t weir__kept(const weir__frame *frame)
{
    size_t size = frame->batch.item_size;

    if (frame->kept != ALL_KEPT)
        return frame->kept;
    return (size_t)(frame->batch.items - weir__chunk_item(frame->claimed, 0, size)) / size;
}

/* Makes the run take a closer look after the call in hand, as if the routes had changed. */
static inline void weir__interrupt(weir__frame *frame)
{
    frame->call.changes_seen--;
}

/* Counts what weir_emit() has put in the shortcut, and closes it. */
static inline void weir__shortcut_end(weir__frame *frame)
{
    weir__chunk *chunk = frame->shortcut_chunk;

    if (chunk == NULL)
        return;
    size_t count = chunk->limit - frame->call.shortcut.room;
    frame->items_out += count - chunk->count;
    chunk->count = count;
    frame->shortcut_chunk = NULL;
    frame->call.shortcut.room = 0;
}

/* Each adds the time since the last of them to one of the slot's figures. */
void weir__frame_count_busy(weir__frame *frame);
void weir__frame_count_waiting(weir__frame *frame);

#endif
