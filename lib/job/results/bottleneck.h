/* The engine's verdict on a pass, as advice to a job's author. */
#ifndef WEIR_JOB_BOTTLENECK_H
#define WEIR_JOB_BOTTLENECK_H

#include "flow/flow.h"

#include <weir/pool.h>

/** A sentence in the pool, or NULL if too little ran. The document took `seconds`, and records
 *  moved for `in_passes` of them. */
const char *weir__explain_bottleneck(weir_pool *pool, const weir__flow_plan *plan,
                                     const weir__flow *flow, const weir_instance *root,
                                     double seconds, double in_passes);

#endif
