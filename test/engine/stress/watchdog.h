/*
 * Ends the program when no handler has had an item for a long while. A run that is only slow, as a
 * shaken one is on a busy machine, may take as long as it needs.
 */
#ifndef TEST_WATCHDOG_H
#define TEST_WATCHDOG_H

#include <stdint.h>

void watchdog_start(void);

/* Names the seed to blame from now on. */
void watchdog_watch(uint64_t seed);
uint64_t watchdog_seed(void);

/* Notes progress. Any thread may call. */
void watchdog_feed(void);

#endif
