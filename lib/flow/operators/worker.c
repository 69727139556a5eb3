#include "worker.h"

#include <stdlib.h>

weir_status weir__crew_add(void **state, weir__part *part)
{
    weir__crew *old = *state;
    size_t count = old != NULL ? old->count : 0;
    weir__crew *crew = realloc(old, sizeof *crew + (count + 1) * sizeof *crew->contexts);

    *state = crew;
    if (crew == NULL) {
        free(old); /* its contexts hold nothing yet */
        return WEIR_NO_MEMORY;
    }
    weir__context_init(&crew->contexts[count], part);
    crew->count = count + 1;
    return WEIR_OK;
}

void weir__crew_destroy(void *state, void *unused)
{
    weir__crew *crew = state;

    (void)unused;
    for (size_t i = 0; crew != NULL && i < crew->count; i++)
        weir__context_free(&crew->contexts[i]);
    free(crew);
}
