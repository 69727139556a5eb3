/* Running jobs through the library, in the test's folder. */
#ifndef TEST_JOB_JOBS_H
#define TEST_JOB_JOBS_H

#include "support/support.h"

#include <criterion/criterion.h>
#include <weir/job.h>

typedef struct outcome {
    weir_status status;
    const char *message;
    weir_job_counts counts;
} outcome;

/* `options` may be NULL. */
outcome run_job(const weir_job *job, const weir_job_options *options);

/* Saves the YAML as job.yaml, and runs that. */
outcome run_yaml(const char *yaml, const weir_job_options *options);

/* Fails the test unless the job runs. */
weir_job_counts must_run(const char *yaml, const weir_job_options *options);

/* Fails the test unless the job is refused as wrong, with `part` in the message and no out.csv. */
void must_refuse(const char *yaml, const char *part);

/* The text of in.csv, which the calls above make unless it is there. */
#define INPUT "id,name\n1,ann\n2,bob\n3,cy\n"
#define SOURCE "source: {csv: in.csv}\n"
#define TARGET "target: {csv: out.csv}\n"

#define assert_file(name, text) cr_assert_str_eq(test_read(name, NULL), text)

#endif
