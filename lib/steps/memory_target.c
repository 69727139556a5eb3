/* The `memory` target, which fills a store. */
#include "key.h"
#include "memory_store.h"
#include "steps.h"

#include <malloc.h>
#include <stdlib.h>

enum { REJECT, FIRST, LAST, ALL };

typedef struct writer {
    const char *name;
    const weir_node *key_node;
    int duplicates;
    weir__store *store;
    const weir_columns *noted; /* the store's schema has all of these */
} writer;

/* Not done in `configure`, so that only the documents after this one see the store. */
static weir_status make_store(weir_context *context, writer *self)
{
    weir_status status = weir__store_create(context, self->name, &self->store);

    if (status == WEIR_OK)
        status = weir__column_list_read(context, &self->store->key, self->key_node);
    if (status != WEIR_OK)
        return status;
    self->store->key_types = calloc(self->store->key.count + 1, sizeof(weir_value_type));
    return self->store->key_types != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static weir_status bind(weir_context *context, void *arg, const weir_schema *schema)
{
    writer *self = arg;
    weir_status status = self->store == NULL ? make_store(context, self) : WEIR_OK;

    if (status == WEIR_OK)
        status = weir__column_list_bind(context, &self->store->key, schema);
    if (status != WEIR_OK)
        return status;
    weir_schema *own = &self->store->schema;
    weir_schema_free(own);
    status = weir_schema_copy(own, schema);
    for (size_t i = own->count; i-- > 0;) {
        if (own->columns[i].stray) {
            weir_schema_remove(own, i);
            own->closed = own->settled = false;
        }
    }
    return status;
}

static weir_status note_columns(weir_context *context, writer *self, const weir_columns *columns)
{
    weir_schema *schema = &self->store->schema;
    weir_status status = WEIR_OK;

    if (schema->closed || columns == self->noted)
        return WEIR_OK;
    for (size_t i = 0; status == WEIR_OK && i < columns->count; i++)
        if (schema->count < weir_context_settings(context)->max_columns &&
            weir_schema_find(schema, columns->names[i].text) < 0)
            status = weir_schema_add(context, schema, columns->names[i].text, WEIR_NULL);
    self->noted = columns->id != 0 ? columns : NULL;
    return status;
}

static weir_status append(weir_context *context, writer *self, const weir_record *record,
                          weir__matches *matches)
{
    weir__store *store = self->store;
    void *memory = NULL;
    weir_status status =
        weir__key_table_allocate(context, &store->table, record, sizeof(weir__kept), &memory);

    if (status != WEIR_OK)
        return status;
    weir__kept *kept = memory;
    kept->record = weir_record_keep(record);
    if (kept->record == NULL)
        return WEIR_NO_MEMORY;
    *(store->last != NULL ? &store->last->next : &store->first) = kept;
    store->last = kept;
    *(matches->last != NULL ? &matches->last->same_key : &matches->first) = kept;
    matches->last = kept;
    status =
        weir__key_table_charge(context, &store->table, record, malloc_usable_size(kept->record));
    return status == WEIR_OK ? note_columns(context, self, record->columns) : status;
}

static weir_status replace(weir_context *context, writer *self, const weir_record *record,
                           weir__kept *kept)
{
    weir__key_table *table = &self->store->table;
    weir_record *copy = weir_record_keep(record);

    if (copy == NULL)
        return WEIR_NO_MEMORY;
    table->held -= malloc_usable_size(kept->record);
    free(kept->record);
    kept->record = copy;
    weir_status status = weir__key_table_charge(context, table, record, malloc_usable_size(copy));
    return status == WEIR_OK ? note_columns(context, self, record->columns) : status;
}

static weir_status reject_repeat(weir_context *context, writer *self, weir_record *record,
                                 const weir__kept *earlier)
{
    weir_origin origin = weir_record_origin(earlier->record);
    weir_error after;

    weir_error_set(&after, WEIR_INVALID,
                   " is a duplicate of the key at %s:%llu; set duplicates to first, last or all",
                   origin.file != NULL ? origin.file : "line", (unsigned long long)origin.line);
    return weir__key_reject(context, record, &self->store->key, "", after.message);
}

static weir_status keep(weir_context *context, void *arg, weir_record *record, const weir__key *key)
{
    writer *self = arg;
    weir__store *store = self->store;
    weir_status status = WEIR_OK;
    void *payload = NULL;
    bool added = false;

    if (weir__key_is_lacking(context, record, &store->key, &status))
        return status;
    for (size_t i = 0; i < store->key.count; i++) {
        weir_value_type type = weir__listed_value(&store->key.items[i], record).type;
        if (type > WEIR_TEXT)
            store->key_types[i] = type;
    }
    status = weir__key_table_enter(context, &store->table, record, key, &payload, &added);
    if (status != WEIR_OK)
        return status;

    weir__matches *matches = payload;
    if (added || self->duplicates == ALL || store->key.count == 0)
        return append(context, self, record, matches);
    if (self->duplicates == LAST)
        return replace(context, self, record, matches->first);
    if (self->duplicates == REJECT)
        return reject_repeat(context, self, record, matches->first);
    weir_record_drop(record);
    return WEIR_OK;
}

static weir_status write_rows(weir_context *context, void *arg, const weir_rows *rows)
{
    writer *self = arg;

    return weir__keys_visit(context, &self->store->key, &self->store->table, rows->records,
                            rows->count, keep, self);
}

static weir_status close_writer(weir_context *context, void *arg, bool keep_work)
{
    writer *self = arg;

    (void)context;
    self->store->filled = keep_work;
    return WEIR_OK;
}

static const weir_option options[] = {
    {"name", WEIR_OPTION_TEXT, offsetof(writer, name), "what later documents call the store", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {"key", WEIR_OPTION_NODE, offsetof(writer, key_node),
     "the column or columns that lookups match", NULL, 0, NULL},
    {"duplicates", WEIR_OPTION_CHOICE, offsetof(writer, duplicates),
     "which records with the same key are kept", "error", 0,
     (const char *const[]){"error", "first", "last", "all", NULL}},
    {0},
};

const weir_target_type weir__memory_target = {
    .about = {.name = "memory",
              .help = "keeps records for the job's later documents to read or look up",
              .options = options,
              .size = sizeof(writer),
              .ranks = WEIR_RANKS_WHOLE},
    .internal = true,
    .bind = bind,
    .write = write_rows,
    .close = close_writer,
};
