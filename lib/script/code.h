/* Checking a user's Lua, and the states that a run's expressions share. */
#ifndef WEIR_SCRIPT_CODE_H
#define WEIR_SCRIPT_CODE_H

#include "state.h"

/** Lasts as long as the run. */
typedef struct weir__pool weir__pool;

/** The run's pool, which the first call makes. Not for use while records flow. */
weir_status weir__pool_find(weir_context *context, weir__pool **pool);

/** Any thread: as weir__state_call(), in a state that no other thread is using. */
weir_status weir__pool_call(weir__pool *pool, const char *function, weir__call *call);

/** Copies a piece of a node's text and checks its syntax, running none of it. If there is a `tree`
 *  it is filled as far as it can be. The code must be freed also if this fails. */
weir_status weir__code_compile(weir_context *context, weir__code *code, const char *kind,
                               const weir_node *node, const char *text, size_t size,
                               weir__tree *tree);

/** Likewise for the whole of a node, which is refused unless it is text. */
weir_status weir__code_compile_node(weir_context *context, weir__code *code, const char *kind,
                                    const weir_node *node);

/** Checks the code against the records that it will get, or against none if `schema` is NULL.
 *  Afterwards code->known has the columns that it may add too. Unless it is NULL, `*closed` says
 *  whether that covers all that it may send. */
weir_status weir__code_bind(weir_context *context, weir__code *code, const weir_schema *schema,
                            bool *closed);

void weir__code_free(weir__code *code);

#endif
