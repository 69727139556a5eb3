#include "support.h"

/* SplitMix64. */
uint64_t test_random_next(test_random *random)
{
    uint64_t bits = random->state += 0x9E3779B97F4A7C15U;

    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

uint64_t test_random_below(test_random *random, uint64_t limit)
{
    return test_random_next(random) % limit;
}
