/* The `sort` step. A record's key ends with its position in the input, which makes the sort stable,
 * and the result the same for any threads and any budget. */
#include "column_list.h"
#include "sort_key.h"
#include "steps.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <weir/sorter.h>

typedef struct sort_column {
    weir_column column;
    bool descending;
    atomic_bool was_found; /* in some record */
} sort_column;

typedef struct sort {
    weir_texts by;
    uint64_t limit;
    sort_column *columns; /* one for each of `by` */
    weir_spill *spill;
    weir_sorter *sorter;
    atomic_bool has_records;
} sort;

typedef struct worker {
    weir_sorter_writer *writer; /* NULL until it has a record */
    weir_buffer key;
} worker;

static weir_status configure(weir_context *context, void *arg)
{
    sort *self = arg;

    if (self->by.count == 0)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "sort needs a column to sort by");
    if (weir_context_option(context, "limit") == NULL)
        self->limit = UINT64_MAX;
    self->columns = calloc(self->by.count, sizeof *self->columns);
    return self->columns != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

static void free_records(sort *self)
{
    weir_sorter_destroy(self->sorter);
    weir_spill_destroy(self->spill);
    self->sorter = NULL;
    self->spill = NULL;
}

static void destroy(void *arg)
{
    sort *self = arg;

    free_records(self);
    free(self->columns);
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
    weir_buffer_free(&((worker *)state)->key);
    free(state);
}

/* A minus is part of the name only if the name finds a column with it and none without. */
static bool is_descending(const weir_schema *schema, const char *name)
{
    return *name == '-' &&
           (weir_schema_find(schema, name) < 0 || weir_schema_find(schema, name + 1) >= 0);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    sort *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < self->by.count; i++) {
        const weir_node *node = &self->by.items[i];
        bool descending = is_descending(schema, node->text);
        self->columns[i] =
            (sort_column){.column.name = node->text + descending, .descending = descending};
        status = weir_schema_require(context, schema, node, self->columns[i].column.name, NULL);
    }
    return status;
}

static weir_status open_sorter(weir_context *context, void *arg)
{
    sort *self = arg;

    free_records(self);
    weir_status status = weir_spill_create(context, &self->spill);
    return status == WEIR_OK ? weir_sorter_create(context, self->spill, self->limit, &self->sorter)
                             : status;
}

/* The flags are read only after the last record, and are written once so that workers do not
 * compete for their cache line. */
static void raise_flag(atomic_bool *flag)
{
    if (!atomic_load_explicit(flag, memory_order_relaxed))
        atomic_store_explicit(flag, true, memory_order_relaxed);
}

static void make_key(sort *self, const weir_record *record, uint64_t position, weir_buffer *key)
{
    static const weir_value null;
    char last[8];

    key->size = 0;
    for (sort_column *by = self->columns; by < self->columns + self->by.count; by++) {
        const weir_value *value = weir_record_get(record, &by->column);
        if (value != NULL)
            raise_flag(&by->was_found);
        weir__sort_key_add(key, value != NULL ? value : &null, by->descending);
    }
    weir_sorter_put_number(last, position);
    weir_buffer_append(key, last, sizeof last);
}

static weir_status absorb(weir_context *context, void *arg, weir_record **records,
                          const uint64_t *positions, size_t count)
{
    sort *self = arg;
    worker *own = weir_context_worker(context);
    weir_status status = WEIR_OK;

    if (own->writer == NULL && (own->writer = weir_sorter_add_writer(self->sorter)) == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; status == WEIR_OK && i < count; i++) {
        raise_flag(&self->has_records);
        make_key(self, records[i], positions[i], &own->key);
        status = own->key.failed ? WEIR_NO_MEMORY
                                 : weir_sorter_add_record(own->writer, own->key.data, own->key.size,
                                                          records[i], weir_context_error(context));
    }
    return status;
}

/* Where records bring their own columns, a misspelt name can only be noticed now. */
static void note_missing_columns(weir_context *context, const sort *self)
{
    for (size_t i = 0; self->has_records && i < self->by.count; i++)
        if (!self->columns[i].was_found)
            weir_context_note(context, "%s: no record has the column \"%s\"",
                              weir_context_label(context), self->columns[i].column.name);
}

static weir_status finish(weir_context *context, void *arg, weir_block *block, bool *end)
{
    sort *self = arg;
    weir_status status = weir_sorter_read_block(context, self->sorter, block, end);

    if (status == WEIR_OK && *end)
        note_missing_columns(context, self);
    return status;
}

static weir_status fill(weir_context *context, void *arg, weir_block *block)
{
    const sort *self = arg;

    (void)context;
    return weir_sorter_decode_block(self->spill, block);
}

static const weir_option options[] = {
    {"by", WEIR_OPTION_TEXTS, offsetof(sort, by),
     "the column or columns to sort by; a minus before one sorts it in descending order", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {"limit", WEIR_OPTION_COUNT, offsetof(sort, limit), "keeps only the first this many records",
     NULL, 0, NULL},
    {0},
};

const weir_step_type weir__sort_step = {
    .about = {.name = "sort",
              .help = "puts records in order",
              .options = options,
              .size = sizeof(sort),
              .configure = configure,
              .destroy = destroy,
              .worker_open = open_worker,
              .worker_close = close_worker},
    .flags = WEIR_STEP_HOLDS | WEIR_STEP_NAMES_COLUMNS | WEIR_STEP_KEEPS_ALL,
    .bind = bind,
    .open = open_sorter,
    .absorb = absorb,
    .finish = finish,
    .fill = fill,
};
