/* The `lookup` step: its options and its life. */
#include "lookup.h"

#include "reshape.h"
#include "steps.h"

#include <stdlib.h>

static weir_status configure(weir_context *context, void *arg)
{
    weir__lookup *self = arg;
    weir__store_uses *uses;
    weir_status status = weir__store_uses_of(context, self->from, &uses);

    if (status != WEIR_OK)
        return status;
    uses->is_searched = true;
    uses->takes_all |= self->take_node == NULL;
    status = weir__column_list_read(context, &self->take, self->take_node);
    for (size_t i = 0; status == WEIR_OK && i < self->take.count; i++)
        status = weir__store_uses_add(context, uses, self->take.items[i].from.name);
    return status;
}

static void destroy(void *arg)
{
    weir__lookup *self = arg;

    weir__column_list_free(&self->key);
    weir__column_list_free(&self->take);
    free(self->into);
    free(self->places);
    weir__spilled_join_destroy(self->join);
}

static weir_status read_key(weir_context *context, weir__lookup *self)
{
    const weir_node *node = self->key_node != NULL ? self->key_node : weir_context_node(context);
    const weir__column_list *stored = &self->store->key;

    if (stored->count == 0)
        return weir_node_refuse(node, weir_context_error(context),
                                "the memory target \"%s\" needs a key", self->from);
    if (node->kind == WEIR_NODE_MAP && self->key_node != NULL)
        return weir_node_refuse(node, weir_context_error(context),
                                "key takes the record's columns, in the order of the store's key");
    weir_status status = weir__column_list_read(context, &self->key, self->key_node);
    for (size_t i = 0; self->key_node == NULL && status == WEIR_OK && i < stored->count; i++)
        status = weir__column_list_add(context, &self->key, node, stored->items[i].from.name,
                                       stored->items[i].from.name);
    if (status == WEIR_OK && self->key.count != stored->count)
        return weir_node_refuse(node, weir_context_error(context),
                                "key has %zu columns, but that of \"%s\" has %zu", self->key.count,
                                self->from, stored->count);
    return status;
}

static bool is_key(const weir__store *store, size_t index)
{
    for (size_t i = 0; i < store->key.count; i++)
        if (weir_schema_find(&store->schema, store->key.items[i].from.name) == (ptrdiff_t)index)
            return true;
    return false;
}

weir_status weir__lookup_refuse_clash(weir_context *context, const weir__lookup *self,
                                      const char *name)
{
    return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                            "both the record and \"%s\" have a column \"%s\"; say which columns to "
                            "take, as in take: {new_name: %s}",
                            self->from, name, name);
}

static weir_status take_all(weir_context *context, weir__lookup *self, weir_schema *schema)
{
    const weir_schema *stored = &self->store->schema;
    weir_status status = WEIR_OK;

    if (!stored->closed && !self->store->filled)
        schema->closed = schema->settled = false;
    for (size_t i = 0; status == WEIR_OK && i < stored->count; i++) {
        const char *name = stored->columns[i].name;
        ptrdiff_t own = weir_schema_find(schema, name);
        if (is_key(self->store, i))
            continue;
        status = own >= 0 && !schema->columns[own].stray
                     ? weir__lookup_refuse_clash(context, self, name)
                     : weir__column_list_add(context, &self->take, NULL, name, name);
    }
    return status;
}

static weir_status bind_taken(weir_context *context, weir__lookup *self, weir_schema *schema)
{
    weir_status status = WEIR_OK;

    free(self->into);
    self->into = calloc(self->take.count + 1, sizeof *self->into);
    if (self->into == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; status == WEIR_OK && i < self->take.count; i++) {
        const weir__listed *column = &self->take.items[i];
        ptrdiff_t own = weir_schema_find(schema, column->name);
        weir_value_type type;
        self->into[i].name = column->name;
        status = weir__listed_bind(context, column, &self->store->schema, &type);
        if (self->missing == WEIR__MISSING_KEEP && own >= 0 && schema->columns[own].type != type)
            type = WEIR_NULL;
        if (status == WEIR_OK)
            status = weir_schema_set(context, schema, column->name, type);
    }
    return status;
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    weir__lookup *self = arg;
    weir_status status = weir__store_find(context, self->from, &self->store);

    weir__column_list_free(&self->key);
    weir__column_list_free(&self->take);
    if (status == WEIR_OK)
        status = read_key(context, self);
    if (status == WEIR_OK)
        status = weir__column_list_bind(context, &self->key, schema);
    if (status == WEIR_OK)
        status = self->take_node != NULL
                     ? weir__column_list_read(context, &self->take, self->take_node)
                     : take_all(context, self, schema);
    return status == WEIR_OK ? bind_taken(context, self, schema) : status;
}

/* Held records come back in the blocks that they came in, which cannot shrink to allow for many or
 * large matches as a stream's blocks do. And a read of the file that gives so much is worth its
 * cost.
 */
static bool holds_records(const weir__memory_table *table)
{
    enum { FEW_MATCHES = 4, FEW_BYTES = 1 << 10 };

    if (!table->has_spilled || table->records == 0)
        return false;

    double matches = table->pairs / table->records;
    double size = (double)table->size / table->records;
    return matches <= FEW_MATCHES && matches * size <= FEW_BYTES;
}

/* `configure` has told the store to keep a column of exactly each name. */
static weir_status find_places(weir__lookup *self)
{
    const weir_columns *kept = self->store->kept;

    free(self->places);
    if ((self->places = calloc(self->take.count + 1, sizeof *self->places)) == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; kept != NULL && i < self->take.count; i++)
        self->places[i] = (size_t)weir_columns_find(kept, self->take.items[i].from.name);
    return WEIR_OK;
}

static weir_status open_store(weir_context *context, void *arg)
{
    weir__lookup *self = arg;
    weir_status status = weir__store_open(context, self->from, &self->store);

    weir__spilled_join_destroy(self->join);
    self->join = NULL;
    if (status == WEIR_OK)
        status = find_places(self);
    if (status == WEIR_OK && holds_records(&self->store->table))
        status = weir__spilled_join_create(context, &self->join);
    return status;
}

static weir_status open_worker(weir_context *context, void *self, void **state)
{
    weir__lookup_worker *own = calloc(1, sizeof *own);
    weir_status status =
        own != NULL ? weir__reshape_open(context, self, &own->plans) : WEIR_NO_MEMORY;

    if (status == WEIR_OK)
        *state = own;
    else
        free(own);
    return status;
}

static void close_worker(void *self, void *state)
{
    weir__lookup_worker *own = state;

    weir__reshape_close(self, own->plans);
    weir_buffer_free(&own->cursor.directory.copy);
    weir_buffer_free(&own->cursor.entries.copy);
    weir_buffer_free(&own->cursor.further.copy);
    weir_buffer_free(&own->keys);
    weir_buffer_free(&own->twin);
    weir_buffer_free(&own->view);
    weir_buffer_free(&own->scratch);
    free(own);
}

/* A record that a route brings back after the join is looked up by itself. */
static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    weir__lookup *self = arg;

    if (self->join == NULL || !weir__spilled_join_is_open(self->join))
        return weir__lookup_search(context, self, records, count);
    for (size_t i = 0; i < count; i++)
        weir_record_hold(records[i]);
    return WEIR_OK;
}

static const weir_option options[] = {
    {"from", WEIR_OPTION_TEXT, offsetof(weir__lookup, from), "the name of an earlier memory target",
     NULL, WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {"key", WEIR_OPTION_NODE, offsetof(weir__lookup, key_node),
     "the record's column or columns to match; by default, those named like the store's key", NULL,
     0, NULL},
    {"take", WEIR_OPTION_NODE, offsetof(weir__lookup, take_node),
     "the store's columns to add, as a list or {new: old}; by default, all but its key", NULL, 0,
     NULL},
    {"missing", WEIR_OPTION_CHOICE, offsetof(weir__lookup, missing),
     "what becomes of a record with no match", "reject", 0,
     (const char *const[]){"reject", "keep", "drop", NULL}},
    {0},
};

const weir_step_type weir__lookup_step = {
    .about = {.name = "lookup",
              .help = "joins each record to a memory store",
              .options = options,
              .worker_open = open_worker,
              .worker_close = close_worker,
              .size = sizeof(weir__lookup),
              .ranks = WEIR_RANKS_SHARED,
              .configure = configure,
              .destroy = destroy},
    .flags = WEIR_STEP_NAMES_COLUMNS | WEIR_STEP_INDEPENDENT | WEIR_STEP_JOINS,
    .bind = bind,
    .open = open_store,
    .process = process,
    .absorb = weir__lookup_absorb,
    .plan = weir__lookup_plan,
    .combine = weir__lookup_combine,
    .revisit = weir__lookup_revisit,
};
