#include "key.h"
#include "memory_store.h"
#include "reshape.h"
#include "steps.h"

#include <stdlib.h>
#include <string.h>

enum { REJECT, KEEP, DROP };

typedef struct lookup {
    const char *from;
    const weir_node *key_node, *take_node;
    int missing;
    const weir__store *store;
    weir__column_list key, take;
    weir_column *into; /* for each column taken */
} lookup;

/* One call's room to work in. */
typedef struct search {
    lookup *step;
    weir_buffer twin, scratch;
} search;

static void destroy(void *arg)
{
    lookup *self = arg;

    weir__column_list_free(&self->key);
    weir__column_list_free(&self->take);
    free(self->into);
}

static weir_status read_key(weir_context *context, lookup *self)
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

static weir_status refuse_clash(weir_context *context, const lookup *self, const char *name)
{
    return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                            "both the record and \"%s\" have a column \"%s\"; say which columns to "
                            "take, as in take: {new_name: %s}",
                            self->from, name, name);
}

static weir_status take_all(weir_context *context, lookup *self, weir_schema *schema)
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
                     ? refuse_clash(context, self, name)
                     : weir__column_list_add(context, &self->take, NULL, name, name);
    }
    return status;
}

static weir_status bind_taken(weir_context *context, lookup *self, weir_schema *schema)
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
        if (self->missing == KEEP && own >= 0 && schema->columns[own].type != type)
            type = WEIR_NULL;
        if (status == WEIR_OK)
            status = weir_schema_set(context, schema, column->name, type);
    }
    return status;
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    lookup *self = arg;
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

static weir_status open_store(weir_context *context, void *arg)
{
    lookup *self = arg;

    return weir__store_open(context, self->from, &self->store);
}

/* A value as the other side would have it: text as the store's type, and any other as its text. So
 * the decimal 4.50 and the text "4.50" find each other, though the key of the first is 4.5. */
static weir_value twin_of(weir_value value, weir_value_type stored, weir_buffer *scratch)
{
    weir_value_type type = stored == WEIR_NULL ? WEIR_TEXT : stored;

    if (value.type == WEIR_TEXT || stored == WEIR_NULL)
        (void)weir_value_convert(&value, type == WEIR_INTEGER ? WEIR_DECIMAL : type, NULL, scratch,
                                 NULL);
    return value;
}

static const weir__matches *find_twin(search *work, const weir_record *record)
{
    const lookup *self = work->step;

    work->twin.size = 0;
    for (size_t i = 0; i < self->key.count; i++) {
        weir_value twin = twin_of(weir__listed_value(&self->key.items[i], record),
                                  self->store->key_types[i], &work->scratch);
        weir__key_add(&work->twin, i, &twin);
    }
    weir__key key = weir__key_of(work->twin.data, work->twin.size);
    return weir__key_table_find(&self->store->table, &key);
}

static weir_status plan(weir_context *context, void *arg, const weir_columns *old,
                        weir__layout *layout)
{
    const lookup *self = arg;

    (void)context;
    for (size_t i = 0; i < self->take.count; i++) {
        const char *name = self->into[i].name;
        if (weir_columns_find(old, name) < 0) {
            layout->names[layout->count] = (weir_name){name, strlen(name)};
            layout->from[layout->count++] = -1;
        }
    }
    return WEIR_OK;
}

/* Columns that are added one by one each make a list of all the names so far. */
static weir_status make_room(weir_context *context, lookup *self, weir_record *record)
{
    enum { FEW_COLUMNS = 32 };

    return self->take.count <= FEW_COLUMNS
               ? WEIR_OK
               : weir__reshape(context, self, plan, self->take.count, &record, 1);
}

static weir_status take(weir_record *record, weir_column *into, const weir_record *stored,
                        weir_column *from)
{
    const weir_value *own = weir_record_get(stored, from);

    if (own != NULL)
        return weir_record_set(record, into, *own);

    weir_buffer scratch = {0};
    weir_value value = {0};
    weir_record_find_path(stored, from->name, &value, &scratch);
    weir_status status =
        scratch.failed ? WEIR_NO_MEMORY : weir_record_set_copy(record, into, value);
    weir_buffer_free(&scratch);
    return status;
}

static weir_status join(weir_context *context, lookup *self, weir_record *record,
                        const weir__kept *match)
{
    for (size_t i = 0; self->take_node == NULL && i < self->take.count; i++) {
        if (weir_record_has(record, &self->into[i])) {
            refuse_clash(context, self, self->into[i].name);
            return weir_record_fail(context, record, "%s", weir_context_error(context)->message);
        }
    }

    weir_status status = make_room(context, self, record);
    for (weir_record *joined = record; status == WEIR_OK && match != NULL;
         match = match->same_key) {
        for (size_t i = 0; status == WEIR_OK && i < self->take.count; i++)
            status = take(joined, &self->into[i], match->record, &self->take.items[i].from);
        if (match->same_key != NULL && (joined = weir_record_copy(context, record)) == NULL)
            return WEIR_NO_MEMORY;
    }
    return status;
}

static weir_status miss(weir_context *context, lookup *self, weir_record *record)
{
    if (self->missing == REJECT) {
        weir_error after;
        weir_error_set(&after, WEIR_NOT_FOUND, " is not in %s", self->from);
        return weir__key_reject(context, record, &self->key, "", after.message);
    }
    if (self->missing == DROP) {
        weir_record_drop(record);
        return WEIR_OK;
    }
    weir_status status = make_room(context, self, record);
    for (size_t i = 0; status == WEIR_OK && i < self->take.count; i++)
        if (!weir_record_has(record, &self->into[i]))
            status = weir_record_set(record, &self->into[i], (weir_value){0});
    return status;
}

static weir_status look_up(weir_context *context, void *arg, weir_record *record,
                           const weir__key *key)
{
    search *work = arg;
    const weir__matches *matches = weir__key_table_find(&work->step->store->table, key);

    if (matches == NULL)
        matches = find_twin(work, record);
    if (work->twin.failed || work->scratch.failed)
        return WEIR_NO_MEMORY;
    return matches != NULL ? join(context, work->step, record, matches->first)
                           : miss(context, work->step, record);
}

static weir_status process(weir_context *context, void *arg, weir_record **records, size_t count)
{
    lookup *self = arg;
    search work = {.step = self};
    weir_status status =
        weir__keys_visit(context, &self->key, &self->store->table, records, count, look_up, &work);

    weir_buffer_free(&work.twin);
    weir_buffer_free(&work.scratch);
    return status;
}

static const weir_option options[] = {
    {"from", WEIR_OPTION_TEXT, offsetof(lookup, from), "the name of an earlier memory target", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {"key", WEIR_OPTION_NODE, offsetof(lookup, key_node),
     "the record's column or columns to match; by default, those named like the store's key", NULL,
     0, NULL},
    {"take", WEIR_OPTION_NODE, offsetof(lookup, take_node),
     "the store's columns to add, as a list or {new: old}; by default, all but its key", NULL, 0,
     NULL},
    {"missing", WEIR_OPTION_CHOICE, offsetof(lookup, missing),
     "what becomes of a record with no match", "reject", 0,
     (const char *const[]){"reject", "keep", "drop", NULL}},
    {0},
};

const weir_step_type weir__lookup_step = {
    .about = {.name = "lookup",
              .help = "joins each record to a memory store",
              .options = options,
              .worker_open = weir__reshape_open,
              .worker_close = weir__reshape_close,
              .size = sizeof(lookup),
              .ranks = WEIR_RANKS_SHARED,
              .destroy = destroy},
    .flags = WEIR_STEP_NAMES_COLUMNS,
    .bind = bind,
    .open = open_store,
    .process = process,
};
