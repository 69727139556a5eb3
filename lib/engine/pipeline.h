/* A pipeline's memory outlives weir_destroy() for as long as any deferred result is open. */
#ifndef WEIR_ENGINE_PIPELINE_H
#define WEIR_ENGINE_PIPELINE_H

#include "engine.h"

/* Gives up one of its `references`. The last frees it. */
void weir__pipeline_release(weir__pipeline *pipeline);

#endif
