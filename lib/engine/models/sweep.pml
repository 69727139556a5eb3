/*
 * A flush while another thread enqueues: sweep() in flush.c, and weir__count_done() and
 * weir__note_send() of schedule.h. The first process is unordered and has two workers. The second
 * may send one item back. termination.pml has the wait behind the gate, so here that is one step.
 *
 * Property: the flush returns, and only when the item that was enqueued before it has gone.
 */
#define EARLY true
#define LATE false
#define NO_MARK 255

chan queue[2] = [2] of { bool };
byte counted_in[2], taken[2], done[2];
byte flush_mark[2] = {NO_MARK, NO_MARK};
byte backward_sends;
bool locked, demand, awaited, asleep, may_go_back = true, early_has_gone, returned;

inline send(to, item) {
    counted_in[to]++;
    queue[to]!item
}

inline count_done(at) {
    atomic { done[at]++; count = done[at]; item = LATE };
    if
    :: atomic { demand && count >= flush_mark[at] -> count = 0 };
        flush_mark[at] = NO_MARK;
        atomic { asleep = asleep && !awaited; awaited = false }
    :: atomic { !demand || count < flush_mark[at] -> count = 0 }
    fi
}

active [2] proctype first() {
    byte count;
    bool item;

    do
    :: atomic { !locked && nempty(queue[0]) -> queue[0]?item; taken[0]++ };
        send(1, item);
        count_done(0)
    od
}

active proctype second() {
    byte count;
    bool item;

    do
    :: atomic { queue[1]?item; taken[1]++ };
        if
        :: atomic { may_go_back -> may_go_back = false };
            send(0, item);
#ifndef PLANT_BACKWARD_SEND_UNNOTED
            backward_sends = backward_sends + demand
#endif
        :: early_has_gone = early_has_gone || item == EARLY
        fi;
        count_done(1)
    od
}

inline ask_for_wake_up(at) {
    flush_mark[at] = (wanted < flush_mark[at] -> wanted : flush_mark[at])
}

inline sweep_past(at) {
#ifdef PLANT_COUNT_WITHOUT_FLAG
    wanted = counted_in[at];
#else
    atomic { at != 0 || !locked -> wanted = counted_in[at] };
#endif
    do
    :: done[at] < wanted ->
        awaited = true;
#ifndef PLANT_MARK_AFTER_LOOK
        ask_for_wake_up(at);
#endif
        if
        :: done[at] < wanted ->
#ifdef PLANT_MARK_AFTER_LOOK
            ask_for_wake_up(at);
#endif
            asleep = awaited;
            !asleep
        :: else
        fi
    :: else -> break
    od
}

active proctype flush() {
    byte wanted, seen;
    bool is_sure = true;

    send(0, EARLY);
    demand = true;
    seen = backward_sends;
    sweep_past(0);
#ifndef PLANT_UNORDERED_COUNTED
    wanted = done[0];
    is_sure = wanted == taken[0];
#endif
    is_sure = is_sure && backward_sends == seen;
    if
    :: is_sure -> sweep_past(1); is_sure = backward_sends == seen
    :: else
    fi;
    is_sure || (done[0] == counted_in[0] && done[1] == counted_in[1]);
    assert(early_has_gone);
    returned = true
}

/* weir__queue_add(): winning the flag fixes its place, before its item is counted. */
active proctype producer() {
    atomic { locked = true; queue[0]!LATE };
    atomic { counted_in[0]++; locked = false }
}

active proctype judge() {
    timeout -> assert(returned)
}
