/* A step operator is a step or a pipe in use. They form a tree, as their plans do. */
#ifndef WEIR_FLOW_STEP_H
#define WEIR_FLOW_STEP_H

#include "flow/order/ledger.h"
#include "operator.h"

enum { WEIR__STEP_IN_ORDER = WEIR_STEP_ORDERED | WEIR_STEP_SERIAL | WEIR_STEP_KEYED };

typedef struct weir__step_op {
    weir__operator op;
    const weir__step_plan *plan;
    struct weir__step_op *section; /* the job's steps, or one target's: no route leads out of it */
    struct weir__step_op *children;
    struct weir__step_op *next; /* in tree order, through the job's steps and then each target's */
    size_t index, end;          /* in tree order: its own, and the first that is not inside it */
    size_t gates_passed;        /* by a record that comes to it */
    const weir_step_type *type; /* NULL for a pipe, and for a step that is disabled */
    unsigned flags;
    bool enabled;
    weir__gate *gate;        /* in front of it, if it needs one */
    const char *key_label;   /* of the segment in front of it that hashes keys, if it is keyed */
    const char *phase_label; /* of the source that its phase is, if it has one */
    weir_instance *instance;

    /* While records run: */
    pthread_mutex_t lock;     /* guards `workers` while records come */
    weir_buffer workers;      /* an array of the states that `process` and `absorb` have used */
    atomic_bool has_absorbed; /* records that its results stand in for */
    bool is_closed;           /* its phase has begun, so it can hold no more */
} weir__step_op;

/** As weir__context_open_worker(), and adds a new state to the step's `workers`. */
weir_status weir__step_op_open_worker(weir_context *context);

/** The step in that section or a later one that an instance stands for, or NULL. */
weir__step_op *weir__step_op_of(const weir__step_op *section, const weir_instance *instance);

/** A pipe that has steps gets no handler, and its children are left to the caller. */
weir_segment weir__step_op_segment(weir__step_op *step);

/** For a keyed step: the segment that goes in front of it. */
weir_segment weir__key_segment(weir__step_op *step);

#endif
