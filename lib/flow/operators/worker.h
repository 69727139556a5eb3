/* One worker's state in the engine: a context for each operator that it calls into. */
#ifndef WEIR_FLOW_WORKER_H
#define WEIR_FLOW_WORKER_H

#include "operator.h"

typedef struct weir__worker_contexts {
    size_t count;
    weir_context contexts[];
} weir__worker_contexts;

/** For a weir_worker_open: adds a context to the unused worker at `*state`, which starts as NULL. A
 *  failure frees the worker. */
weir_status weir__worker_add(void **state, weir__operator *op);

/** A weir_worker_close. */
void weir__worker_destroy(void *state, void *unused);

#endif
