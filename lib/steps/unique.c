#include "key.h"
#include "steps.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

enum { DROP, REJECT };

typedef struct unique {
    const weir_node *key_node;
    int duplicates;
    weir__picks columns; /* none for the whole record */
    weir__table seen;
    weir_buffer key;
} unique;

static weir_status configure(weir_context *context, void *arg)
{
    unique *self = arg;

    return weir__picks_read(context, &self->columns, self->key_node);
}

static void destroy(void *arg)
{
    unique *self = arg;

    free(self->columns.items);
    weir__table_free(&self->seen);
    weir_buffer_free(&self->key);
}

static weir_status bind(weir_context *context, void *arg, weir_schema *schema)
{
    unique *self = arg;

    return weir__picks_bind(context, &self->columns, schema);
}

/* By name, so that the order of a record's columns does not count. */
static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const weir_name *const *)a)->text, (*(const weir_name *const *)b)->text);
}

static weir_status make_whole_key(weir_buffer *key, const weir_record *record)
{
    const weir_columns *columns = record->columns;
    const weir_name **order = weir_record_alloc(record, columns->count * sizeof *order);

    if (order == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < columns->count; i++)
        order[i] = &columns->names[i];
    qsort(order, columns->count, sizeof *order, compare_names);
    key->size = 0;
    for (size_t i = 0; i < columns->count; i++) {
        weir_buffer_append(key, order[i]->text, order[i]->size + 1);
        weir__key_add(key, &record->values[order[i] - columns->names]);
    }
    return WEIR_OK;
}

static weir_status judge(weir_context *context, unique *self, weir_record *record)
{
    weir_status status = WEIR_OK;
    void *payload;
    bool first = true;

    /* Taken as null, a misspelt key would make every record a duplicate of the first. */
    for (size_t i = 0; i < self->columns.count; i++)
        if (weir_record_get(record, &self->columns.items[i].from) == NULL)
            return weir_record_reject(context, record, "the record has no column \"%s\"",
                                      self->columns.items[i].from.name);
    if (self->columns.count > 0)
        weir__key_make(&self->key, &self->columns, record);
    else
        status = make_whole_key(&self->key, record);
    if (status == WEIR_OK)
        status = weir__table_enter(context, &self->seen, record, &self->key, &payload, &first);
    if (status != WEIR_OK || first)
        return status;
    if (self->duplicates == REJECT)
        return weir__key_reject(context, record, &self->columns,
                                self->columns.count > 0 ? "" : "the record", " came before");
    weir_record_drop(record);
    return WEIR_OK;
}

static weir_status process(weir_context *context, void *self, weir_record **records, size_t count)
{
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < count; i++)
        status = judge(context, self, records[i]);
    return status;
}

static const weir_option options[] = {
    {"key", WEIR_OPTION_NODE, offsetof(unique, key_node),
     "the column or columns to compare; without it, whole records", NULL, WEIR_OPTION_MAIN, NULL},
    {"duplicates", WEIR_OPTION_CHOICE, offsetof(unique, duplicates),
     "what becomes of a later record with the same key", "drop", 0,
     (const char *const[]){"drop", "reject", NULL}},
    {0},
};

const weir_step_type weir__unique_step = {
    .about = {.name = "unique",
              .help = "keeps the first record for each key",
              .options = options,
              .size = sizeof(unique),
              .configure = configure,
              .destroy = destroy},
    .flags = WEIR_STEP_SERIAL,
    .bind = bind,
    .process = process,
};
