/*
 * Inherited settings. A change works out the values in force for every instance, under a mutex,
 * so that those who send and schedule need only read one atomic.
 */
#ifndef WEIR_ENGINE_SETTINGS_H
#define WEIR_ENGINE_SETTINGS_H

#include "engine.h"

/* The caller holds the pipeline's `settings`, or is the only thread that knows the pipeline. */
void weir__settings_apply(weir__pipeline *pipeline);
void weir__settings_apply_to(weir_instance *instance);

#endif
