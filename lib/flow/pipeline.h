/* A flow as a pipeline of the engine, whose items are pointers:
 *
 *     read -> decode -> steps -> (fan-out) -> each target's steps -> (collect)
 *     blocks            records ...
 *                                     ... (reorder) -> encode -> write
 *                                         blocks
 *
 * A record's way ends when it is dropped or rejected, or arrives at a target. When all of a block's
 * records have ended, the reorder segment passes the block on in its turn, and its list of records
 * gives the order to write them in. A gate, in front of a step that depends on order, does the same
 * for the records that come that far. */
#ifndef WEIR_FLOW_PIPELINE_H
#define WEIR_FLOW_PIPELINE_H

#include "build.h"

/** Makes the pipeline of the pass to come. The caller has put the last one away. */
weir_status weir__pipeline_build(weir__flow *flow, weir_error *error);

#endif
