/*
 * Waiting inside a send, and why it cannot deadlock.
 *
 * Backward sends and the output never wait. A call waits only for room in a later process, or for
 * an earlier ticket of its own. A pool thread meanwhile runs strictly later processes, so its
 * stack is no deeper than the pipeline is long.
 *
 * Take the oldest call of the latest process that has a call. Nothing lies above it on its stack,
 * and it has its turn. If it needs room, the last over-full process has no call and, by its limit,
 * holds a whole batch. This thread can run that, or the process's own threads can; and if this
 * thread is not the pool's, every pool thread is idle or helping from an earlier process.
 */
#ifndef WEIR_ENGINE_WAIT_H
#define WEIR_ENGINE_WAIT_H

#include "frame.h"

/* Each also returns when the pipeline stops. */
void weir__wait_for_room(weir__frame *frame, weir_instance *to, size_t headroom);
void weir__wait_for_turn(weir__frame *frame);

#endif
