#include "lanes.h"

static bool has_own_dates(const weir__column_set *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        const weir_db_column *column = &columns->types[i];
        if ((column->traits & WEIR_DB_OWN) &&
            (column->type == WEIR_DATE || column->type == WEIR_TIMESTAMP))
            return true;
    }
    return false;
}

weir_db_result weir__keep_values(weir__connection *connection, const weir__column_set *columns)
{
    const weir_db_dialect *dialect = connection->dialect;
    weir_db_result result =
        dialect->keep_values == NULL ? WEIR_DB_OK : weir__execute(connection, dialect->keep_values);

    return result == WEIR_DB_OK && dialect->keep_own_values != NULL && has_own_dates(columns)
               ? weir__execute(connection, dialect->keep_own_values)
               : result;
}

/* NULL if the server will not have it. A lane's one statement may last as long as the load. */
static weir__connection *connect_lane(weir_context *context, const weir__address *address,
                                      const weir__column_set *columns)
{
    weir__connection *lane;

    if (weir__connection_open(context, address, &lane) != WEIR_OK)
        return NULL;
    if ((lane->dialect->lift_timeout == NULL ||
         weir__execute(lane, lane->dialect->lift_timeout) == WEIR_DB_OK) &&
        weir__keep_values(lane, columns) == WEIR_DB_OK)
        return lane;
    weir__connection_close(lane);
    return NULL;
}

void weir__lanes_open(weir_context *context, weir__lanes *lanes, weir__connection *own,
                      const weir__address *address, weir__destination to, size_t wanted)
{
    for (lanes->count = lanes->next = 0; lanes->count < wanted; lanes->count++) {
        weir__lane *lane = &lanes->items[lanes->count];

        lane->connection = lanes->count == 0 ? own : connect_lane(context, address, to.columns);
        if (lane->connection == NULL)
            return;
        weir__inserter_make(&lane->inserter, to);
    }
}

weir_status weir__lanes_send(weir_context *context, weir__lanes *lanes, const weir_value *values,
                             size_t count)
{
    weir__lane *lane = &lanes->items[lanes->next++ % lanes->count];

    lane->connection->link->context = context;
    return weir__connection_status(
        context, lane->connection,
        weir__inserter_send(&lane->inserter, lane->connection, values, count));
}

weir_status weir__lanes_drain(weir_context *context, weir__lanes *lanes)
{
    weir_status status = WEIR_OK;

    for (size_t i = 1; i < lanes->count && status == WEIR_OK; i++) {
        weir__connection *lane = lanes->items[i].connection;

        lane->link->context = context;
        status = weir__connection_status(context, lane, weir__drain(lane));
    }
    return status;
}

void weir__lanes_close(weir__lanes *lanes)
{
    while (lanes->count > 0) {
        weir__lane *lane = &lanes->items[--lanes->count];

        weir__inserter_free(&lane->inserter);
        if (lanes->count > 0)
            weir__connection_close(lane->connection);
    }
}
