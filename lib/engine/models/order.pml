/*
 * The ordered hand-over: weir__order_finish() in order.c, and the window in schedule.c. There are
 * more runs than berths, so each berth is used again.
 *
 * Property: the results of every run are handed over once, in the order of the tickets.
 */
#define WORKERS 3
#define BERTHS 2
#define RUNS 5

byte next_ticket, turn, handed_over;
byte mark[BERTHS], outbox[BERTHS];

#ifdef PLANT_MARK_WITHOUT_TICKET
#define IS_PARKED (mark[ticket % BERTHS] != 0)
#else
#define IS_PARKED (mark[ticket % BERTHS] == ticket + 1)
#endif

inline unpark() {
    atomic {
        mine = IS_PARKED;
        mark[ticket % BERTHS] = (mine -> 0 : mark[ticket % BERTHS])
    }
}

active [WORKERS] proctype worker() {
    byte ticket;
    bool mine;

    do
    :: atomic { next_ticket < RUNS && next_ticket < turn + BERTHS ->
                ticket = next_ticket; next_ticket++ };
        outbox[ticket % BERTHS] = ticket;
        mine = turn == ticket;
        if
        :: !mine ->
            mark[ticket % BERTHS] = ticket + 1;
#ifndef PLANT_NO_SECOND_LOOK
            if
            :: turn == ticket -> unpark()
            :: else
            fi
#endif
        :: else
        fi;
        do
        :: mine ->
            atomic { assert(outbox[ticket % BERTHS] == handed_over); handed_over++ };
            ticket++;
            turn = ticket;
            unpark()
        :: else -> ticket = 0; break
        od
    od
}

active proctype judge() {
    timeout -> assert(handed_over == RUNS)
}
