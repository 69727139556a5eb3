/* Judging the nodes of a job. */
#ifndef WEIR_OPTIONS_NODE_H
#define WEIR_OPTIONS_NODE_H

#include <weir/pool.h>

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
