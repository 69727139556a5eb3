/* Working out which type of item each segment takes and gives, and checking that they fit. */
#ifndef WEIR_ENGINE_TYPES_H
#define WEIR_ENGINE_TYPES_H

#include "engine.h"

/* For a tree that has just been built, while the caller's weir_types are still there. */
weir_status weir__types_assign(weir__pipeline *pipeline, weir_error *error);
void weir__types_free(weir__pipeline *pipeline);

#endif
