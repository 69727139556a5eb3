/* A run: claiming some batches of a process, calling its handler on each, and handing over. */
#ifndef WEIR_ENGINE_WORK_H
#define WEIR_ENGINE_WORK_H

#include "engine.h"

/*
 * Does one run, and returns false if another thread was quicker. `worker` is NULL on a thread that
 * is not the pipeline's. `looking` is the caller's crew if it will look for more work next.
 */
bool weir__work(weir_instance *process, weir__worker *worker, const weir__crew *looking);

/* Calls `worker_close` on every state of a process that has no run under way. */
void weir__close_worker_states(weir_instance *process);

#endif
