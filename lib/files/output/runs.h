/* Rows that wait for their files, in nameless files of their own.
 *
 * They are gathered a window at a time. A helper thread groups a window's rows by key, and stores
 * those of each key as one run. Where a window ends depends on the rows alone, so the runs are the
 * same for any threads. One thread at a time may call. */
#ifndef WEIR_FILES_RUNS_H
#define WEIR_FILES_RUNS_H

#include <weir/tasks.h>

/** A row is given as this, which need not be aligned, then its key, and then its own bytes. */
typedef struct weir__row_heading {
    size_t key_size, row_size;
} weir__row_heading;

typedef struct weir__key_run {
    const char *key; /* until the next run is asked for */
    size_t rows;
    int descriptor; /* of the file that has the rows' bytes */
    uint64_t offset;
    size_t size;
} weir__key_run;

typedef struct weir__runs weir__runs;

/** `name` is for messages. All that is given must outlast `*made`, which needs weir__runs_close()
 *  also after a failure. */
weir_status weir__runs_open(weir_tasks *tasks, const char *folder, const char *name,
                            weir__runs **made, weir_error *error);

/** Adds whole rows. `rows` is left empty, and may have other memory. */
weir_status weir__runs_add(weir__runs *runs, weir_buffer *rows, weir_error *error);

/** Follows the last rows. */
weir_status weir__runs_finish(weir__runs *runs, weir_error *error);

/** Then gives the runs, those of each key in the order of their rows. At the end, `rows` is 0. */
weir_status weir__runs_next(weir__runs *runs, weir__key_run *run, weir_error *error);

/** Any thread: appends a run's bytes to `out`. */
weir_status weir__run_read(const weir__key_run *run, const char *name, weir_buffer *out,
                           weir_error *error);

/** `runs` may be NULL. */
void weir__runs_close(weir__runs *runs);

#endif
