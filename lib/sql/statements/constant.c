#include "constant.h"

weir_status weir__constant_sql_compile(weir_context *context, weir__constant_sql *sql,
                                       const weir_node *node, const char *what,
                                       const weir_db_dialect *dialect, weir_pool *pool)
{
    const weir__sql_template *template = &sql->template;
    weir_status status = weir__sql_template_compile(context, &sql->template, node, dialect, pool);

    if (status != WEIR_OK)
        return status;

    bool is_plain = template->clause_count == 1;
    for (size_t i = 0; i < template->marker_count; i++)
        is_plain &= template->markers[i].kind == WEIR__CODE;
    if (!is_plain)
        return weir_node_refuse(node, weir_context_error(context),
                                "%s has no record, so its only markers are <<< CODE >>> and NAME()",
                                what);
    sql->parameters = weir_pool_alloc(pool, template->marker_count, sizeof(weir_value));
    if (sql->parameters == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < template->marker_count && status == WEIR_OK; i++) {
        status = weir_expression_bind(context, template->markers[i].expression, NULL, NULL);
        if (status == WEIR_OK)
            status =
                weir__marker_constant(context, &template->markers[i], pool, &sql->parameters[i]);
    }
    return status;
}
