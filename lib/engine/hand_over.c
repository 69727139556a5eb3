#include "hand_over.h"

#include "held.h"
#include "pool.h"
#include "queue.h"
#include "schedule.h"
#include "wait.h"

/* How many items `to` may have now. */
static size_t await_room(weir__frame *frame, weir_instance *to, size_t count)
{
    if (count <= frame->allowance) {
        frame->allowance -= count;
        return count;
    }
    weir__pool_give_way(to->pipeline);
    return weir__wait_for_room(frame, to);
}

static size_t copy_in(weir__frame *frame, weir_instance *to, const char *items, size_t count)
{
    weir__added added = weir__queue_add(to, weir__frame_cache(frame), items, count);

    weir__note_send(frame->first_later, to);
    if (added == ADDED_WORK)
        weir__notify(to->pipeline, NULL);
    return added == ADDED_NOTHING ? 0 : count;
}

size_t weir__hand_over_items(weir__frame *frame, weir_instance *to, const char *items, size_t count)
{
    count = weir__least(count, atomic_load(&to->chunk_items));
    return copy_in(frame, to, items, weir__least(count, await_room(frame, to, count)));
}

static void push(weir__frame *frame, weir__chunk *chunk)
{
    weir_instance *to = chunk->to;

    weir__queue_push(to, weir__frame_cache(frame), chunk);
    weir__note_send(frame->first_later, to);
}

/* A queue that sizes itself takes a whole chunk as soon as it has any room. */
static void push_patiently(weir__frame *frame, weir__chunk *chunk)
{
    weir_instance *to = chunk->to;

    for (size_t room; (room = await_room(frame, to, chunk->count)) < chunk->count;) {
        if (!to->capacity.is_strict ||
            copy_in(frame, to, weir__chunk_item(chunk, 0, to->items.size), room) == 0)
            break;
        chunk->begin += room;
        chunk->count -= room;
    }
    push(frame, chunk);
}

void weir__hand_over(weir__frame *frame, weir__chunk *chunks)
{
    while (chunks != NULL) {
        weir__chunk *chunk = chunks;

        chunks = chunk->next;
        if (!weir__holds_results(frame->self)) {
            push_patiently(frame, chunk);
            weir__notify(frame->self->pipeline, NULL);
            continue;
        }
        if (chunk->to != NULL)
            await_room(frame, chunk->to, chunk->count);
        chunk->next = NULL;
        weir__held_add(frame->self, chunk, weir__frame_cache(frame));
    }
}

void weir__hand_over_last(weir__frame *frame, weir__chunk *chunks)
{
    if (chunks != NULL && weir__holds_results(frame->self)) {
        weir__held_add(frame->self, chunks, weir__frame_cache(frame));
        return;
    }
    while (chunks != NULL) {
        weir__chunk *chunk = chunks;

        /* A shared thread does not wait, or each pipeline that stood still would cost a spare. */
        chunks = chunk->next;
        if (chunk->to->capacity.is_strict && weir__own_executor == NULL) {
            weir__notify(frame->self->pipeline, NULL);
            push_patiently(frame, chunk);
        } else {
            push(frame, chunk);
        }
    }
}
