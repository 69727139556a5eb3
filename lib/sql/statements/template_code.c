/* The Lua in a template. */
#include "sql/connection/connection.h"
#include "template.h"

#include <string.h>

typedef struct compiler {
    weir_context *context;
    const weir_node *node;
    const weir_db_dialect *dialect;
    weir_pool *pool;
    weir_buffer scratch;
} compiler;

static weir_status evaluate_name(compiler *job, weir_expression *expression, const char **name)
{
    size_t max_name = job->dialect->max_name;
    weir_value value;

    weir_status status = weir_expression_bind(job->context, expression, NULL, NULL);
    if (status == WEIR_OK)
        status = weir_expression_evaluate(job->context, expression, NULL, &value, &job->scratch);
    if (status != WEIR_OK)
        return status == WEIR_FAILED ? WEIR_INVALID : status;
    *name = weir__pool_value(job->pool, &value);
    if (*name == NULL)
        return WEIR_NO_MEMORY;

    size_t size = strlen(*name);
    if (size == 0 || (value.type == WEIR_TEXT && size != value.size) ||
        (max_name != 0 && size > max_name))
        return weir_node_refuse(job->node, weir_context_error(job->context),
                                "NAME() gave \"%s\", which is empty, too long or holds a NUL",
                                *name);
    return WEIR_OK;
}

static weir_status compute_name(void *arg, weir_name code, const char **name)
{
    compiler *job = arg;
    weir_expression *expression;
    weir_status status =
        weir_expression_compile_part(job->context, job->node, code.text, code.size, &expression);

    if (status == WEIR_OK)
        status = evaluate_name(job, expression, name);
    weir_expression_free(expression);
    return status;
}

weir_status weir__sql_template_compile(weir_context *context, weir__sql_template *template,
                                       const weir_node *node, const weir_db_dialect *dialect,
                                       weir_pool *pool)
{
    compiler job = {context, node, dialect, pool, {0}};
    weir__sql_template_rules rules = {dialect, pool, compute_name, &job};
    weir_status status =
        weir__sql_template_parse(template, node, &rules, weir_context_error(context));

    weir_buffer_free(&job.scratch);
    for (size_t i = 0; i < template->marker_count && status == WEIR_OK; i++) {
        weir__marker *marker = &template->markers[i];
        if (marker->kind == WEIR__CODE)
            status = weir_expression_compile_part(context, node, marker->code.text,
                                                  marker->code.size, &marker->expression);
    }
    return status;
}

weir_status weir__marker_constant(weir_context *context, const weir__marker *marker,
                                  weir_pool *pool, weir_value *value)
{
    weir_buffer scratch = {0};
    weir_status status =
        weir_expression_evaluate(context, marker->expression, NULL, value, &scratch);

    if (status == WEIR_OK && weir_value_has_bytes(value)) {
        value->text = weir_pool_text(pool, value->text, value->size);
        status = value->text == NULL ? WEIR_NO_MEMORY : WEIR_OK;
    }
    weir_buffer_free(&scratch);
    return status;
}
