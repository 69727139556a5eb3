#include "node.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct weir__pooled {
    struct weir__pooled *older;
    max_align_t bytes[];
};

void *weir__pool_alloc(weir__pool *pool, size_t count, size_t size)
{
    if (size != 0 && count > (SIZE_MAX - sizeof(struct weir__pooled)) / size)
        return NULL;
    struct weir__pooled *pooled = calloc(1, sizeof *pooled + count * size);
    if (pooled == NULL)
        return NULL;
    pooled->older = pool->newest;
    pool->newest = pooled;
    return pooled->bytes;
}

char *weir__pool_text(weir__pool *pool, const char *text, size_t size)
{
    char *copy = weir__pool_alloc(pool, size + 1, 1);
    if (copy != NULL && size > 0)
        memcpy(copy, text, size);
    return copy;
}

char *weir__pool_format(weir__pool *pool, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return NULL;
    char *copy = weir__pool_text(pool, text, (size_t)size);
    free(text);
    return copy;
}

void weir__pool_free(weir__pool *pool)
{
    while (pool->newest != NULL) {
        struct weir__pooled *pooled = pool->newest;
        pool->newest = pooled->older;
        free(pooled);
    }
}

weir_node *weir__node_append(weir__pool *pool, weir_node *parent, weir_node item)
{
    weir_node *items = (weir_node *)parent->items;
    size_t count = parent->count;

    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0) {
        items = weir__pool_alloc(pool, count == 0 ? 1 : 2 * count, sizeof *items);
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
