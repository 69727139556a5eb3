/*
 * Deferred results: held.c, weir_complete() in defer.c and weir__halt() in life.c. A process hands
 * over two deferred results and then a plain chunk. Other threads complete the two at any time,
 * and the pipeline may be stopped at any time.
 *
 * Property: results leave in order. Each is delivered or dropped once and its chunk freed once,
 * none is delivered after a halt, and without a stop all are delivered.
 */
#define DEFERRED 2
#define CHUNKS 3

#define OPEN 0
#define COMPLETE 1
#define ABANDONED 2

byte state[CHUNKS] = {OPEN, OPEN, COMPLETE};
byte results[CHUNKS] = {0, 0, 1};
byte settled[CHUNKS], freed[CHUNKS];
byte added, absorbed, head, delivered, requests, completers;
bool stopped, run_has_ended, halted;

inline release_ready() {
    absorbed = added;
    do
    :: atomic { head < absorbed && state[head] != OPEN -> mine = head; head++ };
        atomic {
            assert(mine == delivered && !halted);
            delivered++;
            settled[mine] = settled[mine] + results[mine];
            freed[mine]++;
            mine = 0
        }
    :: else -> break
    od
}

inline release() {
    atomic { seen = requests; requests++ };
#ifdef PLANT_TWO_RELEASE
    seen = 0;
#endif
    if
    :: seen == 0 ->
        do
        :: seen = requests;
            release_ready();
#ifdef PLANT_NO_SECOND_LOOK
            atomic { requests = 0; seen = 0 };
#else
            atomic { requests = requests - seen; seen = requests };
#endif
            if
            :: seen == 0 -> break
            :: else
            fi
        od
    :: else -> seen = 0
    fi
}

active [DEFERRED] proctype completer() {
    byte seen, mine;
    bool is_live, was_abandoned;

    completers++;
    atomic {
        is_live = !stopped;
        results[_pid] = is_live;
        settled[_pid] = settled[_pid] + !is_live
    };
    atomic { was_abandoned = state[_pid] == ABANDONED; state[_pid] = COMPLETE };
    if
    :: was_abandoned -> freed[_pid]++
    :: !was_abandoned && is_live -> release()
    :: else
    fi;
    completers--
}

active proctype process() {
    byte seen, mine;

    added = DEFERRED;
    release();
    added = CHUNKS;
    release();
    run_has_ended = true
}

active proctype halt() {
    if
    :: stopped = true;
        run_has_ended;
#ifndef PLANT_HALT_DOES_NOT_WAIT
        completers == 0;
#endif
        halted = true;
        do
        :: atomic { head < added ->
                if
#ifndef PLANT_OPEN_RESULT_FREED
                :: state[head] == OPEN
#endif
                :: else -> settled[head] = settled[head] + results[head]; freed[head]++
                fi;
                state[head] = ABANDONED;
                head++
            }
        :: else -> break
        od
    :: skip
    fi
}

active proctype judge() {
    timeout;
    assert(settled[0] == 1 && settled[1] == 1 && settled[2] == 1);
    assert(freed[0] == 1 && freed[1] == 1 && freed[2] == 1)
}
