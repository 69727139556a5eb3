/* Keeping what different threads write on different cache lines. */
#ifndef WEIR_ENGINE_CACHE_LINE_H
#define WEIR_ENGINE_CACHE_LINE_H

#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

/* Like calloc(), but on cache lines that nothing else shares. */
static inline void *weir__allocate_lines(size_t count, size_t size)
{
    size_t bytes = (count * size / CACHE_LINE + 1) * CACHE_LINE;
    void *memory = aligned_alloc(CACHE_LINE, bytes);

    return memory == NULL ? NULL : memset(memory, 0, bytes);
}

#endif
