/* What a component may do to a schema with its context. This notes which columns the flow uses, so
 * that a source may leave the others unread.
 *
 * A column is used if a `bind` requires it by name, or if it reaches something that may look at any
 * column: a target, or a step without WEIR_STEP_NAMES_COLUMNS. Names are only ever added, and match
 * loosely, so any doubt ends in a column being read. */
#include "operator.h"

#include "record/schema.h"

weir_status weir_schema_add(weir_context *context, weir_schema *schema, const char *name,
                            weir_value_type type)
{
    weir_schema_column column = {.name = weir_context_text(context, name), .type = type};

    return column.name == NULL ? WEIR_NO_MEMORY : weir__schema_append(schema, column);
}

weir_status weir_schema_set(weir_context *context, weir_schema *schema, const char *name,
                            weir_value_type type)
{
    ptrdiff_t index = weir_schema_find(schema, name);

    if (index >= 0 && !schema->columns[index].stray) {
        weir_schema_forget(&schema->columns[index]);
        schema->columns[index].type = type;
        schema->columns[index].computed = true;
        return WEIR_OK;
    }
    if (index >= 0)
        weir_schema_remove(schema, (size_t)index);

    weir_status status = weir_schema_add(context, schema, name, type);
    if (status == WEIR_OK)
        schema->columns[schema->count - 1].computed = true;
    return status;
}

weir_status weir_schema_declare(weir_context *context, weir_schema *schema, size_t index,
                                const weir_declaration *declaration)
{
    weir_declaration *copy = weir__arena_take(&context->op->common->session->texts, sizeof *copy);

    if (copy == NULL)
        return WEIR_NO_MEMORY;
    *copy = *declaration;
    if (copy->name != NULL && ((copy->name = weir_context_text(context, copy->name)) == NULL ||
                               (copy->system = weir_context_text(context, copy->system)) == NULL))
        return WEIR_NO_MEMORY;
    schema->columns[index].declared = copy;
    return WEIR_OK;
}

static weir_status use_column(weir_context *context, const char *name)
{
    weir__usage *usage = &context->op->common->usage;

    if (!usage->is_binding || usage->uses_all || weir_schema_find(&usage->names, name) >= 0)
        return WEIR_OK;
    return weir_schema_add(context, &usage->names, name, WEIR_NULL);
}

weir_status weir_schema_require(weir_context *context, const weir_schema *schema,
                                const weir_node *node, const char *name, ptrdiff_t *index)
{
    ptrdiff_t found = weir_schema_find(schema, name);

    if (index != NULL)
        *index = found;

    ptrdiff_t holder = found < 0 ? weir_schema_find_holder(schema, name) : -1;
    if (holder >= 0)
        return use_column(context, schema->columns[holder].name);
    if (found >= 0 || !schema->closed || context->op->common->lenient)
        return use_column(context, name);
    return weir__schema_refuse(schema, node != NULL ? node : weir_context_node(context), name,
                               &context->error);
}

weir_status weir_schema_require_all(weir_context *context, const weir_schema *schema)
{
    weir__usage *usage = &context->op->common->usage;
    weir_status status = WEIR_OK;

    if (usage->is_binding && !schema->closed)
        usage->uses_all = true;
    for (size_t i = 0; i < schema->count && status == WEIR_OK; i++)
        status = use_column(context, schema->columns[i].name);
    return status;
}

bool weir_context_uses_column(const weir_context *context, const char *name)
{
    const weir__common *common = context->op->common;

    /* Positions hold hashes of whole records, which must not change when the job does. */
    return common->usage.uses_all || common->tracking.inputs != NULL ||
           weir_schema_find(&common->usage.names, name) >= 0;
}
