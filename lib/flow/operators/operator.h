/* An operator is a component in use: a source, step or target with its options read. Each call into
 * one gets a context. */
#ifndef WEIR_FLOW_OPERATOR_H
#define WEIR_FLOW_OPERATOR_H

#include "flow/common.h"

#include <weir/pool.h>

typedef struct weir__operator {
    weir__common *common;
    const weir_component *about; /* NULL for a pipe, and for the flow itself */
    const weir__use *use;
    const char *path;
    const char *name;     /* the path for messages, in which a target goes by its table or file */
    void *self;           /* NULL until it is configured */
    weir_stats **tallies; /* of the target that it is, or is a step of; else NULL */
    bool pauses;          /* see weir__context_expect_pauses() */
    /* The source, step or target that it belongs to. At most one is set. */
    struct weir__source_op *source;
    struct weir__step_op *step;
    struct weir__target_op *target;
} weir__operator;

struct weir_context {
    weir__operator *op;
    void *worker;
    bool has_worker;
    bool processing;                        /* in a step's `process` */
    bool revisiting;                        /* in a step's `revisit` */
    bool consuming;                         /* in a target's `write` or `finish` */
    bool eventful;                          /* a record of the batch in hand was copied or sent */
    const weir_record *overgrown;           /* one that max_memory did not let the step copy */
    struct weir__destination *destinations; /* that records were sent to, in `pool` */
    weir_buffer
        *held_notes; /* if set, its notes go here, each with its NUL, and not to the summary */
    weir_pool pool;
    weir_buffer records, positions; /* room for listing records */
    weir_error error;
};

/** Makes the operator's `self` and configures it. Unmake it also if this fails. */
weir_status weir__operator_make(weir__operator *op, weir_error *error);
void weir__operator_unmake(weir__operator *op);

/** Adds to a statistic of the target that the operator is, or is a step of. Sums wrap. */
void weir__operator_tally(const weir__operator *op, const char *name, uint64_t amount);

/** Refuses the job, because this operator cannot run across ranks. */
weir_status weir__operator_refuse_ranks(const weir__operator *op, const char *reason,
                                        weir_error *error);

void weir__context_init(weir_context *context, weir__operator *op);

/** Runs the operator's `worker_open`, unless this context has done so. */
weir_status weir__context_open_worker(weir_context *context);
void weir__context_free(weir_context *context);

/** Adds a held record to the context's lists. */
static inline void weir__context_list(weir_context *context, const weir__record *record)
{
    weir__push_pointer(&context->records, record);
    weir_buffer_append(&context->positions, &record->position, sizeof record->position);
}

/** Returns `status`. If that is a failure, `error` gets the message that goes with it. */
weir_status weir__context_outcome(weir_context *context, weir_status status, weir_error *error);

/** Likewise, but a failure stops the pipeline. */
weir_status weir__context_check(weir_context *context, weir_instance *self, weir_status status);

/** Writes "file:line: segment: text", less what is not known. `segment` may be NULL. */
weir_status weir__fail_at(weir_error *error, weir_origin origin, const char *segment,
                          const char *text);

/** One worker's state in the engine: a context for each operator that it calls into. */
typedef struct weir__worker_contexts {
    size_t count;
    weir_context contexts[];
} weir__worker_contexts;

/** For a weir_worker_open: adds a context to the unused worker at `*state`, which starts as NULL. A
 *  failure frees the worker. */
weir_status weir__worker_add(void **state, weir__operator *op);

/** A weir_worker_close. */
void weir__worker_destroy(void *state, void *unused);

#endif
