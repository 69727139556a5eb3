/* Inserting or updating rows by their key.
 *
 * Each batch asks which of its keys the table has, inserts the other rows, and then updates the
 * rest in order. That ends as one row at a time would, also if a key comes twice, and a row that is
 * only updated need not fill the table's other columns. Triggers could tell the difference, so a
 * table that has some gets its inserts and updates in the order of the rows. */
#ifndef WEIR_SQL_UPSERT_H
#define WEIR_SQL_UPSERT_H

#include "sql/commit/committer.h"
#include "updater.h"
#include "upsert_arrays.h"
#include "upsert_join.h"

/** Set the first three fields, which must outlive it, and zero the rest. */
typedef struct weir__upsert {
    weir__connection *connection;
    const weir__column_set *key;
    weir__inserter *inserter;

    weir__ordinals key_ordinals; /* among the inserter's columns */
    weir__statement find_many, find_one;
    weir_buffer find_picks; /* for each parameter of `find_one`, its ordinal in a row */
    weir__updater updater;
    weir__upsert_arrays arrays;
    weir__upsert_join join;
    bool found_by_arrays;      /* in this batch, so the database too takes its keys for different */
    bool found_other_spelling; /* of a key in this batch */
    weir_buffer candidates, slots, parameters, rows, key_numbers;
} weir__upsert;

/** Writes the statements. It fails if a column of the key is not among the others. */
weir_status weir__upsert_plan(weir_context *context, weir__upsert *upsert);
weir_db_result weir__upsert_apply(weir__upsert *upsert, const weir_value *values, size_t count,
                                  weir__effects *effects);
void weir__upsert_free(weir__upsert *upsert);

#endif
