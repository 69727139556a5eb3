/* Targets and the stages of a flow, by the names that a job's author knows. */
#ifndef WEIR_JOB_NAMING_H
#define WEIR_JOB_NAMING_H

#include "flow/flow.h"

#include <weir/pool.h>

/** In the pool. NULL if memory ran out. */
const char *weir__segment_name(weir_pool *pool, const weir__flow *flow, const weir_instance *stage);

/** The text of an option of a source or target, as the job gives it, or NULL. */
const char *weir__option_text(const weir__use *use, const weir_component *type, const char *name);

/** What a person would call a target: the label that the job gives it, or else its table or its
 *  file. In the pool or the plan. NULL if memory ran out. */
const char *weir__target_name(weir_pool *pool, const weir__target_plan *target);

/** Fills an empty buffer with the pass's trace under those names, in the Chrome trace format. */
weir_status weir__take_trace(const weir__flow *flow, const weir_instance *root, weir_buffer *trace,
                             weir_error *error);

#endif
