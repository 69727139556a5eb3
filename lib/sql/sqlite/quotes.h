/* As sqlite3_prepare_v2() and sqlite3_exec(), but a "name" in `sql` is never taken for a string. */
#ifndef WEIR_SQL_QUOTES_H
#define WEIR_SQL_QUOTES_H

#include <sqlite3.h>

/** The caller finalizes `*handle`, also after a failure. */
int weir__sqlite_prepare(sqlite3 *database, const char *sql, sqlite3_stmt **handle,
                         const char **rest);
int weir__sqlite_exec(sqlite3 *database, const char *sql);

#endif
