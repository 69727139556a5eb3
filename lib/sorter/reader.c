/* Reading a sorter's entries in order. */
#include "sorter.h"

/* Even the smallest budget merges several runs at once, unless their entries are large. */
enum { LEAST_MERGE_MEMORY = 256 << 10 };

static void flush_last(void *arg)
{
    weir_sorter_writer *writer = arg;

    writer->status = weir__sorter_flush(writer, &writer->error);
    weir__entry_batch_free(&writer->batch, writer->sorter->spill);
}

static weir_status flush_writers(weir_sorter *sorter, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (weir_sorter_writer *writer = sorter->writers; writer != NULL; writer = writer->next) {
        writer->task = (weir_task){.run = flush_last, .arg = writer};
        weir_tasks_start(sorter->tasks, &writer->task);
    }
    for (weir_sorter_writer *writer = sorter->writers; writer != NULL; writer = writer->next) {
        weir_tasks_await(sorter->tasks, &writer->task);
        if (status == WEIR_OK && (status = writer->status) != WEIR_OK)
            *error = writer->error;
    }
    return status;
}

/* Merges runs into one in the file. */
static weir_status merge_into_run(weir_context *context, weir_sorter *sorter, weir__run *runs,
                                  size_t count, size_t memory, weir__run *merged)
{
    weir_error *error = weir_context_error(context);
    weir_entries entries = {0};
    const weir__entry_ref *refs;
    weir__merge *merge;

    *merged = (weir__run){0};
    for (size_t i = 0; i < count; i++) {
        merged->size += runs[i].size;
        merged->largest = runs[i].largest > merged->largest ? runs[i].largest : merged->largest;
    }
    merged->offset = weir_spill_extend(sorter->spill, merged->size);

    weir_status status =
        weir__merge_create(sorter->spill, sorter->tasks, runs, count, memory, &merge, error);
    for (uint64_t done = 0; status == WEIR_OK && done < merged->size; done += entries.size) {
        status = weir_context_stopped(context) ? WEIR_CANCELLED
                                               : weir__merge_next(merge, &entries, &refs, error);
        if (status == WEIR_OK)
            status = weir_spill_write(sorter->spill, merged->offset + done, entries.bytes,
                                      entries.size, error);
    }
    weir__merge_destroy(merge);
    return status;
}

/* The runs are a queue: the oldest are merged, and the result joins the end, so that no entry is
 * merged much more often than another. It stops as soon as the rest fit in one merge. */
static weir_status start_last_merge(weir_context *context, weir_sorter *sorter)
{
    size_t memory = weir__sorter_working_memory(sorter);
    size_t buffers = (memory > LEAST_MERGE_MEMORY ? memory : LEAST_MERGE_MEMORY) / 2;
    size_t first = 0, count = sorter->runs.size / sizeof(weir__run), need = 0;

    if (weir_buffer_reserve(&sorter->runs, 0) == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        need += weir__merge_need((weir__run *)sorter->runs.data + i);
    while (need > buffers && count - first > 2) {
        if (weir_buffer_reserve(&sorter->runs, sizeof(weir__run)) == NULL)
            return WEIR_NO_MEMORY;

        weir__run *runs = (weir__run *)sorter->runs.data;
        size_t end = first, taken = 0;
        while (end < first + 2 || (end < count && need - taken > buffers &&
                                   taken + weir__merge_need(&runs[end]) <= buffers))
            taken += weir__merge_need(&runs[end++]);
        weir_status status =
            merge_into_run(context, sorter, runs + first, end - first, memory, &runs[count]);
        if (status != WEIR_OK)
            return status;
        sorter->runs.size += sizeof(weir__run);
        need += weir__merge_need(&runs[count++]) - taken;
        first = end;
    }
    return weir__merge_create(sorter->spill, sorter->tasks, (weir__run *)sorter->runs.data + first,
                              count - first, memory, &sorter->merge, weir_context_error(context));
}

static weir_status start_reading(weir_context *context, weir_sorter *sorter)
{
    weir_status status = weir_tasks_create(context, &sorter->tasks);

    sorter->is_reading = true;
    if (status == WEIR_OK)
        status = flush_writers(sorter, weir_context_error(context));
    return status == WEIR_OK ? start_last_merge(context, sorter) : status;
}

/* The memory and the threads are given back at once, for the steps that follow. */
static void end_reading(weir_sorter *sorter)
{
    weir__merge_destroy(sorter->merge);
    weir_tasks_destroy(sorter->tasks);
    sorter->merge = NULL;
    sorter->tasks = NULL;
    sorter->merged = (weir_entries){0};
}

weir_status weir_sorter_read(weir_context *context, weir_sorter *sorter, size_t wanted,
                             weir_entries *entries)
{
    weir_status status = sorter->is_reading ? WEIR_OK : start_reading(context, sorter);
    weir_entries *merged = &sorter->merged;

    *entries = (weir_entries){0};
    if (status == WEIR_OK && sorter->merge != NULL && merged->size == 0)
        status =
            weir__merge_next(sorter->merge, merged, &sorter->refs, weir_context_error(context));
    if (status != WEIR_OK || merged->size == 0 || sorter->given == sorter->limit) {
        end_reading(sorter);
        return status;
    }

    size_t size = wanted >= merged->size && sorter->limit == UINT64_MAX ? merged->size : 0;
    for (; size < merged->size && size <= wanted && sorter->given < sorter->limit;
         sorter->given++) {
        if (sorter->refs != NULL) {
            size += sorter->refs++->size;
        } else {
            weir__entry_prefetch_ahead(merged->bytes + size);
            size += weir__entry_size(merged->bytes + size);
        }
    }
    *entries = (weir_entries){merged->bytes, size};
    *merged = (weir_entries){merged->bytes + size, merged->size - size};
    return WEIR_OK;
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
    weir_entries entries;
    weir_status status = weir_sorter_read(context, sorter, block->wanted, &entries);

    *end = entries.size == 0;
    if (status != WEIR_OK || *end || (status = weir_block_reserve(block, entries.size)) != WEIR_OK)
        return status;
    memcpy(block->data, entries.bytes, entries.size);
    block->size = entries.size;
    return WEIR_OK;
}

weir_status weir_sorter_decode_block(const weir_spill *spill, weir_block *block)
{
    weir_entries entries = {block->data, block->size};

    for (weir_entry entry; weir_entries_next(&entries, &entry);)
        if (weir_spill_unpack(spill, entry.data, block) == NULL)
            return WEIR_NO_MEMORY;
    return WEIR_OK;
}
