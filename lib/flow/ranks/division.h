/* Dividing a flow among ranks: what may take part, and who reads what. On one machine, these calls
 * do nothing. */
#ifndef WEIR_FLOW_RANKS_DIVISION_H
#define WEIR_FLOW_RANKS_DIVISION_H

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

#endif
