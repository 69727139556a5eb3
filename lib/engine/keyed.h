/*
 * Running the pieces of a keyed process, and putting their results back in order.
 *
 * Each piece records its sends on a tape, and leaves what it forwards in place. The thread that
 * finishes a round's last piece plays all that back in the round's sequence of calls, and from
 * there on the round is a run like any other, with a ticket. An unordered process, and a round of
 * one call, need no tape.
 */
#ifndef WEIR_ENGINE_KEYED_H
#define WEIR_ENGINE_KEYED_H

#include "partition.h"

/* Makes the calls, and returns how many items they were for. */
size_t weir__keyed_call(weir__frame *frame, const weir__pieces *pieces);

/* Frees the partitions. Returns the work whose results it has handed over. */
weir__amount weir__keyed_finish(weir__frame *frame, const weir__pieces *pieces);

#endif
