/*
 * An executor is a pool of threads that many pipelines share: see weir_options.executor.
 *
 * Its threads serve the pipelines in turn, one run of batches at a time. While one of them sleeps
 * inside a call of this library, as in a send that waits for room, a spare thread takes its place.
 * So a pipeline that fails or waits does not hold up the others. A blocking process still has
 * threads of its own.
 */
#ifndef WEIR_EXECUTOR_H
#define WEIR_EXECUTOR_H

#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_executor weir_executor;

/**
 * Starts `threads` threads, or weir_cpu_count() of them if that is 0. Any thread may then pass the
 * executor to weir_init(). Returns NULL, and sets errno, if `threads` is negative or over
 * WEIR_MAX_THREADS, or if the threads cannot start.
 */
WEIR_API weir_executor *weir_executor_create(int threads);

/**
 * Joins the threads and frees the executor, which may be NULL. If pipelines still use it, that
 * happens in the weir_destroy() of the last of them.
 */
WEIR_API void weir_executor_destroy(weir_executor *executor);

#ifdef __cplusplus
}
#endif
#endif
