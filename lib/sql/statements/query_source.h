/* The source that reads a table or a query, for its parts. */
#ifndef WEIR_SQL_QUERY_SOURCE_H
#define WEIR_SQL_QUERY_SOURCE_H

#include "constant.h"
#include "sql/increment/increment.h"

typedef struct weir__query_source {
    const char *address_text, *table;
    weir_texts sql;
    weir__address address;
    weir__constant_sql written; /* all zeros for a table */
    const weir_node *incremental;
    weir__increment increment;
    weir__table_name name;
    weir__relation relation;

    weir__connection *connection;
    weir__selection query;
    bool has_fetched_all;
    const weir_columns *columns;
    weir_db_output *outputs; /* one for each column */
    weir_value *row;
    weir_buffer scratch;
    uint64_t rows_read;
    weir_pool pool;
} weir__query_source;

/** Connects, prepares `query` and describes its columns. The one that `is_final` is to be run, and
 *  selects only an increment's rows. The caller closes the connection, also after a failure. */
weir_status weir__query_prepare(weir_context *context, weir__query_source *self, bool is_final,
                                const weir_columns **columns, weir_db_output **outputs);

/** The source's `read`. */
weir_status weir__query_read(weir_context *context, void *arg, weir_block *block, bool *end);

#endif
