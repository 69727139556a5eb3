/*
 * Finding the first process that has items queued or running, without passing all before it.
 *
 * A flush lets only that process run a part-filled batch, as only it can get no more items from
 * upstream. The search for it starts at the frontier, a place before which all have finished. A
 * run that ends during a flush moves the frontier on, and a send to a place before it pulls it
 * back, so a flush passes each process once for each time that items go round.
 *
 * The frontier is only a hint: a send can slip in behind a thread that is moving it on. Then a
 * later process runs its short batch sooner than it might have, which is harmless, and the search
 * goes on round from the start, so nothing is missed. Whoever moves the frontier calls
 * weir__notify() afterwards, as another process may now be the first. models/frontier.pml checks
 * this.
 */
#ifndef WEIR_ENGINE_FRONTIER_H
#define WEIR_ENGINE_FRONTIER_H

#include "engine.h"

/* NULL if each was finished when it was looked at, which is less than weir__is_idle() proves. */
weir_instance *weir__first_unfinished(const weir__pipeline *pipeline);

void weir__frontier_advance(weir__pipeline *pipeline);

/* After items were counted in at `place`. Returns whether the frontier had to move. */
bool weir__frontier_pull_back(weir__pipeline *pipeline, size_t place);

/* At the start of a flush. A thread that is still advancing it for an earlier one then fails. */
void weir__frontier_reset(weir__pipeline *pipeline);

#endif
