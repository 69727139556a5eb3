/* Reading a sorter's entries in order. */
#include "sorter.h"

static weir_status start_reading(weir_context *context, weir_sorter *sorter)
{
    weir_status status = weir__sorter_prepare(context, sorter, 1);
    weir__merge_plan plan = sorter->last_merge;

    plan.tasks = sorter->tasks;
    return status == WEIR_OK
               ? weir__merge_create(&plan, &sorter->merge, weir_context_error(context))
               : status;
}

void weir__sorter_end_reading(weir_sorter *sorter)
{
    weir__merge_destroy(sorter->merge);
    weir_tasks_destroy(sorter->tasks);
    for (size_t i = 0; i < sorter->runs.size / sizeof(weir__run); i++)
        weir__run_free((weir__run *)sorter->runs.data + i, sorter->spill);
    weir_buffer_free(&sorter->runs);
    weir_buffer_free(&sorter->taken);
    sorter->merge = NULL;
    sorter->tasks = NULL;
    sorter->portion = NULL;
}

/* For a portion that is too large, or that goes past the limit. */
static weir_status copy_some(weir_sorter *sorter, size_t wanted, weir_buffer *into)
{
    const weir_buffer *bytes = &sorter->portion->bytes;
    const char *start = bytes->data + sorter->portion_given;
    size_t size = 0, left = bytes->size - sorter->portion_given;

    for (; size < left && size <= wanted && sorter->given < sorter->limit; sorter->given++)
        size += weir__entry_size(start + size);
    if (weir_buffer_reserve(into, size + WEIR_BLOCK_PADDING) == NULL)
        return WEIR_NO_MEMORY;
    weir_buffer_append(into, start, size);
    sorter->portion_given = size < left ? sorter->portion_given + size : 0;
    return WEIR_OK;
}

/* Changes `*wanted` to the size for which the entries were put together. */
static weir_status take(weir_context *context, weir_sorter *sorter, size_t *wanted,
                        weir_buffer *into)
{
    weir_status status = sorter->is_reading ? WEIR_OK : start_reading(context, sorter);

    into->size = 0;
    if (status == WEIR_OK && sorter->merge != NULL && sorter->portion_given == 0)
        status =
            weir__merge_next(sorter->merge, *wanted, &sorter->portion, weir_context_error(context));

    weir__portion *portion = sorter->portion;
    if (status != WEIR_OK || portion == NULL || sorter->given == sorter->limit) {
        weir__sorter_end_reading(sorter);
        return status;
    }
    if (sorter->portion_given > 0 || portion->wanted / 2 > *wanted ||
        portion->count > sorter->limit - sorter->given)
        return copy_some(sorter, *wanted, into);

    weir_buffer spare = *into;
    *into = portion->bytes;
    portion->bytes = spare;
    *wanted = portion->wanted;
    sorter->given += portion->count;
    return WEIR_OK;
}

weir_status weir_sorter_take(weir_context *context, weir_sorter *sorter, size_t wanted,
                             weir_buffer *entries)
{
    return take(context, sorter, &wanted, entries);
}

weir_status weir_sorter_read(weir_context *context, weir_sorter *sorter, size_t wanted,
                             weir_entries *entries)
{
    weir_status status = take(context, sorter, &wanted, &sorter->taken);

    *entries = (weir_entries){sorter->taken.data, sorter->taken.size};
    return status;
}

weir_status weir_sorter_divide(weir_context *context, weir_sorter *sorter, size_t scans)
{
    weir_status status = weir__sorter_prepare(context, sorter, scans);

    weir_tasks_destroy(sorter->tasks);
    sorter->tasks = NULL;
    return status;
}

weir_status weir_sorter_scan(const weir_sorter *sorter, weir_name from, weir_name to,
                             weir_entries_visitor *visit, void *arg, weir_error *error)
{
    weir__merge_plan plan = sorter->last_merge;

    plan.from = from;
    plan.to = to;
    return weir__merge_all(&plan, visit, arg, error);
}

bool weir_entries_next(weir_entries *entries, weir_entry *entry)
{
    if (entries->size == 0)
        return false;

    size_t size = weir__entry_size(entries->bytes);
    weir_name key = weir__entry_key(entries->bytes);
    weir__entry_prefetch_ahead(entries->bytes);
    *entry = (weir_entry){.key = key.text,
                          .key_size = key.size,
                          .data = key.text + key.size,
                          .size = size - sizeof(weir__entry_header) - key.size};
    entries->bytes += size;
    entries->size -= size;
    return true;
}

weir_status weir_sorter_read_block(weir_context *context, weir_sorter *sorter, weir_block *block,
                                   bool *end)
{
    size_t wanted = block->wanted;
    weir_status status = take(context, sorter, &wanted, &sorter->taken);

    *end = sorter->taken.size == 0;
    if (status == WEIR_OK && !*end)
        weir_block_exchange(block, &sorter->taken, wanted);
    return status;
}

weir_status weir_sorter_decode_block(const weir_spill *spill, weir_block *block)
{
    weir_entries entries = {block->data, block->size};

    for (weir_entry entry; weir_entries_next(&entries, &entry);)
        if (weir_spill_unpack(spill, entry.data, block) == NULL)
            return WEIR_NO_MEMORY;
    return WEIR_OK;
}
