/*
 * The CPU time that workers spend on each item when items come too slowly to keep them busy.
 *
 *   bench-trickle ITEMS_PER_SECOND own|shared
 *
 * Prints microseconds for each item, through two trivial processes, on a pool of the pipeline's own
 * or on a shared executor. The thread that enqueues is not counted.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>
#include <weir/weir.h>

static double clock_us(clockid_t clock)
{
    struct timespec now = {0};

    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double others_cpu_us(void)
{
    return clock_us(CLOCK_PROCESS_CPUTIME_ID) - clock_us(CLOCK_THREAD_CPUTIME_ID);
}

static weir_status pass(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)items, (void)arg;
    return weir_forward(self, count);
}

int main(int argc, char **argv)
{
    long rate = argc == 3 ? strtol(argv[1], NULL, 10) : 0;

    if (rate < 2)
        errx(2, "usage: bench-trickle ITEMS_PER_SECOND own|shared");

    const weir_segment shape = {.batch_size = 1,
                                WEIR_CHILDREN({.handler = pass}, {.handler = pass})};
    weir_options options = {.item_size = sizeof(long)};
    if (strcmp(argv[2], "shared") == 0 && (options.executor = weir_executor_create(0)) == NULL)
        err(1, "the executor");

    weir_error error;
    weir_instance *pipeline = weir_init(&shape, &options, &error);
    if (pipeline == NULL)
        errx(1, "%s", error.message);
    weir_flush(pipeline); /* Starts the threads. */

    const struct timespec period = {.tv_nsec = 1000000000 / rate};
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    if (timer < 0 || timerfd_settime(timer, 0, &(struct itimerspec){period, period}, NULL) != 0)
        err(1, "the timer");

    long count = rate / 2;
    double began = others_cpu_us();
    for (long item = 0; item < count; item++) {
        if (read(timer, &(uint64_t){0}, sizeof(uint64_t)) < 0)
            err(1, "the timer");
        weir_enqueue(pipeline, &item, 1);
    }
    if (weir_flush(pipeline) != WEIR_OK || weir_ready(pipeline) != (size_t)count)
        errx(1, "some items did not arrive");
    printf("%.1f\n", (others_cpu_us() - began) / (double)count);
    weir_destroy(pipeline);
    weir_executor_destroy(options.executor);
    return 0;
}
