/* Helper threads for a source or target whose `read` or `write` has heavy work that spans blocks,
 * such as compressing the columns of many blocks together.
 *
 * One thread at a time starts and waits for the tasks of a set. A task runs once each time it is
 * started, either on a helper or on the thread that waits for it. It sees all that was written
 * before its start, and the thread that has waited sees all that it wrote. A task has no context,
 * and must not wait for another task. */
#ifndef WEIR_TASKS_H
#define WEIR_TASKS_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The caller sets `run` and `arg`, zeroes the rest, and keeps it in place while it is started. */
typedef struct weir_task {
    void (*run)(void *arg);
    void *arg;
    struct weir_task *next; /* private from here on */
    bool is_pending;
} weir_task;

typedef struct weir_tasks weir_tasks;

/** Makes a set with as many helpers as the run has threads, or with none if it has only one. */
WEIR_API weir_status weir_tasks_create(weir_context *context, weir_tasks **tasks);

/** Likewise with at most so many helpers, for a caller that never has more tasks than that. */
WEIR_API weir_status weir_tasks_create_up_to(weir_context *context, size_t most,
                                             weir_tasks **tasks);

/** Likewise for a caller that can do without: on failure it returns NULL, and sets no error. */
WEIR_API weir_tasks *weir_tasks_try_create(weir_context *context, size_t most);

/** Every task that was started must have been waited for. `tasks` may be NULL. */
WEIR_API void weir_tasks_destroy(weir_tasks *tasks);

/** How many tasks can run at once: at least 1. */
WEIR_API size_t weir_tasks_width(const weir_tasks *tasks);

/** Tasks begin in the order in which they are started. After waiting for a task, you may start it
 *  again. */
WEIR_API void weir_tasks_start(weir_tasks *tasks, weir_task *task);

/** Returns when the task has run, or at once if it is not started. */
WEIR_API void weir_tasks_wait(weir_tasks *tasks, weir_task *task);

/** Like weir_tasks_wait(), but runs no task itself if there are helpers. Use it on a thread that
 *  other threads depend on, which running a task would hold up. */
WEIR_API void weir_tasks_await(weir_tasks *tasks, weir_task *task);

#ifdef __cplusplus
}
#endif

#endif
