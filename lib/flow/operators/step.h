/* A step operator is a step or a pipe in use. They form a tree, as their plans do. */
#ifndef WEIR_FLOW_STEP_H
#define WEIR_FLOW_STEP_H

#include "flow/order/gate.h"
#include "operator.h"

enum { WEIR__STEP_IN_ORDER = WEIR_STEP_ORDERED | WEIR_STEP_SERIAL | WEIR_STEP_KEYED };

typedef struct weir__step_op {
    weir__operator op;
    const weir__step_plan *plan;
    struct weir__step_op *section; /* the job's steps, or one target's: no route leads out of it */
    struct weir__step_op *children;
    size_t position, end; /* in tree order: its own, and the first that is not inside it */
    size_t gates_passed;  /* by a record that comes to it */
    unsigned flags;
    bool enabled;
    bool compared;         /* across ranks: it has had its rehearsal */
    weir__gate *gate;      /* in front of it, if it needs one */
    const char *key_label; /* of the segment in front of it that hashes keys, if it is keyed */
    weir_instance *instance;

    /* In one pass: */
    pthread_mutex_t lock;     /* guards `workers` while records come */
    weir_buffer workers;      /* an array of the states that `process` and `absorb` have used */
    atomic_bool has_absorbed; /* records that its results stand in for */
    bool is_closed;           /* its phase has begun, so it can hold no more */
} weir__step_op;

/** As weir__context_open_worker(), and adds a new state to the step's `workers`. */
weir_status weir__step_op_open_worker(weir_context *context);

/** Calls `visit` on the step and all in it, in tree order, until it returns something. */
void *weir__step_op_search(const weir__step_op *step,
                           void *(*visit)(weir__step_op *step, void *arg), void *arg);

/** The step that an instance stands for in that section, or NULL. */
weir__step_op *weir__step_op_of(const weir__step_op *section, const weir_instance *instance);

/** Unmakes the step and all in it, however far they were made. */
void weir__step_op_unmake(weir__step_op *step);

#endif
