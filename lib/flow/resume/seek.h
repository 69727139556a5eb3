/* Between opening the targets and the first pass: turning the targets' positions into what each
 * source reads and each target is given. It all happens on the thread that runs the flow. */
#ifndef WEIR_FLOW_SEEK_H
#define WEIR_FLOW_SEEK_H

#include "flow/build.h"

/** For qsort() and bsearch(), of items that start with a uint64_t. */
static inline int weir__by_number(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

    return (x > y) - (x < y);
}

weir_status weir__flow_seek(weir__flow *flow, weir_error *error);

/** After the last pass: counts the records of inputs that were not read at all. */
void weir__flow_count_skipped(weir__flow *flow);

/** When all targets have kept their work: tells the sources. */
weir_status weir__flow_tell_sources(weir__flow *flow, weir_error *error);

/** After a failure: whether some target has committed records and no position for them. */
bool weir__flow_repeats_commits(const weir__flow *flow);

/** The first target that stores positions, or NULL. */
const weir__target_op *weir__flow_tracker(const weir__flow *flow);

/* changed_input.c */

/** Compares new inputs with the stored ones of their families. One that an unfinished run stopped
 *  in, and that has changed only beyond what was committed, is matched with that position. */
weir_status weir__judge_changed_inputs(weir_context *context, weir_history *history);

#endif
