/* Holds any number of groups within the run's memory budget, and merges those with equal keys.
 *
 * The hash of a key chooses one of the store's partitions. Each partition has a table, and writes
 * it to the temporary file whenever it is full. So all that is known about a key is in one
 * partition, and the partitions can be finished one by one, on any core. */
#ifndef WEIR_STEPS_GROUP_STORE_H
#define WEIR_STEPS_GROUP_STORE_H

#include "group_table.h"

typedef struct weir__group_store weir__group_store;

/** Makes an empty store, or returns NULL. If `rank_count` is not 0, the number of a group's
 *  partition, modulo that count, is the rank of its position. The spill must outlive the store. */
weir__group_store *weir__group_store_create(weir_context *context, weir_spill *spill,
                                            weir__merger merger, size_t rank_count);

/** `store` may be NULL. */
void weir__group_store_destroy(weir__group_store *store);

size_t weir__group_store_partitions(const weir__group_store *store);

/** Adds copies of the groups. Any number of threads may call at once. It is faster with many. */
weir_status weir__group_store_add(weir_context *context, weir__group_store *store,
                                  weir__groups groups);

/* The calls below take the `index` of a partition, which nothing else may use meanwhile. */

bool weir__group_store_is_empty(const weir__group_store *store, size_t index);

/** Moves some of a partition's groups to the end of `out`, or none if it is empty. A key may come
 *  again in a later call. */
weir_status weir__group_store_take(weir_context *context, weir__group_store *store, size_t index,
                                   weir_buffer *out);

/** Whether any partition has written to the file. */
bool weir__group_store_has_spilled(const weir__group_store *store);

/** If part of the partition is in the file, puts the rest there too. That frees memory which the
 *  next call can use. */
weir_status weir__group_store_evict(weir_context *context, weir__group_store *store, size_t index);

/** The group is good during the call. */
typedef weir_status weir__group_visitor(weir_context *context, void *arg, const weir__group *group);

/** Visits one merged group for each key in the partition, in no fixed order, and empties it. */
weir_status weir__group_store_drain(weir_context *context, weir__group_store *store, size_t index,
                                    weir__group_visitor *visit, void *arg);

#endif
