/* The sequencer passes blocks on in input order, each once all its records have ended. It has one
 * worker, which the ledger nudges. */
#ifndef WEIR_FLOW_REORDER_H
#define WEIR_FLOW_REORDER_H

#include "flow/operators/target.h"

typedef struct weir__sequencer {
    weir__outlet *outlets;
    uint64_t sequence; /* of the block whose turn it is */
} weir__sequencer;

/** Starts the sequencer anew, for a pipeline that is being made. */
weir_segment weir__sequencer_segment(weir__sequencer *sequencer, weir__outlet *outlets);

#endif
