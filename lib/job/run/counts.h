/* The counts that hooks see by name, and the validators that judge them. */
#ifndef WEIR_JOB_COUNTS_H
#define WEIR_JOB_COUNTS_H

#include "document.h"

/** All zeros is an empty list. */
typedef struct weir__counts {
    const weir_named_count *items;
    size_t count;
    weir_buffer room;

} weir__counts;

/** Lists what a validator sees, or with a NULL `test` a hook. Free it whatever this returns. */
weir_status weir__counts_list(weir_context *context, const weir__document_run *run,
                              const weir__test *test, const weir_job_counts *totals,
                              weir__counts *list);
void weir__counts_free(weir__counts *list);

/** Refuses a name that will be no count, where all of them can be predicted. */
weir_status weir__validator_bind(weir_context *context, const weir__document_run *run,
                                 const weir__test *test);

/** Fails, with the counts that it names, unless the validator holds. */
weir_status weir__validator_test(weir_context *context, const weir__document_run *run,
                                 const weir__test *test, const weir_job_counts *totals);

#endif
