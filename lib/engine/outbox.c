#include "outbox.h"

#include "failure.h"
#include "order.h"
#include "queue.h"
#include "schedule.h"
#include "wait.h"

#include <string.h>

/* A run may get this far ahead of its turn before it waits. */
enum { MOST_CHUNKS_HELD = 24 };

weir__chunk *weir__outbox_open_chunk(const weir__frame *frame, const weir_instance *to)
{
    weir__chunk *chunk = frame->outbox;

    while (chunk != NULL && chunk->to != to)
        chunk = chunk->next;
    return chunk != NULL && chunk->count < chunk->limit ? chunk : NULL;
}

void weir__outbox_add_chunk(weir__frame *frame, weir_instance *to, weir__chunk *chunk)
{
    chunk->to = to;
    chunk->limit = chunk->count;
    chunk->next = frame->outbox;
    frame->outbox = chunk;
    frame->outbox_chunks++;
    frame->drain_chunk = NULL; /* It may no longer be the newest for its queue. */
}

weir__chunk *weir__outbox_take(weir__frame *frame)
{
    weir__chunk *chunks = weir__chunks_reverse(frame->outbox);

    frame->outbox = frame->drain_chunk = NULL;
    frame->outbox_chunks = 0;
    return chunks;
}

void weir__outbox_hand_over(weir__chunk *chunks, weir__cache *cache)
{
    while (chunks != NULL) {
        weir__chunk *chunk = chunks;
        chunks = chunk->next;
        weir__queue_push(chunk->to, cache, chunk);
    }
}

void weir__outbox_flush(weir__frame *frame)
{
    if (frame->outbox == NULL)
        return;
    weir__frame_count_busy(frame);
    weir__wait_for_turn(frame);

    for (weir__chunk *next = weir__outbox_take(frame); next != NULL;) {
        weir__chunk *chunk = next;
        weir_instance *to = chunk->to;

        next = chunk->next;
        weir__queue_push(to, weir__frame_cache(frame), chunk);
        weir__notify(to->pipeline, NULL);
        weir__wait_for_room(frame, to, 0);
    }
}

/* These two return how many of the items they took: none if there is no memory. */
static size_t add_to_queue(weir__frame *frame, weir_instance *to, const char *items, size_t count)
{
    count = weir__least(count, atomic_load(&to->chunk_items));
    weir__added added = weir__queue_add(to, weir__frame_cache(frame), items, count);

    if (added == ADDED_NOTHING)
        return 0;
    if (added == ADDED_WORK)
        weir__notify(to->pipeline, NULL);
    weir__wait_for_room(frame, to, 0);
    return count;
}

static size_t add_to_chunk(weir__frame *frame, weir_instance *to, const char *items, size_t count)
{
    size_t size = to->items.size;
    weir__chunk *chunk = weir__outbox_open_chunk(frame, to);

    if (chunk == NULL) {
        size_t limit = atomic_load(&to->chunk_items);
        chunk = weir__chunk_get(&to->pipeline->depot, weir__frame_cache(frame), limit * size);
        if (chunk == NULL)
            return 0;
        weir__outbox_add_chunk(frame, to, chunk);
        chunk->limit = limit;
    }

    count = weir__least(count, chunk->limit - chunk->count);
    memcpy(weir__chunk_item(chunk, chunk->count, size), items, count * size);
    chunk->count += count;

    bool due = frame->eager || chunk->count == chunk->limit;
    if ((due && weir__has_turn(frame)) || frame->outbox_chunks > MOST_CHUNKS_HELD)
        weir__outbox_flush(frame);
    return count;
}

void weir__outbox_add(weir__frame *frame, weir_instance *to, const char *items, size_t count)
{
    while (count > 0) {
        bool direct = frame->eager && frame->outbox == NULL && weir__has_turn(frame);
        size_t added = (direct ? add_to_queue : add_to_chunk)(frame, to, items, count);

        if (added == 0) {
            weir__fail_memory(frame->self);
            weir__drop(&to->items, items, count);
            return;
        }
        items += added * to->items.size;
        count -= added;
    }
}
