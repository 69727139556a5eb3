/* What `aggregate` and `unique` share: from groups of single records on many workers and ranks to
 * one merged group for each key. A step passes its blocking calls on to the calls of the same name.
 *
 * Each worker first merges groups in a small table of its own, where frequent keys cost no lock.
 * When that is full, it goes to the store that all workers share. After the input:
 *
 *   1. The workers' tables go to the store.
 *   2. Across ranks, each partition of the store goes to the rank that owns it.
 *   3. The partitions are drained on every core, and the step is given each merged group.
 *   4. Across ranks, a group whose position is another rank's is sent there, and given there. */
#ifndef WEIR_STEPS_GROUPING_H
#define WEIR_STEPS_GROUPING_H

#include "group_store.h"

#include <weir/component.h>

typedef struct weir__grouping weir__grouping;
typedef struct weir__grouping_writer weir__grouping_writer;

typedef struct weir__grouping_use {
    weir__merger merger;
    weir__group_visitor *take; /* is given each merged group, from `combine` or `unpack` */
    void *arg;
    bool on_any_rank; /* leaves out the fourth stage */
} weir__grouping_use;

weir_status weir__grouping_create(weir_context *context, const weir__grouping_use *use,
                                  weir__grouping **made);

/** Also destroys its writers. `self` may be NULL. */
void weir__grouping_destroy(weir__grouping *self);

/** Any thread, before the first `plan`: adds copies of the groups in the buffer, and empties it.
 *  `*writer` starts as NULL, and one thread at a time may use it. The grouping owns it. */
weir_status weir__grouping_add(weir_context *context, weir__grouping *self,
                               weir__grouping_writer **writer, weir_buffer *buffer);

/** Returns false, and asks for nothing, once the step has been given every group. */
bool weir__grouping_plan(weir_context *context, weir__grouping *self, weir_round *round);

weir_status weir__grouping_combine(weir_context *context, weir__grouping *self, size_t task);
weir_status weir__grouping_pack(weir_context *context, weir__grouping *self, size_t rank,
                                weir_buffer *message);
weir_status weir__grouping_unpack(weir_context *context, weir__grouping *self, weir_buffer message);

#endif
