/* What a job's author can do about the stage that limits the job's speed. */
#ifndef WEIR_JOB_ADVICE_H
#define WEIR_JOB_ADVICE_H

#include "flow/flow.h"

/** A constant clause, or NULL if nothing that we know of applies to this job. */
const char *weir__advise(const weir__flow_plan *plan, const weir_instance *stage);

#endif
