/* From the reorder segment to the targets: blocks are surveyed or encoded on any worker, and then
 * written by one consumer. Each block has one holder at a time, and the engine's hand-overs pass it
 * on. */
#ifndef WEIR_FLOW_WRITE_H
#define WEIR_FLOW_WRITE_H

#include "flow/operators/target.h"
#include "spool.h"

typedef struct weir__sink {
    weir__common *common;
    weir__target_op *targets;
    weir_context *context; /* the flow's own, for its hooks */
    weir__spool *surveyed; /* for a pass that spools */
    weir__spool held;      /* for blocks that wait for a step's `revisit` */
} weir__sink;

/** For a pass's `prepare`. */
weir_status weir__block_survey(weir_instance *self, weir__block *block, weir__common *common);
weir_status weir__block_encode(weir_instance *self, weir__block *block, weir__common *common);

/** `sink` must outlive the pass. */
weir_target weir__sink_target(weir__sink *sink);

#endif
