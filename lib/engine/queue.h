/*
 * The queue of a process, or of the output.
 *
 * Senders push chunks on two lock-free stacks, one for the back and one for the front. Whoever
 * wins the `locked` flag moves both into a private list and takes items from that. No sender ever
 * waits for the flag: one with a few items tries it, to add them to the last chunk, and pushes a
 * chunk of its own if it loses. Either way, items keep the order of the calls that sent them.
 *
 * Three counters only rise. `in` rises before items are added, `taken` when they are claimed, and
 * `done` after their results have been counted into other queues. See weir__is_idle().
 */
#ifndef WEIR_ENGINE_QUEUE_H
#define WEIR_ENGINE_QUEUE_H

#include "engine.h"

typedef enum {
    ADDED_NOTHING, /* There was no memory. */
    ADDED_QUIETLY, /* Nothing can run now that could not before. */
    ADDED_WORK     /* The caller must see to weir__notify(). */
} weir__added;

/* Copies items to the back. */
weir__added weir__queue_add(weir_instance *to, weir__cache *cache, const void *items, size_t count);

/* Each takes the chunk, and cannot fail. The caller must see to weir__notify(). */
void weir__queue_push(weir_instance *to, weir__cache *cache, weir__chunk *chunk);
void weir__queue_push_front(weir_instance *to, weir__chunk *chunk);

/* Taking the flag brings `held` up to date. Senders and claims only ever try it. */
bool weir__queue_try_lock(weir__queue *queue);
void weir__queue_lock(weir__queue *queue);
void weir__queue_unlock(weir__queue *queue);

/* Under the flag: takes in what has been pushed to the front meanwhile. */
void weir__queue_absorb_front(weir__queue *queue);

/*
 * Under the flag: removes up to `count` items, in whole batches unless `count` is less than one.
 * Returns NULL if there is no memory.
 */
weir__chunk *weir__queue_take(weir_instance *from, weir__cache *cache, size_t count,
                              size_t batch_size);

/* Under the flag: sets `due_ns` by the item that has waited longest. */
void weir__queue_renew_linger(weir_instance *process);

/* Moves up to `capacity` items to `items`, and returns how many. */
size_t weir__queue_copy_out(weir_instance *from, void *items, size_t capacity);

/* Gives every item to `drop`. */
void weir__queue_discard(weir_instance *from);

/* Has a process with chores looked at from now on, whether or not it holds items. */
void weir__queue_watch(const weir_instance *process);

/* Moves `*place` down to the next process that may have work, unless none does from `first` on. */
bool weir__step_to_occupied(const weir__pipeline *pipeline, size_t *place, size_t first);

static inline size_t weir__queued(const weir_instance *instance)
{
    uint64_t taken = atomic_load(&instance->queue.taken); /* First, so never more than `in`. */

    return (size_t)(atomic_load(&instance->queue.in) - taken);
}

#endif
