/* A step operator is a step or a pipe in use. They form a tree, as their plans do. */
#ifndef WEIR_FLOW_STEP_H
#define WEIR_FLOW_STEP_H

#include "flow/order/gate.h"
#include "operator.h"

typedef struct weir__step_op {
    weir__operator op;
    const weir__step_plan *plan;
    struct weir__step_op *section; /* the job's steps, or one target's: no route leads out of it */
    struct weir__step_op *children;
    size_t position, end; /* in tree order: its own, and the first that is not inside it */
    size_t gates_passed;  /* by a record that comes to it */
    bool enabled, routes;
    bool compared;    /* across ranks: it has had its rehearsal */
    weir__gate *gate; /* in front of it, if it needs one */
    weir_instance *instance;
} weir__step_op;

/** Calls `visit` on the step and all in it, in tree order, until it returns something. */
void *weir__step_op_search(const weir__step_op *step,
                           void *(*visit)(weir__step_op *step, void *arg), void *arg);

/** The step that an instance stands for in that section, or NULL. */
weir__step_op *weir__step_op_of(const weir__step_op *section, const weir_instance *instance);

/** Unmakes the step and all in it, however far they were made. */
void weir__step_op_unmake(weir__step_op *step);

#endif
