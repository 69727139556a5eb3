/*
 * Sleeping in a wait group: serve() in threads.c, notify_group() in schedule.c, and event.c.
 * Each statement is one atomic operation. A handler may never return, so a worker that takes one
 * batch must wake another for the next.
 *
 * Property: when nothing can move, no batch is waiting while a worker sleeps.
 */
#define WORKERS 2
#define SENDERS 2

byte batches, epoch, sleepers, spinners;
bool waking, asleep[WORKERS];

inline notify() {
    if
    :: sleepers > 0 ->
        if
        :: spinners == 0 ->
            if
            :: !waking ->
                if
                :: batches > 0 ->
                    atomic { was_waking = waking; waking = true };
                    if
                    :: !was_waking ->
                        epoch++;
                        if /* The kernel wakes one sleeper, if there is one. */
                        :: atomic { asleep[0] -> asleep[0] = false }
                        :: atomic { asleep[1] -> asleep[1] = false }
                        :: else
                        fi
                    :: else -> was_waking = false
                    fi
                :: else
                fi
            :: else
            fi
        :: else
        fi
    :: else
    fi
}

active [WORKERS] proctype worker() {
    byte key;
    bool was_waking, found;

    do
    :: atomic { batches > 0 -> batches-- };
#ifndef PLANT_NO_CHAIN
        notify();
#endif
        if
        :: skip
        :: break /* The handler never returns. */
        fi
    :: else ->
        spinners++;
        found = batches > 0;
        spinners--;
        if
        :: found -> found = false
        :: else ->
            sleepers++;
            key = epoch;
#ifndef PLANT_STALE_WAKING
            waking = false;
#endif
#ifndef PLANT_NO_RECHECK
            found = batches > 0;
#endif
            atomic { asleep[_pid] = !found && epoch == key; found = false; key = 0 };
            !asleep[_pid];
            sleepers--;
            waking = false
        fi
    od
}

active [SENDERS] proctype sender() {
    bool was_waking;

    batches++;
    notify();
    if
    :: _pid == WORKERS -> batches++; notify()
    :: else
    fi
}

active proctype judge() {
    timeout -> assert(batches == 0 || (!asleep[0] && !asleep[1]))
}
