/*
 * Waiting inside a send, and why it cannot deadlock.
 *
 * Backward sends never wait. A call waits only for room in a later process or in the output, or
 * for an earlier call of its own process. A pool thread meanwhile runs strictly later processes, so
 * its stack is no deeper than the pipeline is long.
 *
 * Take the oldest call of the latest process that has a call. Nothing lies above it on its stack,
 * and it has its turn. If it needs room, the last full process has no call and, by its limit,
 * holds a whole batch. This thread can run that, or the process's own threads can; and if this
 * thread is not the pool's, every pool thread is idle or helping from an earlier process.
 *
 * So the pipeline stands still only for the program: while the output is full, or while a process
 * has all the deferred results open that it may.
 */
#ifndef WEIR_ENGINE_WAIT_H
#define WEIR_ENGINE_WAIT_H

#include "frame.h"

/* Waits for room in `to` and returns it; SIZE_MAX if the frame need not wait, or after a stop. */
size_t weir__wait_for_room(weir__frame *frame, weir_instance *to);

/* These two also return when the pipeline stops. Whoever sets the flag must wake `senders`. */
void weir__wait_for_turn(weir__frame *frame);
void weir__wait_for_flag(weir__frame *frame, const atomic_bool *flag);

#endif
