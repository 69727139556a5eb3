#include "keyed.h"

#include "call.h"
#include "entry.h"
#include "failure.h"
#include "hand_over.h"
#include "order.h"
#include "outbox.h"
#include "playback.h"
#include "route.h"
#include "schedule.h"

static bool needs_tape(const weir__pieces *pieces)
{
    return pieces->round->has_ticket && !(pieces->round->call_count == 1 && pieces->is_oldest);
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

/* Makes its calls, unless it pauses. Returns whether it left forwarded items in place. */
static bool call_piece(weir__frame *frame, weir__piece *piece)
{
    weir_instance *process = frame->self;
    const size_t size = process->items.size;
    const bool in_place = frame->tape != NULL && !weir__holds_entries(process);
    const uint32_t calls = (uint32_t)piece->call_count;
    uint64_t *numbers = piece->numbers;
    char *items = piece->items;
    bool has_forwarded = false;
    uint32_t call = 0;

    weir__watch_changes(frame);
    for (; call < calls && !piece->is_paused; call++) {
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
            call_recycled(frame, piece->partition);
        items += count * size;
        numbers += count;
    }
    piece->made = call;
    piece->numbers = numbers;
    piece->is_paused = call < calls;
    return has_forwarded;
}

/* Items that skip the process have a partition with no state. */
static void enter_partition(weir__frame *frame, size_t partition)
{
    weir_instance *process = frame->self;

    frame->state = partition < process->state_count ? &process->states[partition] : NULL;
    frame->batch = (weir__batch){.item_size = process->takes->size};
}

static void leave_partition(weir__frame *frame)
{
    frame->state = NULL;
    frame->batch = (weir__batch){0};
}

size_t weir__keyed_call(weir__frame *frame, const weir__pieces *pieces)
{
    weir__round *round = pieces->round;
    bool has_results = false;
    size_t items = 0;

    frame->pieces = pieces;
    if (!needs_tape(pieces))
        weir__round_lend_ticket(frame, round);
    for (uint64_t bits = pieces->bits; bits != 0; bits &= bits - 1) {
        size_t partition = pieces->word * WORD_BITS + (size_t)__builtin_ctzll(bits);
        weir__piece *piece = weir__round_piece(round, partition);

        frame->tape = needs_tape(pieces) ? &piece->tape : NULL;
        enter_partition(frame, partition);
        if (round->visit != VISIT_NONE) {
            weir__call_visit(frame, round->visit);
        } else {
            if (frame->state != NULL)
                weir__state_open(frame);
            frame->in_handler = true;
            piece->is_paused = weir__playback_wants_pause(frame, round);
            has_results |= call_piece(frame, piece);
            weir__call_end(frame);
            if (piece->is_paused)
                atomic_store(&round->has_paused, true);
        }
        has_results |= piece->tape.head != NULL;
        items += piece->count;
        if (frame->tape != NULL && round->is_sorted)
            weir__playback_piece_done(frame, piece);
    }

    frame->tape = NULL;
    leave_partition(frame);
    if (has_results)
        atomic_store(&round->has_results, true);
    return items;
}

/* Makes the next call of a paused piece, all of whose earlier calls have been played back. */
static void resume_call(weir__frame *frame, weir__piece *piece)
{
    size_t count = piece->calls[piece->made].count;

    enter_partition(frame, piece->partition);
    frame->batch.numbers = piece->numbers;
    frame->in_handler = true;
    weir__call_batch(frame, piece->items, count);
    if (frame->recycled != NULL)
        call_recycled(frame, piece->partition);
    weir__call_end(frame);
    leave_partition(frame);

    piece->items += count * frame->self->items.size;
    piece->numbers += count;
    piece->played = ++piece->made;
}

static void resume_round(weir__frame *frame, weir__round *round)
{
    for (size_t i = 0; i < round->call_count; i++) {
        weir__piece *piece = &round->pieces[round->sequence[i]];

        if (piece->played < piece->made)
            weir__playback_call(frame, piece);
        else
            resume_call(frame, piece);
    }
    weir__paused_pieces_finish(frame->self, round);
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
        weir__round_lend_ticket(frame, round);
    if (atomic_load(&round->has_paused)) {
        weir__notify(frame->self->pipeline, NULL);
        frame->hoards = !weir__pieces_may_wait(frame->self, pieces);
        resume_round(frame, round);
    } else if (atomic_load(&round->has_results)) {
        weir__notify(frame->self->pipeline, NULL); /* Others can have the partitions meanwhile. */
        frame->hoards = true;
        weir__playback_rest(frame, round);
    }
    if (claimed > 0)
        weir__route_claimed(frame);
    weir__frame_put_chunk(frame, round->memory);
    weir__frame_count_busy(frame);
    return weir__order_finish(frame, claimed);
}
