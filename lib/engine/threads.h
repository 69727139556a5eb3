/* The pipeline's own threads: the pool, and those of each blocking process. */
#ifndef WEIR_ENGINE_THREADS_H
#define WEIR_ENGINE_THREADS_H

#include "engine.h"

/* Fails the pipeline if one cannot start. Those that did must still be joined. */
void weir__threads_start(weir__pipeline *pipeline);

/* The pipeline must have stopped or finished. */
void weir__threads_join(weir__pipeline *pipeline);

#endif
