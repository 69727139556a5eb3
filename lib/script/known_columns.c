#include "known_columns.h"

#include <stdlib.h>
#include <string.h>

static const char LATEST_LIST[] = "known columns";

static void destroy_list(void *list)
{
    weir_schema_free(list);
    free(list);
}

static weir_status start_list(weir_context *context, const weir_schema *schema, weir_schema **list)
{
    *list = calloc(1, sizeof **list);
    if (*list == NULL || weir_context_share(context, LATEST_LIST, *list, destroy_list) != WEIR_OK)
        return WEIR_NO_MEMORY;
    return weir_schema_copy(*list, schema);
}

static bool has_exactly(const weir_schema *schema, const char *name)
{
    ptrdiff_t index = weir_schema_find(schema, name);

    return index >= 0 && strcmp(schema->columns[index].name, name) == 0;
}

/* How many columns at the start are the very same, and so need not be looked for. */
static size_t common_start(const weir_schema *a, const weir_schema *b)
{
    size_t count = 0;

    while (count < a->count && count < b->count && a->columns[count].name == b->columns[count].name)
        count++;
    return count;
}

/* Gives a list of exactly the schema's names, in any order. The latest list is reused if adding
 * names to it is enough. */
static weir_status find_list(weir_context *context, const weir_schema *schema, weir_schema **found)
{
    weir_schema *list = *found = weir_context_shared(context, LATEST_LIST);

    if (list == NULL)
        return start_list(context, schema, found);
    size_t same = common_start(list, schema);
    for (size_t i = same; i < list->count; i++)
        if (!has_exactly(schema, list->columns[i].name))
            return start_list(context, schema, found);

    for (size_t i = same; i < schema->count; i++) {
        const char *name = schema->columns[i].name;
        if (has_exactly(list, name))
            continue;
        if (weir_schema_add(context, list, name, WEIR_NULL) != WEIR_OK)
            return WEIR_NO_MEMORY;
        list->columns[list->count - 1].name = name; /* not its copy, for common_start() */
    }
    return WEIR_OK;
}

weir_status weir__known_columns_set(weir_context *context, weir__known_columns *known,
                                    const weir_schema *schema)
{
    weir_schema *list = NULL;

    *known = (weir__known_columns){0};
    if (schema == NULL || !schema->closed)
        return WEIR_OK;
    weir_status status = find_list(context, schema, &list);
    if (status == WEIR_OK)
        *known = (weir__known_columns){list, list->count};
    return status;
}

weir_status weir__known_columns_require(weir_context *context, const weir__known_columns *known,
                                        const char *name)
{
    weir_schema own = {.columns = known->list->columns, .count = known->count, .closed = true};
    ptrdiff_t index = weir_schema_find(known->list, name);

    /* Only the whole list has an index, so it is asked first. */
    if (index >= 0 && (size_t)index < known->count)
        return WEIR_OK;
    return weir_schema_require(context, &own, NULL, name, NULL);
}
