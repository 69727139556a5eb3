/* Lanes: connections that take blocks of rows in turn, and do not wait for the database's answer.
 *
 * Such rows can be neither rejected nor sent again. So lanes serve only a large table of weir's own
 * making, which has no reason to refuse a row. */
#ifndef WEIR_SQL_LANES_H
#define WEIR_SQL_LANES_H

#include "inserter.h"

#include <weir/component.h>

enum { WEIR__MAX_LANES = 16 };

typedef struct weir__lane {
    weir__connection *connection;
    weir__inserter inserter; /* a prepared statement belongs to one connection */
} weir__lane;

/** It must stay where it was opened. */
typedef struct weir__lanes {
    weir__lane items[WEIR__MAX_LANES];
    size_t count, next;
} weir__lanes;

/** Sets up a session so that it stores the values of these columns as they are given. */
weir_db_result weir__keep_values(weir__connection *connection, const weir__column_set *columns);

/** The first lane is `own`, which its owner drains and closes. A server that has no more
 *  connections to spare gets fewer than `wanted`. */
void weir__lanes_open(weir_context *context, weir__lanes *lanes, weir__connection *own,
                      const weir__address *address, weir__destination to, size_t wanted);
weir_status weir__lanes_send(weir_context *context, weir__lanes *lanes, const weir_value *values,
                             size_t count);
weir_status weir__lanes_drain(weir_context *context, weir__lanes *lanes);
void weir__lanes_close(weir__lanes *lanes);

#endif
