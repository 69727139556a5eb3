/* The Lua states in which a run's code is checked and its expressions are evaluated. */
#ifndef WEIR_SCRIPT_STATE_POOL_H
#define WEIR_SCRIPT_STATE_POOL_H

#include "state.h"

/** Lasts as long as the run. */
typedef struct weir__state_pool weir__state_pool;

/** The run's pool, which the first call makes. Not for use while records flow. */
weir_status weir__state_pool_find(weir_context *context, weir__state_pool **pool);

/** Any thread: as weir__lua_state_call(), in a state that no other thread is using. */
weir_status weir__state_pool_call(weir__state_pool *pool, const char *function, weir__call *call);

/** A new number for a piece of code, by which the states remember it. Not while records flow. */
unsigned weir__state_pool_number(weir__state_pool *pool);

#endif
