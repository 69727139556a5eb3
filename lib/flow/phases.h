/* Running a flow's records, in as many passes as its steps and targets need. */
#ifndef WEIR_FLOW_PHASES_H
#define WEIR_FLOW_PHASES_H

#include "build.h"

/** The targets are open. This begins them, and returns when all is written. */
weir_status weir__flow_run_passes(weir__flow *flow, weir_error *error);

#endif
