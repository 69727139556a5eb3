/*
 * Running the pieces of a keyed process.
 *
 * Each piece records its sends on a tape, and leaves what it forwards in place. playback.h puts
 * those results in order, and from there on the round is a run like any other, with a ticket. An
 * unordered process needs no tape, and nor does a round of one call that may wait for its turn.
 */
#ifndef WEIR_ENGINE_KEYED_H
#define WEIR_ENGINE_KEYED_H

#include "partition.h"

/* Makes the calls, and returns how many items they were for. */
size_t weir__keyed_call(weir__frame *frame, const weir__pieces *pieces);

/* Frees the partitions. Returns the work whose results it has handed over. */
weir__amount weir__keyed_finish(weir__frame *frame, const weir__pieces *pieces);

#endif
