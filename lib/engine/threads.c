#include "threads.h"

#include "failure.h"
#include "schedule.h"
#include "work.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static weir__crew *crew_of(const weir__worker *worker)
{
    return worker->process != NULL ? worker->process->crew : &worker->pipeline->pool;
}

static weir__outlook look(const weir__worker *worker)
{
    return weir__look(worker->pipeline, crew_of(worker),
                      worker->process != NULL ? worker->process->position : 0);
}

static bool is_dismissed(const weir__worker *worker)
{
    return weir__stopped(worker->pipeline) ||
           atomic_load(&worker->pipeline->phase) == PHASE_FINISHED;
}

static bool can_go_on(const void *worker)
{
    return is_dismissed(worker) || look(worker).process != NULL;
}

static void doze(const weir__worker *worker)
{
    weir__crew *crew = crew_of(worker);
    unsigned key = weir__crew_announce(crew);
    weir__outlook outlook = look(worker);

    if (outlook.process == NULL && !is_dismissed(worker))
        weir__crew_sleep(crew, key, outlook.deadline_ns);
    weir__crew_leave(crew);
}

static void *serve(void *arg)
{
    weir__worker *worker = arg;

    while (!is_dismissed(worker)) {
        weir_instance *process = look(worker).process;

        if (process == NULL) {
            if (!weir__spin(&crew_of(worker)->spinners, worker->pipeline->surplus, can_go_on,
                            worker))
                doze(worker);
        } else if (!weir__work(process, worker, crew_of(worker))) {
            sched_yield(); /* Whoever has the flag may be waiting for this core. */
        }
    }
    return NULL;
}

static void start_some(weir__pipeline *pipeline, weir_instance *process, unsigned count)
{
    for (unsigned i = 0; i < count && !weir__stopped(pipeline); i++) {
        weir__worker *worker = &pipeline->workers[pipeline->worker_count];

        worker->pipeline = pipeline;
        worker->process = process;
        worker->number = (unsigned)pipeline->worker_count + 1;
        int cause = pthread_create(&worker->thread, NULL, serve, worker);
        if (cause == 0)
            pipeline->worker_count++;
        else
            weir__fail(process != NULL ? process : pipeline->root, WEIR_FAILED,
                       "cannot start a thread: %s", strerror(cause));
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

    start_some(pipeline, NULL, pipeline->threads);
    for (size_t i = 0; i < pipeline->blocking_count; i++)
        start_some(pipeline, pipeline->blocking[i], pipeline->blocking[i]->workers);
}

void weir__threads_join(weir__pipeline *pipeline)
{
    weir__wake_everyone(pipeline);
    for (size_t i = 0; i < pipeline->worker_count; i++) {
        pthread_join(pipeline->workers[i].thread, NULL);
        weir__cache_free(&pipeline->workers[i].cache);
    }
    free(pipeline->workers);
    pipeline->workers = NULL;
    pipeline->worker_count = 0;
}
