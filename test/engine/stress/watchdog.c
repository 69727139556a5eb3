/*
 * It is a thread, as a timer's signal would wake a sleeper whose wake-up the engine had lost. Its
 * atomics are relaxed, so that they order nothing that the engine fails to order itself.
 */
#include "watchdog.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A second apart. They are counted, not timed, so a program that was suspended has not hung. */
enum { MOST_LOOKS_IN_VAIN = 60 };

static atomic_bool fed;
static _Atomic uint64_t watched;

static void *keep_watch(void *unused)
{
    for (int in_vain = 0; in_vain < MOST_LOOKS_IN_VAIN; sleep(1))
        in_vain = atomic_exchange_explicit(&fed, false, memory_order_relaxed) ? 0 : in_vain + 1;
    (void)fprintf(stderr, "seed %" PRIu64 ": it hangs\n", watchdog_seed());
    abort();
    return unused;
}

void watchdog_start(void)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, keep_watch, NULL) != 0 || pthread_detach(thread) != 0) {
        (void)fputs("cannot start the watchdog\n", stderr);
        abort();
    }
}

void watchdog_watch(uint64_t seed)
{
    atomic_store_explicit(&watched, seed, memory_order_relaxed);
    watchdog_feed();
}

uint64_t watchdog_seed(void)
{
    return atomic_load_explicit(&watched, memory_order_relaxed);
}

void watchdog_feed(void)
{
    if (!atomic_load_explicit(&fed, memory_order_relaxed))
        atomic_store_explicit(&fed, true, memory_order_relaxed);
}
