/* What the flow does to schemas, beyond what components may. */
#ifndef WEIR_RECORD_SCHEMA_H
#define WEIR_RECORD_SCHEMA_H

#include <weir/schema.h>

/** The column's name must outlive the schema. */
weir_status weir__schema_append(weir_schema *schema, weir_schema_column column);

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
