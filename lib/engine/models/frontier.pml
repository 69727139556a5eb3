/*
 * A flush of part-filled batches: frontier.c, count_in() in queue.c and weir__count_done() in
 * schedule.c. Two processes form a cycle, each with a thread of its own that runs only when its
 * process is the first unfinished, and looks only when notified. Another thread enqueues meanwhile.
 *
 * Property: when nothing can move, no item is left.
 */
byte queued[2] = {1, 0};
byte unfinished[2] = {1, 0};
byte frontier, retreats, sends_left = 1;
bool notified[2] = {true, false};

#define NONE 2

/* Each statement reads one process. */
inline pass_finished(end) {
    do
    :: atomic { place < end && unfinished[place] == 0 -> place++ }
    :: else -> break
    od
}

inline find_first() {
    atomic { start = frontier; place = start };
    pass_finished(2);
#ifndef PLANT_NO_WAY_ROUND
    if
    :: place == NONE ->
        place = 0;
        pass_finished(start);
        place = (place == start -> NONE : place)
    :: else
    fi;
#endif
    start = 0
}

inline notify() {
    find_first();
    atomic {
        if
        :: place != NONE && queued[place] > 0 -> notified[place] = true
        :: else
        fi;
        place = 0
    }
}

inline count_in(to) {
    atomic { loud = queued[to] == 0; queued[to]++; unfinished[to]++ };
    atomic {
        if
        :: to < frontier ->
            frontier = to;
            retreats++;
#ifndef PLANT_QUIET_RETREAT
            loud = true
#endif
        :: else
        fi
    }
}

active [2] proctype worker() {
    byte start, place, seen, claimed;
    bool loud;

    do
    :: atomic { notified[_pid] -> notified[_pid] = false };
        find_first();
        if
        :: atomic { place == _pid && queued[_pid] > 0 ->
                    claimed = queued[_pid]; queued[_pid] = 0; place = 0 };
            if
            :: atomic { sends_left > 0 -> sends_left-- }; count_in(1 - _pid)
            :: skip
            fi;
            atomic { unfinished[_pid] = unfinished[_pid] - claimed; claimed = 0; loud = false };
            atomic { start = frontier; seen = retreats; place = start };
            pass_finished(2);
            atomic {
                frontier = (frontier == start && retreats == seen -> place : frontier);
                seen = 0
            };
            notify()
        :: else -> place = 0
        fi
    od
}

active proctype sender() {
    byte start, place, sent;
    bool loud;

    do
    :: atomic { sent < 2 -> sent++ };
        count_in(0);
        if
        :: loud -> loud = false; notify()
        :: else
        fi
    od
}

active proctype judge() {
    timeout -> assert(unfinished[0] == 0 && unfinished[1] == 0)
}
