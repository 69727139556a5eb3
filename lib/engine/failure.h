/*
 * Stopping a pipeline. The first failure or cancel wins by swapping a pointer to its finished
 * error into the pipeline, and then wakes every sleeper, each of whom checks that pointer.
 */
#ifndef WEIR_ENGINE_FAILURE_H
#define WEIR_ENGINE_FAILURE_H

#include "engine.h"

/* Like weir_fail(), with any status. Returns the one that the pipeline has stopped with. */
weir_status weir__fail(weir_instance *self, weir_status status, const char *format, ...)
    WEIR_PRINTF(3, 4);

weir_status weir__fail_memory(weir_instance *self);

/* Fails the pipeline if the callback `name` returned a failure. Returns the pipeline's status. */
weir_status weir__check(weir_instance *self, const char *name, weir_status result);

/* Whether this is a forked child, without the pipeline's threads. If so, it has now stopped. */
bool weir__is_forked(weir__pipeline *pipeline);

#endif
