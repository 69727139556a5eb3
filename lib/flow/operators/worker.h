/* A crew is one worker's state in the engine: a context for each part that it calls into. */
#ifndef WEIR_FLOW_WORKER_H
#define WEIR_FLOW_WORKER_H

#include "operator.h"

typedef struct weir__crew {
    size_t count;
    weir_context contexts[];
} weir__crew;

/** For a weir_worker_open: adds a context to the unused crew at `*state`, which starts as NULL. A
 *  failure frees the crew. */
weir_status weir__crew_add(void **state, weir__part *part);

/** A weir_worker_close. */
void weir__crew_destroy(void *state, void *unused);

#endif
