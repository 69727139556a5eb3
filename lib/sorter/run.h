/* A run: entries in order, in memory or in the spill's file. It is read once, by one thread at a
 * time, and gives up its memory or disk space as it is read. */
#ifndef WEIR_SORTER_RUN_H
#define WEIR_SORTER_RUN_H

#include "batch.h"

typedef struct weir__run {
    char *memory;    /* NULL if it is in the file */
    uint64_t offset; /* in the file */
    uint64_t size;
    size_t largest; /* entry */

    /* While it is read. */
    const char *at, *end; /* the bytes at hand, which may end within an entry */
    uint64_t loaded;      /* how far into the run `end` is */
    uint64_t freed;
    char *buffer;
    size_t buffer_size;
} weir__run;

/** Makes a run of the entries that `refs` lists. With `in_memory`, it is in memory if the budget
 *  allows. */
weir_status weir__run_write(weir__run *run, weir_spill *spill, const weir__entry_batch *batch,
                            const weir__entry_ref *refs, size_t count, bool in_memory,
                            weir_error *error);

/** Gets ready to read. A run in the file takes a buffer of this size, or of its largest entry's. */
weir_status weir__run_open(weir__run *run, weir_spill *spill, size_t buffer_size);

/** Leaves at least one whole entry at hand, unless the run has ended. The bytes may move. */
weir_status weir__run_load(weir__run *run, weir_spill *spill, weir_error *error);

/** Whether a whole entry starts at `at`, which is among the bytes at hand or just after them. */
static inline bool weir__run_has_entry(const weir__run *run, const char *at)
{
    size_t left = (size_t)(run->end - at);

    return left >= sizeof(weir__entry_header) && left >= weir__entry_size(at);
}

/** Leaves an empty run. */
void weir__run_free(weir__run *run, weir_spill *spill);

#endif
