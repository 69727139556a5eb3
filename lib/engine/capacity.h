/*
 * How many items a queue may hold.
 *
 * Queues count items, and an item may stand for a large block. So unless the user sets a limit, a
 * queue holds what really leaves it in a period of a few milliseconds: enough to hide a wake-up,
 * and no more. It starts at two batches for each worker. A limit is never under one batch, so a
 * full queue can always run.
 *
 * Items also leave a fast process merely to wait in the next queue. If those counted, each queue
 * would grow to the sum of all later ones. So a process's rate is capped by the next process's
 * rate, times the number of items that this one takes in for each item that it sends there.
 */
#ifndef WEIR_ENGINE_CAPACITY_H
#define WEIR_ENGINE_CAPACITY_H

#include "queue.h"

/* Under the pipeline's `settings`: sets the bounds that follow from a batch size. */
void weir__capacity_set_bounds(weir_instance *instance, size_t batch_size);

/* Under the queue's flag, before a claim. */
void weir__capacity_measure(weir_instance *process, uint64_t now_ns);

/*
 * Called when the pipeline ran out of work while a sender was still waiting to be woken. The queue
 * is then too short to measure the true rate. So this doubles its limit for a while, unless that
 * would be more than a period's work.
 */
void weir__capacity_boost(weir_instance *process);

/* After a claim: wakes the senders of a process, if it has room that is worth a wake-up. */
void weir__offer_room(weir_instance *process);

/* How many items a sender gathers for `to` before it hands them over. */
size_t weir__hand_over_size(const weir_instance *to);

static inline size_t weir__limit(const weir_instance *instance)
{
    const weir__capacity *capacity = &instance->capacity;
    size_t wanted = weir__most(atomic_load(&capacity->rate), atomic_load(&capacity->boost));

    return weir__most(atomic_load(&capacity->least),
                      weir__least(wanted, atomic_load(&capacity->most)));
}

/* The items that no call has been given yet. */
static inline size_t weir__waiting(const weir_instance *instance)
{
    return weir__queued(instance) + atomic_load(&instance->queue.split);
}

static inline size_t weir__room(const weir_instance *instance)
{
    size_t limit = weir__limit(instance);

    return limit - weir__least(limit, weir__waiting(instance));
}

#endif
