/* A sum that many threads add to without sharing a cache line. */
#ifndef WEIR_ENGINE_COUNTER_H
#define WEIR_ENGINE_COUNTER_H

#include "cache_line.h"

#include <stdatomic.h>
#include <stdint.h>

enum { COUNTER_STRIPES = 16 };

typedef struct {
    struct {
        _Alignas(CACHE_LINE) _Atomic uint64_t value;
    } stripes[COUNTER_STRIPES];
} weir__counter;

void weir__counter_add(weir__counter *counter, uint64_t amount);
uint64_t weir__counter_sum(const weir__counter *counter);

#endif
