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

/** As `threads`: start none, and run handlers inside the calls that wait, in a fixed order. */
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
     * The pipeline waits while this many items are undequeued, so weir_flush() and weir_finish()
     * need another thread to dequeue. It is kept as `queue_limit` is. Default: no limit.
     */
    size_t output_limit;

    /** Its threads are the pool, unless `threads` is WEIR_INLINE. Default: a pool of its own. */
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
 * Cancels what is left, joins the threads, closes what is open and frees all. `root` may be NULL.
 * No other call on the pipeline may be under way or follow.
 */
WEIR_API void weir_destroy(weir_instance *root);

/**
 * Returns when the items enqueued before the call, and all that came of them, have been processed.
 * Other threads may go on enqueuing. From the pipeline's own callbacks: WEIR_INVALID.
 */
WEIR_API weir_status weir_flush(weir_instance *root);

/**
 * Ends the input: flushes, then closes each segment, upstream first, and processes what it sends.
 * The output can still be dequeued, but weir_enqueue() returns WEIR_INVALID from then on.
 * One thread calls it, after the last weir_enqueue().
 */
WEIR_API weir_status weir_finish(weir_instance *root);

/**
 * Returns the ready count once it is at least `count` or `output_limit`, or nothing is left to do.
 * From the pipeline's own callbacks it returns at once.
 */
WEIR_API size_t weir_prepare(weir_instance *root, size_t count);

/** Moves up to `capacity` ready items to the caller, who then owns them. Never waits for work. */
WEIR_API size_t weir_dequeue(weir_instance *root, void *items, size_t capacity);

/**
 * The same, but first waits until an item is ready, the pipeline has finished or stopped, or
 * `timeout_ms` has passed; a negative one never does. It does not make part-filled batches run.
 * From the pipeline's own callbacks it does not wait.
 */
WEIR_API size_t weir_dequeue_wait(weir_instance *root, void *items, size_t capacity,
                                  int timeout_ms);

/** The number of items in the output. */
WEIR_API size_t weir_ready(const weir_instance *root);

/** Whether weir_prepare(root, 1) finds nothing. */
WEIR_API bool weir_is_exhausted(weir_instance *root);

/**
 * Stops the pipeline with WEIR_FAILED, and returns that for the handler to return. The message
 * gets the segment's path and the numbers of the items in hand in front.
 */
WEIR_API weir_status weir_fail(weir_instance *self, const char *format, ...) WEIR_PRINTF(2, 3);

/**
 * Like weir_fail(), and gives the whole batch in hand to `drop`. It is for a handler that has not
 * yet sent or freed any of its items. It takes back a weir_forward().
 */
WEIR_API weir_status weir_fail_batch(weir_instance *self, const char *format, ...)
    WEIR_PRINTF(2, 3);

/** Stops the pipeline with a copy of `error`, exactly as given, and returns its status. */
WEIR_API weir_status weir_fail_with(weir_instance *self, const weir_error *error);

/**
 * Reports one bad item and goes on: counts it, logs a warning with the segment's path and the
 * item's number, and adds that to the list WEIR_REJECTS. `item` points into the batch in hand, or
 * is NULL. Who owns the item does not change. Returns the pipeline's status.
 */
WEIR_API weir_status weir_reject(weir_instance *self, const void *item, const char *format, ...)
    WEIR_PRINTF(3, 4);
#define WEIR_REJECTS "rejects"

/** Stops the pipeline with WEIR_CANCELLED. Safe in a signal handler. */
WEIR_API void weir_cancel(weir_instance *root);

/** The first failure or cancel, or NULL. It lasts until weir_destroy(). Takes any instance. */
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
