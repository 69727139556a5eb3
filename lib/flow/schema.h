/* What the flow does to schemas, beyond what components may. */
#ifndef WEIR_FLOW_SCHEMA_H
#define WEIR_FLOW_SCHEMA_H

#include <weir/schema.h>

/** Widens `schema` to describe the records of `other` too. */
weir_status weir__schema_merge(weir_schema *schema, const weir_schema *other);

/** Adds, as strays, the columns of `other` that `schema` lacks. A column of both keeps its
 *  declaration only if they agree on it. */
weir_status weir__schema_add_strays(weir_schema *schema, const weir_schema *other);
void weir__schema_remove_strays(weir_schema *schema);

/** Says why the schema has no column of that name. */
weir_status weir__schema_refuse(const weir_schema *schema, const weir_node *node, const char *name,
                                weir_error *error);

#endif
