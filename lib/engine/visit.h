/*
 * A visit is a call of `on_tick` or `worker_finish` on one state.
 *
 * When they fall due, each open state is marked as owed one, and each is counted as a task. A visit
 * is then claimed like a batch, and ahead of any: it takes the state's call slot, or its place
 * among the partition's pieces. So it never overlaps another call on the state, and its results
 * take their turn like any others.
 *
 * Ticks and what they send could take all the time that there is. So a tick goes first only if some
 * items have been done, here or upstream, since the last one. Otherwise it is the last resort.
 */
#ifndef WEIR_ENGINE_VISIT_H
#define WEIR_ENGINE_VISIT_H

#include "engine.h"

typedef enum { TICK_NOT_DUE, TICK_LAST_RESORT, TICK_FIRST } weir__tick;

/* If it is not yet time, `*deadline_ns` is lowered to that time. */
weir__tick weir__tick_rank(const weir_instance *process, uint64_t *deadline_ns);

/* Under the queue's flag: owes the visit to each open state that is not yet owed one. */
void weir__visits_owe(weir_instance *process, weir__visit visit);

/* The index of the next state that can have its visit now, or `state_count` if there is none. */
unsigned weir__visit_find(const weir_instance *process);

/* Under the flag: takes the visit that was found. */
weir__visit weir__visit_begin(weir_instance *process, unsigned index);

/* After the call: lets the state be owed another. */
void weir__visit_end(weir_instance *process, weir__state *state);

#endif
