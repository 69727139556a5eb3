/* Copying records and choosing their routes during a call, and acting on it afterwards.
 *
 * Nothing is sent while a step runs. So a step never finds later steps running inside its own call,
 * every record stays readable until it returns, and none can be forgotten. */
#ifndef WEIR_FLOW_ROUTING_H
#define WEIR_FLOW_ROUTING_H

#include "flow/operators/operator.h"

/** After a call that gave that status: sends on or ends each record, and each copy made of it, as
 *  it is marked. */
weir_status weir__route_records(weir_context *context, weir_instance *self, weir_record **records,
                                size_t count, weir_status status_of_call);

/** As weir__record_await(), for the step in hand. Fails unless that step may hold the record. */
weir_status weir__hold_for_step(weir_context *context, weir__record *record);

/** Adds a record that is marked as ended to `ended`, which fails if it cannot be held. */
static inline void weir__end_way(weir_context *context, weir__passage *ended, weir__record *record)
{
    if (record->mark == WEIR__HELD && weir__hold_for_step(context, record) != WEIR_OK)
        ended->status = WEIR_FAILED;
    else
        weir__passage_add(ended, record);
}

/** Notes in a held record, and in its block, the step that it waits for. */
void weir__record_await(weir__record *record, struct weir__step_op *step);

/** Counts the records that were added to a block, routes them and lets the block go. */
weir_status weir__launch_block(weir_context *context, weir_instance *self, weir__block *block,
                               size_t gates_passed);

#endif
