/* Runs one job again and again, with a different request to the system failing each time, and then
 * under every file-size limit up to what it needs. Each run must give the right result, or a
 * message that names the cause and outputs that are as they were. The address sanitizer finds the
 * leaks.
 *
 * By default a sample of the requests fail, chosen by WEIR_SEED. With WEIR_FAULTS=all, all do. */
#ifndef TEST_FAULTS_SWEEP_H
#define TEST_FAULTS_SWEEP_H

#include <stdbool.h>

typedef struct swept_job {
    const char *yaml;   /* reads in.csv, in.csv.gz, in.jsonl or in.json; writes under out/ */
    const char *before; /* a line of sh that makes the files that are in out/ beforehand */
    bool keeps_early;   /* it keeps some output before it ends, whatever fails afterwards */
    bool reports;       /* it also writes statistics, a trace and a report */

    /* For an output that is not a plain file. */
    void (*observe)(void); /* turns it into one under out/ */
    void (*reset)(void);   /* makes it as it was beforehand */
} swept_job;

void sweep(swept_job job);

#endif
