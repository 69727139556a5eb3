/* The task that builds one partition of a store. It goes through the sorted records of its hashes,
 * key by key, and deals with duplicates. */
#ifndef WEIR_STEPS_MEMORY_BUILDER_H
#define WEIR_STEPS_MEMORY_BUILDER_H

#include "memory_build.h"

#include <weir/tasks.h>

/** What the tasks share, and only read. */
typedef struct weir__build {
    weir_context *context;
    weir__store *store;
    const weir__store_uses *uses;
    weir__duplicates duplicates;
    weir_tasks *tasks;
    weir_sorter *sorted;
    weir_sorter *kept, *rejected; /* which put some records back in input order, or NULL */
    uint64_t count;               /* of records, duplicates included */
    size_t partition_count;
} weir__build;

/** Set `all` and `index`, and zero the rest. */
typedef struct weir__builder {
    weir_task task;
    const weir__build *all;
    size_t index;
    weir_sorter_writer *kept, *rejected;
    weir_drops drops;
    weir_status status;
    weir_error error;

    /* The key in hand: the sorter's key of its first record, which is empty if there is none, and
     * the record that its entry gets. Each lies among the sorter's entries, or in its copy. */
    weir_name key, record;
    weir_buffer key_copy, record_copy;
    weir_buffer view, scratch;
} weir__builder;

/** Where a key's first record was read. It is stored before each rejected duplicate. */
typedef struct weir__first_seen {
    const char *file;
    uint64_t line;
} weir__first_seen;

/** Takes a builder, and leaves the outcome in it. */
void weir__builder_fill(void *arg);

/** Unpacks the data of a sorter's entry, in place of the last. NULL if memory ran out. */
weir_record *weir__builder_view(weir__builder *work, const char *sorted);

#endif
