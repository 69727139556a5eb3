/* Calling a callback that is not a handler, in a frame of its own so that it can send and fail. */
#ifndef WEIR_ENGINE_HOOK_H
#define WEIR_ENGINE_HOOK_H

#include "frame.h"

/* Around a callback on the caller's thread. The end fails the pipeline if `result` says so. */
void weir__hook_begin(weir__frame *frame, weir_instance *self);
void weir__hook_end(weir__frame *frame, const char *name, weir_status result);

/* Calls a hook, if it is set, and returns whether it said WEIR_OK. */
bool weir__hook_call(weir_instance *self, const char *name, weir_hook *hook, void *arg);

/* Tells a source or target how the run has gone, if it has an `on_end`. */
void weir__hook_call_on_end(weir_instance *self, weir_end_hook *on_end, weir_status outcome,
                            void *arg);

#endif
