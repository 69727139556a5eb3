/* Making a sorter, and adding entries to it. */
#include "sorter.h"

#include <endian.h>
#include <stdlib.h>
#include <weir/pipeline.h>

enum { LEAST_BATCH = 2 << 10, FIRST_BATCH = 64 << 10, MOST_BATCH = 16 << 20 };
enum { MOST_LIMITED_BATCH = 1 << 30, LARGEST_ENTRY = 1 << 30 };

weir_status weir_sorter_create(weir_context *context, weir_spill *spill, uint64_t limit,
                               weir_sorter **sorter)
{
    const weir_settings *settings = weir_context_settings(context);
    int threads = settings->threads == WEIR_INLINE ? 1 : settings->threads;

    if ((*sorter = malloc(sizeof **sorter)) == NULL)
        return WEIR_NO_MEMORY;
    **sorter = (weir_sorter){.spill = spill,
                             .limit = limit,
                             .threads = threads > 0 ? (size_t)threads : weir_cpu_count(),
                             .least_memory = settings->max_memory / 64};
    pthread_mutex_init(&(*sorter)->lock, NULL);
    return WEIR_OK;
}

void weir_sorter_destroy(weir_sorter *sorter)
{
    if (sorter == NULL)
        return;
    weir__sorter_end_reading(sorter);
    for (weir_sorter_writer *writer = sorter->writers, *next; writer != NULL; writer = next) {
        next = writer->next;
        weir__entry_batch_free(&writer->batch, sorter->spill);
        weir_buffer_free(&writer->packed);
        weir_buffer_free(&writer->cutoff);
        free(writer);
    }
    pthread_mutex_destroy(&sorter->lock);
    free(sorter);
}

weir_sorter_writer *weir_sorter_add_writer(weir_sorter *sorter)
{
    weir_sorter_writer *writer = calloc(1, sizeof *writer);

    if (writer == NULL)
        return NULL;
    writer->sorter = sorter;
    writer->has_cutoff = sorter->limit == 0;
    pthread_mutex_lock(&sorter->lock);
    writer->next = sorter->writers;
    sorter->writers = writer;
    pthread_mutex_unlock(&sorter->lock);
    return writer;
}

size_t weir__sorter_working_memory(const weir_sorter *sorter)
{
    size_t share = weir_spill_allowance(sorter->spill) / 3;

    return share > sorter->least_memory ? share : sorter->least_memory;
}

/* With a limit, a batch that can hold more than the limit never has to become a run. A batch is
 * never smaller than the list of the writer's runs, or under a tiny budget that list would grow as
 * fast as the input. */
static size_t largest_batch(const weir_sorter_writer *writer)
{
    const weir_sorter *sorter = writer->sorter;
    size_t share = weir__sorter_working_memory(sorter) / sorter->threads;
    size_t least = LEAST_BATCH + writer->run_count * sizeof(weir__run);
    size_t most = sorter->limit == UINT64_MAX ? MOST_BATCH : MOST_LIMITED_BATCH;

    share = share < least ? least : share;
    return share > most ? most : share;
}

/* Sorts the batch, and gives the number of entries that are within the limit. */
static const weir__entry_ref *sort_batch(weir_sorter_writer *writer, size_t *count)
{
    const weir__entry_ref *refs = weir__entry_batch_sort(&writer->batch);

    *count = writer->batch.count;
    if (*count >= writer->sorter->limit) {
        *count = writer->sorter->limit;
        weir_name key = weir__entry_key(writer->batch.bytes + refs[*count - 1].offset);
        writer->cutoff.size = 0;
        weir_buffer_append(&writer->cutoff, key.text, key.size);
        writer->has_cutoff = !writer->cutoff.failed;
    }
    return refs;
}

/* Runs leave room for the batches of writers that have not started yet. */
static bool may_stay_in_memory(const weir_sorter_writer *writer, size_t size)
{
    weir_sorter *sorter = writer->sorter;
    size_t batches = sorter->threads * largest_batch(writer);

    pthread_mutex_lock(&sorter->lock);
    bool fits = sorter->in_memory + size + batches <= weir_spill_allowance(sorter->spill);
    sorter->in_memory += fits ? size : 0;
    pthread_mutex_unlock(&sorter->lock);
    return fits;
}

weir_status weir__sorter_flush(weir_sorter_writer *writer, weir_error *error)
{
    weir_sorter *sorter = writer->sorter;
    weir__entry_batch *batch = &writer->batch;
    weir__run run;
    size_t count;

    if (batch->count == 0)
        return WEIR_OK;

    const weir__entry_ref *refs = sort_batch(writer, &count);
    weir_status status = weir__run_write(&run, sorter->spill, batch, refs, count,
                                         may_stay_in_memory(writer, batch->size), error);
    writer->run_count++;
    batch->size = batch->count = 0;
    pthread_mutex_lock(&sorter->lock);
    if (status == WEIR_OK)
        weir_buffer_append(&sorter->runs, &run, sizeof run);
    bool is_listed = status == WEIR_OK && !sorter->runs.failed;
    pthread_mutex_unlock(&sorter->lock);
    if (!is_listed)
        weir__run_free(&run, sorter->spill);
    return is_listed || status != WEIR_OK ? status : weir_error_no_memory(error);
}

/* Keeps only the entries that are within the limit. */
static weir_status trim(weir_sorter_writer *writer, weir_error *error)
{
    weir_spill *spill = writer->sorter->spill;
    weir__entry_batch kept = {0};

    if (!weir__entry_batch_resize(&kept, spill, writer->batch.capacity))
        return weir_error_no_memory(error);

    const weir__entry_ref *refs = sort_batch(writer, &kept.count);
    weir__entry_batch_gather(&writer->batch, refs, kept.count, kept.bytes);
    for (size_t i = 0; i < kept.count; i++)
        kept.size += refs[i].size;
    weir__entry_batch_free(&writer->batch, spill);
    writer->batch = kept;
    return WEIR_OK;
}

static size_t weight_with(const weir__entry_batch *batch, size_t size)
{
    return weir__entry_batch_weight(batch->size + size, batch->count + 1);
}

/* The batch is too small for one more entry of this size. */
static weir_status make_room(weir_sorter_writer *writer, size_t size, weir_error *error)
{
    weir_sorter *sorter = writer->sorter;
    weir__entry_batch *batch = &writer->batch;
    size_t largest = largest_batch(writer);
    weir_status status = WEIR_OK;

    if (batch->count / 3 * 2 > sorter->limit)
        status = trim(writer, error);
    if (status == WEIR_OK && weight_with(batch, size) > largest)
        status = weir__sorter_flush(writer, error);

    size_t needed = weight_with(batch, size);
    if (status != WEIR_OK || (needed <= batch->capacity && batch->capacity / 2 <= largest))
        return status;

    size_t capacity = needed < FIRST_BATCH / 4 ? FIRST_BATCH : 4 * needed;
    capacity = capacity < largest ? capacity : needed < largest ? largest : needed;
    return weir__entry_batch_resize(batch, sorter->spill, capacity) ? WEIR_OK
                                                                    : weir_error_no_memory(error);
}

static bool is_past_limit(const weir_sorter_writer *writer, const void *key, size_t key_size)
{
    return writer->has_cutoff &&
           !weir__key_precedes((weir_name){key, key_size},
                               (weir_name){writer->cutoff.data, writer->cutoff.size});
}

weir_status weir_sorter_add(weir_sorter_writer *writer, const void *key, size_t key_size,
                            const void *data, size_t size, weir_error *error)
{
    weir__entry_batch *batch = &writer->batch;
    size_t whole = sizeof(weir__entry_header) + key_size + size;
    weir_status status = WEIR_OK;

    if (is_past_limit(writer, key, key_size))
        return WEIR_OK;
    if (whole > LARGEST_ENTRY)
        return weir_error_set(error, WEIR_FAILED,
                              "a record of more than 1 GiB, with its key, cannot be held");
    if (weight_with(batch, whole) > batch->capacity &&
        (status = make_room(writer, whole, error)) != WEIR_OK)
        return status;

    weir__entry_header header = {(uint32_t)whole, (uint32_t)key_size};
    char *at = mempcpy(batch->bytes + batch->size, &header, sizeof header);
    if (key_size > 0)
        memcpy(at, key, key_size);
    if (size > 0)
        memcpy(at + key_size, data, size);
    batch->size += whole;
    batch->count++;
    return WEIR_OK;
}

weir_status weir_sorter_add_record(weir_sorter_writer *writer, const void *key, size_t key_size,
                                   const weir_record *record, weir_error *error)
{
    if (is_past_limit(writer, key, key_size))
        return WEIR_OK;
    writer->packed.size = 0;
    weir_spill_pack(writer->sorter->spill, record, &writer->packed);
    if (writer->packed.failed)
        return weir_error_no_memory(error);
    return weir_sorter_add(writer, key, key_size, writer->packed.data, writer->packed.size, error);
}

void weir_sorter_put_number(char key[8], uint64_t number)
{
    number = htobe64(number);
    memcpy(key, &number, sizeof number);
}

uint64_t weir_sorter_get_number(const char key[8])
{
    uint64_t number;

    memcpy(&number, key, sizeof number);
    return be64toh(number);
}
