/*
 * Two concurrent sources that share a budget of one item: source_wait.c, and read_to_end() in
 * reading.c. The pipeline gives the budget back when it has done an item, unless a handler keeps
 * the item. termination.pml has the test for idleness, so here it is one step.
 *
 * Property: every wait returns, and says that the run has stalled only if the budget is gone
 * for good.
 */
#define SOURCES 2

byte budget = 1, pending, done, changes, readers = SOURCES, waiters, ended;
byte stuck_version, stuck_count;
bool is_kept, is_current[SOURCES];

#define VERSION (changes + done)

/* A sleeper's key is current until the epoch rises. */
inline wake() {
    atomic { is_current[0] = false; is_current[1] = false }
}

inline count_self() {
    if
    :: counted != version ->
        atomic {
            counted = version;
            if
            :: stuck_version < version -> stuck_version = version; stuck_count = 1
            :: stuck_version == version -> stuck_count++
            :: else
            fi
        };
#ifndef PLANT_OTHERS_SLEEP_ON
        if
        :: waiters > 1 -> wake()
        :: else
        fi
#endif
    :: else
    fi
}

inline all_are_stuck() {
    count_self();
#ifdef PLANT_ONE_DECIDES
    stalls = true;
#else
    stalls = stuck_version == version && stuck_count == waiters;
#endif
    stalls = stalls && readers == 0;
#ifndef PLANT_OLD_VERSION
    stalls = stalls && VERSION == version;
    stalls = stalls && pending == 0
#endif
}

inline await() {
    do
    :: is_current[_pid] = true;
        version = VERSION;
        idle = pending == 0;
        if
        :: atomic { budget > 0 -> budget-- }; break
        :: else
        fi;
        if
        :: idle -> all_are_stuck()
        :: else
        fi;
        if
        :: stalls -> assert(is_kept); break
        :: !stalls && (!idle || version == VERSION) -> !is_current[_pid]
        :: else
        fi
    od
}

active [SOURCES] proctype source() {
    byte version, counted, reads_left = 1 + _pid;
    bool idle, stalls;

    do
    :: reads_left > 0 && !stalls ->
        waiters++;
        changes++;
        readers--;
        await();
        atomic { readers++; version = 0; counted = 0; idle = false; is_current[_pid] = false };
        changes++;
        waiters--;
        atomic { pending = pending + !stalls; reads_left-- }
    :: else -> break
    od;
    changes++;
    readers--;
    wake();
    ended++
}

active proctype worker() {
    do
    :: pending > 0;
        if
        :: budget++
        :: is_kept = true
        fi;
        atomic { pending--; done++ };
        wake()
    od
}

active proctype judge() {
    timeout -> assert(ended == SOURCES)
}
