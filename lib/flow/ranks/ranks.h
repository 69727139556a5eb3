/* A flow's dealings with other ranks, in order. On one machine, these calls do nothing. */
#ifndef WEIR_FLOW_RANKS_H
#define WEIR_FLOW_RANKS_H

#include "flow/build.h"

/** Before the operators are made: decides whether the input is divided, or read whole by each rank.
 */
void weir__ranks_choose(weir__flow *flow);

/** After they are made: refuses any that cannot take part. */
weir_status weir__ranks_check(const weir__flow *flow, weir_error *error);

/** Checks that all ranks are about to run the same flow. Once it has succeeded, every rank must
 *  gather and leave, with the status that it has by then. */
weir_status weir__ranks_enter(weir__flow *flow, weir_error *error);

/** Narrows each source to this rank's share. */
weir_status weir__ranks_divide(weir__flow *flow, weir_error *error);

/** Before a target begins: gives it the columns that any rank has seen, in input order. */
weir_status weir__ranks_join_layouts(weir__target_op *target);

/* These two take this rank's outcome so far, also a failure, and return that of all. */

/** When the records have ended: adds up counts and statistics. */
weir_status weir__ranks_gather(weir__flow *flow, weir_status status, weir_error *error);

/** When the targets are closed: collects the notes, and how much was delivered. */
weir_status weir__ranks_leave(weir__flow *flow, weir_status status, weir_error *error);

#endif
