/* A table target's `before` and `after`: statements of the job's own, in the load's transaction. */
#ifndef WEIR_SQL_USER_SQL_H
#define WEIR_SQL_USER_SQL_H

#include "sql/connection/connection.h"
#include "sql/statements/constant.h"

/** Set `texts`, and zero the rest. */
typedef struct weir__user_sql {
    weir_texts texts;
    const char *option;
    weir__constant_sql *items;
    weir_pool pool;
} weir__user_sql;

/** Refuses a statement that would end the transaction. The list must be freed also after that. */
weir_status weir__user_sql_compile(weir_context *context, weir__user_sql *list, const char *option,
                                   const weir_db_driver *driver);
/** Whether one of them is a CREATE TABLE for that name. */
bool weir__user_sql_makes(const weir__user_sql *list, const weir__table_name *table);
weir_db_result weir__user_sql_run(const weir__user_sql *list, weir__connection *connection);
void weir__user_sql_free(weir__user_sql *list);

#endif
