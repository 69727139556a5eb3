/* Sampling the progress for the report. The samples are the sampling thread's own until it has been
 * joined. When they fill their array, every other one goes and the interval doubles, so a run of
 * any length ends with a few hundred at most. */
#ifndef WEIR_JOB_TIMELINE_H
#define WEIR_JOB_TIMELINE_H

#include "results.h"

typedef struct weir__sample {
    double seconds;
    size_t document;
    uint64_t read;
    bool surveying;
} weir__sample;

enum { WEIR__SAMPLES = 256 };

/** All zeros is one that has no samples. */
typedef struct weir__timeline {
    weir__results *results; /* NULL unless the thread runs */
    pthread_t thread;
    int wake; /* an eventfd */
    weir__sample samples[WEIR__SAMPLES];
    size_t count;
} weir__timeline;

weir_status weir__timeline_start(weir__timeline *timeline, weir__results *results,
                                 weir_error *error);
/** Does nothing to one that was not started. */
void weir__timeline_stop(weir__timeline *timeline);

#endif
