/* The weir_progress table, in format version 1. docs/exactly-once.md describes its columns.
 *
 * A load has one row with entry 0 for its position, and one more for each record that the database
 * refused. All are written in the transaction of the rows that they speak of. */
#ifndef WEIR_SQL_LOGBOOK_H
#define WEIR_SQL_LOGBOOK_H

#include "catalog.h"

/** How far a load has come. It does not depend on where blocks were cut. */
typedef struct weir__position {
    uint64_t records; /* read from the input */
    uint64_t part;    /* rows that reached the target since the last of those was read */
    uint64_t hash;    /* of those records */
} weir__position;

typedef struct weir__logbook_entry {
    uint64_t id, job;
    const char *paths, *tables; /* each name ends in a line feed */
    uint64_t content, content_size;
    weir__position at;
    bool finished;
    uint64_t stamp; /* new for each commit */
    const char *memory;
} weir__logbook_entry;

typedef struct weir__refusal {
    weir__position at;
    const char *reason;
} weir__refusal;

typedef struct weir__logbook {
    weir__connection *connection;
    weir__table_name name;
    bool exists;
    weir__statement update, refuse;
    weir_pool pool; /* holds what was read */
} weir__logbook;

/** Finds the table, and appends each load's weir__logbook_entry. Fails on a newer format. */
weir_db_result weir__logbook_open(weir__logbook *logbook, weir__connection *connection,
                                  weir_buffer *entries);
void weir__logbook_close(weir__logbook *logbook);

weir_db_result weir__logbook_create(weir__logbook *logbook);

/** Appends a load's refusals, in order. */
weir_db_result weir__logbook_read_refusals(weir__logbook *logbook, uint64_t id,
                                           weir_buffer *refusals);

/** The stamp of a load's last commit, or 0. */
weir_db_result weir__logbook_read_stamp(weir__logbook *logbook, uint64_t id, uint64_t *stamp);

/** Stores a position in place of the one stamped `previous`, or as a new load if that is 0. It
 * fails if someone else has changed the load meanwhile. */
weir_db_result weir__logbook_write(weir__logbook *logbook, const weir__logbook_entry *entry,
                                   uint64_t previous);

/** `entry` counts a load's refusals from 1. */
weir_db_result weir__logbook_write_refusal(weir__logbook *logbook, uint64_t id, uint64_t entry,
                                           const weir__refusal *refusal);

weir_db_result weir__logbook_forget(weir__logbook *logbook, uint64_t id);
weir_db_result weir__logbook_rename(weir__logbook *logbook, uint64_t id, uint64_t new_id);

#endif
