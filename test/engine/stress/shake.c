/* Everything here is relaxed, so that it orders nothing that the engine fails to order itself. */
#include "shake.h"

#include "mix.h"

#include <sched.h>
#include <unistd.h>

enum { YIELDS_PER_SLEEP = 24, LONGEST_SLEEP_US = 200 };

static _Atomic uint64_t next_seed;
static atomic_uint rarity;
static _Thread_local uint64_t state;

void shake_reset(uint64_t seed, unsigned one_in)
{
    atomic_store_explicit(&next_seed, mix(seed), memory_order_relaxed);
    atomic_store_explicit(&rarity, one_in, memory_order_relaxed);
    state = 0;
}

void shake(void)
{
    unsigned one_in = atomic_load_explicit(&rarity, memory_order_relaxed);

    if (state == 0)
        state = mix(atomic_fetch_add_explicit(&next_seed, 1, memory_order_relaxed));
    if (one_in == 0 || draw(&state, one_in) != 0)
        return;
    if (draw(&state, YIELDS_PER_SLEEP) == 0)
        usleep((useconds_t)draw(&state, LONGEST_SLEEP_US));
    else
        sched_yield();
}
