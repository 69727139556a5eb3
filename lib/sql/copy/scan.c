#include "scan.h"

weir_db_result weir__scan_prepare(weir__scan *scan, weir__connection *connection, const char *sql)
{
    weir_db_statement *prepared = &scan->query.prepared;

    *scan = (weir__scan){.connection = connection, .query.dialect = connection->dialect};
    weir__statement_add(&scan->query, "%s", sql);

    weir_db_result result = weir__prepare(connection, &scan->query);
    if (result != WEIR_DB_OK)
        return result;
    scan->outputs = weir_pool_alloc(&scan->pool, prepared->column_count, sizeof *scan->outputs);
    scan->row = weir_pool_alloc(&scan->pool, prepared->column_count, sizeof *scan->row);
    if (scan->outputs == NULL || scan->row == NULL)
        return weir_db_no_memory(connection->link);
    return connection->driver->declare(connection->link, prepared, &scan->pool, scan->outputs);
}

weir_db_result weir__scan_open(weir__scan *scan, weir__connection *connection, const char *sql)
{
    weir_db_result result = weir__scan_prepare(scan, connection, sql);

    return result == WEIR_DB_OK
               ? connection->driver->start(connection->link, &scan->query.prepared, scan->row)
               : result;
}

weir_db_result weir__scan_fetch(weir__scan *scan, bool *end)
{
    weir__connection *connection = scan->connection;

    return connection->driver->fetch(connection->link, &scan->query.prepared, scan->row, end);
}

void weir__scan_close(weir__scan *scan)
{
    weir__statement_free(&scan->query);
    weir_pool_free(&scan->pool);
    *scan = (weir__scan){0};
}

void weir__make_bytes(weir_value *value, char room[WEIR_VALUE_ROOM])
{
    size_t size;

    if (value->type == WEIR_NULL || value->type == WEIR_BYTES)
        return;

    const char *text = weir_value_print(value, room, &size);
    *value = weir_db_value(WEIR_BYTES, text, size);
}
