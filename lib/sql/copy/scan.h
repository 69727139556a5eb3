/* Reading the rows of a query as values, in one style whatever the server's settings. It may be
 * used on any thread that has the connection to itself. */
#ifndef WEIR_SQL_COPY_SCAN_H
#define WEIR_SQL_COPY_SCAN_H

#include "sql/connection/connection.h"

/** All zeros is a closed one. It must stay in place while it is open. */
typedef struct weir__scan {
    weir__connection *connection;
    weir__statement query;
    weir_db_output *outputs;
    weir_value *row; /* good until the next is fetched */
    weir_pool pool;
} weir__scan;

/** Fills `outputs`, and runs nothing. The scan is to be closed also after a failure. */
weir_db_result weir__scan_prepare(weir__scan *scan, weir__connection *connection, const char *sql);
/** Likewise, and runs the query. Unless all rows are then fetched, the connection is of no use. */
weir_db_result weir__scan_open(weir__scan *scan, weir__connection *connection, const char *sql);
weir_db_result weir__scan_fetch(weir__scan *scan, bool *end);
void weir__scan_close(weir__scan *scan);

/** For a column of bytes: makes any other value the bytes of its text, which may lie in `room`. */
void weir__make_bytes(weir_value *value, char room[WEIR_VALUE_ROOM]);

#endif
