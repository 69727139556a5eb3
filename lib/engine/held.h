/*
 * Results that wait behind deferred ones.
 *
 * A deferred result is a chunk with no destination, which keeps its place in the outbox. Once an
 * ordered process has deferred, everything that it hands over joins a list, in order. The list
 * is released from its head, as far as the first result that is still open.
 *
 * Whoever adds to the list or completes a result raises `requests`. The thread that raises it from
 * 0 releases, and goes on until it has subtracted every request that it saw. So one thread releases
 * at a time, none waits, and each change is followed by a look at the head.
 *
 * A chunk counts as a task from before its run is done until it is in a queue, so the pipeline is
 * never taken for idle while it waits.
 */
#ifndef WEIR_ENGINE_HELD_H
#define WEIR_ENGINE_HELD_H

#include "engine.h"

typedef enum { DEFERRED_OPEN, DEFERRED_COMPLETE, DEFERRED_ABANDONED } weir__deferred_state;

/* It lives inside its chunk. The list and the completer share it, and the last to let go frees it.
 */
struct weir_deferred {
    weir_instance *process;
    weir__chunk *chunk, *results;
    _Atomic weir__deferred_state state;
};

static inline bool weir__holds_results(const weir_instance *process)
{
    return atomic_load(&process->held.in_use) && !process->segment.unordered;
}

/* Adds a list of chunks, and releases. */
void weir__held_add(weir_instance *process, weir__chunk *chunks, weir__cache *cache);

/* Gives a deferred result its chunks, if any. Then releases, unless the pipeline has stopped. */
void weir__held_complete(weir_deferred *deferred, weir__chunk *results);

/* Gives every item to `drop`. The pipeline has stopped, and nothing is running. */
void weir__held_discard(weir_instance *process);

#endif
