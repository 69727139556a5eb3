/* What a flow has counted so far. Any thread may call. Once records have ended, the thread that
 * runs the flow may also read the fields. */
#ifndef WEIR_FLOW_TOTALS_H
#define WEIR_FLOW_TOTALS_H

#include "flow.h"

#include <pthread.h>
#include <stdatomic.h>

enum { WEIR__COMMON_TALLIES = 2 };

/** One target's statistics. "written" is the first. */
typedef struct weir__tallies {
    weir_tally *items; /* `common`, until there are more */
    size_t count;
    weir_tally common[WEIR__COMMON_TALLIES];
} weir__tallies;

/** Leaves only "written" and "rejected", at 0, and holds no memory. `tallies` may be all zeros. */
void weir__tallies_clear(weir__tallies *tallies);

typedef struct weir__totals {
    pthread_mutex_t lock; /* guards the next two, and each target's tallies */
    weir__progress progress;
    uint64_t delivered; /* see weir_context_delivered() */
    /* Records that blocking steps have absorbed, less those given back. It may wrap, and only the
     * consumer changes it while records run. */
    uint64_t absorbed;
    atomic_bool lost_statistic; /* for want of memory, which must fail the flow */
} weir__totals;

void weir__totals_start_pass(weir__totals *totals, weir__progress start);
weir__progress weir__totals_progress(weir__totals *totals);

/** Sums wrap, so adding a count's negative takes it back. */
void weir__totals_add(weir__totals *totals, weir_job_counts counts, uint64_t consumed);
void weir__totals_add_delivered(weir__totals *totals, uint64_t count);

/** At the end: counts absorbed records that never came back as dropped, and extra ones as created.
 */
void weir__totals_settle_absorbed(weir__totals *totals);

/** `name` must last as long as the flow. */
void weir__totals_tally(weir__totals *totals, weir__tallies *tallies, const char *name,
                        uint64_t amount);

#endif
