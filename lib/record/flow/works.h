/* The inside of a flow. Its pipeline, whose items are pointers, looks like this:
 *
 *     read -> decode -> steps -> (fan-out) -> each target's steps -> (arrival)
 *     blocks            records ...
 *                                     ... (sequencer) -> encode -> write
 *                                         blocks
 *
 * A record's way ends when it is dropped or rejected, or arrives at a target. When all of a block's
 * records have ended, the sequencer passes the block on in its turn, and its list of records gives
 * the order to write them in. A gate, in front of a step that depends on order, does the same for
 * the records that come that far. */
#ifndef WEIR_RECORD_WORKS_H
#define WEIR_RECORD_WORKS_H

#include "context.h"
#include "layout.h"
#include "ledger.h"
#include "session.h"

#include <stdio.h>
#include <weir/pool.h>

#define WEIR__RECORDS_MISSING "records went missing on their way; this is a fault in weir"

/** A source in use. */
typedef struct weir__inlet {
    weir__part part;
    const weir__source_plan *plan;
    weir__part *steps; /* one for each in the plan */
    weir_context context;
    weir__crew *crew; /* for decoding on the reading thread */
    weir_schema schema;
    weir_buffer inputs; /* an array of weir_input_note */
    uint64_t read;      /* records, in this pass */
    bool described, has_pipe, open, steps_open;
    uint64_t *starts;  /* across ranks: where each input starts among all, and the last one ends */
    bool is_elsewhere; /* another rank reads all of it */
} weir__inlet;

typedef struct weir__gate {
    weir__flow *flow;
    size_t index;
    char label[32];
    uint64_t sequence;  /* of the block whose turn it is */
    weir__block *block; /* that block, once it is known */
    weir_buffer records;
} weir__gate;

/** A step or a pipe in use. */
typedef struct weir__stage {
    weir__part part;
    const weir__step_plan *plan;
    struct weir__stage *section; /* the job's steps, or one target's: no route leads out of it */
    struct weir__stage *children;
    size_t position, end; /* in tree order: its own, and the first that is not inside it */
    size_t gates_passed;  /* by a record that comes to it */
    bool enabled, compared, routes;
    weir__gate *gate; /* in front of it, if it needs one */
    weir_instance *instance;
} weir__stage;

enum { WEIR__WRITTEN, WEIR__REFUSED, WEIR__MAX_TALLIES = 16 };

/** A target in use. */
typedef struct weir__outlet {
    weir__part part;
    const weir__target_plan *plan;
    size_t index;
    char label[32]; /* of the pipe that holds its steps and its arrival */
    weir__step_plan steps_plan;
    weir__stage steps;
    weir_context context;
    weir_schema schema;
    weir__layout layout;
    unsigned needs;
    bool open;
    bool growing; /* its layout takes in the columns that records bring */
    weir_tally tallies[WEIR__MAX_TALLIES];
    size_t tally_count;
} weir__outlet;

/** Targets that survey their rows get two passes. */
typedef enum weir__pass {
    WEIR__DELIVER,  /* sources to targets */
    WEIR__SURVEY,   /* sources to surveys; then WEIR__DELIVER */
    WEIR__SPOOL,    /* sources to surveys and a temporary file; then WEIR__REPLAY */
    WEIR__REPLAY,   /* that file to targets */
    WEIR__REHEARSE, /* across ranks, before any of those: sources to nowhere */
} weir__pass;

struct weir__flow {
    weir__session *session;
    const weir__flow_plan *plan;
    weir__part part;
    weir_context context;
    weir_pool pool; /* for the thread that makes and runs the flow */

    weir__inlet *inlets;
    weir__stage steps;
    weir__outlet *outlets;
    size_t gate_count;
    bool has_steps, has_routes;
    bool lenient; /* a first binding only gathers columns, and refuses none */
    bool bound;
    size_t bound_after; /* how many flows of the session had run when it was last bound */
    weir_buffer inputs;

    struct weir__team *team;       /* NULL unless its input is divided among ranks */
    uint64_t share_from, share_to; /* of all its inputs, end to end */
    bool is_echo;                  /* it repeats rank 0's flow, only to fill this rank's memory */

    weir__pass pass;
    weir_instance *pipeline, *earlier_pipeline;
    weir__ledger ledger;
    uint64_t records_left;  /* under a limit; the reader's */
    uint64_t next_sequence; /* the sequencer's */
    uint64_t refusals;      /* the consumer's */
    weir__block *in_hand;   /* the block that it is writing, or NULL */
    FILE *spool;
    atomic_bool lost_statistic;

    pthread_mutex_t lock; /* guards these, and the outlets' tallies */
    weir__progress progress;
    uint64_t delivered;
};

/* shape.c */

/** Makes `flow->pipeline` for `flow->pass`. The caller has put the last one away. */
weir_status weir__shape_build(weir__flow *flow, weir_error *error);

/* assembly.c */

/** Calls `visit` on the stage and all in it, in tree order, until it returns something. */
void *weir__stage_search(const weir__stage *stage, void *(*visit)(weir__stage *stage, void *arg),
                         void *arg);

/** The stage that an instance stands for in that section, or NULL. */
weir__stage *weir__stage_of(const weir__stage *section, const weir_instance *instance);

/** Makes a source's parts, anew if it has them. */
weir_status weir__inlet_make(weir__inlet *inlet, weir_error *error);

/* reading.c, stage.c, gate.c and branch.c fill in the engine's descriptions. */

weir_source weir__inlet_source(weir__inlet *inlet);
void weir__stage_describe(weir__stage *stage, weir_segment *segment);
weir_segment weir__gate_segment(weir__gate *gate);
weir_segment weir__fan_out_segment(weir__flow *flow);
weir_segment weir__arrival_segment(weir__outlet *outlet);

/** A weir_worker_open whose argument is the flow: a crew with a context for each target. */
weir_status weir__crew_for_targets(weir_instance *self, void **state, void *arg);

/** Waits for room, then admits a block. */
weir_status weir__admit_block(weir__flow *flow, weir_instance *self, weir__block **block);

/* routing.c */

/** Sends on or ends each record, and each copy made of it, as it is marked. */
weir_status weir__route_records(weir_context *context, weir_instance *self, weir_record **records,
                                size_t count);

/** Counts the records that were added to a block, routes them and lets the block go. */
weir_status weir__launch_block(weir_context *context, weir_instance *self, weir__block *block,
                               size_t gates_passed);

void weir__destinations_free(weir_context *context);

/* delivery.c */

weir_segment weir__sequencer_segment(weir__flow *flow);
weir_target weir__delivery_target(weir__flow *flow);

/* account.c */

/** Sorts a block whose records have all ended into its shares, and counts them. */
weir_status weir__account_sort(const weir__flow *flow, weir__block *block);

/** The consumer asks before more of the block in hand is written. If the block's rejects pass the
 *  limit, this reports them and fails. */
weir_status weir__account_check_limit(weir_context *context);

/** The consumer adds a sorted block to the flow's counts, and reports its rejects. */
weir_status weir__account_settle(weir__flow *flow, const weir__block *block);

/* spread.c, spread_totals.c and ranks.c. On one machine, those that the flow calls do nothing. */

/** Before and after the parts are made. */
void weir__spread_choose(weir__flow *flow);
weir_status weir__spread_check(const weir__flow *flow, weir_error *error);
weir_status weir__spread_refuse(const weir__part *part, const char *reason, weir_error *error);

/** In the order of a run. Once a flow is entered, every rank must gather and leave, with the status
 *  that it has by then. */
weir_status weir__spread_enter(weir__flow *flow, weir_error *error);
weir_status weir__spread_divide(weir__flow *flow, weir_error *error);
weir_status weir__spread_layout(weir__outlet *outlet);
weir_status weir__spread_gather(weir__flow *flow, weir_status status, weir_error *error);
weir_status weir__spread_leave(weir__flow *flow, weir_status status, weir_error *error);

/** Finds this rank's share, and each inlet's `starts`. */
weir_status weir__spread_weigh(weir__flow *flow);

/** The first step that still needs a rehearsal, or NULL; and what follows that rehearsal. */
weir__stage *weir__spread_uncompared(const weir__flow *flow);
weir_status weir__spread_compare(weir__stage *stage, weir_error *error);

/* spool.c */

weir_status weir__spool_open(weir__flow *flow, weir_error *error);

/** Any worker packs a block, and the consumer then writes it. */
void weir__spool_pack(const weir__block *block, weir_buffer *packed);
weir_status weir__spool_write(weir__flow *flow, const weir__block *block,
                              const weir_buffer *packed);
weir_source weir__spool_source(weir__flow *flow);

#endif
