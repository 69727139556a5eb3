#include "memory_store.h"

#include <stdlib.h>
#include <string.h>

/* The run's latest of each is shared under these names, and leads to the rest. */
static const char SHARED_NAME[] = "memory stores", SHARED_USES[] = "uses of memory stores";

static void destroy_uses(void *object)
{
    weir__store_uses *uses = object;

    weir_schema_free(&uses->columns);
    free(uses);
}

weir_status weir__store_uses_of(weir_context *context, const char *name, weir__store_uses **uses)
{
    weir__store_uses *latest = weir_context_shared(context, SHARED_USES);

    for (*uses = latest; *uses != NULL; *uses = (*uses)->next)
        if (strcmp((*uses)->name, name) == 0)
            return WEIR_OK;
    if ((*uses = malloc(sizeof **uses)) == NULL)
        return WEIR_NO_MEMORY;
    **uses = (weir__store_uses){.name = name, .next = latest};
    return weir_context_share(context, SHARED_USES, *uses, destroy_uses);
}

/* Two names that differ only in case may find different columns, so both are kept. */
weir_status weir__store_uses_add(weir_context *context, weir__store_uses *uses, const char *column)
{
    ptrdiff_t found = weir_schema_find(&uses->columns, column);

    if (found >= 0 && strcmp(uses->columns.columns[found].name, column) == 0)
        return WEIR_OK;
    return weir_schema_add(context, &uses->columns, column, WEIR_NULL);
}

static void free_records(weir__store *store)
{
    weir__memory_table_free(&store->table);
    for (size_t i = 0; i < WEIR__MOST_PARTITIONS; i++)
        weir__bytes_free(&store->records[i]);
    weir_spill_destroy(store->records_spill);
    store->records_spill = NULL;
    store->filled = false;
}

static void destroy(void *object)
{
    weir__store *store = object;

    free_records(store);
    weir_spill_destroy(store->packer);
    weir_schema_free(&store->schema);
    weir__column_list_free(&store->key);
    free(store->key_types);
    free(store);
}

weir_status weir__store_create(weir_context *context, const char *name, weir__store **store)
{
    weir__store *made = malloc(sizeof *made);

    if (made == NULL)
        return WEIR_NO_MEMORY;
    *made = (weir__store){.name = name, .older = weir_context_shared(context, SHARED_NAME)};
    weir_status status = weir_context_share(context, SHARED_NAME, made, destroy);
    if (status != WEIR_OK)
        return status;
    *store = made;
    return weir_spill_create(context, &made->packer);
}

weir_status weir__store_start(weir_context *context, weir__store *store)
{
    free_records(store);

    weir_status status = weir_spill_create(context, &store->records_spill);
    for (size_t i = 0; i < WEIR__MOST_PARTITIONS; i++)
        store->records[i].spill = store->records_spill;
    return status;
}

void weir__store_close(weir_context *context, weir__store *store, bool keep)
{
    for (weir__store *at = weir_context_shared(context, SHARED_NAME); at != NULL; at = at->older)
        if (keep && at->filled && strcmp(at->name, store->name) == 0)
            free_records(at);
    if (keep)
        store->filled = true;
    else
        free_records(store);
}

weir_status weir__store_find(weir_context *context, const char *name, const weir__store **store)
{
    weir_nearest nearest = {.wanted = name};

    *store = NULL;
    for (weir__store *at = weir_context_shared(context, SHARED_NAME); at != NULL; at = at->older) {
        weir_nearest_offer(&nearest, at->name);
        if (strcmp(at->name, name) == 0 && (*store == NULL || (at->filled && !(*store)->filled)))
            *store = at;
    }
    if (*store != NULL)
        return WEIR_OK;
    weir_error *error = weir_context_error(context);
    weir_node_refuse(weir_context_node(context), error,
                     "no earlier document has a memory target named \"%s\"", name);
    if (nearest.best != NULL)
        weir_error_set(error, WEIR_INVALID, "%s; the nearest is \"%s\"", error->message,
                       nearest.best);
    return WEIR_INVALID;
}

weir_status weir__store_open(weir_context *context, const char *name, const weir__store **store)
{
    weir_status status = weir__store_find(context, name, store);

    if (status == WEIR_OK && !(*store)->filled)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "\"%s\" is filled by this document, so only a later one can use it",
                                name);
    return status;
}
