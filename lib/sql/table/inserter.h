/* Adding rows to some columns of a table, in the fastest way that the driver has. */
#ifndef WEIR_SQL_INSERTER_H
#define WEIR_SQL_INSERTER_H

#include "sql/connection/connection.h"

typedef struct weir__inserter {
    weir__statement into, many, one;
    const weir_db_column *types;
    size_t width, rows_in_many;
} weir__inserter;

void weir__inserter_make(weir__inserter *inserter, const weir_db_dialect *dialect,
                         const weir__table_name *table, const char *const *names,
                         const weir_db_column *types, size_t width);
/** May return before the database has answered. */
weir_db_result weir__inserter_send(weir__inserter *inserter, weir__connection *connection,
                                   const weir_value *values, size_t count);
/** Likewise, but waits, and says how many rows the table gained. */
weir_db_result weir__inserter_run(weir__inserter *inserter, weir__connection *connection,
                                  const weir_value *values, size_t count, uint64_t *inserted);
void weir__inserter_free(weir__inserter *inserter);

#endif
