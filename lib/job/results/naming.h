/* The stages of a flow, by the names that a job's author knows. */
#ifndef WEIR_JOB_NAMING_H
#define WEIR_JOB_NAMING_H

#include "flow/flow.h"

#include <weir/pool.h>

/** In the pool. NULL if memory ran out. */
const char *weir__segment_name(weir_pool *pool, const weir__flow *flow, const weir_instance *stage);

/** Likewise for a message, in which a target goes by its table or file. */
const char *weir__segment_mention(weir_pool *pool, const weir__flow *flow,
                                  const weir_instance *stage);

/** Fills an empty buffer with the pass's trace under those names, in the Chrome trace format. */
weir_status weir__take_trace(const weir__flow *flow, const weir_instance *root, weir_buffer *trace,
                             weir_error *error);

#endif
