/* What a flow has counted so far. Any thread may call. Once records have ended, the thread that
 * runs the flow may also read the fields. */
#ifndef WEIR_FLOW_TOTALS_H
#define WEIR_FLOW_TOTALS_H

#include "flow.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct weir__totals {
    pthread_mutex_t lock; /* guards `progress` */
    weir__progress progress;
    _Atomic uint64_t delivered; /* see weir_context_delivered() */
    /* Records that blocking steps have absorbed, less those given back. It may wrap, and only the
     * consumer changes it while records run. */
    uint64_t absorbed;
    atomic_bool ran_out_of_memory; /* in a call that cannot say so; this fails the flow */
} weir__totals;

void weir__totals_start_pass(weir__totals *totals, weir__progress start);
weir__progress weir__totals_progress(weir__totals *totals);

/** Sums wrap, so adding a count's negative takes it back. */
void weir__totals_add(weir__totals *totals, weir_job_counts counts, uint64_t consumed);

/** At the end: absorbed records that never came back count as dropped, extra ones as created. */
void weir__totals_settle_absorbed(weir__totals *totals);

#endif
