/* Segments: constant descriptions of the stages of a pipeline. */
#ifndef WEIR_SEGMENT_H
#define WEIR_SEGMENT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A segment in a pipeline. The pipeline owns it until weir_destroy(). */
typedef struct weir_instance weir_instance;

/**
 * Works on a batch: an array of `count` items, at least one, which it may change in place.
 *
 * The handler owns the items, and must free those that it sends nowhere. The array itself lasts
 * only for the call. Returning anything but WEIR_OK fails the pipeline.
 */
typedef weir_status weir_handler(weir_instance *self, void *items, size_t count, void *arg);

/** Says whether an item enters a segment or skips it. Several threads may call it at once. */
typedef bool weir_allow(const void *item, void *arg);

/** Takes items that the engine discards. Several threads may call it at once. */
typedef void weir_drop(void *items, size_t count, void *args);

/** Gives an item's key, such as a hash of one field. It must depend on nothing but the item. */
typedef uint64_t weir_key(const void *item, void *arg);

/** A type of item. Two types with the same name are the same type. weir_init() copies it. */
typedef struct weir_type {
    const char *name;
    size_t size;
    weir_drop *drop; /**< Gets discarded items of this type, with the pipeline's `args`. */
} weir_type;

/** A step in the life of a segment, source or target. Anything but WEIR_OK fails the pipeline. */
typedef weir_status weir_hook(weir_instance *self, void *arg);

/**
 * Makes the state of a partition, or of a call slot: a process has one slot for each handler call
 * that may run at a time. It runs just before the state's first batch, on the same thread.
 */
typedef weir_status weir_worker_open(weir_instance *self, void **state, void *arg);

/** Frees what a successful weir_worker_open made, once no handler can run again. */
typedef void weir_worker_close(void *state, void *arg);

/** How much a segment logs. Each level includes those before it. */
typedef enum weir_log_level {
    WEIR_LOG_INHERIT,
    WEIR_LOG_ERROR,
    WEIR_LOG_WARN,
    WEIR_LOG_INFO,
    WEIR_LOG_DEBUG
} weir_log_level;

/** A value for `workers`: as many calls at a time as the pool has threads. */
#define WEIR_ALL_WORKERS UINT_MAX

enum {
    WEIR_DEFAULT_BATCH_SIZE = 200,
    WEIR_DEFAULT_PARTITIONS = 16,
    WEIR_DEFAULT_DEFERRED_LIMIT = 256,
    WEIR_MAX_PARTITIONS = 4096,
    WEIR_MAX_THREADS = 4096,  /**< In the pool, and in each blocking process. */
    WEIR_MAX_SEGMENTS = 4096, /**< In a shape. */
    WEIR_MAX_DEPTH = 256,
    WEIR_MAX_ITEM_SIZE = 1 << 30
};

/**
 * A segment is a process if it has a handler, and a pipe if it has children. Zero is every field's
 * default. An inherited field takes its default from the pipe around the segment.
 *
 * weir_init() copies the description, labels included, so a shape may be built at run time in any
 * array and freed afterwards. Only `arg` must outlive the pipeline.
 */
typedef struct weir_segment {
    const char *label; /**< No '/', unique among siblings. Default: the instance's id. */
    weir_handler *handler;
    const struct weir_segment *children;
    size_t child_count;
    void *arg;          /**< Last argument of every callback. Default: the pipeline's `args`. */
    weir_allow *allow;  /**< Default: every item enters. */
    size_t batch_size;  /**< Inherited; at the root, WEIR_DEFAULT_BATCH_SIZE. */
    unsigned workers;   /**< Most handler calls at a time. Default: 1. */
    unsigned linger_ms; /**< How long a part-filled batch waits. Inherited; default: no limit. */
    bool disabled;      /**< Items skip the segment. Inherited. */
    bool unordered;     /**< A parallel process passes results on as they finish. */
    bool blocking;      /**< The handler waits on I/O: it gets `workers` threads of its own. */
    weir_log_level log_level; /**< Inherited; at the root, WEIR_LOG_WARN. */

    /** Runs once, in tree order and before any handler, on the thread that starts the work. */
    weir_hook *open;

    /**
     * Runs once if the segment was opened, even if it has no `open`. Segments close upstream first,
     * and a pipe closes after its children. Each waits until everything sent so far has been
     * processed, and runs on the thread that finishes the pipeline.
     *
     * It may send, also backwards, and waits for room as a handler does. If weir_last_error() says
     * that the pipeline has stopped, it should only free what it holds.
     */
    weir_hook *close;

    /** Makes what weir_worker_state() returns. A serial process with no key has one state. */
    weir_worker_open *worker_open;
    weir_worker_close *worker_close; /**< Runs after every segment's `close`. */

    /**
     * Runs for each state that was opened, after everything sent so far has been processed and
     * before `close`. Any thread of the process may run it. It may send, and its results go on in
     * the order of the partitions or slots. It may fail. It does not run once the pipeline has
     * stopped.
     */
    weir_hook *worker_finish;

    /**
     * Divides the items among partitions. Items with equal keys go to the same partition, in order.
     * The handler is called once for each partition that a batch has items for. Calls on a
     * partition never overlap, and weir_worker_state() returns that partition's state.
     *
     * Unless the process is `unordered`, its output depends only on the input and the batch size,
     * and not on the threads.
     */
    weir_key *key;
    unsigned partitions; /**< Default: WEIR_DEFAULT_PARTITIONS. */

    /**
     * `on_tick` runs about every `tick_ms` for each open state, until the process closes. It never
     * overlaps another call on that state, and it may send. A process with neither `worker_open`
     * nor `key` has one state, which is open from the start.
     */
    unsigned tick_ms;
    weir_hook *on_tick;

    /**
     * The most items that wait in a process's queue. It is raised to one batch for each worker if
     * it is less. Inherited. Default: as many as the process handles in a few milliseconds.
     * "Limits" in docs/threads.md lists the sends that can exceed it.
     */
    size_t queue_limit;

    /**
     * While this many deferred results are open, the process takes no more items from its queue.
     * Default: WEIR_DEFAULT_DEFERRED_LIMIT.
     */
    size_t deferred_limit;

    const weir_type *takes; /**< The items that enter. Default: what comes before it gives. */
    const weir_type *gives; /**< The items that it sends. Default: `takes`; for a pipe, what its
                                 last child gives. */

    /**
     * Items that skip the segment keep their place among those that enter it. They pass through its
     * queues untouched, and a handler's batch ends early wherever one comes. Inherited. It
     * overrides `unordered`.
     */
    bool keep_order;
} weir_segment;

/** WEIR_PROCESS("label", handler) or WEIR_PROCESS("label", handler, .batch_size = 8). */
#define WEIR_PROCESS(name, ...)                 \
    {                                           \
        .label = (name), .handler = __VA_ARGS__ \
    }

/**
 * Sets `children` and `child_count`. The array is a compound literal, which lives only as long
 * as the enclosing block: do not return a shape made with it. C++ has no such literals; fill the
 * two fields there.
 */
#define WEIR_CHILDREN(...)                           \
    .children = (const weir_segment[]){__VA_ARGS__}, \
    .child_count = sizeof((const weir_segment[]){__VA_ARGS__}) / sizeof(weir_segment)

#ifdef __cplusplus
}
#endif
#endif
