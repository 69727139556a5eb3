/* The `memory` source, which reads a store. */
#include "memory_store.h"
#include "steps.h"

#include <sys/param.h>

typedef struct reader {
    const char *name;
    const weir__store *store;
    size_t part;     /* of the store's records, where the next one is */
    uint64_t offset; /* in that part */
} reader;

static weir_status configure(weir_context *context, void *arg)
{
    reader *self = arg;
    weir__store_uses *uses;
    weir_status status = weir__store_uses_of(context, self->name, &uses);

    if (status == WEIR_OK)
        uses->is_read = uses->takes_all = true;
    return status;
}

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

    self->part = 0;
    self->offset = 0;
    return weir__store_open(context, self->name, &self->store);
}

/* Moves on to the part that has the next record, and gives NULL if none has. */
static const weir__bytes *next_part(reader *self)
{
    for (; self->part < WEIR__MOST_PARTITIONS; self->part++, self->offset = 0)
        if (self->offset < self->store->records[self->part].size)
            return &self->store->records[self->part];
    return NULL;
}

/* Copies at least the size of the next item, and keeps the items that came whole. */
static weir_status copy_items(weir_context *context, const reader *self, const weir__bytes *records,
                              size_t wanted, weir_block *block)
{
    size_t copied = MIN(MAX(wanted, sizeof(uint32_t)), records->size - self->offset), size = 0;
    weir_status status = weir_block_reserve(block, copied);

    if (status == WEIR_OK)
        status = weir__bytes_copy(records, self->offset, block->data, copied,
                                  weir_context_error(context));
    while (status == WEIR_OK && copied - size >= sizeof(uint32_t) &&
           copied - size >= weir__item_size(block->data + size))
        size += weir__item_size(block->data + size);
    block->size = size;
    return status;
}

static weir_status read_block(weir_context *context, void *arg, weir_block *block, bool *end)
{
    reader *self = arg;
    const weir__bytes *records = next_part(self);
    weir_status status = WEIR_OK;

    if (records != NULL &&
        (status = copy_items(context, self, records, block->wanted, block)) == WEIR_OK &&
        block->size == 0)
        status = copy_items(context, self, records, weir__item_size(block->data), block);
    self->offset += block->size;
    *end = next_part(self) == NULL;
    return status;
}

static weir_status decode(weir_context *context, void *arg, weir_block *block)
{
    const reader *self = arg;

    (void)context;
    for (size_t at = 0; at < block->size; at += weir__item_size(block->data + at))
        if (!weir_spill_unpack(self->store->packer, block->data + at + sizeof(uint32_t), block))
            return WEIR_NO_MEMORY;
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
              .configure = configure,
              .ranks = WEIR_RANKS_SHARED},
    .describe = describe,
    .open = open_reader,
    .read = read_block,
    .decode = decode,
};
