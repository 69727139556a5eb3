/* A whole block as bytes, for the flow's spool: its hashes, and then each record with how it ended.
 * Only this process unpacks them, so what lasts as long as the run is stored as its address. */
#include "pack.h"

#include <string.h>

enum { MARK_BITS = 4 };

/* Held records mostly have the holder of the one before and the next position, so only the
 * differences are stored. */
typedef struct last_held {
    uintptr_t holder;
    uint64_t position;
} last_held;

static void put_number(weir_buffer *out, uint64_t number)
{
    if (out->capacity - out->size >= WEIR__NUMBER_ROOM ||
        weir_buffer_reserve(out, WEIR__NUMBER_ROOM) != NULL)
        out->size = (size_t)(weir__put_number(out->data + out->size, number) - out->data);
}

static void put_record(weir_spill *spill, const weir__record *record, last_held *last,
                       weir_buffer *out)
{
    bool needs_values = record->mark == WEIR__ARRIVED || record->mark >= WEIR__HELD ||
                        (record->mark == WEIR__REJECTED && record->raw == NULL);

    put_number(out, (uint64_t)record->flags << MARK_BITS | record->mark);
    weir__record_pack(spill, &record->public,
                      needs_values ? &record->public : &(weir_record){.columns = weir__no_columns},
                      record->flags & WEIR__INPUT ? WEIR__RAW_PACKED : WEIR__RAW_SHARED, out);
    if (record->mark == WEIR__ARRIVED) {
        put_number(out, record->target);
    } else if (record->mark >= WEIR__HELD) {
        put_number(out, (uintptr_t)record->holder ^ last->holder);
        put_number(out, record->position - last->position);
        *last = (last_held){(uintptr_t)record->holder, record->position};
    } else if (record->mark == WEIR__REJECTED) {
        size_t size = sizeof *record->cause + strlen(record->cause->reason) + 1;
        put_number(out, size);
        weir_buffer_append(out, record->cause, size);
    }
}

void weir__block_pack(weir_spill *spill, const weir__block *block, weir_buffer *out)
{
    last_held last = {0};

    put_number(out, block->hashes.size);
    if (block->hashes.size > 0)
        weir_buffer_append(out, block->hashes.data, block->hashes.size);
    for (const weir__record *record = block->first; record != NULL;
         record = weir__record_next(record))
        put_record(spill, record, &last, out);
}

/* Returns the end of its bytes, or NULL if memory ran out. */
static const char *take_record(const weir_spill *spill, const char *at, weir__block *block,
                               last_held *last)
{
    uint64_t state = weir__take_number(&at);
    uint8_t flags = (uint8_t)(state >> MARK_BITS);

    if ((at = weir__record_unpack(spill, at, block, !(flags & WEIR__INPUT))) == NULL)
        return NULL;

    weir__record *record = block->last;
    record->mark = state % (1U << MARK_BITS);
    record->flags = flags;
    if (record->mark == WEIR__ARRIVED) {
        record->target = weir__take_number(&at);
    } else if (record->mark >= WEIR__HELD) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        record->holder = (void *)(last->holder ^= weir__take_number(&at));
        record->position = last->position += weir__take_number(&at);
    } else if (record->mark == WEIR__REJECTED) {
        size_t size = weir__take_number(&at);
        void *aligned = weir_block_alloc(&block->public, size);
        if (aligned == NULL)
            return NULL;
        record->cause = memcpy(aligned, at, size);
        at += size;
    }
    return at;
}

weir_status weir__block_unpack(const weir_spill *spill, weir__block *block)
{
    const char *at = block->public.data, *end = at + block->public.size;
    size_t size = weir__take_number(&at);
    last_held last = {0};

    if (size > 0)
        weir_buffer_append(&block->hashes, at, size);
    for (at += size; at != NULL && at < end;)
        at = take_record(spill, at, block, &last);
    return at == NULL || block->hashes.failed ? WEIR_NO_MEMORY : WEIR_OK;
}
