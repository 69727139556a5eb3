/*
 * Which pieces of a keyed process may run.
 *
 * Rounds are split one at a time, so they join the list in the order of their items. A piece is
 * ready if its partition is not busy and no earlier round has an unclaimed piece for it. Claims are
 * made under the queue's flag and mark the partition busy; that mark is cleared after the piece's
 * last call. So the calls on a partition keep their order and never overlap.
 *
 * A call that has sent a great deal may wait for the calls before it, and keeps its call slot
 * meanwhile. That is safe if every earlier piece has been claimed. It is also safe if no earlier
 * piece was left ready when its own was claimed: one that is ready now was then behind a running
 * piece, whose slot has since come free. So waiting calls never hold every slot that an earlier
 * piece needs. models/partition.pml checks this.
 *
 * With light items a thread prefers its own share of the partitions, whose states then stay in its
 * core's cache. It takes others when it finds nothing else to do.
 */
#ifndef WEIR_ENGINE_PARTITION_H
#define WEIR_ENGINE_PARTITION_H

#include "round.h"

struct weir__partitions {
    _Atomic(weir__round *) fresh; /* Split, and not yet in the list. */
    atomic_bool splitting;        /* From a round's claim until it is in the list. */
    atomic_size_t listed;
    _Atomic uint64_t claimed_until; /* No round with a lower ticket has an unclaimed piece. */
    weir__round *rounds;  /* Those with unclaimed pieces, oldest first. Under the queue's flag. */
    uint64_t last_ticket; /* Of the last round to be listed. Under the flag too. */
    struct {
        _Atomic uint64_t waiting, busy;
    } words[MOST_WORDS];
    _Alignas(CACHE_LINE) weir__tally tallies[];
};

/* Some pieces of one round, whose partitions share a word of the bitmaps. */
typedef struct weir__pieces {
    weir__round *round;
    size_t word;
    uint64_t bits;
    bool is_oldest; /* No earlier piece, of this round or an older one, was left ready. */
} weir__pieces;

/* NULL if there is no memory. The caller frees it. */
weir__partitions *weir__partitions_create(const weir_instance *process);

/* Whether `worker` has a piece of its own share to claim; if that is NULL, whether anyone has. */
bool weir__pieces_are_ready(const weir_instance *process, const weir__worker *worker);

/* Whether another round may begin. */
bool weir__may_add_round(const weir_instance *process);

/* Under the flag: adds a round to the list. */
void weir__round_list(weir_instance *process, weir__round *round);

/* The splitter's way of doing so, without the flag. The next claim completes it. */
void weir__round_offer(weir_instance *process, weir__round *round);

/* Under the flag: claims about a run's worth of pieces, as above. `bits` is 0 if none is ready. */
weir__pieces weir__pieces_claim(weir_instance *process, const weir__worker *worker);

/* Whether their thread may wait for earlier calls, as above. Their round has a ticket. */
bool weir__pieces_may_wait(const weir_instance *process, const weir__pieces *pieces);

/*
 * Frees their partitions, except those of paused pieces. Returns whether they were the last of
 * their round, which the caller then owns.
 */
bool weir__pieces_finish(weir_instance *process, const weir__pieces *pieces);

/* Frees the partitions of the round's paused pieces, once their calls have all been made. */
void weir__paused_pieces_finish(weir_instance *process, const weir__round *round);

#endif
