/* A sum that many threads add to without sharing a cache line. */
#ifndef WEIR_ENGINE_COUNTER_H
#define WEIR_ENGINE_COUNTER_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64, COUNTER_STRIPES = 16 };

typedef struct {
    struct {
        _Alignas(CACHE_LINE) _Atomic uint64_t value;
    } stripes[COUNTER_STRIPES];
} weir__counter;

void weir__counter_add(weir__counter *counter, uint64_t amount);
uint64_t weir__counter_sum(const weir__counter *counter);

/* Like calloc(), but on cache lines that nothing else shares. */
void *weir__allocate_lines(size_t count, size_t size);

#endif
