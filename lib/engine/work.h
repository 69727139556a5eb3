/* A run: claiming some work of a process, making its calls, and handing their results over. */
#ifndef WEIR_ENGINE_WORK_H
#define WEIR_ENGINE_WORK_H

#include "engine.h"

/*
 * Does one run, and returns false if another thread was quicker. `worker` is NULL on a thread that
 * is not the pipeline's. `looking` is the caller's wait group if it will look for more work next.
 */
bool weir__work(weir_instance *process, weir__worker *worker, const weir__wait_group *looking);

#endif
