/* Deleting rows without changing a table whose foreign keys the user cannot see. */
#ifndef WEIR_SQL_HIDDEN_KEYS_H
#define WEIR_SQL_HIDDEN_KEYS_H

#include "sql/connection/connection.h"

/** Runs a DELETE from `table` in the open transaction, and frees it. The link's `changed` is then
 *  the number of rows. `asker` is the option that a refusal names. */
weir_db_result weir__delete_rows(weir__connection *connection, weir__statement *delete,
                                 const weir__table_name *table, const char *asker);

#endif
