/* What the files that make a plan share. */
#ifndef WEIR_JOB_PLANNER_H
#define WEIR_JOB_PLANNER_H

#include "job/setup/keys.h"
#include "params.h"
#include "plan.h"

typedef struct weir__planner {
    const weir_job *job;
    const weir_job_options *options;
    weir_pool *pool;
    weir_error *error;
    weir__params params;
    uint64_t entries, max_entries;
    weir__document *document; /* the one being planned */
    weir__test **last_test;
    bool has_add_ons; /* so far */
} weir__planner;

/** For a count that was written, where the engine would take 0 for its default. */
weir_status weir__refuse_zero(weir__planner *planner, const weir_node *node, uint64_t value);

/* entries.c: each takes a node that may be NULL, and fills its part of the document. */

weir_status weir__plan_sources(weir__planner *planner, const weir_node *node);
weir_status weir__plan_steps(weir__planner *planner, const weir_node *node,
                             const weir__step_plan **steps, size_t *count);
weir_status weir__plan_targets(weir__planner *planner, const weir_node *node);
weir_status weir__plan_validators(weir__planner *planner, weir_texts code, ptrdiff_t source,
                                  ptrdiff_t target);

/* aliases.c */

/** Rewrites a component's options from other spellings to those of its table. */
weir_status weir__plan_resolve_aliases(weir__planner *planner, const weir_component *about,
                                       weir_node *options);

/* copies.c */

/** Refuses a document that has the database source or target, and more than a copy can do. */
weir_status weir__plan_check_copy(weir__planner *planner, const weir_node *node);

/* labels.c */

/** Checks the labels that were written, and gives the other entries one that nothing else has. */
weir_status weir__plan_labels(weir__planner *planner);

/* identity.c */

/** Sets the document's settings.identity, and its targets' treatments. Every document must have
 * been planned. */
weir_status weir__plan_identity(weir__planner *planner, weir__document *document);

#endif
