#include "watch.h"

#include <string.h>
#include <time.h>

enum { SECOND = 1000000000, INTERVAL = SECOND / 20 };

static void *keep_watch(void *arg)
{
    xml_watch *watch = arg;

    pthread_mutex_lock(&watch->lock);
    while (!watch->closed) {
        if (watch->run != NULL && weir_context_stopped(watch->context)) {
            __atomic_store_n(&watch->run->opLimit, 1, __ATOMIC_RELAXED);
            __atomic_store_n(&watch->paths->opLimit, 1, __ATOMIC_RELAXED);
        }
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (until.tv_nsec + INTERVAL) / SECOND;
        until.tv_nsec = (until.tv_nsec + INTERVAL) % SECOND;
        pthread_cond_clockwait(&watch->closing, &watch->lock, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

weir_status xml_watch_open(weir_context *context, xml_watch *watch)
{
    *watch = (xml_watch){
        .context = context, .lock = PTHREAD_MUTEX_INITIALIZER, .closing = PTHREAD_COND_INITIALIZER};
    int fault = pthread_create(&watch->thread, NULL, keep_watch, watch);

    return fault == 0 ? WEIR_OK
                      : weir_context_fail(context, "cannot start a thread: %s", strerror(fault));
}

void xml_watch_follow(xml_watch *watch, xsltTransformContextPtr run)
{
    pthread_mutex_lock(&watch->lock);
    watch->run = run;
    watch->paths = run != NULL ? run->xpathCtxt : NULL;
    pthread_mutex_unlock(&watch->lock);
}

void xml_watch_close(xml_watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    watch->closed = true;
    pthread_cond_signal(&watch->closing);
    pthread_mutex_unlock(&watch->lock);
    pthread_join(watch->thread, NULL);
    pthread_cond_destroy(&watch->closing);
    pthread_mutex_destroy(&watch->lock);
}
