/* An executor's threads, which go round its seats. pool.h says why no work is missed. */
#include "closing.h"
#include "pool.h"
#include "schedule.h"
#include "spawn.h"
#include "work.h"

#include <errno.h>
#include <sched.h>

/* Where a thread is on its way round the seats. */
typedef struct {
    weir_executor *executor;
    weir__seat_row *row;
    size_t index;
} cursor;

static weir__seat *next_seat(cursor *at)
{
    if (++at->index >= atomic_load(&at->row->used)) {
        weir__seat_row *next = atomic_load(&at->row->next);
        at->row = next != NULL ? next : &at->executor->first_row;
        at->index = 0;
    }
    return &at->row->seats[at->index];
}

/* Moves on to the next seat that is due, and returns 0. If none is, returns when the first will be.
 */
static uint64_t find_due(cursor *at)
{
    const weir__seat *last = &at->row->seats[at->index], *seat = NULL;
    uint64_t soonest_ns = NEVER, now_ns = 0;

    do {
        seat = next_seat(at);
        uint64_t due_ns = atomic_load(&seat->due_ns);
        if (due_ns != 0 && due_ns != NEVER && now_ns == 0)
            now_ns = weir__now_ns();
        if (due_ns <= now_ns)
            return 0;
        if (due_ns < soonest_ns)
            soonest_ns = due_ns;
    } while (seat != last);
    return soonest_ns;
}

static uint64_t next_need_ns(const cursor *at)
{
    cursor ahead = *at;

    return find_due(&ahead);
}

static bool can_go_on(const void *arg)
{
    const cursor *at = arg;

    return atomic_load(&at->executor->dismissed) || next_need_ns(at) == 0;
}

static void doze(const cursor *at)
{
    weir__wait_group *group = &at->executor->group;
    unsigned key = weir__wait_group_announce(group);
    uint64_t need_ns = next_need_ns(at);

    if (need_ns != 0 && !atomic_load(&at->executor->dismissed))
        weir__wait_group_sleep(group, key, need_ns);
    weir__wait_group_leave(group);
}

/* Whatever it finds, it ends in weir__notify(), which marks the seat again if there is more. */
static void serve_pipeline(weir__pipeline *pipeline, unsigned index)
{
    weir__worker *worker = index < pipeline->threads ? &pipeline->workers[index] : NULL;
    weir_instance *process = weir__look(pipeline, pipeline->pool, 0, worker).process;

    if (process != NULL ? weir__work(process, worker, pipeline->pool)
                        : weir__closing_help(pipeline, worker))
        return;
    weir__notify(pipeline, pipeline->pool);
    if (process != NULL)
        sched_yield(); /* Whoever has the flag may be waiting for this core. */
}

static void serve_seat(const cursor *at, unsigned index)
{
    weir_executor *executor = at->executor;
    weir__seat *seat = &at->row->seats[at->index];

    if (atomic_exchange(&seat->due_ns, NEVER) == NEVER)
        return;
    if (weir__wait_group_needs_waking(&executor->group))
        weir__wait_group_wake_by(&executor->group, next_need_ns(at));

    atomic_fetch_add(&seat->visitors, 1);
    weir__pipeline *pipeline = atomic_load(&seat->pipeline);
    if (pipeline != NULL && !weir__is_over(pipeline)) {
        weir__received(&pipeline->phase);
        serve_pipeline(pipeline, index);
    }
    weir__given(&seat->visitors);
    if (atomic_fetch_sub(&seat->visitors, 1) == 1 && atomic_load(&seat->pipeline) == NULL)
        weir__event_wake(&executor->vacated);
}

static void *serve(void *arg)
{
    const weir__pool_thread *thread = arg;
    weir_executor *executor = weir__own_executor = thread->executor;
    cursor at = {executor, &executor->first_row, 0};

    while (!atomic_load(&executor->dismissed)) {
        if (find_due(&at) == 0)
            serve_seat(&at, thread->index);
        else if (!weir__spin(&executor->group.spinners, executor->surplus, can_go_on, &at))
            doze(&at);
        weir__pool_rest_if_surplus(executor);
    }
    return NULL;
}

weir_executor *weir_executor_create(int threads)
{
    if (threads < 0 || threads > WEIR_MAX_THREADS) {
        errno = EINVAL;
        return NULL;
    }
    weir_executor *executor = weir__allocate_lines(1, sizeof *executor);
    if (executor == NULL)
        return NULL;

    unsigned cores = weir_cpu_count();
    executor->size = threads > 0 ? (unsigned)threads : cores;
    executor->surplus = executor->size > cores ? executor->size - cores : 0;
    executor->generation = weir__generation();
    executor->serve = serve;
    executor->references = 1;
    executor->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    executor->call = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (unsigned i = 0; i < executor->size; i++) {
        int cause = weir__pool_add_thread(executor);
        if (cause != 0) {
            weir_executor_destroy(executor);
            errno = cause;
            return NULL;
        }
    }
    return executor;
}

void weir_executor_destroy(weir_executor *executor)
{
    if (executor == NULL || executor->generation != weir__generation())
        return;
    weir__given(&executor->references);
    if (atomic_fetch_sub(&executor->references, 1) != 1)
        return;
    weir__received(&executor->references);

    pthread_mutex_lock(&executor->lock);
    atomic_store(&executor->dismissed, true);
    pthread_cond_broadcast(&executor->call);
    pthread_mutex_unlock(&executor->lock);
    weir__wait_group_wake_all(&executor->group);
    while (executor->threads != NULL) {
        weir__pool_thread *thread = executor->threads;
        executor->threads = thread->next;
        pthread_join(thread->thread, NULL);
        free(thread);
    }

    for (weir__seat_row *next = atomic_load(&executor->first_row.next); next != NULL;) {
        weir__seat_row *row = next;
        next = atomic_load(&row->next);
        free(row);
    }
    pthread_cond_destroy(&executor->call);
    pthread_mutex_destroy(&executor->lock);
    free(executor);
}
