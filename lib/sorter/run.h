/* A run: entries in order, in memory or in the spill's file. It is read once, by one thread at a
 * time. One in the file gives up its space as it is read; for one in memory, see pieces.h. */
#ifndef WEIR_SORTER_RUN_H
#define WEIR_SORTER_RUN_H

#include "batch.h"

enum { WEIR__RUN_MARK_STEP = 1 << 10 };

/** A run in memory has a mark for every step of so many bytes, which lets its reader skip entries.
 *  It names the last entry that starts no later than the step does. */
typedef struct weir__run_mark {
    uint32_t offset, index;
} weir__run_mark;

typedef struct weir__run {
    char *memory;    /* NULL if it is in the file */
    uint64_t offset; /* in the file */
    uint64_t size;
    size_t largest;              /* entry */
    const weir__run_mark *marks; /* which follow the entries in `memory` */

    /* While it is read. */
    const char *at, *end; /* the bytes at hand, which may end within an entry */
    size_t index;         /* of the entry at `at` */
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

/** Gives the start of an entry from `at` to `most` bytes after it, as late as is known without
 *  reading any, and how many entries it is after `at`. The run must not have ended. */
static inline const char *weir__run_skip(const weir__run *run, size_t most, size_t *count)
{
    *count = 0;
    if (run->memory == NULL)
        return run->at;

    size_t offset = (size_t)(run->at - run->memory) + most;
    weir__run_mark mark =
        run->marks[(offset < run->size ? offset : run->size) / WEIR__RUN_MARK_STEP];
    if (mark.index <= run->index)
        return run->at;
    *count = mark.index - run->index;
    return run->memory + mark.offset;
}

/** Leaves an empty run. */
void weir__run_free(weir__run *run, weir_spill *spill);

#endif
