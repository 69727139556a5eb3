/* Which columns a flow uses, so that a source may leave the others unread.
 *
 * A column is used if a `bind` requires it by name, or if it reaches something that may look at any
 * column: a target, or a step without WEIR_STEP_NAMES_COLUMNS. Names are only ever added, and match
 * loosely, so any doubt ends in a column being read. */
#ifndef WEIR_FLOW_USAGE_H
#define WEIR_FLOW_USAGE_H

#include <weir/schema.h>

/** Changed only while the flow binds. All zeros uses nothing. */
typedef struct weir__usage {
    bool is_binding;
    bool uses_all;
    weir_schema names; /* of which no two are alike */
} weir__usage;

/** Does nothing outside a binding. */
weir_status weir__usage_add(weir_context *context, const char *name);

#endif
