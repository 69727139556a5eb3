/*
 * Choosing what runs next, and waking whoever can run it.
 *
 * The rule: take the last process that has work and a free call slot, and start nothing upstream
 * of a full queue. Only places that may have work are looked at.
 *
 * No work goes unseen, because whoever makes a process runnable (by sending, claiming, finishing,
 * dequeuing or asking) then calls weir__notify(), which applies the same rule for those who sleep.
 */
#ifndef WEIR_ENGINE_SCHEDULE_H
#define WEIR_ENGINE_SCHEDULE_H

#include "engine.h"

typedef struct {
    weir_instance *process; /* NULL if nothing can run now. */
    uint64_t deadline_ns;   /* In that case, when a linger or a tick may change it. */
} weir__outlook;

/* What `worker`, or if that is NULL any member of `group`, could run from the place `first` on. */
weir__outlook weir__look(weir__pipeline *pipeline, const weir__wait_group *group, size_t first,
                         const weir__worker *worker);

/* Whether the process has a call slot and a ticket to give. */
bool weir__may_begin(const weir_instance *process);

/* How many more items it may take, if each of them is deferred. SIZE_MAX if it does not defer. */
size_t weir__deferral_room(const weir_instance *process);

/* Whether it may also take more items from its queue. */
bool weir__may_claim(const weir_instance *process);

/* Whether it has a piece or a visit that can run. These two lower `*deadline_ns` to a timer. */
bool weir__has_chore(const weir_instance *process, uint64_t *deadline_ns);
bool weir__has_lingered(const weir_instance *process, uint64_t *deadline_ns);

/* Whether it has work for a thread that finds no other: a tick, or another thread's pieces. */
bool weir__has_last_resort(const weir_instance *process);

/* Whether a flush, a prepare or a source asks for the part-filled batch of `process`. */
bool weir__is_asked_for(const weir_instance *process);

bool weir__output_is_full(const weir__pipeline *pipeline);

/* Whether the pool should take the next step of closing. */
bool weir__closing_is_due(const weir__pipeline *pipeline);

/* The items and tasks that all its processes have done. */
uint64_t weir__total_done(const weir__pipeline *pipeline);

/* Whether, at one instant during the call, nothing was queued, running or deferred. */
bool weir__is_idle(const weir__pipeline *pipeline);

/*
 * Whether, at one instant during the call, nothing was running or deferred and no batch was full.
 * It looks from the place `likely_busy` on, and stops at the first sign of work.
 */
bool weir__is_at_rest(const weir__pipeline *pipeline, size_t likely_busy);

/* Wakes sleepers that have work, except in `looking`, whose member is about to look itself. */
void weir__notify(weir__pipeline *pipeline, const weir__wait_group *looking);

/* Counts work whose results are in other queues. Then it notifies, and wakes who waits for that. */
void weir__count_done(weir_instance *process, weir__amount amount, const weir__wait_group *looking);

/* After items were queued, and before their sender is done: tells a flush if they went back. */
static inline void weir__note_send(size_t first_later, const weir_instance *to)
{
    if (to->position < first_later && atomic_load(&to->pipeline->demand) > 0)
        atomic_fetch_add(&to->pipeline->backward_sends, 1);
}

#endif
