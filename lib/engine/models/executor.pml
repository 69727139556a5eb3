/*
 * An executor of one thread and its spare: executor.c, pool.c and notify_executor() in schedule.c.
 * wake_up.pml has the sleeping, so here a thread simply waits until a seat is due. The first
 * pipeline may sleep inside a send until it is stopped, and may be destroyed at any time.
 *
 * Property: all the work of the second pipeline is done, a destroy returns, and no thread is in
 * the first pipeline after that.
 */
#define THREADS 2
#define SIZE 1

byte work[2] = {1, 0};
bool due[2] = {true, false};
bool seated[2] = {true, true};
byte visitors[2], active_threads = SIZE, calls = SIZE;
bool stopped, freed, awaited, asleep;

inline notify(seat) {
    if
    :: work[seat] > 0 -> due[seat] = true
    :: else
    fi
}

inline sleep_until_stopped() {
    atomic { was_needed = active_threads <= SIZE; active_threads-- };
#ifndef PLANT_NO_SPARE
    atomic { calls = calls + was_needed; active_threads = active_threads + was_needed };
#endif
    stopped;
    atomic { active_threads++; was_needed = false }
}

inline serve_pipeline() {
    if
    :: atomic { work[at] > 0 -> work[at]-- };
        notify(at);
        if
        :: at == 0 -> sleep_until_stopped()
        :: skip
        fi
    :: else
    fi;
    notify(at);
    assert(at != 0 || !freed)
}

inline serve_seat() {
#ifndef PLANT_RESET_AFTER_LOOK
    due[at] = false;
#endif
#ifdef PLANT_COUNT_AFTER_READ
    has_pipeline = seated[at];
    visitors[at]++;
#else
    visitors[at]++;
    has_pipeline = seated[at];
#endif
    if
    :: has_pipeline -> has_pipeline = false; serve_pipeline()
    :: else
    fi;
#ifdef PLANT_RESET_AFTER_LOOK
    due[at] = false;
#endif
    atomic { visitors[at]--; is_last = visitors[at] == 0 };
    if
    :: is_last && !seated[at] -> atomic { asleep = asleep && !awaited; awaited = false }
    :: else
    fi;
    is_last = false
}

active [THREADS] proctype thread() {
    byte at;
    bool has_pipeline, is_last, was_needed;

    do
    :: atomic { calls > 0 -> calls-- };
        do
        :: if
            :: atomic { due[0] -> at = 0 }
            :: atomic { due[1] -> at = 1 }
            fi;
            serve_seat();
            if
            :: atomic { active_threads > SIZE -> active_threads-- }; break
            :: else
            fi
        od
    od
}

active proctype sender() {
    work[1]++;
    notify(1);
    work[1]++;
    notify(1)
}

active proctype destroy() {
    if
    :: stopped = true;
        seated[0] = false;
        do
        ::
#ifndef PLANT_LATE_ANNOUNCEMENT
            awaited = true;
#endif
            if
            :: visitors[0] == 0 -> break
            :: else ->
#ifdef PLANT_LATE_ANNOUNCEMENT
                awaited = true;
#endif
                asleep = awaited;
                !asleep
            fi
        od;
        freed = true
    :: skip
    fi
}

active proctype judge() {
    timeout -> assert(work[1] == 0 && freed == stopped)
}
