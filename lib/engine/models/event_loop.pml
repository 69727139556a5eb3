/*
 * An event loop and its descriptor: send_what_fits() in enqueue.c, weir__offer_room() in
 * capacity.c, weir__announce_output() in wake.c, and weir_dequeue() in output.c. The loop sleeps
 * until the descriptor is readable. Both the queue and the output have a limit.
 *
 * Property: when nothing can move, the loop has had every item and has seen the end.
 */
#define ITEMS 4
#define QUEUE_LIMIT 1
#define OUTPUT_LIMIT 2

byte sent, queued, running, output, received;
bool readable, wants_room, announced, input_has_ended, finished, seen_end;
bool notified;

inline dequeue() {
#ifndef PLANT_CLEAR_AFTER_COUNT
    announced = false;
#endif
    count = output;
#ifdef PLANT_CLEAR_AFTER_COUNT
    announced = false;
#endif
    atomic { output = output - count; received = received + count };
#ifndef PLANT_QUIET_DEQUEUE
    notified = notified || count > 0
#endif
}

active proctype loop() {
    byte count;

    do
    :: do
        :: sent < ITEMS && queued < QUEUE_LIMIT -> atomic { queued++; sent++ }; notified = true
        :: sent < ITEMS && queued >= QUEUE_LIMIT ->
            wants_room = true;
#ifdef PLANT_NO_SECOND_LOOK
            break
#else
            if
            :: queued >= QUEUE_LIMIT -> break
            :: else
            fi
#endif
        :: sent == ITEMS -> input_has_ended = true; break
        od;
        atomic { readable -> readable = false };
        do
        :: dequeue();
            if
            :: count == 0 -> break
            :: else -> count = 0
            fi
        od;
        if
        :: finished -> dequeue(); break
        :: else
        fi
    od;
    seen_end = true
}

active proctype worker() {
    bool was_set;

    do
    :: atomic { notified -> notified = false };
        do
        :: atomic { queued > 0 && output < OUTPUT_LIMIT -> queued--; running++ };
            atomic { was_set = wants_room; wants_room = false };
            readable = readable || was_set;
            if
            :: output++;
                atomic { was_set = announced; announced = true };
                readable = readable || !was_set
            :: received++ /* The handler keeps the item. */
            fi;
            atomic { running--; was_set = false }
        :: else -> break
        od
    od
}

active proctype closer() {
    input_has_ended && queued == 0 && running == 0;
#ifdef PLANT_SIGNAL_BEFORE_END
    readable = true;
    finished = true
#else
    finished = true;
    readable = true
#endif
}

active proctype judge() {
    timeout -> assert(received == ITEMS && seen_end)
}
