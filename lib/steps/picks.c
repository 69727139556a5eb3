#include "picks.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* A hash table follows the items in their allocation. Its slots hold a position plus one, or 0. */
static uint32_t *slot_of(const weir__picks *picks, const char *name)
{
    uint32_t *slots = (uint32_t *)(picks->items + picks->room);
    size_t mask = 2 * picks->room - 1, at = XXH3_64bits(name, strlen(name)) & mask;

    while (slots[at] != 0 && strcmp(picks->items[slots[at] - 1].name, name) != 0)
        at = (at + 1) & mask;
    return &slots[at];
}

static bool grow(weir__picks *picks)
{
    size_t room = picks->room == 0 ? 8 : 2 * picks->room;
    weir__pick *items = reallocarray(picks->items, room, sizeof *items + 2 * sizeof(uint32_t));

    if (items == NULL)
        return false;
    picks->items = items;
    picks->room = room;
    memset(items + room, 0, 2 * room * sizeof(uint32_t));
    for (size_t i = 0; i < picks->count; i++)
        *slot_of(picks, items[i].name) = (uint32_t)i + 1;
    return true;
}

weir_status weir__picks_add(weir_context *context, weir__picks *picks, const weir_node *node,
                            const char *name, const char *from)
{
    if (picks->count == picks->room && !grow(picks))
        return WEIR_NO_MEMORY;

    uint32_t *slot = slot_of(picks, name);
    if (*slot != 0)
        return weir_node_refuse(node, weir_context_error(context), "column \"%s\" is named twice",
                                name);
    picks->items[picks->count++] = (weir__pick){name, name != from, {.name = from}, node};
    *slot = (uint32_t)picks->count;
    return WEIR_OK;
}

static weir_status read_entry(weir_context *context, weir__picks *picks, const weir_node *node,
                              const char *key)
{
    if (node->kind != WEIR_NODE_TEXT || *node->text == '\0')
        return weir_node_refuse(node, weir_context_error(context), "expected a column's name");
    return weir__picks_add(context, picks, node, key != NULL ? key : node->text, node->text);
}

weir_status weir__picks_read(weir_context *context, weir__picks *picks, const weir_node *node)
{
    weir_status status = WEIR_OK;

    if (node == NULL)
        return WEIR_OK;
    if (node->kind == WEIR_NODE_TEXT)
        return read_entry(context, picks, node, NULL);
    if (node->count == 0)
        return weir_node_refuse(node, weir_context_error(context), "expected at least one column");
    for (size_t i = 0; status == WEIR_OK && i < node->count; i++) {
        const weir_node *item = &node->items[i];
        status = node->kind == WEIR_NODE_MAP ? read_entry(context, picks, item, item->key)
                                             : weir__picks_read(context, picks, item);
    }
    return status;
}

weir_status weir__pick_bind(weir_context *context, const weir__pick *pick,
                            const weir_schema *schema, weir_type *type)
{
    ptrdiff_t index = -1;
    weir_status status = weir_schema_require(context, schema, pick->node, pick->from.name, &index);

    *type = index >= 0 ? schema->columns[index].type : WEIR_NULL;
    return status;
}

weir_status weir__bind_result(weir_context *context, const weir_schema *input, const char *from,
                              weir_schema *schema, const char *name, weir_type type)
{
    if (input->closed && strcmp(name, from) == 0 && weir_schema_find(input, from) < 0)
        return WEIR_OK;
    return (schema == input ? weir_schema_set : weir_schema_add)(context, schema, name, type);
}

weir_status weir__picks_bind(weir_context *context, const weir__picks *picks,
                             const weir_schema *schema)
{
    weir_status status = WEIR_OK;
    weir_type type;

    for (size_t i = 0; status == WEIR_OK && i < picks->count; i++)
        status = weir__pick_bind(context, &picks->items[i], schema, &type);
    return status;
}

bool weir__is_blank(const weir_value *value)
{
    const char *text = value->text;
    size_t size = value->size;

    if (value->type != WEIR_TEXT)
        return value->type == WEIR_NULL;
    weir_text_trim(&text, &size);
    return size == 0;
}

weir_texts weir__items_of(const weir_node *node)
{
    if (node == NULL)
        return (weir_texts){0};
    return node->kind == WEIR_NODE_LIST ? (weir_texts){node->items, node->count}
                                        : (weir_texts){node, 1};
}
