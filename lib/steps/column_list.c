#include "column_list.h"

#include "values.h"

#include <string.h>

weir_status weir__column_list_add(weir_context *context, weir__column_list *list,
                                  const weir_node *node, const char *name, const char *from)
{
    weir__listed added = {name, name != from, {.name = from}, node};
    ptrdiff_t alike = weir_schema_find(&list->names, name);

    if (alike >= 0 && strcmp(list->items[alike].name, name) == 0)
        return weir_node_refuse(node, weir_context_error(context), "column \"%s\" is named twice",
                                name);
    weir_buffer_append(&list->memory, &added, sizeof added);
    list->items = (weir__listed *)list->memory.data;
    list->count = list->memory.size / sizeof added;
    return list->memory.failed ? WEIR_NO_MEMORY
                               : weir_schema_add(context, &list->names, name, WEIR_NULL);
}

void weir__column_list_free(weir__column_list *list)
{
    weir_buffer_free(&list->memory);
    weir_schema_free(&list->names);
    *list = (weir__column_list){0};
}

static weir_status read_entry(weir_context *context, weir__column_list *list, const weir_node *node,
                              const char *key)
{
    if (node->kind != WEIR_NODE_TEXT || *node->text == '\0')
        return weir_node_refuse(node, weir_context_error(context), "expected a column's name");
    return weir__column_list_add(context, list, node, key != NULL ? key : node->text, node->text);
}

weir_status weir__column_list_read(weir_context *context, weir__column_list *list,
                                   const weir_node *node)
{
    weir_status status = WEIR_OK;

    if (node == NULL)
        return WEIR_OK;
    if (node->kind == WEIR_NODE_TEXT)
        return read_entry(context, list, node, NULL);
    if (node->count == 0)
        return weir_node_refuse(node, weir_context_error(context), "expected at least one column");
    for (size_t i = 0; status == WEIR_OK && i < node->count; i++) {
        const weir_node *item = &node->items[i];
        status = node->kind == WEIR_NODE_MAP ? read_entry(context, list, item, item->key)
                                             : weir__column_list_read(context, list, item);
    }
    return status;
}

weir_status weir__listed_bind(weir_context *context, const weir__listed *column,
                              const weir_schema *schema, weir_value_type *type)
{
    ptrdiff_t index = -1;
    weir_status status =
        weir_schema_require(context, schema, column->node, column->from.name, &index);

    *type = index >= 0 ? schema->columns[index].type : WEIR_NULL;
    return status;
}

weir_status weir__bind_result(weir_context *context, const weir_schema *input, const char *from,
                              weir_schema *schema, const char *name, weir_value_type type)
{
    bool adds_path = schema != input && weir_schema_find_holder(input, from) >= 0;

    if (input->closed && strcmp(name, from) == 0 && weir_schema_find(input, from) < 0 && !adds_path)
        return WEIR_OK;

    bool computed = weir__is_computed(input, from);
    weir_status status =
        (schema == input ? weir_schema_set : weir_schema_add)(context, schema, name, type);
    if (status != WEIR_OK)
        return status;

    ptrdiff_t index = schema == input ? weir_schema_find(schema, name) : -1;
    schema->columns[index >= 0 ? (size_t)index : schema->count - 1].computed = computed;
    return WEIR_OK;
}

weir_status weir__bind_unchanged(weir_context *context, const weir_schema *input, const char *from,
                                 weir_schema *schema, const char *name)
{
    ptrdiff_t index = weir_schema_find(input, from);
    weir_status status = weir__bind_result(context, input, from, schema, name, WEIR_NULL);

    if (status == WEIR_OK && index >= 0) {
        weir_schema_column *added = &schema->columns[schema->count - 1];
        added->type = input->columns[index].type;
        added->not_null = input->columns[index].not_null;
        added->declared = input->columns[index].declared;
    }
    return status;
}

weir_status weir__column_list_bind(weir_context *context, const weir__column_list *list,
                                   const weir_schema *schema)
{
    weir_status status = WEIR_OK;
    weir_value_type type;

    for (size_t i = 0; status == WEIR_OK && i < list->count; i++)
        status = weir__listed_bind(context, &list->items[i], schema, &type);
    return status;
}

weir_texts weir__items_of(const weir_node *node)
{
    if (node == NULL)
        return (weir_texts){0};
    return node->kind == WEIR_NODE_LIST ? (weir_texts){node->items, node->count}
                                        : (weir_texts){node, 1};
}
