/* One thread's or one source's share of a trial's input. */
#ifndef TEST_PRODUCER_H
#define TEST_PRODUCER_H

#include "mix.h"
#include "trial.h"

typedef struct {
    trial *trial;
    unsigned owner;
    size_t next, end;
    uint64_t random;
} producer;

static inline producer producer_of(trial *trial, unsigned index)
{
    const plan *plan = trial->plan;

    return (producer){.trial = trial,
                      .owner = index,
                      .next = plan->item_count * index / plan->producers,
                      .end = plan->item_count * (index + 1) / plan->producers,
                      .random = plan->seed + index};
}

/* Makes its next few items, and returns how many: none at the end. */
static inline size_t produce(producer *producer, item items[MOST_AT_ONCE])
{
    size_t wanted = 1 + draw(&producer->random, producer->trial->plan->most_at_once), count = 0;

    while (count < wanted && producer->next < producer->end)
        items[count++] = trial_make(producer->trial, mix(producer->next++), HOPS, producer->owner);
    return count;
}

#endif
