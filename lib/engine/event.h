/*
 * Sleeping until another thread changes something: announce, recheck, sleep.
 *
 * A sleeper announces itself and then rechecks its condition; a waker changes the condition and
 * then looks for an announcement. All four steps are sequentially consistent, so at least one
 * side sees the other. A wake-up raises the epoch, and the kernel puts a thread to sleep only if
 * the epoch is still the one that it read before it announced. models/wake_up.pml checks this.
 *
 * Waking takes only atomics and a system call, so a signal handler may do it.
 */
#ifndef WEIR_ENGINE_EVENT_H
#define WEIR_ENGINE_EVENT_H

#include "cache_line.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER UINT64_MAX

enum { NS_PER_MS = 1000000 };

uint64_t weir__now_ns(void);

/* Much cheaper to read, and behind by up to one tick of the kernel, which is at most 10 ms. */
uint64_t weir__rough_now_ns(void);

/*
 * Yields for a moment, as work often comes sooner than a sleeper could be woken, and returns
 * whether `found` became true. Of the threads that share `spinners`, at most MOST_SPINNERS plus
 * `extra` spin at a time. A thread earns time to spin by working. It does not spin at all if its
 * last wait was longer than the time that it has earned.
 */
bool weir__spin(atomic_uint *spinners, unsigned extra, bool (*found)(const void *arg),
                const void *arg);

/* Wakes all its sleepers at once. */
typedef struct {
    atomic_uint epoch;
    atomic_bool awaited;
} weir__event;

/* Returns the key for weir__event_sleep(). The caller rechecks its condition in between. */
unsigned weir__event_announce(weir__event *event);
void weir__event_sleep(weir__event *event, unsigned key, uint64_t deadline_ns);
void weir__event_wake(weir__event *event);

static inline bool weir__event_is_awaited(const weir__event *event)
{
    return atomic_load(&event->awaited);
}

/*
 * A wait group is a set of threads that wait for the same work and are woken one at a time: the
 * pool, or the threads of a blocking process. Nobody is woken while a member is spinning or waking
 * up. That member will look for work, and will wake the next if it finds more than it takes.
 */
typedef struct {
    _Alignas(CACHE_LINE) atomic_uint epoch;
    atomic_uint sleepers, spinners;
    atomic_bool waking;
    _Atomic uint64_t alarm_ns; /* When the one sleeper with a timer wakes; 0 if there is none. */
} weir__wait_group;

/* After weir__wait_group_announce() the caller rechecks, may sleep, and must then leave. */
unsigned weir__wait_group_announce(weir__wait_group *group);
void weir__wait_group_sleep(weir__wait_group *group, unsigned key, uint64_t deadline_ns);
void weir__wait_group_leave(weir__wait_group *group);

/* Wakes a sleeper unless one has a timer for that time or sooner. 0 is now. */
void weir__wait_group_wake_by(weir__wait_group *group, uint64_t deadline_ns);
void weir__wait_group_wake_one(weir__wait_group *group);
void weir__wait_group_wake_all(weir__wait_group *group);

/* Whether new work would go unseen without a wake-up. */
static inline bool weir__wait_group_needs_waking(const weir__wait_group *group)
{
    return atomic_load(&group->sleepers) > 0 && atomic_load(&group->spinners) == 0 &&
           !atomic_load(&group->waking);
}

#endif
