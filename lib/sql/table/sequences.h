/* Moving sequences past the ids that a load brings, so that the next INSERT gets a free one. */
#ifndef WEIR_SQL_SEQUENCES_H
#define WEIR_SQL_SEQUENCES_H

#include "sql/connection/catalog.h"

/** All zeros is a table with none. */
typedef struct weir__sequences {
    weir_buffer list;
    size_t width; /* of a row */
} weir__sequences;

/** Finds those that number one of `columns`. It may be repeated. Their names lie in `pool`. */
weir_db_result weir__sequences_find(weir__sequences *sequences, weir__connection *connection,
                                    const weir__table_name *table, const weir__column_set *columns,
                                    weir_pool *pool);
/** Takes note of the ids in rows that the table took. */
void weir__sequences_watch(weir__sequences *sequences, const weir_value *values, size_t count);
/** Leaves each rank with the ids of all. */
weir_status weir__sequences_join(weir_context *context, weir__sequences *sequences);
/** No rollback undoes this. The summary names a sequence that the user may not move. */
weir_db_result weir__sequences_move(weir_context *context, weir__sequences *sequences,
                                    weir__connection *connection);
void weir__sequences_free(weir__sequences *sequences);

#endif
