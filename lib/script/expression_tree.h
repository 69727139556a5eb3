/* The common expressions, evaluated in C. A tree gives the result that Lua would, or gives up and
 * leaves that record to Lua, which is also where every error is raised. */
#ifndef WEIR_SCRIPT_EXPRESSION_TREE_H
#define WEIR_SCRIPT_EXPRESSION_TREE_H

#include <weir/schema.h>

typedef struct weir__tree weir__tree;

/** NULL if memory ran out. */
weir__tree *weir__tree_create(void);
void weir__tree_destroy(weir__tree *tree);

/** Adds a node after its operands, which are earlier results of this call, or -1. `value` is that
 *  of a "constant", the name of a "column", or the pattern of a "match". The last node is the
 * "result". Returns -1 if the tree cannot take the node. */
int weir__tree_add(weir__tree *tree, const char *spelling, int left, int right,
                   const weir_value *value);

bool weir__tree_is_whole(const weir__tree *tree);

/** The type that a whole tree's result has unless it is null, or WEIR_NULL if that varies. */
weir_value_type weir__tree_type(const weir__tree *tree, const weir_schema *schema);

enum { WEIR__TREE_BATCH = 64, WEIR__TREE_ROOM = 32 << 10 };

/** The type of a result that is left to Lua. */
enum { WEIR__UNANSWERED = UINT8_MAX };

/** Where an evaluation keeps the text that it makes. Only `spare` needs zeroing, and freeing. */
typedef struct weir__workspace {
    weir_buffer spare;
    size_t used;
    char room[WEIR__TREE_ROOM];
} weir__workspace;

/** Any thread: a result for each of up to WEIR__TREE_BATCH records. Their bytes lie in the records,
 *  the tree or the workspace. A lone record may be NULL. */
void weir__tree_evaluate(weir__tree *tree, const weir_record *const *records, size_t count,
                         weir__workspace *workspace, weir_value *results);

static inline bool weir__is_true(const weir_value *value)
{
    return value->type != WEIR_NULL && (value->type != WEIR_BOOLEAN || value->integer != 0);
}

#endif
