/*
 * A round is one claim of a keyed process, split by partition.
 *
 * Each batch becomes one call for each partition that it has items for, in the order of the
 * partitions. That sequence of calls is the order of the output. It follows from
 * the items and the batch size alone, and not from how many batches a claim happened to take.
 * A partition's calls in a round make a piece, which one thread runs in one go.
 */
#ifndef WEIR_ENGINE_ROUND_H
#define WEIR_ENGINE_ROUND_H

#include "tape.h"

enum { WORD_BITS = 64, MOST_WORDS = WEIR_MAX_PARTITIONS / WORD_BITS + 1 };

typedef struct {
    uint32_t count, forwarded;
} weir__call_sizes;

typedef struct {
    char *items;
    uint64_t *numbers; /* Each item's, for messages. */
    weir__call_sizes *calls;
    size_t count, call_count;
    weir__tape tape;
    size_t counted_bytes;  /* Its part of the round's `recorded_bytes`. */
    uint32_t made, played; /* How many of its calls have been made, and played back. */
    uint32_t partition;
    bool is_paused;      /* Its remaining calls are left to the thread that finishes the round. */
    atomic_bool is_done; /* Its last call has returned. Set only if the round `is_sorted`. */
} weir__piece;

typedef struct weir__round {
    struct weir__round *next;
    weir__chunk *memory;  /* The round and all its arrays are in this. */
    weir__chunk *claimed; /* The items as they came; NULL for a visit. */
    weir__visit visit;
    bool has_ticket;
    uint64_t ticket;

    uint64_t *present, *unclaimed; /* A bit for each partition that has a piece. */
    weir__piece *pieces;           /* In the order of the partitions. */
    uint16_t *sequence;            /* For each call, the index of its piece. */
    size_t piece_count, call_count;
    bool is_sorted; /* All of a piece's calls come before those of the next, as in one batch. */

    size_t played; /* How much of `sequence` has been played back. See playback.h. */
    atomic_size_t recorded_bytes;
    atomic_size_t unfinished; /* Pieces. */
    atomic_bool has_results;  /* Some piece has recorded or forwarded something. */
    atomic_bool has_paused;   /* Some piece is paused. */
} weir__round;

/* The splitter's scratch space for one partition. All zeros between rounds. */
typedef struct {
    uint32_t items, before_batch, calls, piece;
} weir__tally;

/* With `keep_order`, items that skip the process have a partition of their own, after the rest. */
static inline size_t weir__partition_count(const weir_instance *process)
{
    return (size_t)process->state_count + process->segment.keep_order;
}

static inline size_t weir__partition_words(const weir_instance *process)
{
    return (weir__partition_count(process) + WORD_BITS - 1) / WORD_BITS;
}

/* Keys may be small numbers, so they are spread by Fibonacci hashing. */
static inline unsigned weir__partition_of(const weir_instance *process, const void *item)
{
    uint64_t spread = process->segment.key(item, process->segment.arg) * 0x9E3779B97F4A7C15U;

    return (unsigned)((spread >> 32) * process->state_count >> 32);
}

/* Makes the frame hand over in the round's turn. */
static inline void weir__round_lend_ticket(weir__frame *frame, const weir__round *round)
{
    frame->has_ticket = frame->awaits_turn = round->has_ticket;
    frame->ticket = round->ticket;
}

/* An empty round with room for `count` items, or NULL if there is no memory. */
weir__round *weir__round_create(const weir__frame *frame, size_t count);

/* Fills a round with the items of its `claimed`, whose numbers start at `first_number`. */
void weir__round_split(weir__round *round, const weir_instance *process, weir__tally *tallies,
                       size_t batch_size, uint64_t first_number);

/* Fills a round with one visit to a partition. */
void weir__round_set_visit(weir__round *round, unsigned partition, weir__visit visit);

weir__piece *weir__round_piece(const weir__round *round, size_t partition);

#endif
