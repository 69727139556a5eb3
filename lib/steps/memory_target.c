/* The `memory` target, which fills a store. Workers pack the records. With no key they go straight
 * into the store; with one they are sorted first, as memory_build.h explains. */
#include "key.h"
#include "memory_build.h"
#include "memory_queue.h"
#include "steps.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

typedef struct writer {
    const char *name;
    const weir_node *key_node;
    int duplicates;
    weir__store *store;
    const weir_columns *noted; /* the store's schema has all of these */

    /* From `open` to `close`. */
    weir__store_uses *uses;
    bool keeps_raw;            /* to show a duplicate that is rejected */
    weir_column *sources;      /* of the store's `kept`, if it has that */
    const weir_columns *shown; /* then, the columns of the key that a message may have to show */
    weir_spill *spill;
    weir_sorter *sorter;
    weir__store_queue queue;
    uint64_t count;
} writer;

typedef struct worker {
    weir_sorter_writer *writer;
    weir_buffer values;
} worker;

/* Not done in `configure`, so that only the documents after this one see the store. */
static weir_status make_store(weir_context *context, writer *self)
{
    weir_status status = weir__store_create(context, self->name, &self->store);

    if (status == WEIR_OK)
        status = weir__column_list_read(context, &self->store->key, self->key_node);
    if (status != WEIR_OK)
        return status;
    self->store->key_types = calloc(self->store->key.count + 1, sizeof *self->store->key_types);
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

static weir_status choose_columns(weir_context *context, writer *self)
{
    const weir__column_list *key = &self->store->key;
    const weir_schema *used = &self->uses->columns;
    size_t shown = self->duplicates == WEIR__DUPLICATES_REJECTED ? key->count : 0;
    weir_name *names = calloc(used->count + shown + 1, sizeof *names);

    self->sources = calloc(used->count + shown + 1, sizeof *self->sources);
    if (names != NULL && self->sources != NULL) {
        for (size_t i = 0; i < used->count + shown; i++) {
            const char *name =
                i < used->count ? used->columns[i].name : key->items[i - used->count].from.name;
            names[i] = (weir_name){name, strlen(name)};
            self->sources[i].name = name;
        }
        self->store->kept = weir_context_columns(context, names, used->count);
        self->shown = weir_context_columns(context, names + used->count, shown);
    }
    free(names);
    return self->store->kept != NULL && self->shown != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void free_work(void *arg)
{
    writer *self = arg;

    if (self->sorter != NULL)
        weir__store_queue_free(&self->queue);
    weir_sorter_destroy(self->sorter);
    weir_spill_destroy(self->spill);
    free(self->sources);
    self->sorter = NULL;
    self->spill = NULL;
    self->sources = NULL;
}

static weir_status open_writer(weir_context *context, void *arg, const weir_schema *schema,
                               unsigned *needs)
{
    writer *self = arg;
    weir_status status = weir__store_uses_of(context, self->name, &self->uses);

    (void)schema;
    *needs = 0;
    if (status == WEIR_OK)
        status = weir__store_start(context, self->store);
    if (status != WEIR_OK || self->store->key.count == 0)
        return status;
    self->keeps_raw =
        self->duplicates == WEIR__DUPLICATES_REJECTED && weir_context_settings(context)->rejects;
    self->store->kept = NULL;
    if (!self->keeps_raw && !self->uses->takes_all)
        status = choose_columns(context, self);
    if (status == WEIR_OK && (status = weir_spill_create(context, &self->spill)) == WEIR_OK &&
        (status = weir_sorter_create(context, self->spill, UINT64_MAX, &self->sorter)) == WEIR_OK)
        weir__store_queue_init(&self->queue);
    return status;
}

static weir_status open_worker(weir_context *context, void *self, void **state)
{
    (void)context, (void)self;
    *state = calloc(1, sizeof(worker));
    return *state != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void close_worker(void *self, void *state)
{
    (void)self;
    weir_buffer_free(&((worker *)state)->values);
    free(state);
}

static size_t source_count(const writer *self)
{
    return self->store->kept != NULL ? self->store->kept->count + self->shown->count : 0;
}

/* See weir__store_sort(). `values` has room for one of each source. */
static void pack_some(const writer *self, const weir_record *record, weir_value *values,
                      weir_buffer *out)
{
    size_t kept = self->store->kept->count, start = out->size;
    uint32_t size = 0;

    for (size_t i = 0; i < source_count(self); i++) {
        const weir_value *value = weir_record_get(record, &self->sources[i]);
        values[i] = value != NULL ? *value : (weir_value){0};
    }
    weir__append(out, &size, sizeof size);
    weir_values_pack(values, kept, out);
    size = (uint32_t)(out->size - start);
    if (!out->failed)
        memcpy(out->data + start, &size, sizeof size);
    weir_spill_pack_as(self->store->packer, record, self->shown, values + kept, out);
}

static void pack(const writer *self, const weir_record *record, weir_value *values,
                 weir_buffer *out)
{
    weir_spill *packer = self->store->packer;

    if (self->store->kept != NULL)
        pack_some(self, record, values, out);
    else if (self->keeps_raw)
        weir_spill_pack(packer, record, out);
    else
        weir_spill_pack_as(packer, record, record->columns, record->values, out);
}

/* The block starts with a type for each column of the key, as in the store's `key_types`. With no
 * key, a record is just an item for the store, and its header has only the size. */
static weir_status encode_record(weir_context *context, const writer *self, weir_record *record,
                                 weir_value *values, weir_buffer *out)
{
    const weir__column_list *key = &self->store->key;
    weir__keyed_header header = {0};
    size_t start = out->size, header_size = key->count > 0 ? sizeof header : sizeof header.size;
    weir_status status = WEIR_OK;

    if (weir__key_is_lacking(context, record, key, &status))
        return status;
    weir_buffer_append(out, &header, header_size);
    for (size_t i = 0; i < key->count && !out->failed; i++) {
        weir_value value = weir__listed_value(&key->items[i], record);
        if (value.type > WEIR_TEXT)
            out->data[i] = (char)value.type;
        weir__key_add(out, i, &value);
    }
    header.key_size = (uint32_t)(out->size - start - header_size);
    pack(self, record, values, out);
    if (out->failed)
        return WEIR_NO_MEMORY;
    if (out->size - start > UINT32_MAX)
        return weir_record_fail(context, record, "a record of 4 GiB or more cannot be stored");
    header.size = (uint32_t)(out->size - start);
    memcpy(out->data + start, &header, header_size);
    return WEIR_OK;
}

static weir_status sort_queued(weir_context *context, writer *self, weir_sorter_writer **writer)
{
    if (*writer == NULL && (*writer = weir_sorter_add_writer(self->sorter)) == NULL)
        return WEIR_NO_MEMORY;
    return weir__store_queue_drain(context, &self->queue, *writer);
}

static weir_status encode_rows(weir_context *context, void *arg, const weir_rows *rows)
{
    writer *self = arg;
    worker *own = weir_context_worker(context);
    size_t width = source_count(self);
    weir_value *values = (weir_value *)weir_buffer_reserve(&own->values, width * sizeof *values);
    weir_status status = values != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    for (size_t i = 0; i < self->store->key.count; i++)
        weir_buffer_append(rows->encoded, &(char){WEIR_NULL}, 1);
    for (size_t i = 0; status == WEIR_OK && i < rows->count; i++)
        status = encode_record(context, self, rows->records[i], values, rows->encoded);
    return status == WEIR_OK && self->sorter != NULL ? sort_queued(context, self, &own->writer)
                                                     : status;
}

static weir_status write_rows(weir_context *context, void *arg, const weir_rows *rows)
{
    writer *self = arg;
    weir__store *store = self->store;
    const weir_buffer *encoded = rows->encoded;
    size_t types = store->key.count;
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && !store->schema.closed && i < rows->count; i++)
        status = note_columns(context, self, rows->records[i]->columns);
    if (status != WEIR_OK || rows->count == 0)
        return status;
    if (self->sorter == NULL)
        return weir__bytes_add(&store->records[0], encoded->data, encoded->size,
                               weir_context_error(context));
    for (size_t i = 0; i < types; i++)
        if (encoded->data[i] != WEIR_NULL)
            store->key_types[i] = (uint8_t)encoded->data[i];
    self->count += rows->count;
    return weir__store_queue_add(&self->queue, rows->encoded, types, self->count - rows->count);
}

static weir_status finish(weir_context *context, void *arg)
{
    writer *self = arg;
    weir_sorter_writer *last = NULL;

    if (self->sorter == NULL)
        return weir__bytes_seal(&self->store->records[0], weir_context_error(context));

    weir_status status = sort_queued(context, self, &last);
    if (status != WEIR_OK)
        return status;
    return weir__store_build(context, self->store, self->uses, (weir__duplicates)self->duplicates,
                             self->spill, self->sorter, self->count);
}

static weir_status close_writer(weir_context *context, void *arg, bool keep)
{
    writer *self = arg;

    free_work(self);
    weir__store_close(context, self->store, keep);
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
              .destroy = free_work,
              .worker_open = open_worker,
              .worker_close = close_worker,
              .ranks = WEIR_RANKS_WHOLE},
    .internal = true,
    .bind = bind,
    .open = open_writer,
    .encode = encode_rows,
    .write = write_rows,
    .finish = finish,
    .close = close_writer,
};
