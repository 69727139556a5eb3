/* Bringing together what the ranks have found, counted and noted. Rank 0 alone judges and reports
 * it. On one machine, these calls do nothing. */
#ifndef WEIR_FLOW_RANKS_GATHERING_H
#define WEIR_FLOW_RANKS_GATHERING_H

#include "flow/build.h"

/** Before a target begins: gives it the columns that any rank has seen, in input order. */
weir_status weir__ranks_join_layouts(weir__target_op *target);

/* These two take this rank's outcome so far, also a failure, and return that of all. */

/** When the records have ended: adds up counts and statistics. */
weir_status weir__ranks_gather(weir__flow *flow, weir_status status, weir_error *error);

/** When the targets are closed: collects the notes, and how much was delivered. */
weir_status weir__ranks_leave(weir__flow *flow, weir_status status, weir_error *error);

#endif
