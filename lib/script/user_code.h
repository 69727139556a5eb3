/* Checking a user's Lua before any of it runs. */
#ifndef WEIR_SCRIPT_USER_CODE_H
#define WEIR_SCRIPT_USER_CODE_H

#include "state_pool.h"

/** Copies a piece of a node's text and checks its syntax, running none of it. If there is a `tree`
 *  it is filled as far as it can be. The code must be freed also if this fails. */
weir_status weir__code_compile(weir_context *context, weir__code *code, const char *kind,
                               const weir_node *node, const char *text, size_t size,
                               weir__tree *tree);

/** Likewise for the whole of a node, which is refused unless it is text. */
weir_status weir__code_compile_node(weir_context *context, weir__code *code, const char *kind,
                                    const weir_node *node);

/** Checks the code against the records that it will get, or against none if `schema` is NULL. */
weir_status weir__code_bind(weir_context *context, weir__code *code, const weir_schema *schema);

/** Likewise for code that may change records, and makes the schema that of what it sends. */
weir_status weir__code_bind_script(weir_context *context, weir__code *code, weir_schema *schema);

void weir__code_free(weir__code *code);

#endif
