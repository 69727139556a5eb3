/* A whole flow, as it is assembled from its plan. Only what makes, binds and runs a flow sees this;
 * each operator sees itself and what is in common.h. */
#ifndef WEIR_FLOW_BUILD_H
#define WEIR_FLOW_BUILD_H

#include "flow/operators/source.h"
#include "flow/operators/target.h"
#include "flow/order/collect.h"
#include "flow/sinks/spool.h"

struct weir__flow {
    weir__common common;
    weir__operator op; /* of the flow itself, for its hooks */
    weir_context context;
    weir_pool pool; /* for the thread that makes and runs the flow */

    weir__source_op *sources;
    weir__step_op steps; /* the first of all in tree order */
    weir__target_op *targets;
    weir__reorder reorder;
    weir__spool surveyed; /* blocks that wait between a survey and its replay */
    weir__spool held;     /* blocks that wait for a step's `revisit` */
    size_t source_count, target_count, gate_count;
    bool has_steps, has_routes, has_blocking_steps;

    struct weir__rereading *rereading; /* NULL until it is asked for */
    bool bound;
    size_t bound_after;              /* how many flows of the session had run by then */
    weir_instance *earlier_pipeline; /* of a survey, kept for its figures */
};

static inline weir__flow *weir__flow_of(const weir_context *context)
{
    return (weir__flow *)context->op->common; /* its first member */
}

/** Calls `act` on each target until one fails, unless the run is cancelled. */
weir_status weir__flow_for_targets(weir__flow *flow, weir_status (*act)(weir__target_op *target),
                                   weir_error *error);

/** Makes the pipeline of the pass to come. The caller has put the last one away. */
weir_status weir__pipeline_build(weir__flow *flow, weir_error *error);

/* phases.c */

/** The usual pass, from the sources to the targets. */
extern const weir__pass weir__writing_pass;

/** The targets are open. This begins them, and returns when all is written. */
weir_status weir__flow_run_passes(weir__flow *flow, weir_error *error);

/** Makes the pipeline for another pass. The last one is kept for its figures if `keeps_last`. */
weir_status weir__flow_prepare_pass(weir__flow *flow, const weir__pass *pass, bool keeps_last,
                                    weir_error *error);

/** Runs the sources through the pipeline that is prepared. */
weir_status weir__flow_run_pass(weir__flow *flow, weir_error *error);

/** After a survey that read the sources: begins the targets, and reads the sources again. */
weir_status weir__flow_reread(weir__flow *flow, weir_error *error);

/* guess.c */

/** For a flow whose sources can be read twice: tries to write it after a sample. Unless it sets
 *  `*is_done`, the targets are as if newly opened, and a whole survey must follow. */
weir_status weir__flow_guess(weir__flow *flow, bool *is_done, weir_error *error);

/* operators/absorb.c and operators/blocking.c */

weir_segment weir__absorb_segment(weir__flow *flow);
/** The step's phase, as a source of the engine. False if memory ran out. */
bool weir__phase_source(weir__flow *flow, weir__step_op *step, weir_source *source);

/* sinks/write.c */

weir_target weir__flow_sink(weir__flow *flow);
/** For a pass's `prepare`. */
weir_status weir__block_survey(weir_instance *self, weir__block *block, weir__flow *flow);
weir_status weir__block_encode(weir_instance *self, weir__block *block, weir__flow *flow);

#endif
