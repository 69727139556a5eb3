#ifndef TEST_MIX_H
#define TEST_MIX_H

#include <stdint.h>

/* A bijection that scatters its input. */
static inline uint64_t mix(uint64_t x)
{
    x = (x + 1) * UINT64_C(0x9E3779B97F4A7C15);
    x = (x ^ x >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return x ^ x >> 32;
}

/* The next number below `limit` of the sequence that `state` began. */
static inline uint64_t draw(uint64_t *state, uint64_t limit)
{
    return mix(++*state) % limit;
}

#endif
