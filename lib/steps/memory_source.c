/* The `memory` source, which reads a store. */
#include "memory_store.h"
#include "steps.h"

#include <string.h>

typedef struct reader {
    const char *name;
    const weir__kept *next;
} reader;

static weir_status describe(weir_context *context, void *arg, weir_schema *schema)
{
    reader *self = arg;
    const weir__store *store;
    weir_status status = weir__store_find(context, self->name, &store);

    return status == WEIR_OK ? weir_schema_copy(schema, &store->schema) : status;
}

static weir_status open_reader(weir_context *context, void *arg)
{
    reader *self = arg;
    const weir__store *store;
    weir_status status = weir__store_open(context, self->name, &store);

    if (status == WEIR_OK)
        self->next = store->first;
    return status;
}

/* A record keeps the file and line that it was first read from, and a block has only one file. */
static weir_status read_block(weir_context *context, void *arg, weir_block *block, bool *end)
{
    reader *self = arg;

    (void)context;
    if (self->next != NULL)
        block->file = weir_record_origin(self->next->record).file;
    for (; self->next != NULL && !weir_block_is_full(block); self->next = self->next->next) {
        const weir_record *kept = self->next->record;
        const weir_columns *columns = kept->columns;
        weir_origin origin = weir_record_origin(kept);
        if (origin.file != block->file)
            break;
        if (columns->id == 0)
            columns = weir_block_columns(block, columns->names, columns->count);
        weir_record *record =
            columns != NULL ? weir_block_add(block, columns, origin.line, NULL, 0) : NULL;
        if (record == NULL)
            return WEIR_NO_MEMORY;
        memcpy(record->values, kept->values, columns->count * sizeof(weir_value));
    }
    *end = self->next == NULL;
    return WEIR_OK;
}

static const weir_option options[] = {
    {"name", WEIR_OPTION_TEXT, offsetof(reader, name), "the name of an earlier memory target", NULL,
     WEIR_OPTION_MAIN | WEIR_OPTION_REQUIRED, NULL},
    {0},
};

const weir_source_type weir__memory_source = {
    .about = {.name = "memory",
              .help = "reads the records that an earlier document kept",
              .options = options,
              .size = sizeof(reader),
              .ranks = WEIR_RANKS_SHARED},
    .describe = describe,
    .open = open_reader,
    .read = read_block,
};
