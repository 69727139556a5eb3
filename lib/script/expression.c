/* An expression is tried as a tree in C, and goes to Lua for the records that the tree leaves. */
#include "expression_tree.h"
#include "record/block.h"
#include "user_code.h"

#include <stdlib.h>
#include <string.h>

struct weir_expression {
    weir__code code;
    weir__tree *tree;
    weir__state_pool *pool;
};

weir_status weir_expression_compile_part(weir_context *context, const weir_node *node,
                                         const char *text, size_t size,
                                         weir_expression **expression)
{
    weir_expression *made = calloc(1, sizeof *made);

    *expression = NULL;
    if (made == NULL || (made->tree = weir__tree_create()) == NULL) {
        free(made);
        return weir_error_no_memory(weir_context_error(context));
    }
    weir_status status = weir__state_pool_find(context, &made->pool);
    if (status == WEIR_OK)
        status =
            weir__code_compile(context, &made->code, "expression", node, text, size, made->tree);
    if (status == WEIR_OK)
        *expression = made;
    else
        weir_expression_free(made);
    return status;
}

weir_status weir_expression_compile(weir_context *context, const weir_node *node,
                                    weir_expression **expression)
{
    *expression = NULL;
    if (node->kind != WEIR_NODE_TEXT)
        return weir_node_refuse(node, weir_context_error(context),
                                "expected a Lua expression; one that starts with { or [, or holds "
                                "a colon and a space, needs quotes around it");
    return weir_expression_compile_part(context, node, node->text, strlen(node->text), expression);
}

void weir_expression_free(weir_expression *expression)
{
    if (expression == NULL)
        return;
    weir__code_free(&expression->code);
    weir__tree_destroy(expression->tree);
    free(expression);
}

weir_status weir_expression_bind(weir_context *context, weir_expression *expression,
                                 const weir_schema *schema, weir_value_type *type)
{
    if (type != NULL)
        *type = weir__tree_is_whole(expression->tree) ? weir__tree_type(expression->tree, schema)
                                                      : WEIR_NULL;
    /* Code that is not wholly a tree might read any column, as r[name] does, so it requires them
     * all. */
    if (schema != NULL && !weir__tree_is_whole(expression->tree) &&
        weir_schema_require_all(context, schema) != WEIR_OK)
        return weir_error_no_memory(weir_context_error(context));
    return weir__code_bind(context, &expression->code, schema);
}

static weir__call call_for(weir_context *context, const weir_expression *expression,
                           weir_record *const *records, size_t count)
{
    return (weir__call){
        .context = context, .code = &expression->code, .records = records, .record_count = count};
}

weir_status weir_expression_test(weir_context *context, weir_expression *expression,
                                 const weir_record *record, bool *holds)
{
    weir__workspace workspace;
    weir_value value;

    workspace.spare = (weir_buffer){0};
    weir__tree_evaluate(expression->tree, &record, 1, &workspace, &value);
    if (workspace.spare.data != NULL)
        weir_buffer_free(&workspace.spare);
    if (value.type != WEIR__UNANSWERED) {
        *holds = weir__is_true(&value);
        return WEIR_OK;
    }
    weir_record *only = (weir_record *)record;
    weir__call call = call_for(context, expression, &only, record != NULL);
    weir_status status = weir__state_pool_call(expression->pool, "test", &call);
    *holds = call.answer;
    return status;
}

weir_status weir_expression_evaluate(weir_context *context, weir_expression *expression,
                                     const weir_record *record, weir_value *value,
                                     weir_buffer *scratch)
{
    weir__workspace workspace;

    workspace.spare = *scratch;
    weir__tree_evaluate(expression->tree, &record, 1, &workspace, value);
    *scratch = workspace.spare;
    scratch->size = 0;
    if (value->type == WEIR__UNANSWERED) {
        weir_record *only = (weir_record *)record;
        weir__call call = call_for(context, expression, &only, record != NULL);
        call.scratch = scratch;
        weir_status status = weir__state_pool_call(expression->pool, "evaluate", &call);
        *value = call.value;
        return status;
    }
    if (workspace.used > 0 && weir_value_has_bytes(value) && value->size > 0) {
        weir_buffer_append(scratch, value->text, value->size);
        value->text = scratch->data;
    } else if (weir_value_has_bytes(value) && value->size == 0) {
        value->text = "";
    }
    return scratch->failed ? weir_error_no_memory(weir_context_error(context)) : WEIR_OK;
}

/* These store each result in `column`, or without one drop the records for which it is false. */

static weir_status apply_in_lua(weir_context *context, weir_expression *expression,
                                weir_column *column, weir_record **records, size_t count)
{
    weir__call call = call_for(context, expression, records, count);

    call.column = column;
    return weir__state_pool_call(expression->pool, column != NULL ? "store" : "filter", &call);
}

static weir_status apply_results(weir_context *context, const weir_value *results,
                                 weir_column *column, weir_record **records, size_t count)
{
    if (column != NULL && weir__records_set_copies(records, count, column, results) != WEIR_OK)
        return weir_error_no_memory(weir_context_error(context));
    for (size_t i = 0; column == NULL && i < count; i++)
        if (!weir__is_true(&results[i]))
            weir_record_drop(records[i]);
    return WEIR_OK;
}

static weir_status apply_to_batch(weir_context *context, weir_expression *expression,
                                  weir_column *column, weir_record **records, size_t count)
{
    weir_value results[WEIR__TREE_BATCH];
    weir_status status = WEIR_OK;
    weir__workspace workspace;

    workspace.spare = (weir_buffer){0};
    weir__tree_evaluate(expression->tree, (const weir_record *const *)records, count, &workspace,
                        results);
    for (size_t at = 0, end = 0; status == WEIR_OK && at < count; at = end) {
        bool for_lua = results[at].type == WEIR__UNANSWERED;
        while (end < count && (results[end].type == WEIR__UNANSWERED) == for_lua)
            end++;
        status = for_lua ? apply_in_lua(context, expression, column, records + at, end - at)
                         : apply_results(context, results + at, column, records + at, end - at);
    }
    weir_buffer_free(&workspace.spare);
    return status;
}

static weir_status apply(weir_context *context, weir_expression *expression, weir_column *column,
                         weir_record **records, size_t count)
{
    weir_status status = WEIR_OK;

    if (count > 0 && !weir__tree_is_whole(expression->tree))
        return apply_in_lua(context, expression, column, records, count);
    for (size_t at = 0; status == WEIR_OK && at < count; at += WEIR__TREE_BATCH)
        status = apply_to_batch(context, expression, column, records + at,
                                count - at < WEIR__TREE_BATCH ? count - at : WEIR__TREE_BATCH);
    return status;
}

weir_status weir_expression_filter(weir_context *context, weir_expression *expression,
                                   weir_record **records, size_t count)
{
    return apply(context, expression, NULL, records, count);
}

weir_status weir_expression_store(weir_context *context, weir_expression *expression,
                                  weir_column *column, weir_record **records, size_t count)
{
    return apply(context, expression, column, records, count);
}

weir_status weir_expression_bind_counts(weir_context *context, weir_expression *expression,
                                        const weir_named_count *counts, size_t count)
{
    weir__call call = call_for(context, expression, NULL, 0);

    call.counts = counts;
    call.count_count = count;
    return weir__state_pool_call(expression->pool, "bind", &call);
}

weir_status weir_expression_test_counts(weir_context *context, weir_expression *expression,
                                        const weir_named_count *counts, size_t count, bool *holds)
{
    weir__call call = call_for(context, expression, NULL, 0);

    call.counts = counts;
    call.count_count = count;
    weir_status status = weir__state_pool_call(expression->pool, "test", &call);
    *holds = call.answer;
    return status;
}
