/* A gate puts records back in input order for the step behind it. */
#ifndef WEIR_FLOW_GATE_H
#define WEIR_FLOW_GATE_H

#include "ledger.h"

typedef struct weir__gate {
    weir__ledger *ledger;
    size_t index;
    size_t step; /* the place in tree order of the one behind it */
    bool pauses; /* until the reader, with no block in flight, says otherwise */
    char label[32];
    uint64_t sequence;  /* of the block whose turn it is */
    weir__block *block; /* that block, once it is known */
    weir_buffer records;
} weir__gate;

/** Starts the gate anew, for a pipeline that is being made. */
weir_segment weir__gate_segment(weir__gate *gate);

#endif
