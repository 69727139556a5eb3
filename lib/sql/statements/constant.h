/* A statement of the job's own that has no record, such as a source's query. */
#ifndef WEIR_SQL_CONSTANT_H
#define WEIR_SQL_CONSTANT_H

#include "template.h"

typedef struct weir__constant_sql {
    weir__sql_template template; /* it has one clause */
    weir_value *parameters;      /* one for each marker */
} weir__constant_sql;

/** Compiles the statement and computes its markers, into `pool`. `what` names it in a message. The
 *  template must be freed also after a failure. */
weir_status weir__constant_sql_compile(weir_context *context, weir__constant_sql *sql,
                                       const weir_node *node, const char *what,
                                       const weir_db_dialect *dialect, weir_pool *pool);

#endif
