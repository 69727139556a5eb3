/* The thread shares only a semaphore. It has a descriptor of its own, and Linux reports a failed
 * write to each descriptor, so it cannot use up a fault that the writer must see. */
#include "syncer.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PAUSE_NS = 40000000, NS_PER_SECOND = 1000000000 };

struct weir__syncer {
    int file;
    pthread_t thread;
    sem_t stop;
};

static void *keep_syncing(void *arg)
{
    weir__syncer *self = arg;
    struct timespec due;

    do {
        (void)fdatasync(self->file);
        clock_gettime(CLOCK_REALTIME, &due);
        due.tv_sec += (due.tv_nsec + PAUSE_NS) / NS_PER_SECOND;
        due.tv_nsec = (due.tv_nsec + PAUSE_NS) % NS_PER_SECOND;
    } while (sem_timedwait(&self->stop, &due) != 0);
    return NULL;
}

weir__syncer *weir__syncer_start(const char *path)
{
    weir__syncer *self = malloc(sizeof *self);

    if (self == NULL)
        return NULL;
    sem_init(&self->stop, 0, 0);
    self->file = open(path, O_RDONLY | O_CLOEXEC);
    if (self->file >= 0 && pthread_create(&self->thread, NULL, keep_syncing, self) == 0)
        return self;
    if (self->file >= 0)
        close(self->file);
    sem_destroy(&self->stop);
    free(self);
    return NULL;
}

void weir__syncer_stop(weir__syncer *syncer)
{
    if (syncer == NULL)
        return;
    sem_post(&syncer->stop);
    pthread_join(syncer->thread, NULL);
    close(syncer->file);
    sem_destroy(&syncer->stop);
    free(syncer);
}
