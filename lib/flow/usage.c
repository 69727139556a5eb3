#include "usage.h"

#include "flow/operators/operator.h"

weir_status weir__usage_add(weir_context *context, const char *name)
{
    weir__usage *usage = &context->op->common->usage;

    if (!usage->is_binding || usage->uses_all || weir_schema_find(&usage->names, name) >= 0)
        return WEIR_OK;
    return weir_schema_add(context, &usage->names, name, WEIR_NULL);
}

weir_status weir_schema_require_all(weir_context *context, const weir_schema *schema)
{
    weir__usage *usage = &context->op->common->usage;
    weir_status status = WEIR_OK;

    if (usage->is_binding && !schema->closed)
        usage->uses_all = true;
    for (size_t i = 0; i < schema->count && status == WEIR_OK; i++)
        status = weir__usage_add(context, schema->columns[i].name);
    return status;
}

bool weir_context_uses_column(const weir_context *context, const char *name)
{
    const weir__common *common = context->op->common;

    /* Positions hold hashes of whole records, which must not change when the job does. */
    return common->usage.uses_all || common->tracking.inputs != NULL ||
           weir_schema_find(&common->usage.names, name) >= 0;
}
