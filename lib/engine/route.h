/* Where items go when they enter an instance. */
#ifndef WEIR_ENGINE_ROUTE_H
#define WEIR_ENGINE_ROUTE_H

#include "frame.h"

/* Takes the items to the queues that `enabled` and `allow` choose for them. */
void weir__route(weir__frame *frame, weir_instance *entry, const char *items, size_t count);

/* Takes the items to the queue of a process, with no such choice. */
void weir__route_into(weir__frame *frame, weir_instance *process, const char *items, size_t count);

/* Takes items that are skipping a `keep_order` segment on from the frame's process. */
void weir__route_past(weir__frame *frame, weir_instance *skipped, const char *items, size_t count);

/* The queue that every item reaches as it is, without skipping or being looked at; else NULL. */
weir_instance *weir__plain_route(weir_instance *entry);

/* Of the queues that items entering `entry` may reach first, the one with the least room. */
weir_instance *weir__tightest_queue(weir_instance *entry);

/* Emits, by copying, the items that earlier batches of the run have forwarded. */
void weir__route_kept(weir__frame *frame);

/* Emits those items, if it can in the claimed chunk itself, and gives that chunk up. */
void weir__route_claimed(weir__frame *frame);

#endif
