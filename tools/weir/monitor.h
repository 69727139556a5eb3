/* A thread that watches a run: it draws the progress bar, and turns signals into a cancel. */
#ifndef WEIR_COMMAND_MONITOR_H
#define WEIR_COMMAND_MONITOR_H

#include <pthread.h>
#include <weir/job.h>

typedef struct monitor {
    weir_execution *execution;
    bool shows_progress;
    uint64_t limit; /* on the records read, or 0 */
    /* Private. */
    pthread_t thread;
    int signals, finished; /* descriptors */
    int caught;
} monitor;

/** Call it before any other thread is started, so that all of them leave the signals to it. */
weir_status monitor_start(monitor *watcher, weir_error *error);

/** Returns the signal that was caught, or 0. */
int monitor_stop(monitor *watcher);

#endif
