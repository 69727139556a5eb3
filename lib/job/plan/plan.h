/* A plan is a job as one run understands it: parameters filled in, keys checked, components found.
 * Making it touches nothing outside. All of it lies in its pool. */
#ifndef WEIR_JOB_PLAN_H
#define WEIR_JOB_PLAN_H

#include "flow/flow.h"
#include "job/setup/job.h"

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
    weir__flow_plan flow;       /* all but its hooks and engine options */
    weir__source_plan *sources; /* the flow's, for the run to tell what it predicts of them */
    weir__test *tests;          /* in the order written */
    const weir_node *hooks;
    const weir_node *rejects;
    const char *rejects_path; /* may be NULL */
    const char *reasons_path; /* if that is a CSV file; else NULL */
    bool shares_rejects;      /* an earlier document has the same file; see weir__feeds_index() */
    bool has_add_ons; /* it or an earlier one has a user's component, which may count anything */
} weir__document;

typedef struct weir__plan {
    weir_pool pool;
    weir__document *documents;
    size_t count;
    uint64_t max_list;
    struct weir__outputs *outputs; /* see feeds.h */
} weir__plan;

/** The plan must be zeroed, and its pool freed whatever this returns. */
weir_status weir__plan_make(weir__plan *plan, const weir_job *job, const weir_job_options *options,
                            weir_error *error);

/** Whether none of its targets changes anything outside the run. */
bool weir__only_fills_stores(const weir__document *document);

/** What the job wrote for a row of the component's table, in the long or short form; or NULL. */
const weir_node *weir__use_option(const weir__use *use, const weir_component *about,
                                  const weir_option *option);

/** The text of an option of a source or target, as the job gives it, or NULL. */
const char *weir__option_text(const weir__use *use, const weir_component *type, const char *name);

#endif
