/* The end of a record's way: it comes to each target that allows it. Then its block is put back in
 * input order, and divided among the targets. */
#ifndef WEIR_FLOW_COLLECT_H
#define WEIR_FLOW_COLLECT_H

#include "flow/operators/target.h"

weir_segment weir__fan_out_segment(weir__target_op *targets);
weir_segment weir__collect_segment(weir__target_op *target);

typedef struct weir__reorder {
    weir__target_op *targets;
    uint64_t sequence; /* of the block whose turn it is */
    uint64_t position; /* for the next block that has held records */
    size_t barrier;    /* of the last block; the reader resets it while no block is in flight */
} weir__reorder;

/** Starts the reorder segment anew, for a pipeline that is being made. */
weir_segment weir__reorder_segment(weir__reorder *reorder, weir__target_op *targets);

/** Fills in the block's counts, and all of each batch's rows but the table. Unless the job
 *  `tolerates_rejects`, the block is taken to end where the first one was read. */
weir_status weir__block_partition(weir__block *block, bool tolerates_rejects);

#endif
