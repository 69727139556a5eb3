/* Keeping one of a job's files from taking the place of another. A target itself refuses
 * to replace a source's input, or another target's output. */
#ifndef WEIR_JOB_OVERLAPS_H
#define WEIR_JOB_OVERLAPS_H

#include "document.h"
#include "job/results/side_files.h"

/** Refuses a rejects or side file that is also something else of the job's, and a target that is
 *  the job file or a file that an option reads. `runs` are all of the job's documents. */
weir_status weir__refuse_overlaps(const weir__document_run *runs, const weir__side_files *files,
                                  weir_error *error);

#endif
