/* The `sql` target without a job: make a writer, add records, and finish it to get the row count.
 *
 * It has the target's markers, conditions and retries. Its records come from no file, so it stores
 * no position. One thread uses a writer at a time, and the statements run on another thread. */
#ifndef WEIR_SQL_H
#define WEIR_SQL_H

#include <weir/value.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_sql weir_sql;

/** Zero means the default. Each list ends with NULL, or is NULL. */
typedef struct weir_sql_config {
    const char *dsn, *user, *pass;
    unsigned debug;
    uint64_t commit_every; /* default 1000 */
    unsigned max_retries;  /* default 50 */
    const char *const *initialize;
    const char *const *queries;
    const char *const *params; /* a name, its value, the next name, ... */
} weir_sql_config;

typedef struct weir_sql_field {
    const char *name;
    weir_value value;
} weir_sql_field;

/** Checks the statements and their markers, and connects to nothing. */
#define weir_sql_check(config, error) weir_sql_check_sized(config, sizeof(weir_sql_config), error)
WEIR_API weir_status weir_sql_check_sized(const weir_sql_config *config, size_t config_size,
                                          weir_error *error);

/** Checks the configuration, which is copied, and connects. On failure `*sql` is NULL. */
#define weir_sql_create(config, sql, error) \
    weir_sql_create_sized(config, sizeof(weir_sql_config), sql, error)
WEIR_API weir_status weir_sql_create_sized(const weir_sql_config *config, size_t config_size,
                                           weir_sql **sql, weir_error *error);

/**
 * Hands over a copy of one record, and waits only if the database is far behind.
 *
 * Returns: WEIR_INVALID, and leaves the record out, if a name comes twice or text is not UTF-8. A
 *          failure in the database shows in a later call, and names the record by its number.
 */
WEIR_API weir_status weir_sql_add(weir_sql *sql, const weir_sql_field *fields, size_t count,
                                  weir_error *error);

/** Commits what is left. Unless `rows` is NULL, `*rows` gets the number of records that were
 *  written. After a failure it gets 0, and the message says how many were committed. */
WEIR_API weir_status weir_sql_finish(weir_sql *sql, uint64_t *rows, weir_error *error);

/** Rolls back what is not committed. `sql` may be NULL. */
WEIR_API void weir_sql_destroy(weir_sql *sql);

#ifdef __cplusplus
}
#endif

#endif
