/*
 * Threads that complete deferred results, in no order. In some trials they leave off at a stop, so
 * that the rest are completed after weir_destroy().
 */
#ifndef TEST_COMPLETERS_H
#define TEST_COMPLETERS_H

#include "trial.h"

typedef struct completers completers;

completers *completers_start(trial *trial);

/* From a callback of the node: emits the item, through weir_defer() if the trial has completers. */
void completers_emit(trial_node *node, item result);

/* After weir_destroy(): completes what is left, and frees them. They may be NULL. */
void completers_end(completers *completers);

#endif
