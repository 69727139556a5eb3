/*
 * The state of an executor: a seat for each pipeline that it serves, and its threads.
 *
 * A seat says when its pipeline next needs a thread. Whoever gives the pipeline work lowers that
 * time and then wakes the wait group. A thread resets the time and only then looks at the pipeline,
 * so work is either seen by that look or marks the seat again.
 *
 * A thread counts itself into a seat before it reads the seat's pipeline. A pipeline that leaves
 * clears that pointer and then waits until the count is 0, so no thread is left inside it. Seats
 * last as long as the executor, so a thread may read any of them at any time.
 *
 * A thread that goes to sleep inside a pipeline first calls in a spare. When it is back, the first
 * thread to be between runs becomes a spare. A spare is also called in for a thread that one
 * callback keeps for long while other pipelines wait. Only these slow paths take the mutex.
 */
#ifndef WEIR_ENGINE_POOL_H
#define WEIR_ENGINE_POOL_H

#include "engine.h"

enum { SEATS_PER_ROW = 64 };

struct weir__seat {
    _Atomic uint64_t due_ns; /* 0 if there is work now, and NEVER if none is in sight. */
    _Atomic(weir__pipeline *) pipeline;
    atomic_uint visitors;
    bool is_taken; /* Under the mutex. */
};

typedef struct weir__seat_row {
    weir__seat seats[SEATS_PER_ROW];
    atomic_size_t used; /* No seat from here on has ever been taken. */
    _Atomic(struct weir__seat_row *) next;
} weir__seat_row;

typedef struct weir__pool_thread {
    weir_executor *executor;
    struct weir__pool_thread *next;
    unsigned index;
    pthread_t thread;
} weir__pool_thread;

struct weir_executor {
    weir__wait_group group;
    weir__event vacated; /* The last visitor has left a seat that has no pipeline. */
    unsigned size, surplus, generation;
    void *(*serve)(void *thread);
    atomic_bool dismissed;
    atomic_uint active; /* Threads that are neither spares nor asleep inside a pipeline. */
    atomic_size_t references;
    weir__seat_row first_row;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t call;
    unsigned spares, calls, thread_count;
    weir__pool_thread *threads;
};

/* The executor that this thread belongs to, or NULL. */
extern _Thread_local weir_executor *weir__own_executor;

/* Adds an active thread: a spare, or else a new one. Returns 0 or an errno value. */
int weir__pool_add_thread(weir_executor *executor);

/* Calls in a spare if this thread's callback has kept other pipelines waiting for long. */
void weir__pool_give_way(const weir__pipeline *pipeline);

/* Between runs: waits as a spare if the executor has more active threads than its size. */
void weir__pool_rest_if_surplus(weir_executor *executor);

/* Like weir__event_sleep(), but an executor's thread has a spare take its place meanwhile. */
void weir__sleep(weir__event *event, unsigned key, uint64_t deadline_ns);

/* Seats a pipeline at its executor. Returns false if there is no memory. */
bool weir__seat_take(weir__pipeline *pipeline);

/* Returns when none of the executor's threads is in the pipeline, or can enter it again. */
void weir__seat_leave(weir__pipeline *pipeline);

#endif
