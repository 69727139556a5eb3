/* One lock guards the queue and every task's `is_pending`, and so orders a task's run after its
 * start and before the end of its wait. A pending task is either queued or being run. No task
 * waits for another, so helpers always come to each. Where there are none, the waiter runs them. */
#include <weir/tasks.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <weir/pipeline.h>

struct weir_tasks {
    pthread_mutex_t lock;
    pthread_cond_t queued, finished;
    weir_task *first, *last;
    bool closing;
    size_t helper_count;
    pthread_t helpers[];
};

/* The lock is held before and after. */
static void run_first(weir_tasks *tasks)
{
    weir_task *task = tasks->first;

    tasks->first = task->next;
    pthread_mutex_unlock(&tasks->lock);
    task->run(task->arg);
    pthread_mutex_lock(&tasks->lock);
    task->is_pending = false;
    pthread_cond_signal(&tasks->finished);
}

static void *help(void *arg)
{
    weir_tasks *tasks = arg;

    pthread_mutex_lock(&tasks->lock);
    while (!tasks->closing) {
        if (tasks->first != NULL)
            run_first(tasks);
        else
            pthread_cond_wait(&tasks->queued, &tasks->lock);
    }
    pthread_mutex_unlock(&tasks->lock);
    return NULL;
}

/* Like the engine's threads, a helper takes no signal but those of its own faults. */
static int start_helper(weir_tasks *tasks)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, before;

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int cause = pthread_create(&tasks->helpers[tasks->helper_count], NULL, help, tasks);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause == 0) /* Without /proc it goes unnamed. */
        (void)pthread_setname_np(tasks->helpers[tasks->helper_count], "weir-helper");
    return cause;
}

static size_t helpers_wanted(const weir_context *context)
{
    int threads = weir_context_settings(context)->threads;
    size_t cores = weir_cpu_count();

    if (threads == WEIR_INLINE || threads == 1)
        return 0;
    return threads > 0 && (size_t)threads < cores ? (size_t)threads : cores;
}

weir_status weir_tasks_create(weir_context *context, weir_tasks **made)
{
    return weir_tasks_create_up_to(context, SIZE_MAX, made);
}

weir_status weir_tasks_create_up_to(weir_context *context, size_t most, weir_tasks **made)
{
    size_t possible = helpers_wanted(context), wanted = possible < most ? possible : most;
    weir_tasks *tasks = calloc(1, sizeof *tasks + wanted * sizeof *tasks->helpers);

    *made = NULL;
    if (tasks == NULL)
        return weir_error_no_memory(weir_context_error(context));
    pthread_mutex_init(&tasks->lock, NULL);
    pthread_cond_init(&tasks->queued, NULL);
    pthread_cond_init(&tasks->finished, NULL);
    for (; tasks->helper_count < wanted; tasks->helper_count++) {
        int cause = start_helper(tasks);
        if (cause != 0) {
            weir_tasks_destroy(tasks);
            return weir_context_fail(context, "cannot start a thread: %s", strerror(cause));
        }
    }
    *made = tasks;
    return WEIR_OK;
}

weir_tasks *weir_tasks_try_create(weir_context *context, size_t most)
{
    weir_error before = *weir_context_error(context);
    weir_tasks *tasks;

    if (weir_tasks_create_up_to(context, most, &tasks) != WEIR_OK)
        *weir_context_error(context) = before;
    return tasks;
}

void weir_tasks_destroy(weir_tasks *tasks)
{
    if (tasks == NULL)
        return;
    pthread_mutex_lock(&tasks->lock);
    tasks->closing = true;
    pthread_cond_broadcast(&tasks->queued);
    pthread_mutex_unlock(&tasks->lock);
    for (size_t i = 0; i < tasks->helper_count; i++)
        pthread_join(tasks->helpers[i], NULL);
    pthread_cond_destroy(&tasks->queued);
    pthread_cond_destroy(&tasks->finished);
    pthread_mutex_destroy(&tasks->lock);
    free(tasks);
}

size_t weir_tasks_width(const weir_tasks *tasks)
{
    return tasks->helper_count > 0 ? tasks->helper_count : 1;
}

void weir_tasks_start(weir_tasks *tasks, weir_task *task)
{
    pthread_mutex_lock(&tasks->lock);
    task->is_pending = true;
    task->next = NULL;
    if (tasks->first == NULL)
        tasks->first = task;
    else
        tasks->last->next = task;
    tasks->last = task;
    pthread_mutex_unlock(&tasks->lock);
    pthread_cond_signal(&tasks->queued);
}

static void wait_for(weir_tasks *tasks, weir_task *task, bool helps)
{
    pthread_mutex_lock(&tasks->lock);
    while (task->is_pending) {
        if (helps && tasks->first != NULL)
            run_first(tasks);
        else
            pthread_cond_wait(&tasks->finished, &tasks->lock);
    }
    pthread_mutex_unlock(&tasks->lock);
}

void weir_tasks_wait(weir_tasks *tasks, weir_task *task)
{
    wait_for(tasks, task, true);
}

void weir_tasks_await(weir_tasks *tasks, weir_task *task)
{
    wait_for(tasks, task, tasks->helper_count == 0);
}
