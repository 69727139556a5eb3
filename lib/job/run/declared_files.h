/* Putting the files that a job names on its run's list. Components add what only they know of. */
#ifndef WEIR_JOB_DECLARED_FILES_H
#define WEIR_JOB_DECLARED_FILES_H

#include "document.h"
#include "job/results/side_files.h"

/** The job file, and the statistics, trace and report. */
weir_status weir__declare_job_files(weir__file_list *list, const weir_job *job,
                                    const weir__side_files *files, weir_error *error);

/** The document's rejects file, and the files in its components' options. */
weir_status weir__declare_named_files(weir__file_list *list, const weir__document *document,
                                      weir_error *error);

/** After each bind, also one that failed: the inputs that the sources found. */
weir_status weir__declare_inputs(weir__file_list *list, const weir__document_run *run,
                                 weir_error *error);

#endif
