#include "pool.h"

#include "spawn.h"

#include <errno.h>
#include <stdio.h>

_Thread_local weir_executor *weir__own_executor;

enum { LONGEST_TURN_NS = 50 * NS_PER_MS };

/* Since this thread was last between runs. */
static _Thread_local struct {
    uint64_t began_ns; /* When it first thought of giving way; 0 if it has not. */
    bool is_replaced;
} turn;

static int start_thread(weir_executor *executor)
{
    weir__pool_thread *thread = malloc(sizeof *thread);
    char role[sizeof "4294967295"];

    if (thread == NULL)
        return ENOMEM;
    *thread = (weir__pool_thread){
        .executor = executor, .next = executor->threads, .index = executor->thread_count};
    (void)snprintf(role, sizeof role, "%u", thread->index + 1);
    int cause = weir__spawn(&thread->thread, role, executor->serve, thread);
    if (cause != 0) {
        free(thread);
        return cause;
    }
    executor->threads = thread;
    executor->thread_count++;
    return 0;
}

int weir__pool_add_thread(weir_executor *executor)
{
    int cause = 0;

    pthread_mutex_lock(&executor->lock);
    if (executor->spares > 0) {
        executor->spares--;
        executor->calls++;
        pthread_cond_signal(&executor->call);
    } else {
        cause = start_thread(executor);
    }
    if (cause == 0)
        atomic_fetch_add(&executor->active, 1);
    pthread_mutex_unlock(&executor->lock);
    return cause;
}

/* If no thread can start, the others go on short-handed until this one is back. */
static void step_out(weir_executor *executor)
{
    if (atomic_fetch_sub(&executor->active, 1) <= executor->size)
        (void)weir__pool_add_thread(executor);
}

static bool another_is_due(const weir_executor *executor, const weir__seat *own, uint64_t now_ns)
{
    for (const weir__seat_row *row = &executor->first_row; row != NULL;
         row = atomic_load(&row->next))
        for (size_t i = 0; i < atomic_load(&row->used); i++)
            if (&row->seats[i] != own && atomic_load(&row->seats[i].due_ns) <= now_ns)
                return true;
    return false;
}

void weir__pool_give_way(const weir__pipeline *pipeline)
{
    weir_executor *executor = weir__own_executor;

    if (executor == NULL || turn.is_replaced)
        return;
    uint64_t now_ns = weir__now_ns();
    if (turn.began_ns == 0)
        turn.began_ns = now_ns;
    turn.is_replaced = now_ns - turn.began_ns > LONGEST_TURN_NS &&
                       another_is_due(executor, atomic_load(&pipeline->seat), now_ns);
    if (turn.is_replaced)
        step_out(executor);
}

void weir__pool_rest_if_surplus(weir_executor *executor)
{
    if (turn.is_replaced)
        atomic_fetch_add(&executor->active, 1);
    turn.is_replaced = false;
    turn.began_ns = 0;

    unsigned active = atomic_load(&executor->active);
    if (active <= executor->size ||
        !atomic_compare_exchange_strong(&executor->active, &active, active - 1))
        return;

    /* This thread may have been expected to look for work next. */
    weir__wait_group_wake_one(&executor->group);
    pthread_mutex_lock(&executor->lock);
    executor->spares++;
    while (executor->calls == 0 && !atomic_load(&executor->dismissed))
        pthread_cond_wait(&executor->call, &executor->lock);
    executor->calls -= executor->calls > 0;
    pthread_mutex_unlock(&executor->lock);
}

void weir__sleep(weir__event *event, unsigned key, uint64_t deadline_ns)
{
    weir_executor *executor = turn.is_replaced ? NULL : weir__own_executor;

    if (executor != NULL)
        step_out(executor);
    weir__event_sleep(event, key, deadline_ns);
    if (executor != NULL)
        atomic_fetch_add(&executor->active, 1);
}

/* Under the mutex. */
static weir__seat *free_seat(weir__seat_row *row)
{
    for (; row != NULL; row = atomic_load(&row->next)) {
        for (size_t i = 0; i < SEATS_PER_ROW; i++) {
            if (row->seats[i].is_taken)
                continue;
            atomic_store(&row->used, weir__most(i + 1, atomic_load(&row->used)));
            return &row->seats[i];
        }
        if (atomic_load(&row->next) == NULL)
            atomic_store(&row->next, weir__allocate_lines(1, sizeof *row));
    }
    return NULL;
}

bool weir__seat_take(weir__pipeline *pipeline)
{
    weir_executor *executor = pipeline->options.executor;

    pthread_mutex_lock(&executor->lock);
    weir__seat *seat = free_seat(&executor->first_row);
    if (seat != NULL)
        seat->is_taken = true;
    pthread_mutex_unlock(&executor->lock);
    if (seat == NULL)
        return false;

    atomic_store(&pipeline->seat, seat);
    weir__given(&pipeline->phase);
    atomic_store(&seat->pipeline, pipeline);
    return true;
}

void weir__seat_leave(weir__pipeline *pipeline)
{
    weir_executor *executor = pipeline->options.executor;
    weir__seat *seat = atomic_exchange(&pipeline->seat, NULL);

    if (seat == NULL)
        return;
    atomic_store(&seat->pipeline, NULL);
    for (;;) {
        unsigned key = weir__event_announce(&executor->vacated);
        if (atomic_load(&seat->visitors) == 0)
            break;
        weir__sleep(&executor->vacated, key, NEVER);
    }
    weir__received(&seat->visitors);

    pthread_mutex_lock(&executor->lock);
    seat->is_taken = false;
    pthread_mutex_unlock(&executor->lock);
}
