#include "playback.h"

#include "outbox.h"
#include "route.h"
#include "wait.h"

#include <stddef.h>
#include <string.h>

/* Stress builds shrink it. */
#ifndef LONG_TAPES_BYTES
#define LONG_TAPES_BYTES (MOST_CHUNKS_HELD * CHUNK_BYTES)
#endif

/* A piece adds to its round's count in steps of this size, as other threads write there too. */
#define COUNTING_STEP (CHUNK_BYTES / 16)

static void play_tape(weir__frame *frame, weir__piece *piece)
{
    for (const weir__recording *sent;
         (sent = weir__tape_next(frame, &piece->tape, piece->played)) != NULL;) {
        weir__route_kept(frame);
        if (sent->to != NULL)
            weir__outbox_add(frame, sent->to, sent->items, sent->count);
        else
            weir__outbox_add_chunk(frame, NULL, *(weir__chunk *const *)sent->items);
    }
}

/* Plays the piece's next call. Returns how many items that call forwarded, and where they are. */
static inline size_t play_call(weir__frame *frame, weir__piece *piece, const char **forwarded)
{
    weir__call_sizes call = piece->calls[piece->played];

    if (piece->tape.head != NULL)
        play_tape(frame, piece);
    *forwarded = piece->items;
    piece->items += call.count * frame->self->items.size;
    piece->played++;
    return call.forwarded;
}

void weir__playback_call(weir__frame *frame, weir__piece *piece)
{
    const char *forwarded;
    size_t count = play_call(frame, piece, &forwarded);

    frame->items_out += count;
    if (count > 0)
        weir__route(frame, frame->self->drain, forwarded, count);
}

void weir__playback_rest(weir__frame *frame, weir__round *round)
{
    if (round->visit != VISIT_NONE) {
        play_tape(frame, round->pieces);
        return;
    }

    const size_t size = frame->self->items.size;
    char *kept = weir__chunk_item(frame->claimed, 0, size);
    for (size_t i = round->played; i < round->call_count; i++) {
        const char *forwarded;
        size_t count = play_call(frame, &round->pieces[round->sequence[i]], &forwarded);

        memcpy(kept + frame->kept * size, forwarded, count * size);
        frame->kept += count;
    }
}

void weir__playback_piece_done(const weir__frame *frame, weir__piece *piece)
{
    weir__given(&piece->is_done);
    atomic_store(&piece->is_done, true);
    weir__event_wake(&frame->self->pipeline->senders);
}

/* Returns false if the pipeline has stopped instead. */
static bool await_earlier_calls(weir__frame *frame, weir__round *round, const weir__piece *own)
{
    weir__round_lend_ticket(frame, round);
    weir__wait_for_turn(frame);
    for (weir__piece *piece = round->pieces; piece < own; piece++) {
        weir__wait_for_flag(frame, &piece->is_done);
        weir__received(&piece->is_done);
    }
    return !weir__is_over(frame->self->pipeline);
}

static void uncount(weir__round *round, weir__piece *piece)
{
    if (piece->counted_bytes > 0)
        atomic_fetch_sub(&round->recorded_bytes, piece->counted_bytes);
    piece->counted_bytes = 0;
}

/* Plays every call before the one in hand, and what that one has sent so far. */
static void play_so_far(weir__frame *frame, weir__round *round, weir__piece *own)
{
    for (;; round->played++) {
        weir__piece *piece = &round->pieces[round->sequence[round->played]];

        uncount(round, piece);
        if (piece == own && own->played == own->tape.call)
            break;
        weir__playback_call(frame, piece);
    }
    play_tape(frame, own);
}

/* A frame whose sends never wait would gain nothing by playing back early. */
static bool is_long(const weir__frame *frame, const weir__round *round)
{
    return frame->wait_style != WAIT_NEVER &&
           atomic_load(&round->recorded_bytes) > LONG_TAPES_BYTES;
}

bool weir__playback_wants_pause(const weir__frame *frame, const weir__round *round)
{
    return !round->is_sorted && is_long(frame, round);
}

void weir__playback_if_long(weir__frame *frame)
{
    weir__tape *tape = frame->tape;
    size_t bytes = tape->new_bytes;

    if (bytes < COUNTING_STEP)
        return;
    weir__round *round = frame->pieces->round;
    weir__piece *own = (weir__piece *)((char *)tape - offsetof(weir__piece, tape));
    tape->new_bytes = 0;
    own->counted_bytes += bytes;
    atomic_fetch_add(&round->recorded_bytes, bytes);

    own->is_paused = weir__playback_wants_pause(frame, round);
    if (!round->is_sorted || !is_long(frame, round) ||
        !weir__pieces_may_wait(frame->self, frame->pieces) ||
        !await_earlier_calls(frame, round, own))
        return;

    frame->tape = NULL;
    play_so_far(frame, round, own);
    weir__outbox_flush(frame);
    frame->tape = tape;
}
