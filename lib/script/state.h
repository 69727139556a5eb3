/* Lua states, and a user's code in them. */
#ifndef WEIR_SCRIPT_STATE_H
#define WEIR_SCRIPT_STATE_H

#include "bindings.h"

/** A Lua state with weir's support code loaded. One thread uses it at a time. */
typedef struct weir__lua_state weir__lua_state;

/** Runs the function of lua/main.lua with that name, making the state first if `*kept` is NULL.
 *  Results come back in `*call`; a failure's message is left in its context. */
weir_status weir__lua_state_call(weir__lua_state **kept, const char *function, weir__call *call);

/** `state` may be NULL. */
void weir__lua_state_close(weir__lua_state *state);

#endif
