/* The `memory` source, which reads a store. */
#include "memory_store.h"
#include "steps.h"

#include <string.h>

typedef struct reader {
    const char *name;
    const weir__store *store;
    uint64_t offset; /* of the next record */
    weir__bytes_window window;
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

static void destroy(void *arg)
{
    weir_buffer_free(&((reader *)arg)->window.copy);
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

    self->offset = 0;
    return weir__store_open(context, self->name, &self->store);
}

static weir_status read_block(weir_context *context, void *arg, weir_block *block, bool *end)
{
    reader *self = arg;
    const weir__bytes *records = &self->store->records;

    while (self->offset < records->size && block->size < block->wanted) {
        const char *item;
        weir_status status = weir__bytes_item(records, &self->window, self->offset, &item,
                                              weir_context_error(context));
        if (status != WEIR_OK)
            return status;

        size_t size = weir__item_size(item);
        if ((status = weir_block_reserve(block, block->size + size)) != WEIR_OK)
            return status;
        memcpy(block->data + block->size, item, size);
        block->size += size;
        self->offset += size;
    }
    *end = self->offset == records->size;
    return WEIR_OK;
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
              .destroy = destroy,
              .ranks = WEIR_RANKS_SHARED},
    .describe = describe,
    .open = open_reader,
    .read = read_block,
    .decode = decode,
};
