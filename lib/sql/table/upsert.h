/* Inserting or updating rows by their key.
 *
 * Each batch asks which of its keys the table has, inserts the other rows, and then updates the
 * rest in order. That ends as one row at a time would, also if a key comes twice, and a row that is
 * only updated need not fill the table's other columns. */
#ifndef WEIR_SQL_UPSERT_H
#define WEIR_SQL_UPSERT_H

#include "inserter.h"
#include "sql/commit/committer.h"

/** Set the first five fields, which must outlive it, and zero the rest. */
typedef struct weir__upsert {
    weir__connection *connection;
    const weir__table_name *table;
    const weir__column_set *columns, *key;
    weir__inserter *inserter;

    size_t *key_places; /* among the columns */
    weir__statement find_many, find_one, update;
    weir_buffer update_picks; /* for each parameter, its place in a row */
    weir_buffer candidates, parameters;
} weir__upsert;

/** Writes the statements. It fails if a column of the key is not among the others. */
weir_status weir__upsert_plan(weir_context *context, weir__upsert *upsert);
weir_db_result weir__upsert_apply(weir__upsert *upsert, const weir_value *values, size_t count,
                                  weir__effects *effects);
void weir__upsert_free(weir__upsert *upsert);

#endif
