/* Other shapes in which people write options: by column, or as a list of maps. Each applies only
 * where the component's table has no meaning for what was written, and what cannot be placed is
 * left for the table to refuse. */
#include "planner.h"

#include "options/options.h"

static bool is_by_column(const weir_option *table, const char *key)
{
    const weir_option *option = weir_option_find(table, key);

    return option != NULL && (option->flags & WEIR_OPTION_BY_COLUMN);
}

/* Whether it is a map like {range: [1, 5], required: true}, apart from the entry `besides`. */
static bool is_for_one_column(const weir_option *table, const weir_node *map,
                              const weir_node *besides)
{
    if (map->kind != WEIR_NODE_MAP || map->count == (besides != NULL))
        return false;
    for (size_t i = 0; i < map->count; i++)
        if (&map->items[i] != besides && !is_by_column(table, map->items[i].key))
            return false;
    return true;
}

typedef struct rewriting {
    weir_pool *pool;
    const weir_option *table;
    weir_node made;
    const weir_node *repeated;
    bool failed;
} rewriting;

/* An option that goes by column may be given many times, and becomes a list of them all. */
static void put(rewriting *work, weir_node item)
{
    const weir_option *option = weir_option_find(work->table, item.key);
    weir_node *into = &work->made;

    item.key = option != NULL ? option->name : item.key;
    if (option != NULL && (option->flags & WEIR_OPTION_BY_COLUMN) && !weir__node_is_blank(&item)) {
        into = (weir_node *)weir_node_get(&work->made, item.key);
        if (into == NULL)
            into = weir_node_append(
                work->pool, &work->made,
                (weir_node){WEIR_NODE_LIST, item.key, .file = item.file, .line = item.line});
    }
    work->failed |= into == NULL || weir_node_append(work->pool, into, item) == NULL;
}

/* Turns `column: {rule: value}` into `rule: {column: value}`. */
static void put_for_column(rewriting *work, const char *column, const weir_node *rules,
                           const weir_node *besides)
{
    for (size_t i = 0; i < rules->count; i++) {
        weir_node value = rules->items[i];
        weir_node map = {WEIR_NODE_MAP, value.key, .file = value.file, .line = value.line};
        if (&rules->items[i] == besides)
            continue;
        value.key = column;
        work->failed |= weir_node_append(work->pool, &map, value) == NULL;
        put(work, map);
    }
}

static void put_all(rewriting *work, const weir_node *map)
{
    const weir_node *column = weir_node_get(map, "column");

    if (column != NULL && column->kind == WEIR_NODE_TEXT &&
        is_for_one_column(work->table, map, column)) {
        put_for_column(work, column->text, map, column);
        return;
    }
    for (size_t i = 0; i < map->count; i++) {
        const weir_node *item = &map->items[i];
        const weir_option *option = weir_option_find(work->table, item->key);
        if (option == NULL && is_for_one_column(work->table, item, NULL))
            put_for_column(work, item->key, item, NULL);
        else if (option != NULL && !(option->flags & WEIR_OPTION_BY_COLUMN) &&
                 weir_node_get(&work->made, option->name) != NULL)
            work->repeated = item;
        else
            put(work, *item);
    }
}

static bool is_list_of_maps(const weir_node *node)
{
    for (size_t i = 0; i < node->count; i++)
        if (node->items[i].kind != WEIR_NODE_MAP)
            return false;
    return node->kind == WEIR_NODE_LIST && node->count > 0;
}

static bool goes_by_column(const weir_option *table)
{
    for (const weir_option *option = table; option != NULL && option->name != NULL; option++)
        if (option->flags & WEIR_OPTION_BY_COLUMN)
            return true;
    return false;
}

weir_status weir__plan_resolve_aliases(weir__planner *planner, const weir_component *about,
                                       weir_node *options)
{
    rewriting work = {
        planner->pool, about->options,
        .made = {WEIR_NODE_MAP, options->key, .file = options->file, .line = options->line}};

    if (is_list_of_maps(options) && goes_by_column(about->options)) {
        for (size_t i = 0; i < options->count; i++)
            put_all(&work, &options->items[i]);
    } else if (options->kind == WEIR_NODE_MAP &&
               weir__option_for_whole(about->options, options) == NULL) {
        put_all(&work, options);
    } else {
        return WEIR_OK;
    }
    if (work.repeated != NULL)
        return weir_node_refuse(work.repeated, planner->error,
                                "%s is given twice; give it once, with a list if it takes one",
                                weir_option_find(about->options, work.repeated->key)->name);
    *options = work.made;
    return work.failed ? weir_error_no_memory(planner->error) : WEIR_OK;
}
