#include "keyed.h"

#include "call.h"
#include "entry.h"
#include "failure.h"
#include "hand_over.h"
#include "order.h"
#include "outbox.h"
#include "route.h"
#include "schedule.h"

static bool needs_tape(const weir__pieces *pieces)
{
    return pieces->round->has_ticket && !(pieces->round->call_count == 1 && pieces->is_oldest);
}

static void take_ticket(weir__frame *frame, const weir__round *round)
{
    frame->has_ticket = frame->awaits_turn = round->has_ticket;
    frame->ticket = round->ticket;
}

/* Moves up to a batch of recycled items to `batch`. Any whose key has changed rejoin the queue. */
static size_t take_recycled(weir__frame *frame, size_t partition, char *batch, size_t most)
{
    weir_instance *process = frame->self;
    size_t size = process->items.size, count = 0;

    while (frame->recycled != NULL && count < most) {
        weir__chunk *chunk = frame->recycled;
        const char *item = weir__chunk_item(chunk, 0, size);

        if (weir__partition_of(process, item) == partition)
            memcpy(batch + count++ * size, item, size);
        else
            weir__outbox_add(frame, process, item, 1);
        chunk->begin++;
        if (--chunk->count == 0) {
            frame->recycled = chunk->next;
            weir__frame_put_chunk(frame, chunk);
        }
    }
    return count;
}

static size_t recycled_count(const weir__frame *frame)
{
    size_t count = 0;

    for (const weir__chunk *chunk = frame->recycled; chunk != NULL; chunk = chunk->next)
        count += chunk->count;
    return count;
}

static void drop_recycled(weir__frame *frame)
{
    const weir__item_type *type = &frame->self->items;

    while (frame->recycled != NULL) {
        weir__chunk *chunk = frame->recycled;
        frame->recycled = chunk->next;
        weir__drop(type, weir__chunk_item(chunk, 0, type->size), chunk->count);
        weir__frame_put_chunk(frame, chunk);
    }
}

/* Recycled items come next on their partition, so that they keep their order within their key. */
static void call_recycled(weir__frame *frame, size_t partition)
{
    weir_instance *process = frame->self;

    frame->batch.first_number = frame->batch.numbers[0];
    frame->batch.numbers = NULL;
    while (frame->recycled != NULL && !weir__stopped(process->pipeline)) {
        size_t most = weir__least(atomic_load(&process->batch_size), recycled_count(frame));
        weir__chunk *batch = weir__frame_get_chunk(frame, most * process->items.size);

        if (batch == NULL) {
            weir__fail_memory(process);
            break;
        }
        weir__call_batch(frame, batch->bytes, take_recycled(frame, partition, batch->bytes, most));
        weir__frame_put_chunk(frame, batch);
    }
    drop_recycled(frame);
}

/* Returns whether it left forwarded items in place. */
static bool call_piece(weir__frame *frame, weir__piece *piece, size_t partition)
{
    weir_instance *process = frame->self;
    const size_t size = process->items.size;
    const bool in_place = frame->tape != NULL && !weir__holds_entries(process);
    const uint64_t *numbers = piece->numbers;
    char *items = piece->items;
    bool has_forwarded = false;

    weir__watch_changes(frame);
    for (uint32_t call = 0, calls = (uint32_t)piece->call_count; call < calls; call++) {
        size_t count = piece->calls[call].count;

        piece->tape.call = call;
        frame->batch.numbers = numbers;
        if (!in_place || weir__stopped(process->pipeline)) {
            weir__call_batch(frame, items, count);
        } else {
            weir_status result = weir__call(frame, items, count);
            if (result != WEIR_OK || frame->recycled != NULL) {
                weir__call_settle(frame, result);
            } else if (frame->call.forwarded > 0) {
                piece->calls[call].forwarded = (uint32_t)frame->call.forwarded;
                frame->call.forwarded = 0;
                has_forwarded = true;
            }
        }
        if (frame->recycled != NULL)
            call_recycled(frame, partition);
        items += count * size;
        numbers += count;
    }
    return has_forwarded;
}

size_t weir__keyed_call(weir__frame *frame, const weir__pieces *pieces)
{
    weir_instance *process = frame->self;
    weir__round *round = pieces->round;
    bool has_results = false;
    size_t items = 0;

    if (!needs_tape(pieces))
        take_ticket(frame, round);
    for (uint64_t bits = pieces->bits; bits != 0; bits &= bits - 1) {
        size_t partition = pieces->word * WORD_BITS + (size_t)__builtin_ctzll(bits);
        weir__piece *piece = weir__round_piece(round, partition);

        frame->tape = needs_tape(pieces) ? &piece->tape : NULL;
        frame->state = partition < process->state_count ? &process->states[partition] : NULL;
        frame->batch = (weir__batch){.item_size = process->takes->size};
        if (round->visit != VISIT_NONE) {
            weir__call_visit(frame, round->visit);
        } else {
            if (frame->state != NULL)
                weir__state_open(frame);
            frame->in_handler = true;
            has_results |= call_piece(frame, piece, partition);
            weir__call_end(frame);
        }
        has_results |= piece->tape.head != NULL;
        piece->tape.call = 0;
        items += piece->count;
    }

    frame->tape = NULL;
    frame->state = NULL;
    frame->batch = (weir__batch){0};
    if (has_results)
        atomic_store(&round->has_results, true);
    return items;
}

static void play(weir__frame *frame, weir__tape *tape)
{
    for (const weir__recording *sent; (sent = weir__tape_next(frame, tape)) != NULL;) {
        weir__route_kept(frame);
        if (sent->to != NULL)
            weir__outbox_add(frame, sent->to, sent->items, sent->count);
        else
            weir__outbox_add_chunk(frame, NULL, *(weir__chunk *const *)sent->items);
    }
}

/* Forwarded items go back into the chunk that they came in, which then moves on. */
static void merge(weir__frame *frame, const weir__round *round)
{
    const size_t size = frame->self->items.size;
    char *kept = weir__chunk_item(frame->claimed, 0, size);

    for (size_t i = 0; i < round->call_count; i++) {
        weir__piece *piece = &round->pieces[round->sequence[i]];
        weir__call_sizes call = piece->calls[piece->tape.call];

        if (piece->tape.head != NULL)
            play(frame, &piece->tape);
        memcpy(kept + frame->kept * size, piece->items, call.forwarded * size);
        frame->kept += call.forwarded;
        piece->items += call.count * size;
        piece->tape.call++;
    }
}

weir__amount weir__keyed_finish(weir__frame *frame, const weir__pieces *pieces)
{
    weir__round *round = pieces->round;
    bool was_taped = needs_tape(pieces);

    /* Even with no order among the partitions, the results of each keep theirs. */
    if (!round->has_ticket)
        weir__hand_over_last(frame, weir__outbox_take(frame));
    if (!weir__pieces_finish(frame->self, pieces))
        return (weir__amount){0};

    size_t claimed = round->claimed != NULL ? round->claimed->count : 0;
    frame->claimed = round->claimed;
    if (was_taped)
        take_ticket(frame, round);
    if (atomic_load(&round->has_results)) {
        weir__notify(frame->self->pipeline, NULL); /* Others can have the partitions meanwhile. */
        frame->hoards = true;
        if (claimed > 0)
            merge(frame, round);
        else
            play(frame, &round->pieces->tape);
    }
    if (claimed > 0)
        weir__route_claimed(frame);
    weir__frame_put_chunk(frame, round->memory);
    weir__frame_count_busy(frame);
    return weir__order_finish(frame, claimed);
}
