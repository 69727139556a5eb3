/* Building trees of weir_node. A tree lies in a pool, and goes when the pool does. */
#ifndef WEIR_RECORD_NODE_H
#define WEIR_RECORD_NODE_H

#include <weir/options.h>

/** Allocations that are freed together. All zeros is an empty pool. One thread at a time. */
typedef struct weir__pool {
    struct weir__pooled *newest;
} weir__pool;

/** Room for `count` zeroed items, perhaps none. NULL if memory ran out. */
void *weir__pool_alloc(weir__pool *pool, size_t count, size_t size);
/** A copy of the bytes, with a NUL after them. */
char *weir__pool_text(weir__pool *pool, const char *text, size_t size);
char *weir__pool_format(weir__pool *pool, const char *format, ...) WEIR_PRINTF(2, 3);
void weir__pool_free(weir__pool *pool);

/** Adds a copy of `item` to a list or map whose items, if any, were all added by this call. The
 *  items may move. Returns the copy, or NULL if memory ran out. */
weir_node *weir__node_append(weir__pool *pool, weir_node *parent, weir_node item);

/** Whether the node is absent, or is a key with nothing after it. */
bool weir__node_is_blank(const weir_node *node);

/** Whether it is blank, or YAML's `null` or `~`. Among options those are text, as in `nulls`. */
bool weir__node_is_null(const weir_node *node);

/** "text", "a list" or "a map", for messages. */
const char *weir__node_kind_name(const weir_node *node);

/** Refuses `nearest->wanted` as an unknown `what`, such as "step", and names the nearest. */
weir_status weir__node_refuse_unknown(const weir_node *node, weir_error *error, const char *what,
                                      const weir_nearest *nearest);

#endif
