#ifndef TEST_SOAK_H
#define TEST_SOAK_H

#include <stdbool.h>
#include <stdint.h>

/* Sends numbers down 32 parallel stages, and returns whether all came out right and in order. */
bool soak(uint64_t seed);

#endif
