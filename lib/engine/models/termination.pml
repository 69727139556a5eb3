/*
 * A flush: weir__is_idle() and weir__notify_finished() in schedule.c, and drive() in life.c.
 * Two processes form a cycle, and items may multiply or vanish in it.
 *
 * Property: the flush returns, and only when no item is left.
 */
#define WORKERS 2

byte counted_in[2] = {1, 0};
byte queued[2] = {1, 0};
byte done[2];
byte alive = 1, sends_left = 3;
byte epoch;
bool demand, awaited, asleep, returned;

/* Leaves `balance` at zero if the pipeline was idle. Each statement reads one counter. */
inline check_idle() {
#ifdef PLANT_QUEUE_BY_QUEUE
    balance = -done[0];
    balance = balance + counted_in[0];
    if
    :: balance == 0 -> balance = -done[1]; balance = balance + counted_in[1]
    :: else
    fi
#else
    balance = -done[0];
    balance = balance - done[1];
    balance = balance + counted_in[0];
    balance = balance + counted_in[1]
#endif
}

active [WORKERS] proctype worker() {
    byte at;
    short balance;
    bool was_awaited;

    do
    :: if
        :: atomic { queued[0] > 0 -> queued[0]--; at = 0 }
        :: atomic { queued[1] > 0 -> queued[1]--; at = 1 }
        fi;
        do
        :: atomic { sends_left > 0 -> sends_left--; alive++ };
            counted_in[1 - at]++;
            queued[1 - at]++
        :: break
        od;
        atomic { alive--; done[at]++; at = 0 };
        if
        :: demand ->
            check_idle();
            if
            :: balance == 0 ->
                atomic { was_awaited = awaited; awaited = false };
                if
                :: was_awaited -> was_awaited = false; epoch++; asleep = false
                :: else
                fi
            :: else -> balance = 0
            fi
        :: else
        fi
    od
}

active proctype flush() {
    byte key;
    short balance;

    demand = true;
    do
    :: key = epoch;
#ifndef PLANT_LATE_ANNOUNCEMENT
        awaited = true;
#endif
        check_idle();
        if
        :: balance == 0 -> break
        :: else ->
#ifdef PLANT_LATE_ANNOUNCEMENT
            awaited = true;
#endif
            asleep = epoch == key;
            !asleep
        fi
    od;
    assert(alive == 0);
    returned = true
}

active proctype judge() {
    timeout -> assert(returned)
}
