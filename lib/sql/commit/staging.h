/* A staging table is filled in place of another table when one transaction cannot hold the load.
 * Its name contains the key of an advisory lock that its run holds. So if that lock is free, the
 * table was left by a run that died. */
#ifndef WEIR_SQL_STAGING_H
#define WEIR_SQL_STAGING_H

#include "sql/connection/connection.h"

typedef struct weir__staging_table {
    weir__table_name table;
    char name[sizeof "weir_stage_0123456789abcdef"];
} weir__staging_table;

/** Names a staging table for `table`. The run must hold the advisory lock on `key`. */
void weir__staging_name(weir__staging_table *staging, const weir__table_name *table, uint64_t key);
weir_db_result weir__staging_drop(weir__connection *connection, const weir__table_name *staging);
/** Keeps its rows from replicas, which have no such table and would stop at the first. It is then
 *  of no use to rename, and a crash of the server empties it. */
weir_db_result weir__staging_unpublish(weir__connection *connection,
                                       const weir__staging_table *staging);
/** Fails if such a crash has cost it any of `count` rows. */
weir_db_result weir__staging_check_rows(weir__connection *connection,
                                        const weir__staging_table *staging, uint64_t count);
/** Renames it to `table`. */
weir_db_result weir__staging_rename(weir__connection *connection,
                                    const weir__staging_table *staging,
                                    const weir__table_name *table);

/** Connects anew and drops it, unless another run has taken it over by then. */
void weir__staging_discard(weir__connection *connection, const weir__staging_table *staging,
                           uint64_t key);

/** Drops those that dead runs left, as far as it is allowed to. */
void weir__staging_sweep(weir__connection *connection);

#endif
