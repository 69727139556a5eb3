/* The inside of <weir/sorter.h>: an external merge sort.
 *
 * 1. Each writer collects entries in a batch of a few megabytes (writer.c).
 * 2. When the batch is full, the writer sorts it (batch.c) and copies it out as a run (run.c). The
 *    run stays in memory if the budget allows, and otherwise goes to the spill's file.
 * 3. The first read makes runs of what the writers still hold. If the runs are too many to
 *    be merged at once, it merges some of them into longer ones (prepare.c).
 * 4. The last merge cuts the runs into slices (cutter.c), which helper threads sort (slice.c).
 *    The reader takes their buffers without a copy (reader.c).
 *
 * Writers share only what the lock guards. Reading starts after the last addition, so it takes no
 * lock. */
#ifndef WEIR_SORTER_SORTER_H
#define WEIR_SORTER_SORTER_H

#include "merge.h"

#include <pthread.h>

struct weir_sorter_writer {
    weir_sorter *sorter;
    weir_sorter_writer *next;
    weir__entry_batch batch;
    size_t run_count;   /* that it has made */
    weir_buffer packed; /* room for one record */
    /* With a limit: enough entries come no later than this key, so no other from it on is kept. */
    weir_buffer cutoff;
    bool has_cutoff;

    /* For its last run, which a helper makes. */
    weir_task task;
    weir_status status;
    weir_error error;
};

struct weir_sorter {
    weir_spill *spill;
    uint64_t limit;
    size_t threads;
    size_t least_memory; /* that it works with, whatever other spills hold */

    pthread_mutex_t lock; /* guards these three */
    weir_sorter_writer *writers;
    weir_buffer runs; /* an array of weir__run */
    size_t in_memory; /* bytes of those */

    bool is_reading;
    weir_tasks *tasks;
    weir__merge_plan last_merge; /* of the runs that are left, which end the array */
    weir__merge *merge;
    weir__portion *portion; /* the last that the merge gave */
    size_t portion_given;   /* bytes, if only some have been */
    uint64_t given;         /* entries */
    weir_buffer taken;      /* for a reader that brings no buffer */
};

/** The memory for all writers' batches together, and later for merging. */
size_t weir__sorter_working_memory(const weir_sorter *sorter);

/** Makes a run of the writer's batch, if it has any entries. */
weir_status weir__sorter_flush(weir_sorter_writer *writer, weir_error *error);

/** Ends the adding, makes `tasks`, and plans the last merge, of which so many may go on at once. */
weir_status weir__sorter_prepare(weir_context *context, weir_sorter *sorter, size_t merges);

/** Gives back the runs and the threads, which the steps that follow may need. */
void weir__sorter_end_reading(weir_sorter *sorter);

#endif
