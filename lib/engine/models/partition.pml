/*
 * A keyed process: partition.c, claim_keyed() in claim.c, keyed.c and playback.c. A claim holds
 * the queue's flag, so it is one step. Each round has a piece for one or both of two partitions, and
 * a thread may prefer either. A piece may pause. order.pml has the hand-over, so here a turn comes
 * when earlier rounds end.
 *
 * Property: the calls on a partition keep their order and never overlap, and every round ends,
 * although a call may wait on its call slot for the round's turn and for the piece before it.
 */
#define WORKERS 2
#define ROUNDS 3
#define BOTH 3

byte present[ROUNDS], unclaimed[ROUNDS], unfinished[ROUNDS], paused[ROUNDS];
byte claimed, splitting, busy, slots, running;
byte calls_under_way[2], last_round[2];

#define IS_OVER(round) (round < claimed && present[round] != 0 && unfinished[round] == 0 && paused[round] == 0)
#define HAS_TURN ((round < 1 || IS_OVER(0)) && (round < 2 || IS_OVER(1)))
#define WAITING (unclaimed[0] | unclaimed[1] | unclaimed[2])
#define LEFT_UP_TO_ROUND (unclaimed[0] | (round > 0 -> unclaimed[1] : 0) | unclaimed[round])
#define MAY_WAIT (is_oldest || LEFT_UP_TO_ROUND == 0)
#define PARTITION (piece - 1)

#ifdef PLANT_TWO_SPLIT
#define MAY_SPLIT (claimed < ROUNDS)
#else
#define MAY_SPLIT (claimed < ROUNDS && splitting == 0)
#endif

/* find_pieces(). It leaves `piece` at 0 if nothing in the share is ready. */
inline find_piece(share) {
    ready = BOTH & ~busy;
    is_oldest = true;
    round = 0;
    do
    :: round < ROUNDS && piece == 0 ->
        bits = unclaimed[round] & ready;
        piece = (present[round] == BOTH -> bits & share : bits);
        if
        :: piece == 0 ->
#ifndef PLANT_SKIPPED_PIECE_OVERTAKEN
            ready = ready & ~bits;
#endif
#ifndef PLANT_YOUNGER_CALL_WAITS
            is_oldest = is_oldest && bits == 0;
#endif
            round++
        :: else ->
            piece = (piece == BOTH -> 1 : piece);
#ifndef PLANT_SECOND_PIECE_WAITS
            is_oldest = is_oldest && !(piece == 2 && bits == BOTH)
#endif
        fi
    :: else -> break
    od;
    ready = 0;
    bits = 0
}

active [WORKERS] proctype worker() {
    byte round, piece, ready, bits;
    bool is_oldest;

    do
    :: atomic { running < slots && MAY_SPLIT -> running++; splitting++; round = claimed; claimed++ };
        atomic {
            if
            :: present[round] = 1
            :: present[round] = 2
            :: present[round] = BOTH
            fi;
            unclaimed[round] = present[round];
            unfinished[round] = present[round];
            splitting--;
            round = 0
        };
        running--
    :: atomic { running < slots && (WAITING & ~busy) != 0 ->
            if
            :: find_piece(1)
            :: find_piece(2)
            fi;
            if
            :: piece == 0 -> find_piece(BOTH)
            :: else
            fi;
            running++;
#ifndef PLANT_NEVER_BUSY
            busy = busy | piece;
#endif
            unclaimed[round] = unclaimed[round] & ~piece
        };
        atomic {
            assert(calls_under_way[PARTITION] == 0 && last_round[PARTITION] <= round);
            calls_under_way[PARTITION]++;
            last_round[PARTITION] = round
        };
        if
        :: MAY_WAIT -> HAS_TURN && (piece == 1 || (unfinished[round] & 1) == 0)
        :: present[round] == BOTH -> paused[round] = paused[round] | piece
        :: true
        fi;
        atomic {
            if
            :: (paused[round] & piece) == 0 -> calls_under_way[PARTITION]--; busy = busy & ~piece
#ifdef PLANT_PAUSED_PARTITION_FREED
            :: else -> busy = busy & ~piece
#else
            :: else
#endif
            fi
        };
        atomic {
            unfinished[round] = unfinished[round] & ~piece;
            bits = (unfinished[round] == 0 -> paused[round] : 0)
        };

        /* The thread that finishes the round makes the calls of its paused pieces. */
        bits == 0 || !MAY_WAIT || HAS_TURN;
        atomic {
            calls_under_way[0] = calls_under_way[0] - (bits & 1);
            calls_under_way[1] = calls_under_way[1] - bits / 2;
            busy = busy & ~bits;
            paused[round] = paused[round] & ~bits;
            bits = 0;
            piece = 0;
            round = 0
        };
        running--
    od
}

active proctype judge() {
    select(slots : 1 .. WORKERS);
    timeout -> assert(IS_OVER(0) && IS_OVER(1) && IS_OVER(2))
}
