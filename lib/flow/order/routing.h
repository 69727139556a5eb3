/* Copying records and choosing their routes during a call, and acting on it afterwards.
 *
 * Nothing is sent while a step runs. So a step never finds later steps running inside its own call,
 * every record stays readable until it returns, and none can be forgotten. */
#ifndef WEIR_FLOW_ROUTING_H
#define WEIR_FLOW_ROUTING_H

#include "flow/operators/operator.h"

/** Sends on or ends each record, and each copy made of it, as it is marked. */
weir_status weir__route_records(weir_context *context, weir_instance *self, weir_record **records,
                                size_t count);

/** Counts the records that were added to a block, routes them and lets the block go. */
weir_status weir__launch_block(weir_context *context, weir_instance *self, weir__block *block,
                               size_t gates_passed);

#endif
