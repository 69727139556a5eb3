/* A hash table of groups, which takes its memory from the run's budget. When it is refused more, it
 * is full, and its owner moves the groups elsewhere and clears it. One thread uses it at a time. */
#ifndef WEIR_STEPS_GROUP_TABLE_H
#define WEIR_STEPS_GROUP_TABLE_H

#include "group.h"

#include <weir/spill.h>

/** What a call returns when the table is full. It never leaves the step. */
#define WEIR__FULL WEIR_STALLED

/** Set the first three fields and zero the rest. */
typedef struct weir__group_table {
    weir_spill *spill;
    size_t assured; /* bytes that it may take even if the budget is spent */
    size_t most;    /* bytes that it may take at all; but two groups of any size always fit */
    char *bytes;
    size_t size, capacity;
    uint64_t *slots;
    size_t slot_count, count;
} weir__group_table;

/** A group with the hash of its key, which is the same in every process. A table uses the low 32
 *  bits, so the others are free for choosing among tables. */
typedef struct weir__hashed {
    const weir__group *group;
    uint64_t hash;
} weir__hashed;

/** Takes up to `most` groups off and hashes them. Returns how many. */
size_t weir__groups_hash(weir__groups *groups, weir__hashed *hashed, size_t most);

/** For speed alone, before these few keys are looked for. Finding a key in a large table is mostly
 *  waiting for memory, and for several keys those waits can overlap. */
enum { WEIR__PREFETCH_COUNT = 32 };
void weir__group_table_prefetch(const weir__group_table *table, const weir__hashed *items,
                                size_t count);

bool weir__group_table_has(const weir__group_table *table, const weir__hashed *item);

/** Adds a copy of a group whose key is not there. Returns WEIR_OK, WEIR__FULL or WEIR_NO_MEMORY. */
weir_status weir__group_table_add(weir__group_table *table, const weir__hashed *item);

/** Adds each group, or merges it with the one that has its key. It starts at item `*done` and
 *  raises that as it goes, so after WEIR__FULL it can be called again. */
weir_status weir__group_table_merge(weir__group_table *table, const weir__merger *merger,
                                    const weir__hashed *items, size_t count, size_t *done);

/** The groups, which are good until the table is changed. */
static inline weir__groups weir__group_table_groups(const weir__group_table *table)
{
    return (weir__groups){table->bytes, table->size};
}

/** Both leave it empty. The first keeps its memory, and the second gives it back. */
void weir__group_table_clear(weir__group_table *table);
void weir__group_table_free(weir__group_table *table);

#endif
