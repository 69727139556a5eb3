/* Steps that have something to do when their input has ended. Each has a phase of its own, in which
 * it is the pipeline's source. Phases come in tree order, and each starts and ends with no block in
 * flight, so a step's phase begins when nothing before it can give another record.
 *
 * A held record ends its way like any other. So its block comes to the reorder segment, gets its
 * positions there, and is then absorbed on any worker. From the first block that has a record to be
 * revisited, all blocks go to a spool and not to the targets. Later steps absorb nothing from them
 * until they come back, so that those steps too see their records in input order. */
#ifndef WEIR_FLOW_BLOCKING_H
#define WEIR_FLOW_BLOCKING_H

#include "flow/build.h"
#include "flow/sinks/write.h"

typedef struct weir__phase {
    weir__flow *flow;
    weir__sink *sink;
    weir__step_op *step;
    weir_context context; /* the reader's, as are the next three */
    enum { WEIR__WAITING, WEIR__COMBINING, WEIR__REVISITING, WEIR__FINISHING, WEIR__ENDING } state;
    size_t rounds;
    weir__spool spool;
    atomic_size_t tasks_left;
} weir__phase;

/** Follows the reorder segment. */
weir_segment weir__absorb_segment(weir__flow *flow);

/** Set the phase's first three fields and zero the rest. The caller frees its context
 *  after the pass. */
weir_source weir__phase_source(weir__phase *phase);

#endif
