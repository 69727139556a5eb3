#include "outbox.h"

#include "capacity.h"
#include "failure.h"
#include "hand_over.h"
#include "held.h"
#include "tape.h"
#include "wait.h"

#include <string.h>

/* The chunk that the next items for `to` would join, or NULL. */
static weir__chunk *open_chunk(const weir__frame *frame, const weir_instance *to)
{
    weir__chunk *chunk = frame->outbox;

    /* Nothing may be added ahead of a deferred result, whose limit is 0. */
    while (chunk != NULL && chunk->to != to && chunk->to != NULL)
        chunk = chunk->next;
    return chunk != NULL && chunk->count < chunk->limit ? chunk : NULL;
}

void weir__shortcut_begin(weir__frame *frame, const weir_instance *to, unsigned version)
{
    weir__chunk *chunk = open_chunk(frame, to);

    if (chunk == NULL || frame->shortcut_chunk != NULL)
        return;
    frame->shortcut_chunk = chunk;
    frame->call.shortcut =
        (weir_shortcut){.at = weir__chunk_item(chunk, chunk->count, to->items.size),
                        .room = chunk->limit - chunk->count,
                        .item_size = to->items.size,
                        .changes = (const unsigned *)&to->pipeline->routes_version,
                        .changes_seen = version};
}

void weir__outbox_add_chunk(weir__frame *frame, weir_instance *to, weir__chunk *chunk)
{
    weir__shortcut_end(frame);
    chunk->to = to;
    chunk->limit = chunk->count;
    chunk->next = frame->outbox;
    frame->outbox = chunk;
    frame->outbox_chunks += to != NULL;
}

weir__chunk *weir__outbox_take(weir__frame *frame)
{
    weir__chunk *chunks = weir__chunks_reverse(frame->outbox);

    weir__shortcut_end(frame);
    frame->outbox = NULL;
    frame->outbox_chunks = 0;
    return chunks;
}

void weir__outbox_flush(weir__frame *frame)
{
    if (frame->outbox == NULL)
        return;
    weir__frame_count_busy(frame);
    weir__wait_for_turn(frame);
    weir__hand_over(frame, weir__outbox_take(frame));
}

/* Between deferred results there are few items, and many such chunks may be held at once. */
static size_t next_chunk_limit(const weir__frame *frame, const weir_instance *to, size_t count)
{
    size_t limit = weir__hand_over_size(to);

    if (!atomic_load(&frame->self->held.in_use))
        return limit;
    size_t before = frame->outbox != NULL ? frame->outbox->count : 0;
    return weir__least(limit, weir__most(count + 2 * before, SMALLEST_CHUNK / to->items.size));
}

/* Returns how many of the items it took: none if there is no memory. */
static size_t add_to_chunk(weir__frame *frame, weir_instance *to, const char *items, size_t count)
{
    size_t size = to->items.size;
    weir__chunk *chunk = open_chunk(frame, to);

    if (chunk == NULL) {
        size_t limit = next_chunk_limit(frame, to, count);
        chunk = weir__frame_get_chunk(frame, limit * size);
        if (chunk == NULL)
            return 0;
        weir__outbox_add_chunk(frame, to, chunk);
        chunk->limit = limit;
    }

    count = weir__least(count, chunk->limit - chunk->count);
    memcpy(weir__chunk_item(chunk, chunk->count, size), items, count * size);
    chunk->count += count;

    bool due = frame->eager || chunk->count == chunk->limit;
    if ((due && weir__has_turn(frame)) ||
        (frame->outbox_chunks > MOST_CHUNKS_HELD && !frame->hoards))
        weir__outbox_flush(frame);
    return count;
}

static size_t add_some(weir__frame *frame, weir_instance *to, const char *items, size_t count)
{
    if (frame->tape != NULL)
        return weir__tape_add(frame, to, items, count);
    if (frame->eager && frame->outbox == NULL && weir__has_turn(frame) &&
        (frame->is_outsider || !weir__holds_results(frame->self)))
        return weir__hand_over_items(frame, to, items, count);
    return add_to_chunk(frame, to, items, count);
}

void weir__outbox_add(weir__frame *frame, weir_instance *to, const char *items, size_t count)
{
    weir__shortcut_end(frame);
    while (count > 0) {
        size_t added = add_some(frame, to, items, count);

        if (added == 0) {
            weir__fail_memory(frame->self);
            weir__drop(&to->items, items, count);
            return;
        }
        items += added * to->items.size;
        count -= added;
    }
}
