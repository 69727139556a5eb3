/* The weir_progress table, in format version 2. docs/exactly-once.md describes it.
 *
 * A row stands for a run, for an input, or for a record that the database refused. All are written
 * in the transaction of the rows that they speak of. The columns are those of version 1, so that
 * migrating takes no DDL, which MariaDB would commit by itself. */
#ifndef WEIR_SQL_PROGRESS_TABLE_H
#define WEIR_SQL_PROGRESS_TABLE_H

#include "sql/connection/catalog.h"

#include <weir/position.h>

/** A row as it is stored. Text that is null is read as empty. */
typedef struct weir__progress_row {
    uint64_t load_id, entry, version, job;
    const char *paths, *targets;
    uint64_t content, content_size, records, part, consumed, finished, stamp;
    const char *memory, *reason;
} weir__progress_row;

/** Earlier versions did not count an increment's rows. This stands for any number of them, and
 *  leaves room for sums. */
#define WEIR__UNCOUNTED_ROWS (UINT64_C(1) << 40)

/** The last run of one job over input that is looked for in one way. Each rank has its own. */
typedef struct weir__run_entry {
    uint64_t id, job;
    const char *key;       /* of the sources; across ranks, and then a line such as "rank 2 of 5" */
    const char *tables;    /* one a line */
    uint64_t token;        /* shared by the runs that resume it, and carried by their inputs */
    uint64_t empty_tables; /* a bit for each table that had no rows even after its commit */
    bool is_once;          /* the job says `once` */
    uint64_t added_rows;   /* committed, of those that steps add at their end */
    uint64_t digest;       /* of the committed rows that a count cannot identify, or 0 */
    uint64_t increment_rows; /* that all of this job's increments have added to the tables */
    bool finished;
    uint64_t stamp; /* new for each commit */
    const char *memory;
} weir__run_entry;

/** An input of a load; or under a run's token, one rank's share of it. */
typedef struct weir__input_entry {
    weir_position position;
    uint64_t job; /* or the rank */
    uint64_t token;
    uint64_t order; /* among the inputs that its run read */
    uint64_t stamp;
} weir__input_entry;

/** The parts of a run's `key`. On one machine, `rank` is 0 and `count` is 1. */
typedef struct weir__run_key {
    size_t key_size; /* of the text before the rank's line */
    size_t rank, count;
} weir__run_key;

weir__run_key weir__run_key_parse(const char *key);

typedef struct weir__progress_table {
    weir__connection *connection;
    weir__table_name name;
    bool exists;
    /* As they were when it was opened. */
    const weir__run_entry *runs;
    const weir__progress_row *old_loads; /* of version 1 */
    size_t run_count, old_count;

    weir_buffer run_list, old_list, text;
    weir__statement insert, update;
    weir_pool pool; /* holds what was read */
} weir__progress_table;

/** Finds the table, and reads its runs. Fails on a newer format. */
weir_db_result weir__progress_open(weir__progress_table *progress, weir__connection *connection);
void weir__progress_close(weir__progress_table *progress);

weir_db_result weir__progress_create(weir__progress_table *progress);
/** On each connection: makes a table that exists fit for use. See `prepare_progress`. */
weir_db_result weir__progress_prepare(weir__progress_table *progress);

/** Appends the rows under that id that are no run's. A failure may have added some. */
weir_db_result weir__progress_read(weir__progress_table *progress, uint64_t load_id,
                                   weir_buffer *rows);
/** The stamp of a run's last commit, or 0. */
weir_db_result weir__progress_read_stamp(weir__progress_table *progress, uint64_t id,
                                         uint64_t *stamp);

/** Stores a row in place of the one stamped `previous`, or as a new one if that is 0. It fails if
 *  someone else has written the row meanwhile. */
weir_db_result weir__progress_write(weir__progress_table *progress, const weir__progress_row *row,
                                    uint64_t previous);

/** Deletes all rows under an id. */
weir_db_result weir__progress_delete(weir__progress_table *progress, uint64_t load_id);
/** Leaves nothing of a load's inputs but their ids, by which their rejects are still known. */
weir_db_result weir__progress_forget(weir__progress_table *progress, uint64_t load_id);

/* progress_table_entries.c: what each kind of row keeps in which column. */

enum { WEIR__PROGRESS_VERSION = 2 };

weir__run_entry weir__run_entry_of(const weir__progress_row *row);
/** The row's `reason` lies in `text`, which may have failed. */
weir__progress_row weir__run_entry_row(const weir__run_entry *run, weir_buffer *text);

/** It cuts up the row's `memory`, which weir__progress_read() made, and points into it. */
weir__input_entry weir__input_entry_of(const weir__progress_row *row);
/** The row's `memory` lies in `text`, which may have failed. `load_id` and `targets` are not set.
 */
weir__progress_row weir__input_entry_row(const weir__input_entry *input, weir_buffer *text);

#endif
