/*
 * Waiting until all is done: weir__is_idle() and weir__count_done() in schedule.c, and
 * weir__drive() in flush.c. Two processes form a cycle, and items may multiply or vanish in it.
 * One call may defer a result, which is counted as a task until either thread has sent it on.
 *
 * Property: the flush returns, and only when no item is left.
 */
#define WORKERS 2

byte counted_in[2] = {1, 0};
byte queued[2] = {1, 0};
byte done[2], tasks_in, tasks_done;
byte alive = 1, sends_left = 2;
byte epoch;
bool is_deferred, demand, awaited, asleep, returned;

/* Leaves `balance` at zero if the pipeline was idle. Each statement reads one counter. */
inline check_idle() {
#ifdef PLANT_QUEUE_BY_QUEUE
    balance = -done[0];
    balance = balance - tasks_done;
    balance = balance + counted_in[0];
    balance = balance + tasks_in;
    if
    :: balance == 0 -> balance = -done[1]; balance = balance + counted_in[1]
    :: else
    fi
#else
    balance = -done[0];
    balance = balance - tasks_done;
    balance = balance - done[1];
    balance = balance + counted_in[0];
    balance = balance + tasks_in;
    balance = balance + counted_in[1]
#endif
}

inline wake_if_idle() {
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
        :: atomic { at == 0 && tasks_in == 0 && sends_left > 0 ->
                    sends_left--; alive++; tasks_in++; is_deferred = true }
        :: break
        od;
        atomic { alive--; done[at]++; at = 0 };
        wake_if_idle()
    :: atomic { is_deferred -> is_deferred = false };
#ifdef PLANT_TASK_DONE_BEFORE_SENT
        tasks_done++;
#endif
        counted_in[1]++;
        queued[1]++;
#ifndef PLANT_TASK_DONE_BEFORE_SENT
        tasks_done++;
#endif
        wake_if_idle()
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
