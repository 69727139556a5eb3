#include "staging.h"

#include "sql/connection/catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DISCARD_TRIES = 100, DISCARD_PAUSE_MS = 20 };

static const char prefix[] = "weir_stage_";

void weir__staging_name(weir__staging *staging, const weir__table_name *table, uint64_t key)
{
    snprintf(staging->name, sizeof staging->name, "%s%016" PRIx64, prefix, key);
    staging->table = (weir__table_name){table->schema, staging->name};
}

weir_db_result weir__staging_drop(weir__connection *connection, const weir__table_name *staging)
{
    weir__statement drop = {.dialect = connection->dialect};

    weir__statement_add(&drop, "DROP TABLE IF EXISTS %t", staging);
    return weir__execute_once(connection, &drop);
}

weir_db_result weir__staging_publish(weir__connection *connection, const weir__staging *staging,
                                     const weir__table_name *table)
{
    weir__statement rename = {.dialect = connection->dialect};
    bool moves = connection->dialect->flags & WEIR_DB_RENAME_MOVES;

    weir__statement_add(&rename, "ALTER TABLE %t RENAME TO %t", &staging->table,
                        &(weir__table_name){moves ? table->schema : "", table->name});
    return weir__execute_once(connection, &rename);
}

typedef struct found_tables {
    weir_pool pool;
    weir_buffer list;
} found_tables;

static bool read_table(void *arg, const weir_value *row, size_t width)
{
    found_tables *found = arg;
    weir__table_name staging = {weir__pool_value(&found->pool, &row[0]),
                                weir__pool_value(&found->pool, &row[1])};

    (void)width;
    if (staging.schema == NULL || staging.name == NULL)
        return false;
    weir_buffer_append(&found->list, &staging, sizeof staging);
    return !found->list.failed;
}

static bool drop_unless_claimed(weir__connection *connection, const weir__table_name *table,
                                uint64_t key)
{
    bool taken = false;

    if (connection->driver->claim(connection->link, key, &taken) != WEIR_DB_OK || !taken)
        return false;
    (void)weir__staging_drop(connection, table);
    (void)connection->driver->unclaim(connection->link, key);
    return true;
}

void weir__staging_discard(weir__connection *connection, const weir__staging *staging, uint64_t key)
{
    /* The old connection may be lost, or in the middle of a COPY. Its claim ends with it. */
    connection->link->context = NULL;
    if (weir__connection_reopen(connection) != WEIR_DB_OK)
        return;
    for (int i = 0; i < DISCARD_TRIES && !drop_unless_claimed(connection, &staging->table, key);
         i++)
        (void)weir__connection_pause(connection, DISCARD_PAUSE_MS);
}

static void drop_if_abandoned(weir__connection *connection, const weir__table_name *table)
{
    weir__staging expected;

    if (strncmp(table->name, prefix, strlen(prefix)) != 0)
        return;
    uint64_t key = strtoull(table->name + strlen(prefix), NULL, 16);
    weir__staging_name(&expected, table, key);
    if (strcmp(expected.name, table->name) == 0)
        drop_unless_claimed(connection, table, key);
}

void weir__staging_sweep(weir__connection *connection)
{
    const char *sql = connection->dialect->stages_query;
    found_tables found = {0};

    if (sql != NULL && weir__ask(connection, sql, NULL, 0, read_table, &found) == WEIR_DB_OK) {
        const weir__table_name *tables = (const weir__table_name *)found.list.data;
        for (size_t i = 0; i < found.list.size / sizeof *tables; i++)
            drop_if_abandoned(connection, &tables[i]);
    }
    weir_buffer_free(&found.list);
    weir_pool_free(&found.pool);
}
