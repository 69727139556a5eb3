/* Segments: constant descriptions of the stages of a pipeline. */
#ifndef WEIR_SEGMENT_H
#define WEIR_SEGMENT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A segment in a pipeline. The pipeline owns it until weir_destroy(). */
typedef struct weir_instance weir_instance;

/**
 * Works on a batch: an array of `count` items, at least one, which it may change in place.
 *
 * The handler owns the items: those that it sends nowhere are its own to free. The array is lent
 * for the call. Anything but WEIR_OK fails the pipeline.
 */
typedef weir_status weir_handler(weir_instance *self, void *items, size_t count, void *arg);

/** Says whether an item enters a segment or skips it. Several threads may call it at once. */
typedef bool weir_allow(const void *item, void *arg);

/** Takes items that the engine discards. Several threads may call it at once. */
typedef void weir_drop(void *items, size_t count, void *args);

/** A step in the life of a segment, source or target. Anything but WEIR_OK fails the pipeline. */
typedef weir_status weir_hook(weir_instance *self, void *arg);

/** Makes the state of one call slot, just before the slot's first batch and on its thread. */
typedef weir_status weir_worker_open(weir_instance *self, void **state, void *arg);

/** Frees what a successful weir_worker_open made, once no handler can run again. */
typedef void weir_worker_close(void *state, void *arg);

/** How much a segment logs. Each level takes in those before it. */
typedef enum weir_log_level {
    WEIR_LOG_INHERIT,
    WEIR_LOG_ERROR,
    WEIR_LOG_WARN,
    WEIR_LOG_INFO,
    WEIR_LOG_DEBUG
} weir_log_level;

/** As `workers`: as many calls at a time as the pool has threads. */
#define WEIR_ALL_WORKERS UINT_MAX

enum {
    WEIR_DEFAULT_BATCH_SIZE = 200,
    WEIR_MAX_THREADS = 4096,  /**< In the pool, and in each blocking process. */
    WEIR_MAX_SEGMENTS = 4096, /**< In a shape. */
    WEIR_MAX_DEPTH = 256,
    WEIR_MAX_ITEM_SIZE = 1 << 30
};

/**
 * A process if it has a handler, a pipe if it has children. Zero is every field's default.
 *
 * weir_init() copies the description, labels included, so a shape may be built at run time in
 * any array and freed afterwards. Only `arg` must outlive the pipeline.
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
    unsigned linger_ms; /**< Longest wait of a part-filled batch. Inherited; else until asked. */
    bool disabled;      /**< Items skip the segment. Inherited. */
    bool unordered;     /**< A parallel process passes results on as they finish. */
    bool blocking;      /**< The handler waits on I/O: it gets `workers` threads of its own. */
    weir_log_level log_level; /**< Inherited; at the root, WEIR_LOG_WARN. */

    /** Runs once, in tree order and before any handler, on the thread that starts the work. */
    weir_hook *open;

    /**
     * Runs once if the segment was opened (with or without `open`), upstream first (a pipe after
     * its children), on the thread that finishes the pipeline, when all that was sent so far has
     * been processed. It may send, and waits for room as a handler does; what it sends backwards is
     * still handled. If the pipeline has stopped, weir_last_error() says so, and it should only
     * free.
     */
    weir_hook *close;

    /** State for weir_worker_state(): one for each call at a time, so a serial process has one. */
    weir_worker_open *worker_open;
    weir_worker_close *worker_close; /**< Runs after every segment's `close`. */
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
