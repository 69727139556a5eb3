/* The reorder segment passes blocks on in input order, each once all its records have ended. It has
 * one worker, which the ledger nudges. */
#ifndef WEIR_FLOW_REORDER_H
#define WEIR_FLOW_REORDER_H

#include "flow/operators/target.h"

typedef struct weir__reorder {
    weir__target_op *targets;
    uint64_t sequence; /* of the block whose turn it is */
    uint64_t position; /* for the next block that has held records */
    size_t barrier;    /* of the last block; the reader resets it while no block is in flight */
} weir__reorder;

/** Starts the reorder segment anew, for a pipeline that is being made. */
weir_segment weir__reorder_segment(weir__reorder *reorder, weir__target_op *targets);

#endif
