#include "tape.h"

static size_t item_size(const weir_instance *to)
{
    return to != NULL ? to->items.size : sizeof(weir__chunk *);
}

static size_t bytes_of(const weir_instance *to, size_t count)
{
    return sizeof(weir__recording) +
           weir__round_up(count * item_size(to), _Alignof(weir__recording));
}

/* Chunks start small and double, as most partitions send little. */
static bool make_room(const weir__frame *frame, weir__tape *tape, size_t bytes)
{
    weir__chunk *tail = tape->tail;

    if (tail != NULL && tail->count + bytes <= weir__chunk_bytes(tail))
        return true;
    if (tail != NULL)
        bytes = weir__most(bytes, weir__least(4 * weir__chunk_bytes(tail), CHUNK_BYTES));
    weir__chunk *chunk = weir__frame_get_chunk(frame, bytes);
    if (chunk == NULL)
        return false;
    *(tail != NULL ? &tail->next : &tape->head) = chunk;
    tape->tail = chunk;
    return true;
}

static bool extend_last(weir__tape *tape, const weir_instance *to, const void *items, size_t count)
{
    weir__recording *last = tape->last;

    if (last == NULL || last->call != tape->call || last->to != to || to == NULL)
        return false;
    size_t end = (size_t)((char *)last - tape->tail->bytes) + bytes_of(to, last->count + count);
    if (end > weir__chunk_bytes(tape->tail))
        return false;
    memcpy(last->items + last->count * to->items.size, items, count * to->items.size);
    last->count += (uint32_t)count;
    tape->tail->count = end;
    return true;
}

size_t weir__tape_add(weir__frame *frame, weir_instance *to, const void *items, size_t count)
{
    weir__tape *tape = frame->tape;

    if (count > 1)
        count = weir__least(count, atomic_load(&to->chunk_items));
    tape->new_bytes += count * item_size(to);
    if (extend_last(tape, to, items, count))
        return count;
    if (!make_room(frame, tape, bytes_of(to, count)))
        return 0;

    weir__recording *recording = (weir__recording *)(tape->tail->bytes + tape->tail->count);
    *recording = (weir__recording){to, tape->call, (uint32_t)count};
    memcpy(recording->items, items, count * item_size(to));
    tape->tail->count += bytes_of(to, count);
    tape->last = recording;
    return count;
}

const weir__recording *weir__tape_next(const weir__frame *frame, weir__tape *tape, uint32_t call)
{
    weir__chunk *head = tape->head;

    if (head != NULL && head->begin == head->count) {
        tape->head = head->next;
        weir__frame_put_chunk(frame, head);
        head = tape->head;
    }
    if (head == NULL) {
        tape->tail = NULL;
        tape->last = NULL;
        return NULL;
    }

    const weir__recording *recording = (const weir__recording *)(head->bytes + head->begin);
    if (recording->call != call)
        return NULL;
    head->begin += bytes_of(recording->to, recording->count);
    return recording;
}
