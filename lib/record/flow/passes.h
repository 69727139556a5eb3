/* Running a flow's records, in as many passes as its steps and targets need. */
#ifndef WEIR_RECORD_PASSES_H
#define WEIR_RECORD_PASSES_H

#include "assembly.h"

/** The targets are open. This begins them, and returns when all is written. */
weir_status weir__flow_run_passes(weir__flow *flow, weir_error *error);

#endif
