#include "slice.h"

#include <sys/param.h>

enum { MOST_WINDOW = 64 << 10 };

/* Finds bytes of a run that are in memory or in the window, or gives NULL. */
static const char *at_hand(const weir__slice *slice, const weir__run *run, uint64_t offset,
                           size_t size)
{
    if (run->memory != NULL)
        return run->memory + offset;
    offset += run->offset;
    return offset >= slice->window_offset &&
                   offset + size <= slice->window_offset + slice->window.size
               ? slice->window.data + (offset - slice->window_offset)
               : NULL;
}

/* Brings at least one byte to hand. */
static weir_status load(weir__slice *slice, const weir__run *run, uint64_t offset, size_t size)
{
    weir_buffer *window = &slice->window;

    if (at_hand(slice, run, offset, size) != NULL)
        return WEIR_OK;
    window->size = 0;
    if (weir_buffer_reserve(window, size) == NULL)
        return weir_error_no_memory(&slice->error);
    window->size = size;
    slice->window_offset = run->offset + offset;
    return weir_spill_read(slice->spill, slice->window_offset, window->data, size, &slice->error);
}

/* A stretch may end with a huge entry, of which this reads only enough to compare it. */
static weir_status find_place(weir__slice *slice, const weir__run *run, weir__run_stretch within,
                              const weir__bound *bound, weir__run_place *place)
{
    weir_name limit = {bound->key.data, bound->key.size};
    size_t compared = limit.size + 1;
    size_t size = MIN(within.end - within.start.offset,
                      WEIR__STRETCH_SIZE + sizeof(weir__entry_header) + compared);
    weir_status status = size > 0 ? load(slice, run, within.start.offset, size) : WEIR_OK;

    *place = within.start;
    if (status != WEIR_OK || size == 0)
        return status;

    const char *bytes = at_hand(slice, run, within.start.offset, size);
    weir__entry_prefetch(bytes, size);
    while (place->offset < within.end) {
        const char *entry = bytes + (place->offset - within.start.offset);
        weir_name key = weir__entry_key(entry);

        key.size = MIN(key.size, compared);
        if (run < bound->run ? weir__key_precedes(limit, key) : !weir__key_precedes(key, limit))
            break;
        *place = (weir__run_place){place->offset + weir__entry_size(entry), place->count + 1};
    }
    return WEIR_OK;
}

static weir_status copy_piece(weir__slice *slice, const weir__piece *piece)
{
    const weir__run *run = piece->run;
    weir__entry_batch *batch = &slice->batch;
    uint64_t most = piece->last.end - piece->first.start.offset;
    weir__run_place from, to;

    /* A small piece in the file takes one read, and not three. */
    weir_status status =
        most <= MOST_WINDOW ? load(slice, run, piece->first.start.offset, most) : WEIR_OK;
    if (status != WEIR_OK ||
        (status = find_place(slice, run, piece->first, &slice->lower, &from)) != WEIR_OK ||
        (status = find_place(slice, run, piece->last, &slice->upper, &to)) != WEIR_OK ||
        to.count == from.count)
        return status;

    size_t size = to.offset - from.offset, count = to.count - from.count;
    size_t weight = weir__entry_batch_weight(batch->size + size, batch->count + count);
    if (batch->size + size > UINT32_MAX ||
        (weight > batch->capacity &&
         !weir__entry_batch_resize(batch, slice->spill, MAX(weight, slice->weight) / 4 * 5 + 4)))
        return weir_error_no_memory(&slice->error);

    const char *bytes = at_hand(slice, run, from.offset, size);
    char *into = batch->bytes + batch->size;
    batch->size += size;
    batch->count += count;
    if (bytes == NULL)
        return weir_spill_read(slice->spill, run->offset + from.offset, into, size, &slice->error);
    memcpy(into, bytes, size);
    return WEIR_OK;
}

static void keep_portions(weir__slice *slice, size_t count)
{
    weir__portion *portions = (weir__portion *)slice->portions.data;

    while (slice->portions.size > count * sizeof *portions) {
        slice->portions.size -= sizeof *portions;
        weir_buffer_free(&portions[slice->portions.size / sizeof *portions].bytes);
    }
}

/* The buffers that readers leave behind are used again, unless they are far too large. */
static weir__portion *make_portion(weir__slice *slice, size_t index, size_t size)
{
    if (slice->portions.size == index * sizeof(weir__portion))
        weir_buffer_append(&slice->portions, &(weir__portion){0}, sizeof(weir__portion));
    if (slice->portions.failed)
        return NULL;

    weir__portion *portion = (weir__portion *)slice->portions.data + index;
    if (portion->bytes.capacity / 4 > size + WEIR_BLOCK_PADDING)
        weir_buffer_free(&portion->bytes);
    portion->bytes.size = 0;
    if (weir_buffer_reserve(&portion->bytes, size + WEIR_BLOCK_PADDING) == NULL)
        return NULL;
    portion->bytes.size = size;
    portion->wanted = slice->wanted;
    return portion;
}

/* The portions are about equal, so that the last is not a scrap. */
static weir_status share_out(weir__slice *slice, const weir__entry_ref *refs)
{
    const weir__entry_batch *batch = &slice->batch;
    size_t made = 0;

    for (size_t done = 0, left = batch->size, size; left > 0; left -= size) {
        size_t parts = MAX(1, (left + slice->wanted / 2) / slice->wanted);
        size_t count =
            weir__entry_refs_within(refs + done, batch->count - done, left / parts, &size);
        weir__portion *portion = make_portion(slice, made++, size);

        if (portion == NULL)
            return weir_error_no_memory(&slice->error);
        weir__entry_batch_gather(batch, refs + done, count, portion->bytes.data);
        portion->count = count;
        done += count;
    }
    keep_portions(slice, made);
    return WEIR_OK;
}

static void discard_spent(weir__slice *slice)
{
    const weir__spent_part *spent = (const weir__spent_part *)slice->spent.data;

    for (size_t i = 0; i < slice->spent.size / sizeof *spent; i++)
        weir__run_discard(spent[i].run, slice->spill, spent[i].part);
    slice->spent.size = 0;
}

void weir__slice_fill(void *arg)
{
    weir__slice *slice = arg;
    const weir__piece *pieces = (const weir__piece *)slice->pieces.data;
    size_t count = slice->pieces.size / sizeof *pieces;
    weir__entry_batch *batch = &slice->batch;

    discard_spent(slice);
    batch->size = batch->count = 0;
    if (batch->capacity / 4 > slice->weight)
        weir__entry_batch_free(batch, slice->spill);
    for (size_t i = 0; i < count && slice->status == WEIR_OK; i++)
        slice->status = copy_piece(slice, &pieces[i]);
    weir_spill_release(slice->spill, slice->charged);
    weir_spill_charge(slice->spill, slice->charged = batch->size);
    if (slice->status != WEIR_OK || batch->count == 0)
        keep_portions(slice, 0);
    else
        slice->status = share_out(slice, count > 1 ? weir__entry_batch_sort(batch)
                                                   : weir__entry_batch_list(batch));
}

void weir__slice_free(void *arg)
{
    weir__slice *slice = arg;

    discard_spent(slice);
    keep_portions(slice, 0);
    weir_spill_release(slice->spill, slice->charged);
    weir__entry_batch_free(&slice->batch, slice->spill);
    weir_buffer_free(&slice->lower.key);
    weir_buffer_free(&slice->upper.key);
    weir_buffer_free(&slice->pieces);
    weir_buffer_free(&slice->spent);
    weir_buffer_free(&slice->portions);
    weir_buffer_free(&slice->window);
    *slice = (weir__slice){.spill = slice->spill};
}
