/* Ranks as threads of the test, over a transport of its own. They start in no time, so many cases
 * can be tried, and the sanitizers see all but MPI itself. test/modules/mpi has the real thing. */
#ifndef TEST_RANKS_H
#define TEST_RANKS_H

#include "support/support.h"

#include <criterion/criterion.h>
#include <weir/job.h>

enum { MAX_RANKS = 16 };

/** What rank 0 ended with. All ranks must have the same status. */
typedef struct outcome {
    weir_status status;
    const char *message;
    weir_job_counts counts;
    const char *notes, *statistics; /* a line for each */
} outcome;

typedef struct trial {
    weir_job_options options;
    weir_step_function *step; /* the step `mine`, which does not say that it can run across ranks */
    const weir_module *module; /* its argument points to the rank's weir_execution pointer */
} trial;

outcome run_trial(const char *job, size_t ranks, trial how);
outcome run_ranks(const char *job, size_t ranks);

/** The parts that a manifest lists, joined. */
const char *joined(const char *path);

/** Runs the job on one machine and on that many ranks, and compares `output`, any rejects.jsonl,
 * the counts and the statistics. */
void assert_as_one_machine(const char *job, const char *output, size_t ranks);

#endif
