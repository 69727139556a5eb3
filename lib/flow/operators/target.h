/* A target operator is a target in use, with its own steps. A flow's targets form an array. */
#ifndef WEIR_FLOW_TARGET_H
#define WEIR_FLOW_TARGET_H

#include "flow/sinks/table.h"
#include "step.h"

typedef struct weir__target_op {
    weir__operator op;
    const weir__target_plan *plan;
    size_t index;
    char label[32]; /* of the pipe that holds its steps and its collect segment */
    weir__step_plan steps_plan;
    weir__step_op steps;
    weir_context context;
    weir_schema schema;
    weir__table_layout layout;
    unsigned needs, traits;
    weir_treatment treatment; /* by the target itself */
    /* If it stores positions: one for each input, its history's seed, and the ids that it had. */
    const weir_position *positions;
    uint64_t seed, *stored_ids;
    size_t stored_count;
    bool open;
    bool growing;        /* its layout takes in the columns that records bring */
    weir_stats *tallies; /* its own statistics: "written", "rejected", and any that it adds */
} weir__target_op;

/* Its life, in order, on the thread that runs the flow. A failure's message is in its context. */

weir_status weir__target_op_make(weir__target_op *target,
                                 weir_error *error); /* anew, if it was made */
weir_status weir__target_op_open(weir__target_op *target);
weir_status weir__target_op_begin(weir__target_op *target);
weir_status weir__target_op_finish(weir__target_op *target);
weir_status weir__target_op_close(weir__target_op *target, bool keep);
void weir__target_op_unmake(weir__target_op *target);

/** Hands rows of a batch to the target's `survey` or `encode`, which may be NULL. Whoever holds the
 *  block may, with a context of its own. */
weir_status weir__target_op_call(weir_context *context, weir__target_batch *batch, weir_rows *rows,
                                 weir_status (*call)(weir_context *, void *, const weir_rows *));

/** A weir_worker_open whose argument is the array of targets: a worker with a context for each. */
weir_status weir__worker_for_targets(weir_instance *self, void **state, void *targets);

#endif
