/*
 * The ordered hand-over: weir__order_finish() in order.c, and the window in schedule.c. There are
 * more runs than berths, so each berth is used again.
 *
 * Property: the results of every run are handed over once, in the order of the tickets, and no
 * thread hands over more of them in a row than there are berths.
 */
#define WORKERS 3
#define BERTHS 2
#define RUNS 5

byte next_ticket, turn, start, handed_over;
byte mark[BERTHS], outbox[BERTHS];

#ifdef PLANT_MARK_WITHOUT_TICKET
#define IS_PARKED (mark[ticket % BERTHS] != 0)
#else
#define IS_PARKED (mark[ticket % BERTHS] == ticket + 1)
#endif

#ifdef PLANT_WINDOW_FOLLOWS_TURN
#define START turn
#else
#define START start
#endif

inline unpark() {
    atomic {
        mine = IS_PARKED;
        mark[ticket % BERTHS] = (mine -> 0 : mark[ticket % BERTHS])
    }
}

active [WORKERS] proctype worker() {
    byte ticket, in_a_row;
    bool mine;

    do
    :: atomic { next_ticket < RUNS && next_ticket < START + BERTHS ->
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
            atomic { assert(outbox[ticket % BERTHS] == handed_over && in_a_row < BERTHS);
                     handed_over++; in_a_row++ };
            ticket++;
            turn = ticket;
            unpark()
        :: else ->
            atomic { start = (in_a_row > 0 && ticket > start -> ticket : start);
                     ticket = 0; in_a_row = 0 };
            break
        od
    od
}

active proctype judge() {
    timeout -> assert(handed_over == RUNS)
}
