/*
 * One go at a plan. Every item has a serial number of its own, and is settled when a handler, the
 * caller or `drop` has had it, so a loss or a double shows in the count or the sum of the numbers.
 */
#ifndef TEST_TRIAL_H
#define TEST_TRIAL_H

#include "plan.h"

#include <stdatomic.h>

typedef struct {
    uint64_t value;
    uint32_t serial;
    uint32_t hops; /* How many more times it may leave the straight road, or multiply. */
} item;

/* What a process, a target or the caller has seen. */
typedef struct {
    _Atomic uint64_t count, sum;
    uint64_t sequence; /* Depends on the order. Plain, so that a sanitizer sees calls overlap. */
} tally;

typedef struct trial trial;

typedef struct {
    trial *trial;
    const plan_node *plan;
    weir_instance *instance;
    weir_segment children[MOST_CHILDREN];
    atomic_uint calls_under_way;
    tally seen;
} trial_node;

struct trial {
    const plan *plan;
    bool is_reference; /* Inline, and left alone. */
    weir_instance *root;
    trial_node nodes[MOST_NODES];
    tally results[MOST_TARGETS];
    _Atomic uint64_t made, settled, serial_sum, calls;
    atomic_int open_things;
    atomic_bool over;
};

/* Ends the program, naming the plan's seed, unless the condition holds. */
void trial_require(const trial *trial, bool condition, const char *fault);

item trial_make(trial *trial, uint64_t value, uint32_t hops);
void trial_settle(void *items, size_t count, void *arg);
void trial_tally(tally *tally, const item *items, size_t count, bool in_order);

/* The plan's shape, with its callbacks. */
weir_segment trial_shape(trial *trial, size_t index);

/* Runs a zeroed trial that has its `plan` and `is_reference`, and checks that nothing was lost. */
void trial_run(trial *trial);

#endif
