/* The pipeline's own threads: its pool, unless it has an executor, and each blocking process's. */
#ifndef WEIR_ENGINE_THREADS_H
#define WEIR_ENGINE_THREADS_H

#include "engine.h"

/* Fails the pipeline if one cannot start. Those that did must still be joined. */
void weir__threads_start(weir__pipeline *pipeline);

/* The pipeline must have stopped or finished. Afterwards no executor's thread is in it either. */
void weir__threads_join(weir__pipeline *pipeline);

#endif
