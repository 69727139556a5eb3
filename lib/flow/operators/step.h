/* A stage is a step or a pipe in use. Stages form a tree, as their plans do. */
#ifndef WEIR_FLOW_STEP_H
#define WEIR_FLOW_STEP_H

#include "flow/order/gate.h"
#include "operator.h"

typedef struct weir__stage {
    weir__part part;
    const weir__step_plan *plan;
    struct weir__stage *section; /* the job's steps, or one target's: no route leads out of it */
    struct weir__stage *children;
    size_t position, end; /* in tree order: its own, and the first that is not inside it */
    size_t gates_passed;  /* by a record that comes to it */
    bool enabled, routes;
    bool compared;    /* across ranks: it has had its rehearsal */
    weir__gate *gate; /* in front of it, if it needs one */
    weir_instance *instance;
} weir__stage;

/** Calls `visit` on the stage and all in it, in tree order, until it returns something. */
void *weir__stage_search(const weir__stage *stage, void *(*visit)(weir__stage *stage, void *arg),
                         void *arg);

/** The stage that an instance stands for in that section, or NULL. */
weir__stage *weir__stage_of(const weir__stage *section, const weir_instance *instance);

/** Unmakes the stage and all in it, however far they were made. */
void weir__stage_unmake(weir__stage *stage);

#endif
