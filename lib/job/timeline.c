/* Sampling the progress for the report. The samples are the sampling thread's own until it has been
 * joined. When they fill their array, every other one goes and the interval doubles, so a run of
 * any length ends with a few hundred at most. */
#include "execution.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { FIRST_INTERVAL_MS = 5 };

static void take_sample(weir_execution *execution)
{
    weir__timeline *timeline = &execution->timeline;
    weir_progress now = weir_execution_progress(execution);

    timeline->samples[timeline->count++] =
        (weir__sample){now.seconds, now.document, now.counts.read, now.surveying};
}

static void *sample(void *arg)
{
    weir_execution *execution = arg;
    weir__timeline *timeline = &execution->timeline;
    struct pollfd wake = {.fd = timeline->wake, .events = POLLIN};
    int interval = FIRST_INTERVAL_MS, woken;

    do {
        take_sample(execution);
        if (timeline->count == WEIR__SAMPLES) {
            timeline->count /= 2;
            for (size_t i = 0; i < timeline->count; i++)
                timeline->samples[i] = timeline->samples[2 * i];
            interval *= 2;
        }
        woken = poll(&wake, 1, interval);
    } while (woken == 0 || (woken < 0 && errno == EINTR));
    take_sample(execution);
    return NULL;
}

weir_status weir__timeline_start(weir_execution *execution, weir_error *error)
{
    weir__timeline *timeline = &execution->timeline;

    timeline->wake = eventfd(0, EFD_CLOEXEC);
    int cause =
        timeline->wake < 0 ? errno : pthread_create(&timeline->thread, NULL, sample, execution);
    if (cause == 0)
        return WEIR_OK;
    if (timeline->wake >= 0)
        close(timeline->wake);
    return weir_error_set(error, WEIR_FAILED, "cannot start a thread for the report: %s",
                          strerror(cause));
}

void weir__timeline_stop(weir_execution *execution)
{
    weir__timeline *timeline = &execution->timeline;

    /* Adding 1 to a counter that is 0 cannot fail. */
    eventfd_write(timeline->wake, 1);
    pthread_join(timeline->thread, NULL);
    close(timeline->wake);
}
