/* A flow runs records from sources through steps into targets, on one engine pipeline. It is one
 * document of a job. The caller describes it with the structs below, which must outlive it. */
#ifndef WEIR_FLOW_FLOW_H
#define WEIR_FLOW_FLOW_H

#include "flow/paths/file_list.h"

#include <weir/cluster.h>
#include <weir/component.h>
#include <weir/position.h>
#include <weir/weir.h>

/** What the flows of one run share: column lists, shared objects, statistics, notes, the cancel. */
typedef struct weir__session weir__session;
typedef struct weir__flow weir__flow;

/** One use of a component. The flow makes its `self` and reads the options into it. */
typedef struct weir__use {
    const char *label;        /* unique among its siblings, with no '/' */
    const weir_node *node;    /* its place in the job, for messages; may be NULL */
    const weir_node *options; /* may be NULL */
    void *arg;
    const char *name; /* what messages call it, if not its label */
} weir__use;

/** An `allow`. `test` is called from several threads at once. */
typedef struct weir__condition {
    weir_status (*bind)(weir_context *context, void *arg, const weir_schema *schema);
    weir_status (*test)(weir_context *context, void *arg, const weir_record *record, bool *holds);
    void *arg;
} weir__condition;

typedef struct weir__step_plan {
    weir__use use;
    const weir_step_type *type;          /* NULL for a pipe */
    const struct weir__step_plan *steps; /* a pipe's, perhaps none */
    size_t step_count;
    weir__condition allow;
    bool disabled;
    size_t batch_size; /* 0 inherits */
    int workers;       /* 0 is the type's default; -1 is all */
} weir__step_plan;

typedef struct weir__source_plan {
    weir__use use;
    const weir_source_type *type;
    /* Steps that are part of reading, such as a source's `types`. They run on each block as it is
     * decoded, and only change, drop and reject. */
    const weir__step_plan *steps;
    size_t step_count;
    /* The columns of an input that an earlier document has yet to write, or NULL. */
    const weir_schema *predicted;
} weir__source_plan;

typedef struct weir__target_plan {
    weir__use use;
    const weir_target_type *type;
    weir__condition allow;
    const weir__step_plan *steps;
    size_t step_count;
    weir_treatment treatment; /* by all the steps and conditions before it */
} weir__target_plan;

typedef struct weir__rejection {
    weir_origin origin;
    const char *segment, *reason;
    const weir_record *record; /* its values can be read if origin.raw is NULL */
    const char *name;          /* what messages call the segment */
} weir__rejection;

typedef enum weir__hook_point {
    WEIR__ON_LOADING,
    WEIR__ON_LOADED,
    WEIR__ON_WRITE
} weir__hook_point;

/** Each may be NULL. They never overlap, and a status other than WEIR_OK fails the flow. Across
 *  ranks, only rank 0 has `on_start`, `validate` and `on_end` called. */
typedef struct weir__flow_hooks {
    void *arg;
    /** At each bind, with all the columns that any target may get. */
    weir_status (*bind)(weir_context *context, void *arg, const weir_schema *schema);
    /** Before any target is opened. */
    weir_status (*on_start)(weir_context *context, void *arg);
    /** The records of one block for one target, in input order, to be read only. */
    weir_status (*on_records)(weir_context *context, void *arg, weir__hook_point moment,
                              weir_record *const *records, size_t count);
    /** In input order, if settings.rejects is set. */
    weir_status (*on_reject)(weir_context *context, void *arg, const weir__rejection *rejection);
    /** Likewise but earlier, in any order: before a target can commit a position beyond the record.
     *  Each group of them ends with NULL. It is called only if a target commits in steps. */
    weir_status (*on_reject_ahead)(weir_context *context, void *arg,
                                   const weir__rejection *rejection);
    /** On every rank of a flow that is spread, when its records have ended, also by a failure. */
    weir_status (*gather)(weir_context *context, void *arg);
    /** When all targets have finished, and before any is kept. */
    weir_status (*validate)(weir_context *context, void *arg, const weir_job_counts *counts);
    /** When the targets are closed, if `on_start` was due. `failure` is NULL on success. */
    weir_status (*on_end)(weir_context *context, void *arg, const weir_error *failure);
} weir__flow_hooks;

typedef struct weir__flow_plan {
    weir_settings settings;
    size_t document; /* its place in the job, from 1 */
    const weir__source_plan *sources;
    size_t source_count;
    weir__step_plan steps; /* a pipe */
    const weir__target_plan *targets;
    size_t target_count;
    weir__flow_hooks hooks;
    weir_options engine; /* for tracing and logging; the flow sets items, threads and statistics */
} weir__flow_plan;

/** `stats` must outlive the session. NULL if memory ran out. */
weir__session *weir__session_create(weir_stats *stats);
/** After its flows. */
void weir__session_destroy(weir__session *session);
/** Stops the flow that runs, and any later one. Safe from any thread and from a signal handler. */
void weir__session_cancel(weir__session *session);
/** The summary's line of that index, or NULL past the last. */
const char *weir__session_note(weir__session *session, size_t index);
/** The files that the run touches. */
weir__file_list *weir__session_files(weir__session *session);

/** Before any flow is made: spreads the session's flows over the cluster, which may be NULL. */
weir_status weir__session_join(weir__session *session, weir_cluster *cluster, weir_error *error);
/** Waits for all ranks, if there are others, and gives each the same outcome. A rank that has
 *  failed must come here. */
weir_status weir__session_agree(weir__session *session, weir_status status, weir_error *error);

/** Makes and configures the components. The flow must be destroyed also if this fails. */
weir_status weir__flow_create(weir__session *session, const weir__flow_plan *plan,
                              weir__flow **made, weir_error *error);

typedef enum weir__inputs {
    WEIR__INPUTS_DUE,
    WEIR__INPUTS_AWAITED, /* one that is missing is taken as one whose columns are unknown */
} weir__inputs;

/** Asks the sources for their columns, and checks the steps and targets against them. The last call
 *  before running must be with WEIR__INPUTS_DUE. */
weir_status weir__flow_bind(weir__flow *flow, weir__inputs inputs, weir_error *error);

/** After a bind: the columns that a target will get, or NULL unless they are certain. */
const weir_schema *weir__flow_target_schema(const weir__flow *flow, size_t target);

/** Runs a bound flow, once. */
weir_status weir__flow_run(weir__flow *flow, weir_error *error);

void weir__flow_destroy(weir__flow *flow);

/** A context of the flow itself, for the caller's own use outside weir__flow_run(). */
weir_context *weir__flow_context(weir__flow *flow);

/** In a source's `configure`: says that it may fall silent for long, as a pipe may. */
void weir__context_expect_pauses(weir_context *context);

typedef struct weir__progress {
    weir_job_counts counts;
    uint64_t consumed, total; /* bytes of input; total is 0 if it is not known */
    bool surveying;           /* the input is being read for a target's survey */
} weir__progress;

/** Any thread, during or after the run. */
weir__progress weir__flow_progress(weir__flow *flow);

/** How many records one source gave. From `validate`, or after the run. */
uint64_t weir__flow_read_from(const weir__flow *flow, size_t source);

/* Telling a rerun's rejects from those of earlier runs. They are for hooks, from when the targets
 * are open, and the first comes before the next two. */

enum { WEIR__TAG_SIZE = 26 };

weir_status weir__flow_list_rereading(weir__flow *flow);
/** Gives the tag by which later runs know the input of that name. False if there are no positions.
 */
bool weir__flow_tag_input(const weir__flow *flow, const char *file, char tag[WEIR__TAG_SIZE]);
/** Whether this run reads again all that a reject came from. `tag` may be NULL. */
bool weir__flow_rereads(const weir__flow *flow, const char *file, const char *tag);
/** Whether an unfinished run's rejects with that tag are needless: the flow reads those records
 *  again, or nothing of their input was committed. */
bool weir__flow_supersedes(const weir__flow *flow, const char *tag);
/** Whether a target stores positions. */
bool weir__flow_tracks(const weir__flow *flow);

/** A target's statistics, "written" and "rejected" first. From `validate`, or after the run. */
weir_stats *weir__flow_tallies(const weir__flow *flow, size_t target);

/** After the run: the pipeline of each pass in turn, for its figures. There is one, or two if a
 *  target surveyed its rows; NULL past the last. Labels in parentheses are the flow's own. */
weir_instance *weir__flow_pass(const weir__flow *flow, size_t index);

/** The source, step or target that a stage is or works for, or else the flow's own part. */
typedef struct weir__stage_name {
    const char *path; /* as a job's author would write it */
    const char *name; /* as messages call it: a target goes by its table or file */
    const char *role; /* what the stage does for it, such as "read"; NULL if it is that itself */
} weir__stage_name;

/** For one of that pipeline's instances. The texts last as long as the pipeline. */
weir__stage_name weir__flow_stage_name(const weir__flow *flow, const weir_instance *stage);

#endif
