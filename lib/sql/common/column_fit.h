/* Putting values into the types of a table's columns, without changing any. */
#ifndef WEIR_SQL_COLUMN_FIT_H
#define WEIR_SQL_COLUMN_FIT_H

#include <weir/database.h>

/** Whether a database takes the value as null, as it does an empty cell. */
static inline bool weir__is_blank(const weir_value *value)
{
    return value->type == WEIR_NULL ||
           (value->type == WEIR_TEXT && value->size == 0 && !(value->flags & WEIR_CONVERTED));
}

/** What is wrong with a value, in words that follow it. */
typedef const char *weir__complaint;

/** The one complaint that is not about the value. */
extern const char weir__fit_no_memory[];

/** Where the new bytes of values are allocated: in a record, or if that is NULL in a pool. */
typedef struct weir__keeper {
    const weir_record *record;
    weir_pool *pool;
} weir__keeper;

/** Moves the bytes that a value points to, if any, there. */
weir_status weir__keep(weir__keeper keeper, weir_value *value);

/**
 * Fits `count` values to as many columns.
 *
 * Returns: NULL, or the complaint about the value at `*failed`.
 */
weir__complaint weir__fit_values(const weir_db_dialect *dialect, const weir_db_column *columns,
                                 size_t count, weir__keeper keeper, const weir_value *values,
                                 weir_value *fitted, size_t *failed);

/** Likewise for a record's values. */
static inline weir__complaint weir__fit_row(const weir_db_dialect *dialect,
                                            const weir_db_column *columns, size_t count,
                                            const weir_record *record, const weir_value *values,
                                            weir_value *fitted, size_t *failed)
{
    return weir__fit_values(dialect, columns, count, (weir__keeper){.record = record}, values,
                            fitted, failed);
}

#endif
