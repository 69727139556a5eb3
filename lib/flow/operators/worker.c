#include "worker.h"

#include <stdlib.h>

weir_status weir__worker_add(void **state, weir__operator *op)
{
    weir__worker_contexts *old = *state;
    size_t count = old != NULL ? old->count : 0;
    weir__worker_contexts *worker =
        realloc(old, sizeof *worker + (count + 1) * sizeof *worker->contexts);

    *state = worker;
    if (worker == NULL) {
        free(old); /* its contexts hold nothing yet */
        return WEIR_NO_MEMORY;
    }
    weir__context_init(&worker->contexts[count], op);
    worker->count = count + 1;
    return WEIR_OK;
}

void weir__worker_destroy(void *state, void *unused)
{
    weir__worker_contexts *worker = state;

    (void)unused;
    for (size_t i = 0; worker != NULL && i < worker->count; i++)
        weir__context_free(&worker->contexts[i]);
    free(worker);
}
