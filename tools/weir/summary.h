/* What is said when a run has ended. */
#ifndef WEIR_COMMAND_SUMMARY_H
#define WEIR_COMMAND_SUMMARY_H

#include <weir/job.h>

void show_summary(weir_execution *execution, const weir_job_options *options);
void show_notes(const weir_execution *execution);

#endif
