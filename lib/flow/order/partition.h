/* Partitioning a block whose records have all ended into each target's batch, and counting them. */
#ifndef WEIR_FLOW_PARTITION_H
#define WEIR_FLOW_PARTITION_H

#include "record/block.h"

/** Fills in the block's counts, and all of each batch's rows but the table. Unless the job
 *  `tolerates_rejects`, the block is taken to end where the first one was read. */
weir_status weir__block_partition(weir__block *block, bool tolerates_rejects);

#endif
