#include "block.h"

#include <stdlib.h>
#include <string.h>

/* One huge record must not pin its memory for the rest of the run. */
enum { KEPT_BYTES = 2 << 20 };

weir__block *weir__block_create(const weir__block_kind *kind)
{
    weir__block *block = calloc(1, sizeof *block + kind->target_count * sizeof(weir__target_batch) +
                                       kind->gate_count * sizeof(weir__gate_count));

    if (block == NULL)
        return NULL;
    block->kind = kind;
    block->batches = (weir__target_batch *)(block + 1);
    block->gates = (weir__gate_count *)(block->batches + kind->target_count);
    weir__arena_init(&block->arena);
    return block;
}

void weir__block_destroy(weir__block *block)
{
    for (size_t i = 0; i < block->kind->target_count; i++) {
        weir_buffer_free(&block->batches[i].records);
        weir_buffer_free(&block->batches[i].values);
        weir_buffer_free(&block->batches[i].cells);
        weir_buffer_free(&block->batches[i].encoded);
    }
    weir_buffer_free(&block->added);
    weir_buffer_free(&block->hashes);
    weir_buffer_free(&block->files);
    weir__arena_free(&block->arena);
    free(block->public.data);
    free(block);
}

void weir__batch_free_table(weir__target_batch *batch)
{
    weir_buffer_free(&batch->cells);
    weir_buffer_free(&batch->encoded);
    batch->encoded_size = 0;
}

static void empty_buffer(weir_buffer *buffer)
{
    if (buffer->capacity > KEPT_BYTES)
        weir_buffer_free(buffer);
    buffer->size = 0;
}

void weir__block_reset(weir__block *block)
{
    if (block->capacity > KEPT_BYTES) {
        free(block->public.data);
        block->public.data = NULL;
        block->capacity = 0;
    }
    block->public = (weir_block){.data = block->public.data};
    for (size_t i = 0; i < block->kind->target_count; i++) {
        empty_buffer(&block->batches[i].records);
        empty_buffer(&block->batches[i].values);
        empty_buffer(&block->batches[i].cells);
        empty_buffer(&block->batches[i].encoded);
        block->batches[i].encoded_size = 0;
    }
    empty_buffer(&block->added);
    empty_buffer(&block->hashes);
    empty_buffer(&block->files);
    block->start = (weir__block_start){0};
    block->is_decoded = false;
    block->lost_value = false;
    atomic_store_explicit(&block->may_widen, false, memory_order_relaxed);
    weir__arena_reset(&block->arena);
    block->first = block->last = NULL;
    block->rejected_late = block->first_number = 0;
    atomic_store_explicit(&block->copies, 0, memory_order_relaxed);
    block->source_count = NULL;
    block->from_step = block->gives_back = block->for_one_target = false;
    block->filled = block->marked_again = false;
}

size_t weir__block_overhead(const weir__block *block)
{
    size_t records = weir__block_taken(block), tables = 0, encoded = 0;

    for (size_t i = 0; i < block->kind->target_count; i++) {
        tables += weir__table_size(&block->batches[i].rows);
        encoded += block->batches[i].encoded_size;
    }
    return (records > tables ? records : tables) + encoded;
}

weir_status weir_block_reserve(weir_block *block, size_t capacity)
{
    weir__block *whole = (weir__block *)block;

    if (block->data != NULL && capacity <= whole->capacity)
        return WEIR_OK;
    if (capacity > SIZE_MAX / 4)
        return WEIR_NO_MEMORY;
    /* Callers grow by what they have just read, which must not cost a copy each time. */
    if (capacity < whole->capacity + whole->capacity / 2)
        capacity = whole->capacity + whole->capacity / 2;

    char *data = realloc(block->data, capacity + WEIR_BLOCK_PADDING);
    if (data == NULL)
        return WEIR_NO_MEMORY;
    block->data = data;
    whole->capacity = capacity;
    return WEIR_OK;
}

void weir_block_exchange(weir_block *block, weir_buffer *bytes, size_t wanted)
{
    weir__block *whole = (weir__block *)block;
    weir_buffer spare = {.data = block->data,
                         .capacity =
                             block->data == NULL ? 0 : whole->capacity + WEIR_BLOCK_PADDING};

    block->data = bytes->data;
    block->size = bytes->size;
    block->wanted = wanted;
    whole->capacity = bytes->capacity - WEIR_BLOCK_PADDING;
    *bytes = spare;
}

void *weir_block_alloc(weir_block *block, size_t size)
{
    return weir__arena_take_own(&((weir__block *)block)->arena, size);
}

const weir_columns *weir_block_columns(weir_block *block, const weir_name *names, size_t count)
{
    weir__block *whole = (weir__block *)block;
    const weir_columns *columns = weir__catalog_list(whole->kind->catalog, names, count, false);

    if (columns != NULL)
        return columns;

    void *memory = weir__arena_take(&whole->arena, weir__columns_size(names, count));
    return memory == NULL ? NULL : weir__columns_place(memory, names, count);
}

/* An arena was last used several blocks ago, and often on another core. Asking early for the memory
 * of the records to come spares each of them a wait. */
static void prefetch_ahead(const weir__record *record, size_t size)
{
    enum { CACHE_LINE = 64, DISTANCE = 2048 };

    for (size_t at = 0; at < size && at < DISTANCE; at += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)record + DISTANCE + at), 1);
}

weir_record *weir_block_add(weir_block *block, const weir_columns *columns, uint64_t line,
                            const char *raw, size_t raw_size)
{
    weir__block *whole = (weir__block *)block;

    if (columns == NULL)
        columns = weir__no_columns;

    size_t capacity = columns->count + whole->kind->spare_columns;
    size_t index = whole->added.size / sizeof(weir_record *);
    weir__record *record =
        weir__arena_take_own(&whole->arena, sizeof *record + capacity * sizeof(weir_value));

    if (record == NULL)
        return NULL;
    prefetch_ahead(record, sizeof *record + capacity * sizeof(weir_value));
    weir__push_pointer(&whole->added, record);
    if (whole->added.failed)
        return NULL;

    record->public = (weir_record){columns, (weir_value *)(record + 1)};
    record->block = whole;
    atomic_init(&record->next, NULL);
    record->kin = NULL;
    record->raw = raw;
    record->line = line;
    record->raw_size = raw_size < UINT32_MAX ? (uint32_t)raw_size : UINT32_MAX;
    record->index = (uint32_t)index;
    record->capacity = (uint32_t)capacity;
    record->hops = 0;
    record->gates_passed = 0;
    atomic_init(&record->parked_at, 0);
    record->mark = WEIR__ONWARD;
    record->flags = WEIR__INPUT;
    /* With no raw text to show, a rejected record is shown by its values. */
    if (raw == NULL)
        memset(record->public.values, 0, columns->count * sizeof(weir_value));

    if (whole->last == NULL)
        whole->first = record;
    else
        atomic_store_explicit(&whole->last->next, record, memory_order_relaxed);
    whole->last = record;
    return &record->public;
}

weir_status weir_record_set_file(weir_record *record, const char *file)
{
    const weir__record *whole = weir__record_of(record);
    weir_buffer *files = &whole->block->files;

    while (files->size / sizeof file <= whole->index && !files->failed)
        weir__push_pointer(files, NULL);
    if (files->failed)
        return WEIR_NO_MEMORY;
    ((const char **)files->data)[whole->index] = file;
    return WEIR_OK;
}

bool weir_block_is_full(const weir_block *block)
{
    const weir__block *whole = (const weir__block *)block;
    size_t taken = weir__block_taken(whole) - whole->arena.own.left;

    /* Records take about three times the memory of the text that they would be read from. */
    return block->size + taken >= 3 * block->wanted;
}

void weir__block_truncate(weir__block *block, size_t count)
{
    size_t present;
    weir_record **records = weir__block_added(block, &present);

    if (count >= present)
        return;
    block->added.size = count * sizeof(weir_record *);
    block->last = count == 0 ? NULL : weir__record_of(records[count - 1]);
    if (block->last == NULL)
        block->first = NULL;
    else
        atomic_store_explicit(&block->last->next, NULL, memory_order_relaxed);
}
