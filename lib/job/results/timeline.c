#include "timeline.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { FIRST_INTERVAL_MS = 5 };

static void take_sample(weir__timeline *timeline)
{
    weir_progress now = weir__results_progress(timeline->results);

    timeline->samples[timeline->count++] =
        (weir__sample){now.seconds, now.document, now.counts.read, now.surveying};
}

static void *sample(void *arg)
{
    weir__timeline *timeline = arg;
    struct pollfd wake = {.fd = timeline->wake, .events = POLLIN};
    int interval = FIRST_INTERVAL_MS, woken;

    do {
        take_sample(timeline);
        if (timeline->count == WEIR__SAMPLES) {
            timeline->count /= 2;
            for (size_t i = 0; i < timeline->count; i++)
                timeline->samples[i] = timeline->samples[2 * i];
            interval *= 2;
        }
        woken = poll(&wake, 1, interval);
    } while (woken == 0 || (woken < 0 && errno == EINTR));
    take_sample(timeline);
    return NULL;
}

weir_status weir__timeline_start(weir__timeline *timeline, weir__results *results,
                                 weir_error *error)
{
    timeline->results = results;
    timeline->wake = eventfd(0, EFD_CLOEXEC);
    int cause =
        timeline->wake < 0 ? errno : pthread_create(&timeline->thread, NULL, sample, timeline);
    if (cause == 0)
        return WEIR_OK;
    timeline->results = NULL;
    if (timeline->wake >= 0)
        close(timeline->wake);
    return weir_error_set(error, WEIR_FAILED, "cannot start a thread for the report: %s",
                          strerror(cause));
}

void weir__timeline_stop(weir__timeline *timeline)
{
    if (timeline->results == NULL)
        return;
    /* Adding 1 to a counter that is 0 cannot fail. */
    eventfd_write(timeline->wake, 1);
    pthread_join(timeline->thread, NULL);
    close(timeline->wake);
    timeline->results = NULL;
}
