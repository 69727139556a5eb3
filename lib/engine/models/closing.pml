/*
 * Closing by the pool after weir_end_input(), while a process ticks: closing.c, and the owing of
 * visits in claim.c and visit.c. termination.pml has the test for idleness, so here it is one step.
 * A thread looks only when it is notified or has just done something.
 *
 * Property: the pipeline ends. `worker_finish` and then `close` each run once, when nothing else is
 * left, and no tick follows either.
 */
#define STOP_TICKS 0
#define FINISH_STATES 1
#define CLOSE 2
#define END 3

byte items = 1, unfinished = 1, step, ticks_left = 2;
bool tick_is_owed, finish_is_owed, has_finished, has_closed, has_ended;
bool is_ticking = true, locked, by_pool, busy, notified = true;

#define IS_DUE (by_pool && !busy && !has_ended && unfinished == 0)

inline notify() {
    notified = notified || items > 0 || tick_is_owed || finish_is_owed || IS_DUE
}

inline send() {
    atomic { unfinished++; items++ };
    notify()
}

inline take_step() {
    if
    :: step == STOP_TICKS ->
#ifdef PLANT_TICKS_STOP_WITHOUT_FLAG
        is_ticking = false
#else
        atomic { !locked -> is_ticking = false }
#endif
    :: step == FINISH_STATES -> atomic { unfinished++; finish_is_owed = true }
    :: step == CLOSE ->
        atomic { assert(has_finished && !has_closed && unfinished == 0); has_closed = true };
        send()
    :: step == END -> atomic { assert(unfinished == 0); has_ended = true }
    fi;
    step++
}

inline help() {
    atomic { was_busy = busy; busy = true };
    if
    :: was_busy -> was_busy = false
    :: else ->
        if
#ifdef PLANT_NO_SECOND_LOOK
        :: !has_ended -> take_step()
#else
        :: !has_ended && unfinished == 0 -> take_step()
#endif
        :: else
        fi;
        busy = false;
        notify()
    fi
}

active [2] proctype worker() {
    bool was_busy;

    do
    :: atomic { notified -> notified = false };
        do
        :: atomic { items > 0 -> items-- }; unfinished--
        :: atomic { tick_is_owed -> tick_is_owed = false };
            assert(!finish_is_owed && !has_finished);
            send();
            unfinished--
        :: atomic { finish_is_owed -> finish_is_owed = false };
            atomic { assert(unfinished == 1 && !has_finished); has_finished = true };
            send();
            unfinished--
        :: IS_DUE -> help()
        :: else -> break
        od
    od
}

/* A claim that finds the tick due. */
active proctype timer() {
    do
    :: atomic { ticks_left > 0 && !tick_is_owed -> ticks_left--; locked = true };
        if
        :: is_ticking -> atomic { unfinished++; tick_is_owed = true }
        :: else
        fi;
        locked = false;
        notify()
    od
}

active proctype end_input() {
#ifdef PLANT_NOTIFY_FIRST
    notify();
    by_pool = true
#else
    by_pool = true;
    notify()
#endif
}

active proctype judge() {
    timeout -> assert(has_ended)
}
