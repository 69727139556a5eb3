/*
 * One go at a plan. Every item has a serial number of its own, and is settled when a handler, the
 * caller or `drop` has had it, so a loss or a double shows in the count or the sum of the numbers.
 *
 * The counts are relaxed, so that they order nothing that the engine fails to order itself.
 */
#ifndef TEST_TRIAL_H
#define TEST_TRIAL_H

#include "item.h"

#include <pthread.h>
#include <stdatomic.h>

#define RAISE(at, amount) atomic_fetch_add_explicit(at, amount, memory_order_relaxed)
#define PEEK(at) atomic_load_explicit(at, memory_order_relaxed)

/* What a process, a key, a target or the caller has seen. */
typedef struct {
    _Atomic uint64_t count, sum;
    uint64_t sequences[OWNERS]; /* They follow the order. Plain, so a sanitizer sees an overlap. */
} tally;

typedef struct trial trial;

typedef struct {
    trial *trial;
    const plan_node *plan;
    weir_instance *instance;
    weir_segment children[MOST_CHILDREN];
    atomic_uint calls_under_way, unfinished_states;
    atomic_size_t deferred;
    atomic_bool closed;
    tally seen, seen_by_key[MOST_KEYS];
    _Atomic(void *) state_by_key[MOST_KEYS];
} trial_node;

typedef enum {
    ROLE_SUBJECT,   /* All that the plan says. */
    ROLE_REFERENCE, /* Inline and left alone. It emits at once, and has no ticks or limits. */
    ROLE_KEYLESS    /* The same, with no process keyed. */
} role;

struct trial {
    const plan *plan;
    role role;
    weir_executor *executor;
    weir_instance *root;
    struct completers *completers;
    trial_node nodes[MOST_NODES];
    tally results[MOST_TARGETS];
    _Atomic uint64_t made, settled, serial_sum, calls;
    _Atomic uint64_t unsettled[OWNERS], awaiting_tick;
    atomic_int open_things;
    atomic_bool over;
};

/* Runs a trial that has only its first three fields set, and checks that nothing was lost. */
void trial_run(trial *trial);

/* Ends the program, naming the seed to repeat, unless the condition holds. */
void trial_require(const trial *trial, bool condition, const char *fault);

/* These two end the program if they fail. */
pthread_t trial_start_thread(const trial *trial, void *(*main)(void *arg), void *arg);
void *trial_grow(const trial *trial, void *array, size_t *capacity, size_t size);

item trial_make(trial *trial, uint64_t value, unsigned hops, unsigned owner);
item trial_load(const trial *trial, const void *items, size_t index, bool is_wide);
void trial_settle(trial *trial, item settled);
void trial_tally(const trial *trial, tally *tally, item seen, bool in_order);

/* The `drop` of each type. Their argument is the trial. */
weir_drop trial_drop_narrow, trial_drop_wide;

/* Counts a call of a handler or hook, and says whether it is the one to fail. It may cancel. */
bool trial_should_fail(trial *trial);

/* Whether each queue has one sender, which waits for room, so that no limit may be passed. */
bool trial_has_exact_limits(const trial *trial);

static inline bool trial_has_stopped(const trial *trial)
{
    return weir_last_error(trial->root) != NULL;
}

#endif
