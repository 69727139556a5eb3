/*
 * Running sources through a pipeline into targets.
 *
 *     read -> decode -> the shape -> encode -> write -> (the next target) -> drop
 *
 * The shape does not see the stages around it, so its paths, weir_inject() and weir_eject() work as
 * they would without them. Every callback is optional, unless a comment says otherwise. Its `self`
 * is the stage, which it can pass to weir_fail(), weir_reject(), weir_count() and weir_log(). A
 * callback that returns anything but WEIR_OK fails the run. A callback runs on the thread that
 * called weir_run(), unless its comment names another.
 */
#ifndef WEIR_RUN_H
#define WEIR_RUN_H

#include <stdint.h>
#include <weir/buffer.h>
#include <weir/segment.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef weir_status weir_read(weir_instance *self, bool *ended, void *arg);
typedef weir_status weir_write_item(weir_instance *self, void *item, void *arg);

/** Tells a source or target how the run has gone, if the run got as far as its `on_start`. */
typedef void weir_end_hook(weir_instance *self, weir_status outcome, void *arg);

/** Zero is every field's default. */
typedef struct weir_source {
    const char *label; /**< Default: "source". */
    void *arg;         /**< Last argument of every callback. Default: the pipeline's `args`. */

    weir_hook *on_start;
    weir_hook *validate;
    weir_hook *open; /**< If it fails it cleans up after itself, for `close` is not called. */

    /**
     * Required. Sends some items with weir_emit(), and sets `*ended` after the last. It may block:
     * it holds no worker. Its items are handed over when it returns or calls weir_source_wait(),
     * and sooner if they fill one of `decode`'s batches.
     */
    weir_read *read;

    /** Runs on any worker, several at once, on what `read` sent. Its results keep their order. */
    weir_handler *decode;
    size_t batch_size; /**< Of `decode`. Default: the root's. Use 1 for heavy items. */
    size_t item_size;  /**< Of the items from `read` to `decode`. Default: the pipeline's. */
    weir_drop *drop;   /**< Gets those, with `arg`, if the run stops. Default: the pipeline's,
                            unless `item_size` is set. */
    weir_worker_open *worker_open; /**< State for `decode`. */
    weir_worker_close *worker_close;

    /**
     * Runs when no `decode` can run again. The last source closes after the segments, and each
     * other source before the next starts. Items may outlive a source, so they must not point into
     * its memory.
     */
    weir_hook *close;
    weir_end_hook *on_end;

    /**
     * All the sources so marked are read at the same time, when the first of them has its turn.
     * Each has a thread for its `on_start`, `validate`, `open` and `read`, and its items keep their
     * order. They close together. With WEIR_INLINE they take turns, one `read` each.
     */
    bool concurrent;

    /** How many batches may wait for `decode`. A source that limits its items itself can raise it,
     *  and so be woken less often. Default: a few for each thread. */
    unsigned queue_batches;
} weir_source;

/** What a target's validator is told. */
typedef struct weir_counts {
    uint64_t read;     /**< Items that the sources sent on, after `decode`. */
    uint64_t rejected; /**< Calls of weir_reject(), anywhere in the pipeline. */
    uint64_t skipped;  /**< Items that this target's `allow` refused. */
    uint64_t written;  /**< Items that this target's `write` took and did not reject. */
    uint64_t batches;  /**< The batches that they came in. */
} weir_counts;

/** Looks at a batch on its way into a target. */
typedef weir_status weir_batch_hook(weir_instance *self, const void *items, size_t count,
                                    void *arg);

/**
 * Zero is every field's default.
 *
 * Ownership: a target only borrows items, and sends none. Each item that leaves the shape goes
 *            to the pipeline's `drop` exactly once: after the last target has written or skipped
 *            it (on that target's thread, in order), or when the run stops. `takes_items` is the
 *            one exception.
 */
typedef struct weir_target {
    const char *label;    /**< Default: "target". */
    void *arg;            /**< Last argument of every callback. Default: the pipeline's `args`. */
    weir_allow *allow;    /**< Picks this target's items from each batch. Default: all. */
    size_t batch_size;    /**< Default: the root's. Use 1 for heavy items. */
    unsigned linger_ms;   /**< Default: the root's. */
    size_t queue_batches; /**< How many may wait for `write`. Default: 4, and 2 for each thread. */
    bool takes_items;     /**< Last target only: what `write` is given is its own, even if it
                               fails, and never goes to `drop`. */

    weir_hook *on_start;
    weir_hook *open; /**< If it fails it cleans up after itself, for `close` is not called. */

    /**
     * Runs on any worker, several at once. It fills `encoded`, an empty buffer whose memory is
     * used again for later batches, and `write` gets that with the same items.
     */
    weir_status (*encode)(weir_instance *self, void *items, size_t count, weir_buffer *encoded,
                          void *arg);
    weir_worker_open *worker_open; /**< State for `encode`. */
    weir_worker_close *worker_close;

    /** Frees what `encoded` points to. Once for each `encode`, written or not; on any thread. */
    void (*release)(weir_buffer *encoded, void *arg);

    /**
     * `on_loading` runs before a batch waits for room in the queue for `write`, and `on_loaded`
     * once it has its place there. They run on a worker, in order and one call at a time, while
     * `write` works on earlier batches.
     */
    weir_batch_hook *on_loading;
    weir_batch_hook *on_loaded;

    /**
     * Exactly one of `write` and `write_item` is required. It runs on a thread of its own, in
     * order, and may block. `encoded` is empty if there is no `encode`. A target with `write_item`
     * cannot have `encode`.
     */
    weir_status (*write)(weir_instance *self, void *items, size_t count, const weir_buffer *encoded,
                         void *arg);
    weir_write_item *write_item;
    weir_batch_hook *on_write; /**< After each batch is written, on the thread of `write`. */

    /** After the last write, and before any target is kept. It can still refuse the load. */
    weir_status (*validate)(weir_instance *self, const struct weir_target *target,
                            const weir_counts *counts, void *arg);

    /** Keeps or discards the work. If one target fails to keep, those after it discard. */
    weir_status (*close)(weir_instance *self, bool keep, void *arg);
    weir_end_hook *on_end;
} weir_target;

/**
 * weir_run(root, sources, source_count, targets, target_count) reads each source in turn, and
 * gives every item that leaves the shape to every target. With no target they stay in the output.
 *
 *  1. Each target's `on_start` and `open`, then each segment's `open`.
 *  2. Each source's `on_start`, `validate` and `open`, and `read` until it ends.
 *  3. Each segment's `close`; the last source's `close` and `on_end`.
 *  4. The last writes; every target's `validate`; each one's `close`; each one's `on_end`.
 *
 * Whatever was opened is closed, on every path. `root` comes fresh from weir_init() and runs once.
 * Other threads may cancel it, change its settings and read its statistics meanwhile. Afterwards
 * weir_last_error() has the message of any failure, and the caller destroys the pipeline.
 * A cancel that comes once targets are being kept is too late: the run still returns WEIR_OK.
 */
#define weir_run(...) weir_run_sized(sizeof(weir_source), sizeof(weir_target), __VA_ARGS__)
WEIR_API weir_status weir_run_sized(size_t source_size, size_t target_size, weir_instance *root,
                                    const weir_source *sources, size_t source_count,
                                    const weir_target *targets, size_t target_count);

/**
 * Called in `read`, it sleeps until `ready(arg)` is true. It calls `ready` again, on this thread,
 * after each weir_source_wake(). Meanwhile, whenever nothing else can run, part-filled batches run,
 * upstream first.
 *
 * Returns WEIR_OK, or the pipeline's status if it stops. If nothing is queued, running or being
 * read and `ready` is still false, it returns WEIR_STALLED without failing the pipeline.
 */
WEIR_API weir_status weir_source_wait(weir_instance *self, bool (*ready)(void *arg), void *arg);

/**
 * Call it after a change that may make `ready` true. `self` may be any instance, and any thread may
 * call it, also from `drop`.
 */
WEIR_API void weir_source_wake(weir_instance *self);

#ifdef __cplusplus
}
#endif
#endif
