/* What a flow has counted so far. Any thread may call. Once records have ended, the thread that
 * runs the flow may also read the fields. */
#ifndef WEIR_FLOW_TOTALS_H
#define WEIR_FLOW_TOTALS_H

#include "flow.h"
#include "record/block.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct weir__totals {
    pthread_mutex_t lock; /* guards `progress` */
    weir__progress progress;
    _Atomic uint64_t delivered; /* see weir_context_delivered() */
    /* Of blocking steps. Only the consumer changes these while records run. */
    struct weir__absorptions {
        int64_t unreturned; /* records that they absorbed, less those that they gave back */
        int64_t twins;      /* see weir__block */
        /* Of the steps that are a target's own: the results beyond one for each fanned record that
         * counts as absorbed, and the results that were then dropped. */
        int64_t surplus, dropped;
    } blocking;
    atomic_bool ran_out_of_memory; /* in a call that cannot say so; this fails the flow */
} weir__totals;

void weir__totals_start_pass(weir__totals *totals, weir__progress start);
weir__progress weir__totals_progress(weir__totals *totals);

/** Sums wrap, so adding a count's negative takes it back. */
void weir__totals_add(weir__totals *totals, weir_job_counts counts, uint64_t consumed);

/** The consumer: notes what blocking steps took from a block that is written, or gave in it.
 * Returns the counts to add for that block. */
weir_job_counts weir__totals_note_blocking(weir__totals *totals, const weir__block *block);

/** Once records have ended: corrects the counts for what blocking steps never gave back, or gave
 * back more than once. */
void weir__totals_settle_blocking(weir__totals *totals);

#endif
