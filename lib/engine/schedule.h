/*
 * Choosing what runs next, and waking whoever can run it.
 *
 * The rule: take the last process that has a batch and a free call slot, and start nothing
 * upstream of an over-full queue. Only queues that hold items are looked at.
 *
 * No work goes unseen, because whoever makes a process runnable (by sending, claiming, finishing
 * or asking) then calls weir__notify(), which applies the same rule for those who sleep.
 */
#ifndef WEIR_ENGINE_SCHEDULE_H
#define WEIR_ENGINE_SCHEDULE_H

#include "engine.h"

typedef struct {
    weir_instance *process; /* NULL if nothing can run now. */
    uint64_t deadline_ns;   /* In that case, when linger may change it. */
} weir__outlook;

/* What a member of `crew` could run, from the place `first` on. */
weir__outlook weir__look(weir__pipeline *pipeline, const weir__crew *crew, size_t first);

bool weir__has_free_slot(const weir_instance *process);

/* Whether a flush, a prepare or a source asks for the part-filled batch of `process`. */
bool weir__is_asked_for(const weir_instance *process);

/* Whether, at one instant during the call, nothing was queued or running. */
bool weir__is_idle(const weir__pipeline *pipeline);

/*
 * Whether, at one instant during the call, nothing was running and no batch was full. It looks
 * from the place `likely_busy` on, and stops at the first sign of work.
 */
bool weir__is_at_rest(const weir__pipeline *pipeline, size_t likely_busy);

/* Wakes sleepers that have work, except in `looking`, whose member is about to look itself. */
void weir__notify(weir__pipeline *pipeline, const weir__crew *looking);

/* Wakes those who wait for the work to run out, if that of `process` was the last. */
void weir__notify_finished(weir_instance *process);

/* Makes every sleeper look again. Safe in a signal handler. */
void weir__wake_everyone(weir__pipeline *pipeline);

#endif
