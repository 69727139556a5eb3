#ifndef TEST_PIPELINES_H
#define TEST_PIPELINES_H

#include <stdint.h>

/* Runs the seed's random pipeline, and ends the program unless it agrees with its inline run. */
void try_pipeline(uint64_t seed);

#endif
