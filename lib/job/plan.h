/* A plan is a job as one run understands it: parameters filled in, keys checked, components found.
 * Making it touches nothing outside. All of it lies in its pool. */
#ifndef WEIR_JOB_PLAN_H
#define WEIR_JOB_PLAN_H

#include "keys.h"
#include "params.h"
#include "record/flow/flow.h"

/** An `allow` or a `validate`. Its expression is compiled once the document has a flow. */
typedef struct weir__test {
    weir_node code;
    bool validates;
    ptrdiff_t target; /* whose counts it validates, or -1 for the document's */
    ptrdiff_t source; /* likewise */
    weir_expression *expression;
    struct weir__test *next;
} weir__test;

typedef struct weir__document {
    weir__flow_plan flow; /* all but its hooks and engine options */
    weir__test *tests;    /* in the order written */
    const weir_node *hooks;
    const weir_node *rejects;
    const char *rejects_path; /* may be NULL */
} weir__document;

typedef struct weir__plan {
    weir_pool pool;
    weir__document *documents;
    size_t count;
    uint64_t max_list;
    bool has_add_ons; /* a component that is not built in, which may count under any name */
} weir__plan;

/** The plan must be zeroed, and its pool freed whatever this returns. */
weir_status weir__plan_make(weir__plan *plan, const weir_job *job, const weir_job_options *options,
                            weir_error *error);

/** Whether none of its targets changes anything outside the run. */
bool weir__only_fills_stores(const weir__document *document);

/** The value of a component's `path` option, as a list; empty if it has none. */
weir_texts weir__use_paths(const weir__use *use, const weir_component *about);

/* The rest is for the files that make a plan. */

typedef struct weir__planner {
    const weir_job *job;
    const weir_job_options *options;
    weir_pool *pool;
    weir_error *error;
    weir__params params;
    uint64_t entries, max_entries;
    weir__document *document; /* the one being planned */
    weir__test **last_test;
    bool has_add_ons;
} weir__planner;

/** For a count that was written, where the engine would take 0 for its default. */
weir_status weir__refuse_zero(weir__planner *planner, const weir_node *node, uint64_t value);

/* plan_entries.c: each takes a node that may be NULL, and fills its part of the document. */

weir_status weir__plan_sources(weir__planner *planner, const weir_node *node);
weir_status weir__plan_steps(weir__planner *planner, const weir_node *node,
                             const weir__step_plan **steps, size_t *count);
weir_status weir__plan_targets(weir__planner *planner, const weir_node *node);
weir_status weir__plan_validators(weir__planner *planner, weir_texts code, ptrdiff_t source,
                                  ptrdiff_t target);

/* plan_spellings.c */

/** Rewrites a component's options from other spellings to those of its table. */
weir_status weir__plan_respell(weir__planner *planner, const weir_component *about,
                               weir_node *options);

/* plan_labels.c */

/** Checks the labels that were written, and gives the other entries one that nothing else has. */
weir_status weir__plan_labels(weir__planner *planner);

/* plan_identity.c */

/** Sets the document's settings.identity. Every document must have been planned. */
weir_status weir__plan_identity(weir__planner *planner, weir__document *document);

#endif
