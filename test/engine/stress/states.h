/* The state of a call slot or partition in a random pipeline, and the hooks that visit it. */
#ifndef TEST_STATES_H
#define TEST_STATES_H

#include "trial.h"

typedef struct state state;

/* Around each call on a state. They check that it overlaps no other. */
state *state_enter(trial_node *node);
void state_leave(trial_node *node, state *state);

/* Settles the item. A tick or `worker_finish` later sends another with its value. */
void state_keep(trial_node *node, state *state, item kept);

weir_worker_open state_open;
weir_worker_close state_close;
weir_hook state_tick, state_finish;

#endif
