/* Builds a store that has a key, on every core and within the budget.
 *
 * Records are sorted by hash, key and position. That brings each key's records together in input
 * order, where duplicates are dealt with, and it is the order in which the table is laid out. A
 * task scans the hashes of each partition of the table. All records of a key go to one task, and
 * whatever depends on the order among keys is sorted by position again. For a store that is
 * read, a task then scans each range of the positions. */
#ifndef WEIR_STEPS_MEMORY_BUILD_H
#define WEIR_STEPS_MEMORY_BUILD_H

#include "memory_store.h"

#include <weir/sorter.h>

typedef enum weir__duplicates {
    WEIR__DUPLICATES_REJECTED,
    WEIR__DUPLICATES_FIRST,
    WEIR__DUPLICATES_LAST,
    WEIR__DUPLICATES_ALL,
} weir__duplicates;

/** Adds a packed record to the sorter. If the store keeps only some columns, an item with their
 *  values comes first, and the record serves only for messages. `scratch` is the caller's room for
 *  the sorter's key. */
weir_status weir__store_sort(weir_context *context, weir_sorter_writer *writer, weir_name key,
                             uint64_t position, weir_name record, weir_buffer *scratch);

/** In the target's `finish`: fills the store from a sorter with `count` records, and drops or
 *  rejects the duplicates. `spill` is for further sorters. */
weir_status weir__store_build(weir_context *context, weir__store *store,
                              const weir__store_uses *uses, weir__duplicates duplicates,
                              weir_spill *spill, weir_sorter *sorter, uint64_t count);

#endif
