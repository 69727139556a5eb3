#include "memory_store.h"

#include <stdlib.h>
#include <string.h>

/* The run's latest store is shared under this name, and leads to the rest. */
static const char SHARED_NAME[] = "memory stores";

static void destroy(void *object)
{
    weir__store *store = object;

    for (weir__kept *kept = store->first; kept != NULL; kept = kept->next)
        free(kept->record);
    weir__key_table_free(&store->table);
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
    *made = (weir__store){.name = name,
                          .table.payload_size = sizeof(weir__matches),
                          .older = weir_context_shared(context, SHARED_NAME)};
    weir_status status = weir_context_share(context, SHARED_NAME, made, destroy);
    if (status == WEIR_OK)
        *store = made;
    return status;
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
