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
    weir__spool spool; /* between a survey and its replay */
    size_t source_count, target_count, gate_count;
    bool has_steps, has_routes, has_blocking_steps;

    struct weir__rereading *rereading; /* NULL until it is asked for */
    bool bound;
    size_t bound_after;              /* how many flows of the session had run by then */
    weir_instance *earlier_pipeline; /* of a survey, kept for its figures */
};

/** Calls `act` on each target until one fails, unless the run is cancelled. */
weir_status weir__flow_for_targets(weir__flow *flow, weir_status (*act)(weir__target_op *target),
                                   weir_error *error);

/** Makes the pipeline of the pass to come. The caller has put the last one away. */
weir_status weir__pipeline_build(weir__flow *flow, weir_error *error);

#endif
