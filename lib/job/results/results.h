/* What a run has done: its progress while it goes, and its figures afterwards.
 *
 * Only the thread that runs the job writes here. Others come in by two ways: `stats`, which is set
 * once, and the progress, for which `lock` keeps the running flow from being destroyed while it is
 * asked. */
#ifndef WEIR_JOB_RESULTS_H
#define WEIR_JOB_RESULTS_H

#include "job/plan/plan.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct weir__results {
    const weir__plan *plan;
    weir_error outcome;
    _Atomic(weir_stats *) stats;

    pthread_mutex_t lock;
    weir__flow *running;    /* or NULL, and then `progress` is all that there is */
    weir_progress progress; /* `seconds` is 0 until the run has ended */
    double started, document_started;

    /* Arrays, whose texts lie in the pool. */
    weir_pool pool;
    weir_buffer segments;   /* of weir_segment_result */
    weir_buffer targets;    /* of weir_target_result */
    weir_buffer names;      /* of const char *, one for each target */
    weir_buffer notes;      /* of const char * */
    weir_buffer rejections; /* of weir_rejection: the first few */
    uint64_t rejected;      /* by all documents */

    /* Of the slowest document, which took that many seconds. */
    double slowest;
    const char *bottleneck;
    weir_buffer trace;
    bool keeps_trace;
} weir__results;

/** `plan` need not be made yet. */
void weir__results_init(weir__results *results, const weir__plan *plan);
void weir__results_free(weir__results *results);

/* In the order of a run. */

void weir__results_start_clock(weir__results *results);

/** Makes that document's flow the one whose progress is shown. */
void weir__results_follow(weir__results *results, size_t document, weir__flow *flow);

/** Copies all that is wanted of that flow, which has run, so that it can be destroyed. `kept` says
 *  whether its targets kept their work. */
weir_status weir__results_gather(weir__results *results, bool kept, weir_error *error);

/** Stops the clock, and takes the notes of the session, which may be NULL. */
void weir__results_end(weir__results *results, weir__session *session);

/* At any time. */

void weir__results_note(weir__results *results, const char *format, ...) WEIR_PRINTF(2, 3);

/** Counts a rejection, and copies it if it is among the first few. False if memory ran out. */
bool weir__results_reject(weir__results *results, weir_rejection rejection);

/** Any thread. */
weir_progress weir__results_progress(weir__results *results);

/** Each gives NULL past the last. */
const weir_segment_result *weir__segment_at(const weir__results *results, size_t index);
const weir_target_result *weir__target_at(const weir__results *results, size_t index);
const weir_rejection *weir__rejection_at(const weir__results *results, uint64_t index);
const char *weir__target_name_at(const weir__results *results, size_t index);
const char *weir__note_at(const weir__results *results, size_t index);

#endif
