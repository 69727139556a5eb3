/* The weir_progress table, in format version 1. docs/exactly-once.md describes its columns.
 *
 * A load has one row with entry 0 for its position, and one more for each record that the database
 * refused. All are written in the transaction of the rows that they speak of. */
#ifndef WEIR_SQL_PROGRESS_TABLE_H
#define WEIR_SQL_PROGRESS_TABLE_H

#include "sql/connection/catalog.h"

/** How far a load has come. It does not depend on where blocks were cut. */
typedef struct weir__position {
    uint64_t records; /* read from the input */
    uint64_t part;    /* rows that reached the target since the last of those was read */
    uint64_t hash;    /* of those records */
} weir__position;

typedef struct weir__progress_entry {
    uint64_t id, job;
    const char *paths, *tables; /* each name ends in a line feed */
    uint64_t content, content_size;
    weir__position at;
    bool finished;
    uint64_t stamp; /* new for each commit */
    const char *memory;
} weir__progress_entry;

/** Across ranks, an entry's paths are followed by a line such as "rank 2 of 5". */
typedef struct weir__share {
    size_t files_size; /* of the paths before that line */
    size_t rank, count;
} weir__share;

void weir__share_append(weir_buffer *paths, size_t rank, size_t count);
weir__share weir__share_of(const weir__progress_entry *entry);

typedef struct weir__refusal {
    weir__position at;
    const char *reason;
} weir__refusal;

typedef struct weir__progress_table {
    weir__connection *connection;
    weir__table_name name;
    bool exists;
    const weir__progress_entry *entries; /* one for each load, as they were when it was opened */
    size_t count;

    weir_buffer list;
    weir__statement update, refuse;
    weir_pool pool; /* holds what was read */
} weir__progress_table;

/** Finds the table, and reads its entries. Fails on a newer format. */
weir_db_result weir__progress_open(weir__progress_table *progress, weir__connection *connection);
void weir__progress_close(weir__progress_table *progress);

weir_db_result weir__progress_create(weir__progress_table *progress);

/** Appends a load's refusals, in order. */
weir_db_result weir__progress_read_refusals(weir__progress_table *progress, uint64_t id,
                                            weir_buffer *refusals);

/** The stamp of a load's last commit, or 0. */
weir_db_result weir__progress_read_stamp(weir__progress_table *progress, uint64_t id,
                                         uint64_t *stamp);

/** Stores a position in place of the one stamped `previous`, or as a new load if that is 0. It
 *  fails if someone else has changed the load meanwhile. */
weir_db_result weir__progress_write(weir__progress_table *progress,
                                    const weir__progress_entry *entry, uint64_t previous);

/** `entry` counts a load's refusals from 1. */
weir_db_result weir__progress_write_refusal(weir__progress_table *progress, uint64_t id,
                                            uint64_t entry, const weir__refusal *refusal);

weir_db_result weir__progress_forget(weir__progress_table *progress, uint64_t id);
weir_db_result weir__progress_rename(weir__progress_table *progress, uint64_t id, uint64_t new_id);

#endif
