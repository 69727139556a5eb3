/* Where items go when they enter an instance. */
#ifndef WEIR_ENGINE_ROUTE_H
#define WEIR_ENGINE_ROUTE_H

#include "frame.h"

/* Takes the items to the queues that `enabled` and `allow` choose for them. */
void weir__route(weir__frame *frame, weir_instance *entry, const char *items, size_t count);

/* The queue that every item reaches without skipping or being looked at; else NULL. */
weir_instance *weir__plain_route(weir_instance *entry);

/* Emits, by copying, the items that earlier batches of the run have forwarded. */
void weir__route_kept(weir__frame *frame);

#endif
