#include "user_code.h"

#include <stdlib.h>
#include <string.h>

static unsigned line_of(const weir_node *node, const char *piece)
{
    unsigned line = node->text_line != 0 ? node->text_line : node->line;
    size_t offset = (uintptr_t)piece - (uintptr_t)node->text;

    if (node->text != NULL && offset <= strlen(node->text))
        for (size_t i = 0; i < offset; i++)
            line += node->text[i] == '\n';
    return line;
}

weir_status weir__code_compile(weir_context *context, weir__code *code, const char *kind,
                               const weir_node *node, const char *text, size_t size,
                               weir__tree *tree)
{
    weir__state_pool *pool;
    weir_status status = weir__state_pool_find(context, &pool);

    if (status != WEIR_OK)
        return status;
    *code = (weir__code){.kind = kind, .size = size, .id = weir__state_pool_number(pool)};
    if (node != NULL) {
        code->file = node->file;
        code->line = line_of(node, text);
    }
    code->text = malloc(size + 1);
    if (code->text == NULL)
        return weir_error_no_memory(weir_context_error(context));
    memcpy(code->text, text, size);
    weir__call call = {.context = context, .code = code, .tree = tree};
    return weir__state_pool_call(pool, "compile", &call);
}

weir_status weir__code_compile_node(weir_context *context, weir__code *code, const char *kind,
                                    const weir_node *node)
{
    if (node->kind != WEIR_NODE_TEXT)
        return weir_node_refuse(node, weir_context_error(context),
                                "expected Lua, as text; write it as a block, after a |");
    return weir__code_compile(context, code, kind, node, node->text, strlen(node->text), NULL);
}

static weir_status call_in_pool(const char *function, weir__call *call)
{
    weir__state_pool *pool;
    weir_status status = weir__state_pool_find(call->context, &pool);

    return status == WEIR_OK ? weir__state_pool_call(pool, function, call) : status;
}

weir_status weir__code_bind(weir_context *context, weir__code *code, const weir_schema *schema)
{
    weir__call call = {.context = context, .code = code, .schema = schema};

    if (weir__known_columns_set(context, &code->known, schema) != WEIR_OK)
        return weir_error_no_memory(weir_context_error(context));
    return call_in_pool("bind", &call);
}

weir_status weir__code_bind_script(weir_context *context, weir__code *code, weir_schema *schema)
{
    weir__call call = {.context = context, .code = code, .changed_schema = schema};
    weir_status status = call_in_pool("add_written", &call);

    if (status == WEIR_OK)
        status = weir__code_bind(context, code, schema);
    return status == WEIR_OK ? call_in_pool("add_sent", &call) : status;
}

void weir__code_free(weir__code *code)
{
    free(code->text);
    *code = (weir__code){0};
}
