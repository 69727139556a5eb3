#include "node.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

weir_node *weir_node_append(weir_pool *pool, weir_node *parent, weir_node item)
{
    weir_node *items = (weir_node *)parent->items;
    size_t count = parent->count;

    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0) {
        items = weir_pool_alloc(pool, count == 0 ? 1 : 2 * count, sizeof *items);
        if (items == NULL)
            return NULL;
        if (count > 0)
            memcpy(items, parent->items, count * sizeof *items);
        parent->items = items;
    }
    items[parent->count++] = item;
    return &items[count];
}

const weir_node *weir_node_get(const weir_node *map, const char *key)
{
    if (map == NULL || map->kind != WEIR_NODE_MAP)
        return NULL;
    for (size_t i = 0; i < map->count; i++)
        if (strcmp(map->items[i].key, key) == 0)
            return &map->items[i];
    return NULL;
}

bool weir__node_is_blank(const weir_node *node)
{
    return node == NULL || (node->kind == WEIR_NODE_TEXT && !node->quoted && node->text[0] == '\0');
}

bool weir__node_is_null(const weir_node *node)
{
    return weir__node_is_blank(node) ||
           (node->kind == WEIR_NODE_TEXT && !node->quoted &&
            (strcmp(node->text, "~") == 0 || strcasecmp(node->text, "null") == 0));
}

const char *weir__node_kind_name(const weir_node *node)
{
    if (node->kind == WEIR_NODE_TEXT)
        return "text";
    return node->kind == WEIR_NODE_LIST ? "a list" : "a map";
}

weir_status weir_node_refuse(const weir_node *node, weir_error *error, const char *format, ...)
{
    char message[2 * WEIR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    if (node == NULL || node->file == NULL)
        return weir_error_set(error, WEIR_INVALID, "%s", message);
    return weir_error_set(error, WEIR_INVALID, "%s:%u: %s", node->file, node->line, message);
}

weir_status weir__node_refuse_unknown(const weir_node *node, weir_error *error, const char *what,
                                      const weir_nearest *nearest)
{
    if (nearest->best == NULL)
        return weir_node_refuse(node, error, "unknown %s \"%.200s\"", what, nearest->wanted);
    return weir_node_refuse(node, error, "unknown %s \"%.200s\"; the nearest is \"%s\"", what,
                            nearest->wanted, nearest->best);
}
