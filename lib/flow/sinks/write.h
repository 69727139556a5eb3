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
    weir__spool *spool;    /* open in the pass that fills it */
} weir__sink;

/** `sink` must outlive the pass. */
weir_target weir__sink_target(weir__sink *sink);

#endif
