#include "threads.h"

#include "closing.h"
#include "failure.h"
#include "pool.h"
#include "schedule.h"
#include "spawn.h"
#include "wake.h"
#include "work.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static weir__wait_group *group_of(const weir__worker *worker)
{
    return worker->process != NULL ? worker->process->group : worker->pipeline->pool;
}

static weir__outlook look(const weir__worker *worker)
{
    return weir__look(worker->pipeline, group_of(worker),
                      worker->process != NULL ? worker->process->position : 0, worker);
}

/* Whether it has something to do besides a run. */
static bool is_called_away(const weir__worker *worker)
{
    return weir__is_over(worker->pipeline) ||
           (worker->process == NULL && weir__closing_is_due(worker->pipeline));
}

static bool can_go_on(const void *worker)
{
    return look(worker).process != NULL || is_called_away(worker);
}

static void doze(const weir__worker *worker)
{
    weir__wait_group *group = group_of(worker);
    unsigned key = weir__wait_group_announce(group);
    weir__outlook outlook = look(worker);

    if (outlook.process == NULL && !is_called_away(worker))
        weir__wait_group_sleep(group, key, outlook.deadline_ns);
    weir__wait_group_leave(group);
}

static void *serve(void *arg)
{
    weir__worker *worker = arg;
    weir__pipeline *pipeline = worker->pipeline;

    while (!weir__is_over(pipeline)) {
        weir_instance *process = look(worker).process;

        if (process != NULL) {
            if (!weir__work(process, worker, group_of(worker)))
                sched_yield(); /* Whoever has the flag may be waiting for this core. */
        } else if (worker->process != NULL || !weir__closing_help(pipeline, worker)) {
            if (!weir__spin(&group_of(worker)->spinners, pipeline->surplus, can_go_on, worker))
                doze(worker);
        }
    }
    return NULL;
}

static void start(weir__worker *worker)
{
    char number[sizeof "4294967295"];

    (void)snprintf(number, sizeof number, "%u", worker->number);
    int cause = weir__spawn(
        &worker->thread, worker->process != NULL ? worker->process->label : number, serve, worker);
    worker->is_running = cause == 0;
    if (cause != 0)
        weir__fail(worker->process != NULL ? worker->process : worker->pipeline->root, WEIR_FAILED,
                   "cannot start a thread: %s", strerror(cause));
}

static void add_workers(weir__pipeline *pipeline, weir_instance *process, unsigned count)
{
    for (unsigned i = 0; i < count && !weir__stopped(pipeline); i++) {
        weir__worker *worker = &pipeline->workers[pipeline->worker_count++];

        worker->pipeline = pipeline;
        worker->process = process;
        worker->number = (unsigned)pipeline->worker_count;
        if (process != NULL || pipeline->options.executor == NULL)
            start(worker);
    }
}

void weir__threads_start(weir__pipeline *pipeline)
{
    size_t total = pipeline->threads;

    for (size_t i = 0; i < pipeline->blocking_count; i++)
        total += pipeline->blocking[i]->workers;
    pipeline->workers = weir__allocate_lines(total, sizeof *pipeline->workers);
    if (pipeline->workers == NULL) {
        weir__fail_memory(pipeline->root);
        return;
    }

    atomic_store(&pipeline->generation, weir__generation());
    add_workers(pipeline, NULL, pipeline->threads);
    for (size_t i = 0; i < pipeline->blocking_count; i++)
        add_workers(pipeline, pipeline->blocking[i], pipeline->blocking[i]->workers);
    if (pipeline->options.executor == NULL || weir__stopped(pipeline))
        return;
    if (weir__seat_take(pipeline))
        weir__notify(pipeline, NULL);
    else
        weir__fail_memory(pipeline->root);
}

void weir__threads_join(weir__pipeline *pipeline)
{
    if (pipeline->workers == NULL)
        return;
    weir__wake_everyone(pipeline);
    weir__seat_leave(pipeline);
    for (size_t i = 0; i < pipeline->worker_count; i++) {
        if (pipeline->workers[i].is_running)
            pthread_join(pipeline->workers[i].thread, NULL);
        weir__cache_free(&pipeline->workers[i].cache);
    }
    free(pipeline->workers);
    pipeline->workers = NULL;
    pipeline->worker_count = 0;
}
