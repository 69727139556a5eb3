/*
 * Sending items.
 *
 * Ownership: every call copies the items and takes them, even when it fails; those that it cannot
 *            deliver go to `drop`.
 * Threads:   a call may wait for room, and inside a callback it may run later processes meanwhile,
 *            so hold no lock across it.
 * Types:     weir_enqueue() and weir_recycle() send the type that `self` takes, and the other calls
 *            send the type that it gives. A send to a segment that takes another type fails the
 *            pipeline.
 * Returns:   WEIR_OK, or the status that the pipeline has stopped with.
 *
 * An instance's "drain" is its next sibling, or its parent's drain if it is the last child. The
 * root's drain is the pipeline's output. Items that "enter" an instance skip to its drain if it is
 * disabled or its `allow` refuses them.
 */
#ifndef WEIR_SEND_H
#define WEIR_SEND_H

#include <weir/segment.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * The items enter `self`. Any number of threads outside the pipeline may call it. It runs no
 * handler, except when WEIR_INLINE needs that to keep to a `queue_limit`.
 */
WEIR_API weir_status weir_enqueue(weir_instance *self, const void *items, size_t count);

/** The items enter the drain of `self`. */
WEIR_API weir_status weir_emit(weir_instance *self, const void *items, size_t count);

/**
 * Emits the first `count` items of the batch, with no copy. They go as they stand when the handler
 * returns, even if it fails. If the handler calls this more than once, the last call counts.
 *
 * Only the handler's own thread may call it, and the process must take and give items of the same
 * size.
 */
WEIR_API weir_status weir_forward(weir_instance *self, size_t count);

/** The items enter the drain of the parent of `self`. From the root, they go to the output. */
WEIR_API weir_status weir_eject(weir_instance *self, const void *items, size_t count);

/** The items enter the parent of `self`. From the root, they enter the root. */
WEIR_API weir_status weir_inject(weir_instance *self, const void *items, size_t count);

/** The items enter weir_find(self, location). If there is none, the pipeline fails. */
WEIR_API weir_status weir_inject_at(weir_instance *self, const char *location, const void *items,
                                    size_t count);

/** The items enter the drain of weir_find(self, location). If there is none, the pipeline fails. */
WEIR_API weir_status weir_inject_after(weir_instance *self, const char *location, const void *items,
                                       size_t count);

/**
 * The items go to the front of the queue of `self`, in the order given and ahead of those recycled
 * earlier. They do so even if it is disabled or `allow` would refuse them. In a process with a
 * `key`, those that still belong to this call's partition are its next call. Only the handler's own
 * thread may call it.
 */
WEIR_API weir_status weir_recycle(weir_instance *self, const void *items, size_t count);

/**
 * The items join the back of the queue of `process`, even if it is disabled or `allow` would refuse
 * them. Any handler, `close`, `read` or `decode` may call it. What one caller posts and emits to a
 * process keeps its order.
 */
WEIR_API weir_status weir_post(weir_instance *self, weir_instance *process, const void *items,
                               size_t count);

/** Results that will come later. */
typedef struct weir_deferred weir_deferred;

/**
 * Keeps a place among the items that `self` emits, for weir_complete() to fill. Until then a flush
 * waits for it, and so do later results unless the process is `unordered`. A handler may defer any
 * number of times. This call never waits; instead, `deferred_limit` holds back new batches.
 *
 * Threads: only the thread that is in the handler, or in a hook, of the process `self`.
 * Returns: NULL if the pipeline has stopped, or if this call fails it.
 */
WEIR_API weir_deferred *weir_defer(weir_instance *self);

/**
 * Emits the items, perhaps none, in the place that was kept, and frees `deferred`. Call it exactly
 * once for each, from any thread. It never waits. After a stop, and even after weir_destroy(), it
 * gives the items to `drop`.
 */
WEIR_API weir_status weir_complete(weir_deferred *deferred, const void *items, size_t count);

/*
 * Not for programs to use. At batch size 1 a call into the library would cost as much as a light
 * handler, so the usual cases of weir_forward() and weir_emit() are compiled into their callers.
 */
typedef struct weir_shortcut {
    char *at;               /* Where the next emitted item may be put directly. */
    size_t room, item_size; /* `room` is in items, and 0 if there is no shortcut. */
    const unsigned *changes;
    unsigned changes_seen;
} weir_shortcut;

typedef struct weir_call_state {
    const weir_instance *self;
    size_t forwardable, forwarded;
    const unsigned *changes; /* It rises when the pipeline stops, among other times. */
    unsigned changes_seen;
    weir_shortcut shortcut;
} weir_call_state;

WEIR_API extern __thread weir_call_state *weir_current_call
    __attribute__((tls_model("initial-exec")));

static inline weir_status weir_forward_inline(weir_instance *self, size_t count)
{
    weir_call_state *call = weir_current_call;

    if (__builtin_expect(!call || call->self != self || count - 1 >= call->forwardable ||
                             __atomic_load_n(call->changes, __ATOMIC_RELAXED) != call->changes_seen,
                         0))
        return weir_forward(self, count);
    call->forwarded = count;
    return WEIR_OK;
}
#define weir_forward(...) weir_forward_inline(__VA_ARGS__)

static inline int weir_shortcut_fits(const weir_call_state *call, const weir_instance *self,
                                     size_t count)
{
    return call && call->self == self && count < call->shortcut.room &&
           __atomic_load_n(call->shortcut.changes, __ATOMIC_RELAXED) == call->shortcut.changes_seen;
}

/* Returns where to put the items. */
static inline char *weir_shortcut_take(weir_shortcut *shortcut, size_t count)
{
    char *to = shortcut->at;

    shortcut->at += count * shortcut->item_size;
    shortcut->room -= count;
    __builtin_prefetch(to + 1024, 1); /* Another core may have had this memory last. */
    return to;
}

/* It copies 8 to 16 bytes itself, in two moves that may overlap. */
static inline weir_status weir_emit_inline(weir_instance *self, const void *items, size_t count)
{
    weir_call_state *call = weir_current_call;

    if (__builtin_expect(
            !weir_shortcut_fits(call, self, count) || count * call->shortcut.item_size - 8 > 8, 0))
        return weir_emit(self, items, count);

    size_t rest = count * call->shortcut.item_size - 8;
    const char *from;
    char *to = weir_shortcut_take(&call->shortcut, count);
    __asm__("" : "=r"(from) : "0"(items)); /* Or the compiler would warn of smaller items. */
    __builtin_memcpy(to, from, 8);
    __builtin_memcpy(to + rest, from + rest, 8);
    return WEIR_OK;
}
#ifndef __clang_analyzer__ /* It cannot follow the copy, and would report the items as leaked. */
#define weir_emit(...) weir_emit_inline(__VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif
#endif
