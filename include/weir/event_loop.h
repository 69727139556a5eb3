/*
 * Driving a pipeline from an event loop. None of these calls waits for the pipeline, and any thread
 * may make them.
 *
 * With WEIR_INLINE there is no other thread to do the work. So once weir_fd() or weir_end_input()
 * has been called, these calls and weir_dequeue() run the batches that are due before they return.
 */
#ifndef WEIR_EVENT_LOOP_H
#define WEIR_EVENT_LOOP_H

#include <weir/segment.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Like weir_enqueue(), but takes only the items that there is room for, and returns how many.
 * The rest stay the caller's. It takes none once the input has ended or the pipeline has stopped.
 */
WEIR_API size_t weir_try_enqueue(weir_instance *self, const void *items, size_t count);

/**
 * A non-blocking eventfd, which becomes readable when output arrives, when there is room again
 * after weir_try_enqueue() refused items, and when the pipeline stops or finishes. Read it first,
 * then call weir_is_finished(), and then dequeue and enqueue until no more items move.
 *
 * Ownership: the pipeline closes it in weir_destroy(). Every call returns the same one.
 * Returns:   -1, with errno set, if it cannot be made.
 */
WEIR_API int weir_fd(weir_instance *root);

/**
 * Starts what weir_finish() does on the pool's threads, and returns the pipeline's status at once.
 * weir_enqueue() returns WEIR_INVALID from then on. Do not call it on a pipeline that weir_run()
 * drives.
 */
WEIR_API weir_status weir_end_input(weir_instance *root);

/** Whether every segment has closed, or the pipeline has stopped. Output may still be there. */
WEIR_API bool weir_is_finished(const weir_instance *root);

#ifdef __cplusplus
}
#endif
#endif
