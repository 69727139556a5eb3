#include "stage.h"

#include "catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DISCARD_TRIES = 100, DISCARD_PAUSE_MS = 20 };

static const char prefix[] = "weir_stage_";

void weir__stage_name(weir__stage *stage, const weir__table_name *table, uint64_t key)
{
    snprintf(stage->name, sizeof stage->name, "%s%016" PRIx64, prefix, key);
    stage->table = (weir__table_name){table->schema, stage->name};
}

weir_db_result weir__stage_drop(weir__connection *connection, const weir__table_name *stage)
{
    weir__statement drop = {.dialect = connection->dialect};

    weir__statement_add(&drop, "DROP TABLE IF EXISTS %t", stage);
    return weir__execute_once(connection, &drop);
}

weir_db_result weir__stage_publish(weir__connection *connection, const weir__stage *stage,
                                   const weir__table_name *table)
{
    weir__statement rename = {.dialect = connection->dialect};
    bool moves = connection->dialect->flags & WEIR_DB_RENAME_MOVES;

    weir__statement_add(&rename, "ALTER TABLE %t RENAME TO %t", &stage->table,
                        &(weir__table_name){moves ? table->schema : "", table->name});
    return weir__execute_once(connection, &rename);
}

typedef struct found_stages {
    weir_pool pool;
    weir_buffer list;
} found_stages;

static bool read_stage(void *arg, const weir_value *row, size_t width)
{
    found_stages *found = arg;
    weir__table_name stage = {weir__pool_value(&found->pool, &row[0]),
                              weir__pool_value(&found->pool, &row[1])};

    (void)width;
    if (stage.schema == NULL || stage.name == NULL)
        return false;
    weir_buffer_append(&found->list, &stage, sizeof stage);
    return !found->list.failed;
}

static bool drop_unless_claimed(weir__connection *connection, const weir__table_name *table,
                                uint64_t key)
{
    bool taken = false;

    if (connection->driver->claim(connection->link, key, &taken) != WEIR_DB_OK || !taken)
        return false;
    (void)weir__stage_drop(connection, table);
    (void)connection->driver->unclaim(connection->link, key);
    return true;
}

void weir__stage_discard(weir__connection *connection, const weir__stage *stage, uint64_t key)
{
    for (int i = 0; i < DISCARD_TRIES && !drop_unless_claimed(connection, &stage->table, key); i++)
        (void)weir__connection_pause(connection, DISCARD_PAUSE_MS);
}

static void drop_if_abandoned(weir__connection *connection, const weir__table_name *table)
{
    weir__stage expected;

    if (strncmp(table->name, prefix, strlen(prefix)) != 0)
        return;
    uint64_t key = strtoull(table->name + strlen(prefix), NULL, 16);
    weir__stage_name(&expected, table, key);
    if (strcmp(expected.name, table->name) == 0)
        drop_unless_claimed(connection, table, key);
}

void weir__stage_sweep(weir__connection *connection)
{
    const char *sql = connection->dialect->stages_query;
    found_stages found = {0};

    if (sql != NULL && weir__ask(connection, sql, NULL, 0, read_stage, &found) == WEIR_DB_OK) {
        const weir__table_name *stages = (const weir__table_name *)found.list.data;
        for (size_t i = 0; i < found.list.size / sizeof *stages; i++)
            drop_if_abandoned(connection, &stages[i]);
    }
    weir_buffer_free(&found.list);
    weir_pool_free(&found.pool);
}
