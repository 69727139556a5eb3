/* The ready-made sources and targets that touch no file. */
#include "failure.h"

weir_source weir_callback_source(weir_read *read, void *arg)
{
    return (weir_source){.read = read, .arg = arg};
}

weir_target weir_callback_target(weir_write_item *write_item, void *arg)
{
    return (weir_target){.write_item = write_item, .arg = arg};
}

static weir_status read_array(weir_instance *self, bool *ended, void *arg)
{
    weir_array *array = arg;
    size_t size = self->items.size, first = array->sent;
    size_t count = weir__least(array->count - first, CHUNK_BYTES / size + 1);

    array->sent += count;
    *ended = array->sent == array->count;
    return count > 0 ? weir_emit(self, (const char *)array->items + first * size, count) : WEIR_OK;
}

weir_source weir_array_source(weir_array *array)
{
    return (weir_source){.label = "array", .read = read_array, .arg = array};
}

static weir_status collect(weir_instance *self, void *items, size_t count,
                           const weir_buffer *encoded, void *arg)
{
    weir_collection *collection = arg;

    (void)encoded;
    weir_buffer_append(&collection->items, items, count * weir_item_size(self));
    if (collection->items.failed) {
        weir__drop(self->takes, items, count);
        return weir__fail_memory(self);
    }
    collection->count += count;
    collection->batches++;
    return WEIR_OK;
}

static weir_status close_collection(weir_instance *self, bool keep, void *arg)
{
    (void)self;
    ((weir_collection *)arg)->kept = keep;
    return WEIR_OK;
}

weir_target weir_collecting_target(weir_collection *collection)
{
    return (weir_target){.label = "collection",
                         .arg = collection,
                         .takes_items = true,
                         .write = collect,
                         .close = close_collection};
}
