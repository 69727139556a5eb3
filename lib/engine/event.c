#include "event.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Stress builds shorten it. */
#ifndef SPIN_NS
#define SPIN_NS 250000
#endif

enum { NS_PER_SECOND = 1000000000, MOST_SPINNERS = 2, CREDIT_PER_WAIT_NS = 10000 };

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};

    (void)clock_gettime(clock, &now); /* Linux always has these clocks. */
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t weir__now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t weir__rough_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

/* How spinning has gone for this thread. */
static _Thread_local struct {
    uint64_t credit_ns;             /* How long it may spin. */
    uint64_t paused_ns, resumed_ns; /* When its last wait began and ended. */
} history;

bool weir__spin(atomic_uint *spinners, unsigned extra, bool (*found)(const void *arg),
                const void *arg)
{
    uint64_t now_ns = weir__now_ns(), last_wait_ns = history.resumed_ns - history.paused_ns;
    uint64_t credit_ns = history.credit_ns + CREDIT_PER_WAIT_NS + (now_ns - history.resumed_ns);
    uint64_t end_ns = now_ns + (credit_ns < SPIN_NS ? credit_ns : SPIN_NS);
    bool has_found = false;

    history.paused_ns = now_ns;
    if (now_ns + last_wait_ns <= end_ns) {
        if (atomic_fetch_add(spinners, 1) < MOST_SPINNERS + extra) {
            for (; !has_found && now_ns < end_ns; now_ns = weir__now_ns()) {
                sched_yield();
                has_found = found(arg);
            }
        }
        atomic_fetch_sub(spinners, 1);
    }
    history.credit_ns = now_ns < end_ns ? end_ns - now_ns : 0;
    history.resumed_ns = now_ns;
    return has_found;
}

/* Every way of returning, errors included, means the same to the caller: look again. */
static void sleep_on(atomic_uint *epoch, unsigned key, uint64_t deadline_ns)
{
    struct timespec deadline = {(time_t)(deadline_ns / NS_PER_SECOND),
                                (long)(deadline_ns % NS_PER_SECOND)};

    (void)syscall(SYS_futex, epoch, FUTEX_WAIT_BITSET_PRIVATE, key,
                  deadline_ns == NEVER ? NULL : &deadline, NULL, FUTEX_BITSET_MATCH_ANY);
    history.resumed_ns = weir__now_ns();
}

static void wake(atomic_uint *epoch, int sleepers)
{
    int saved = errno; /* The caller may be a signal handler. */

    atomic_fetch_add(epoch, 1);
    (void)syscall(SYS_futex, epoch, FUTEX_WAKE_PRIVATE, sleepers, NULL, NULL, 0);
    errno = saved;
}

unsigned weir__event_announce(weir__event *event)
{
    unsigned key = atomic_load(&event->epoch);

    atomic_store(&event->awaited, true);
    return key;
}

void weir__event_sleep(weir__event *event, unsigned key, uint64_t deadline_ns)
{
    sleep_on(&event->epoch, key, deadline_ns);
}

void weir__event_wake(weir__event *event)
{
    if (weir__event_is_awaited(event) && atomic_exchange(&event->awaited, false))
        wake(&event->epoch, INT_MAX);
}

unsigned weir__wait_group_announce(weir__wait_group *group)
{
    atomic_fetch_add(&group->sleepers, 1);
    unsigned key = atomic_load(&group->epoch);

    /* A wake-up that found nobody asleep must not silence the next one. */
    atomic_store(&group->waking, false);
    return key;
}

static bool rings_by(uint64_t alarm_ns, uint64_t deadline_ns)
{
    return deadline_ns == NEVER || (alarm_ns != 0 && alarm_ns <= deadline_ns);
}

void weir__wait_group_wake_by(weir__wait_group *group, uint64_t deadline_ns)
{
    if (!rings_by(atomic_load(&group->alarm_ns), deadline_ns))
        weir__wait_group_wake_one(group);
}

void weir__wait_group_sleep(weir__wait_group *group, unsigned key, uint64_t deadline_ns)
{
    uint64_t alarm_ns = atomic_load(&group->alarm_ns);

    do {
        if (rings_by(alarm_ns, deadline_ns)) {
            sleep_on(&group->epoch, key, NEVER);
            return;
        }
    } while (!atomic_compare_exchange_strong(&group->alarm_ns, &alarm_ns, deadline_ns));

    sleep_on(&group->epoch, key, deadline_ns);
    atomic_compare_exchange_strong(&group->alarm_ns, &deadline_ns, 0);
}

void weir__wait_group_leave(weir__wait_group *group)
{
    atomic_fetch_sub(&group->sleepers, 1);
    atomic_store(&group->waking, false);
}

void weir__wait_group_wake_one(weir__wait_group *group)
{
    if (!atomic_exchange(&group->waking, true))
        wake(&group->epoch, 1);
}

void weir__wait_group_wake_all(weir__wait_group *group)
{
    if (atomic_load(&group->sleepers) > 0)
        wake(&group->epoch, INT_MAX);
}
