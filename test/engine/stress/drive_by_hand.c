#include "drives.h"
#include "producer.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { FLUSH_ONE_IN = 16, NAP_US = 200 };

typedef struct {
    trial *trial;
    drive drive;
    atomic_uint next_producer, producers_left, threads_left;
    pthread_mutex_t taking; /* Held from a dequeue until its items are settled. */
} driver;

static size_t take(trial *trial, bool waits)
{
    const plan *plan = trial->plan;
    wide_item items[MOST_AT_ONCE];

    if (plan->output_limit != 0 && trial_has_exact_limits(trial))
        trial_require(trial, weir_ready(trial->root) <= plan->output_limit,
                      "the output is over its limit");
    size_t count = waits ? weir_dequeue_wait(trial->root, items, MOST_AT_ONCE, -1)
                         : weir_dequeue(trial->root, items, MOST_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
        item result = trial_load(trial, items, i, plan->nodes[0].gives_wide);
        trial_tally(trial, &trial->results[0], result, true);
        trial_settle(trial, result);
    }
    return count;
}

static void take_or_nap(driver *driver)
{
    pthread_mutex_lock(&driver->taking);
    size_t count = take(driver->trial, false);
    pthread_mutex_unlock(&driver->taking);
    if (count == 0)
        usleep(NAP_US);
}

/* All that came of this producer's items must then be in the output, whatever the others do. */
static void flush(driver *driver, unsigned owner)
{
    trial *trial = driver->trial;

    if (weir_flush(trial->root) != WEIR_OK)
        return;
    pthread_mutex_lock(&driver->taking);
    take(trial, false); /* After this, nothing can join the output ahead of what is there. */
    for (size_t ready = weir_ready(trial->root), taken = 0; taken < ready;)
        taken += take(trial, false);
    trial_require(trial, PEEK(&trial->unsettled[owner]) == 0, "a flush returned early");
    pthread_mutex_unlock(&driver->taking);
}

static void *enqueue_share(void *arg)
{
    driver *driver = arg;
    producer producer = producer_of(driver->trial, driver->next_producer++);
    item items[MOST_AT_ONCE];

    for (size_t count; (count = produce(&producer, items)) > 0;) {
        weir_enqueue(driver->trial->root, items, count);
        if (driver->drive == DRIVE_FLUSH &&
            (producer.next == producer.end || draw(&producer.random, FLUSH_ONE_IN) == 0))
            flush(driver, producer.owner);
    }
    if (--driver->producers_left == 0 && driver->drive == DRIVE_WAIT)
        weir_end_input(driver->trial->root);
    driver->threads_left--;
    return NULL;
}

/* Its items have no hops, and so go straight through. */
static void *enqueue_without_end(void *arg)
{
    driver *driver = arg;

    for (uint64_t value = 0; driver->producers_left > 0; value++) {
        item rival = trial_make(driver->trial, mix(value), 0, OWNER_RIVAL);
        if (weir_enqueue(driver->trial->root, &rival, 1) != WEIR_OK)
            break;
    }
    driver->threads_left--;
    return NULL;
}

static void *finish(void *arg)
{
    driver *driver = arg;

    weir_finish(driver->trial->root);
    driver->threads_left--;
    return NULL;
}

static bool is_limited(const trial *trial)
{
    return trial->role == ROLE_SUBJECT && trial->plan->output_limit != 0;
}

static void join(driver *driver, const pthread_t *threads, size_t count)
{
    while (is_limited(driver->trial) && driver->threads_left > 0)
        take_or_nap(driver);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void feed(driver *driver)
{
    trial *trial = driver->trial;
    size_t producers = trial->plan->producers;
    size_t count = producers + (trial->role == ROLE_SUBJECT && trial->plan->has_rival);
    pthread_t threads[MOST_PRODUCERS + 1];

    driver->producers_left = (unsigned)producers;
    driver->threads_left = (unsigned)count;
    for (size_t i = 0; i < count; i++)
        threads[i] =
            trial_start_thread(trial, i < producers ? enqueue_share : enqueue_without_end, driver);
    if (driver->drive == DRIVE_WAIT) {
        while (take(trial, true) > 0)
            continue;
        trial_require(trial, weir_is_finished(trial->root), "a wait without end gave nothing");
    }
    join(driver, threads, count);
}

static bool is_empty(trial *trial)
{
    uint64_t settled = trial->settled;

    return trial_has_stopped(trial) || settled == trial->made;
}

static void prepare_all(trial *trial)
{
    while (weir_prepare(trial->root, 1 + trial->plan->seed % 40) > 0)
        trial_require(trial, take(trial, false) > 0, "ready items could not be dequeued");
    trial_require(trial, is_empty(trial) || plan_ticks_send(trial->plan),
                  "a prepare returned early");
}

/* Nothing asks for the last items: only lingers and ticks bring them out. */
static void await_timers(driver *driver)
{
    trial *trial = driver->trial;

    while (!trial_has_stopped(trial) && (trial->awaiting_tick > 0 || !is_empty(trial)))
        take_or_nap(driver);
}

/* It sleeps until the descriptor is readable, so a signal that is lost is a hang. */
static void run_event_loop(trial *trial)
{
    struct pollfd watched = {.fd = weir_fd(trial->root), .events = POLLIN};
    producer producer = producer_of(trial, 0);
    item items[MOST_AT_ONCE];
    size_t count = 0, sent = 0;

    trial_require(trial, watched.fd >= 0, "no descriptor");
    for (bool has_ended = false;;) {
        for (size_t taken = 1; taken > 0 && !has_ended;) {
            if (sent < count) {
                sent += taken = weir_try_enqueue(trial->root, items + sent, count - sent);
            } else if (producer.next < producer.end) {
                count = produce(&producer, items);
                sent = 0;
            } else if (producer.owner + 1 < trial->plan->producers) {
                producer = producer_of(trial, producer.owner + 1);
            } else {
                weir_end_input(trial->root);
                has_ended = true;
            }
        }
        trial_require(trial, poll(&watched, 1, -1) == 1, "cannot poll");
        trial_require(trial, eventfd_read(watched.fd, &(eventfd_t){0}) == 0, "cannot read");
        while (take(trial, false) > 0)
            continue;
        if (weir_is_finished(trial->root))
            break;
    }
    trial_drop_narrow(items + sent, count - sent, trial);
}

weir_status drive_by_hand(trial *trial)
{
    const plan *plan = trial->plan;
    driver driver = {.trial = trial, .drive = plan->drive, .taking = PTHREAD_MUTEX_INITIALIZER};

    /* A reference keeps only the flushes, which cut its batches. */
    if (trial->role != ROLE_SUBJECT && plan->drive != DRIVE_FLUSH)
        driver.drive = DRIVE_PREPARE;
    if (driver.drive == DRIVE_POLL)
        run_event_loop(trial);
    else
        feed(&driver);
    if (driver.drive == DRIVE_PREPARE)
        prepare_all(trial);
    if (driver.drive == DRIVE_LINGER && plan->threads != WEIR_INLINE)
        await_timers(&driver);

    /* After weir_end_input(), a program need not call weir_finish(). */
    if ((driver.drive != DRIVE_POLL && driver.drive != DRIVE_WAIT) || plan->seed / 4 % 2) {
        driver.threads_left = 1;
        pthread_t finisher = trial_start_thread(trial, finish, &driver);
        join(&driver, &finisher, 1);
    }
    const weir_error *error = weir_last_error(trial->root);
    while (error == NULL && take(trial, false) > 0)
        continue;
    pthread_mutex_destroy(&driver.taking);
    return error != NULL ? error->status : WEIR_OK;
}
