/* Adding rows to some columns of a table, in the fastest way that leaves what an INSERT for each
 * row would leave. */
#ifndef WEIR_SQL_INSERTER_H
#define WEIR_SQL_INSERTER_H

#include "shapes.h"
#include "sql/connection/catalog.h"

/** Where rows go. What it points to must outlive its users. */
typedef struct weir__destination {
    const weir_db_dialect *dialect;
    const weir__table_name *table;
    const weir__column_set *columns;
    weir__table_traits traits;
    const bool *has_default; /* for each column; NULL if none has one */
} weir__destination;

/** The first and the last words of an INSERT or an UPDATE. `overriding` is the dialect's verb. */
void weir__start_change(weir__statement *statement, const weir__destination *to, const char *verb,
                        const char *overriding);
void weir__end_change(weir__statement *statement, const weir__destination *to);

/** It must stay where it was made. */
typedef struct weir__inserter {
    weir__destination to;
    weir__statement into, many;
    size_t rows_in_many;
    weir__shapes singles;
    weir_buffer rows, parameters;
} weir__inserter;

void weir__inserter_make(weir__inserter *inserter, weir__destination to);
/** A value that is absent gets its column's default. It may return before the database has
 *  answered. */
weir_db_result weir__inserter_send(weir__inserter *inserter, weir__connection *connection,
                                   const weir_value *values, size_t count);
/** Likewise, but waits, and adds the rows that the table gained to `*inserted`. */
weir_db_result weir__inserter_run(weir__inserter *inserter, weir__connection *connection,
                                  const weir_value *values, size_t count, uint64_t *inserted);
void weir__inserter_free(weir__inserter *inserter);

#endif
