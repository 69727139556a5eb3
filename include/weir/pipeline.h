/* Making, driving and stopping a pipeline. Any thread may call, unless a comment says otherwise. */
#ifndef WEIR_PIPELINE_H
#define WEIR_PIPELINE_H

#include <weir/executor.h>
#include <weir/log.h>
#include <weir/segment.h>
#include <weir/stats.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A value for `threads`: start none, and run the handlers inside the calls that would wait. */
#define WEIR_INLINE (-1)

/** Zero is every field's default. */
typedef struct weir_options {
    size_t item_size;    /**< Default: that of the first `takes`, or sizeof(void *). */
    int threads;         /**< The pool's size, or WEIR_INLINE. Default: weir_cpu_count(). */
    void *args;          /**< For weir_args(), for `drop`, and for segments with no `arg`. */
    weir_drop *drop;     /**< Gets every item that the engine discards, undequeued output too. */
    weir_stats *stats;   /**< Borrowed until weir_destroy(). Default: the pipeline's own. */
    weir_logger *logger; /**< Default: a line on standard error. */
    void *logger_arg;
    size_t trace_capacity; /**< How many spans of <weir/profile.h> to keep. Default: none. */

    /**
     * The pipeline waits while this many items are in its output. weir_flush() and weir_finish()
     * then need another thread to dequeue. The same sends can exceed it as can exceed a
     * `queue_limit`. Default: no limit.
     */
    size_t output_limit;

    /** A shared pool of threads. WEIR_INLINE overrides it. Default: a pool of its own. */
    weir_executor *executor;
} weir_options;

/**
 * weir_init(shape, options, error) copies a shape into a pipeline and returns its root.
 *
 * It returns NULL, and an error that names the segment, for a bad description. `options` and
 * `error` may be NULL. Segments open and threads start with the first work.
 * The macro passes the sizes of the caller's structs, so that later versions can add fields.
 *
 * Threads do not survive fork(). In the child, a pipeline that had started any has stopped with
 * WEIR_INVALID, and weir_destroy() leaves it alone.
 */
#define weir_init(...) weir_init_sized(sizeof(weir_segment), sizeof(weir_options), __VA_ARGS__)
WEIR_API weir_instance *weir_init_sized(size_t segment_size, size_t options_size,
                                        const weir_segment *shape, const weir_options *options,
                                        weir_error *error);

/**
 * Cancels what is left, joins the threads, closes what is open and frees the pipeline. `root` may
 * be NULL. No other call on the pipeline may be running, or come later.
 */
WEIR_API void weir_destroy(weir_instance *root);

/**
 * Waits until the items enqueued before the call, and all that they gave rise to, have been
 * processed. Other threads may go on enqueuing. Called from one of the pipeline's own callbacks, it
 * returns WEIR_INVALID.
 */
WEIR_API weir_status weir_flush(weir_instance *root);

/**
 * Ends the input: flushes, then closes each segment, upstream first, and processes what it sends.
 * The output can still be dequeued, but weir_enqueue() returns WEIR_INVALID from then on.
 * One thread calls it, after the last weir_enqueue().
 */
WEIR_API weir_status weir_finish(weir_instance *root);

/**
 * Waits until the output has `count` items, is at its `output_limit`, or nothing is left to do.
 * Returns how many items it has. Called from one of the pipeline's own callbacks, it does not wait.
 */
WEIR_API size_t weir_prepare(weir_instance *root, size_t count);

/**
 * Moves up to `capacity` items from the output to the caller, who then owns them. Returns how many.
 * It never waits for work.
 */
WEIR_API size_t weir_dequeue(weir_instance *root, void *items, size_t capacity);

/**
 * Like weir_dequeue(), but first waits until the output has an item, the pipeline has finished or
 * stopped, or `timeout_ms` has passed. A negative timeout means no limit. It does not make
 * part-filled batches run. Called from one of the pipeline's own callbacks, it does not wait.
 */
WEIR_API size_t weir_dequeue_wait(weir_instance *root, void *items, size_t capacity,
                                  int timeout_ms);

/** The number of items in the output. */
WEIR_API size_t weir_ready(const weir_instance *root);

/** Waits as weir_prepare(root, 1) does, and says whether the output is still empty. */
WEIR_API bool weir_is_exhausted(weir_instance *root);

/**
 * Stops the pipeline with WEIR_FAILED, and returns that status for the handler to return. The
 * segment's path and the numbers of the batch's items are put before the message.
 */
WEIR_API weir_status weir_fail(weir_instance *self, const char *format, ...) WEIR_PRINTF(2, 3);

/**
 * Like weir_fail(), but also gives the handler's whole batch to `drop`. Use it only if the handler
 * has not yet sent or freed any of those items. It cancels an earlier weir_forward().
 */
WEIR_API weir_status weir_fail_batch(weir_instance *self, const char *format, ...)
    WEIR_PRINTF(2, 3);

/** Stops the pipeline with a copy of `error`, exactly as given, and returns its status. */
WEIR_API weir_status weir_fail_with(weir_instance *self, const weir_error *error);

/**
 * Reports one bad item without stopping the pipeline. It counts the item, logs a warning with the
 * segment's path and the item's number, and adds that message to the list WEIR_REJECTS. `item`
 * points into the handler's batch, or is NULL. The caller still owns the item. Returns the
 * pipeline's status.
 */
WEIR_API weir_status weir_reject(weir_instance *self, const void *item, const char *format, ...)
    WEIR_PRINTF(3, 4);
#define WEIR_REJECTS "rejects"

/** Stops the pipeline with WEIR_CANCELLED. Safe in a signal handler. */
WEIR_API void weir_cancel(weir_instance *root);

/**
 * Returns the first failure or cancel, or NULL if there is none. The error lasts until
 * weir_destroy(). `root` may be any instance of the pipeline.
 */
WEIR_API const weir_error *weir_last_error(const weir_instance *root);

/** The CPUs that this process may use, by its affinity and its cgroup's quota. At least 1. */
WEIR_API unsigned weir_cpu_count(void);

/** The bytes of memory that this process may use: the machine's, or less if its cgroup or a
 * resource limit says so. */
WEIR_API uint64_t weir_memory_size(void);

#ifdef __cplusplus
}
#endif
#endif
