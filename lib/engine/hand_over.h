/* Putting the results of a frame that has its turn into queues, within their limits. */
#ifndef WEIR_ENGINE_HAND_OVER_H
#define WEIR_ENGINE_HAND_OVER_H

#include "frame.h"

/* In the middle of a callback: takes a list of chunks, and waits for room. */
void weir__hand_over(weir__frame *frame, weir__chunk *chunks);

/*
 * At the end of a run. The scheduler starts no run upstream of a full queue, so this waits only to
 * keep to a limit that the user has set. The caller must see to weir__notify().
 */
void weir__hand_over_last(weir__frame *frame, weir__chunk *chunks);

/* Waits for room, copies in some of the items and returns how many: none if there is no memory. */
size_t weir__hand_over_items(weir__frame *frame, weir_instance *to, const char *items,
                             size_t count);

#endif
