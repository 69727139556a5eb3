/* Where a pipeline's time goes. Any thread may call, during a run or after it. */
#ifndef WEIR_PROFILE_H
#define WEIR_PROFILE_H

#include <stdint.h>
#include <stdio.h>
#include <weir/segment.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weir_stage_kind {
    WEIR_STAGE_PROCESS,
    WEIR_STAGE_PIPE,
    WEIR_STAGE_READ,
    WEIR_STAGE_DECODE,
    WEIR_STAGE_ENCODE,    /**< Gathers a target's batches, and encodes them if it has `encode`. */
    WEIR_STAGE_HAND_OVER, /**< Runs a target's `on_loading` and `on_loaded`. */
    WEIR_STAGE_WRITE
} weir_stage_kind;

/** What the engine counts for every instance. A pipe has only `skipped` and `queued`. */
typedef struct weir_figures {
    weir_stage_kind kind;
    unsigned workers; /**< Most calls at a time. */
    size_t batch_size;
    uint64_t items_in;    /**< Given to the handler. */
    uint64_t items_out;   /**< Sent by it, by any call but weir_post(). */
    uint64_t skipped;     /**< Passed by, because of `allow` or being disabled. */
    uint64_t rejected;    /**< Reported with weir_reject(). */
    uint64_t batches;     /**< So the mean fill is items_in / (batches * batch_size). */
    uint64_t busy_ns;     /**< In the handler, summed over its workers, less `waiting_ns`. */
    uint64_t waiting_ns;  /**< Held up by later stages, or by its turn in the order. */
    uint64_t queued;      /**< Items in its queue now; batches, for a hand-over or a write. */
    uint64_t peak_queued; /**< The most that a worker found there. */
} weir_figures;

WEIR_API weir_figures weir_figures_of(const weir_instance *self);

/**
 * Walks the stages in the order that items pass them, and gives NULL past the end: the shape's
 * processes and, once weir_run() has begun, the stages of its sources and targets around them.
 */
WEIR_API weir_instance *weir_stage(const weir_instance *root, size_t index);

/** The time from the first work until now, or until the pipeline finished. */
WEIR_API uint64_t weir_elapsed_ns(const weir_instance *root);

typedef struct weir_bottleneck {
    weir_instance *stage; /**< NULL if nothing has run. */
    double load;          /**< How much of the elapsed time its workers were busy, from 0 to 1. */
    char advice[WEIR_MESSAGE_SIZE]; /**< A sentence or two: the stage, and what to change. */
} weir_bottleneck;

/** Names the stage that limits the pipeline's speed. */
WEIR_API void weir_find_bottleneck(const weir_instance *root, weir_bottleneck *bottleneck);

/** A run of handler calls on one thread. Spans nest where a waiting call ran later stages. */
typedef struct weir_span {
    const weir_instance *stage;
    unsigned thread;   /**< 0 is the caller's; the pipeline's own count from 1. */
    uint64_t start_ns; /**< Since the first work. */
    uint64_t duration_ns;
    uint64_t items;
} weir_span;

/** Walks the first `trace_capacity` spans, in the order they ended. Returns false past the end. */
WEIR_API bool weir_trace_span(const weir_instance *root, size_t index, weir_span *span);

/** How many spans found the trace full. */
WEIR_API uint64_t weir_trace_missed(const weir_instance *root);

/** Writes the spans as Chrome trace JSON, which Perfetto opens, and flushes `file`. */
WEIR_API weir_status weir_trace_write(const weir_instance *root, FILE *file, weir_error *error);

/** Likewise, but `name` names each span's stage. Its text must last until it is next called. */
WEIR_API weir_status weir_trace_write_named(const weir_instance *root,
                                            const char *(*name)(const weir_instance *stage,
                                                                void *arg),
                                            void *arg, FILE *file, weir_error *error);

#ifdef __cplusplus
}
#endif
#endif
