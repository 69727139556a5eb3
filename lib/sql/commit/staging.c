#include "staging.h"

#include "sql/connection/catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DISCARD_TRIES = 100, DISCARD_PAUSE_MS = 20 };

static const char prefix[] = "weir_stage_";

void weir__staging_name(weir__staging_table *staging, const weir__table_name *table, uint64_t key)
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

weir_db_result weir__staging_unpublish(weir__connection *connection,
                                       const weir__staging_table *staging)
{
    weir__statement alter = {.dialect = connection->dialect};

    if (connection->dialect->unpublish == NULL)
        return WEIR_DB_OK;
    weir__statement_add(&alter, connection->dialect->unpublish, &staging->table);
    return weir__execute_once(connection, &alter);
}

static bool read_count(void *count, const weir_value *row, size_t width)
{
    (void)width;
    *(uint64_t *)count = (uint64_t)row->integer;
    return true;
}

weir_db_result weir__staging_check_rows(weir__connection *connection,
                                        const weir__staging_table *staging, uint64_t count)
{
    weir__statement query = {.dialect = connection->dialect};
    uint64_t found = 0;

    if (connection->dialect->unpublish == NULL)
        return WEIR_DB_OK;
    weir__statement_add(&query, "SELECT count(*) FROM %t", &staging->table);

    weir_db_result result = weir__query_once(connection, &query, NULL, read_count, &found);
    if (result != WEIR_DB_OK || found == count)
        return result;
    return weir_db_fail(connection->link, WEIR_DB_FAILED,
                        "the staging table lost rows, as it does when the server crashes; nothing "
                        "was changed, so run the load again");
}

weir_db_result weir__staging_rename(weir__connection *connection,
                                    const weir__staging_table *staging,
                                    const weir__table_name *table)
{
    weir__statement rename = {.dialect = connection->dialect};
    bool moves = connection->dialect->flags & WEIR_DB_RENAME_MOVES;

    weir__statement_add(&rename, "ALTER TABLE %t RENAME TO %t", &staging->table,
                        &(weir__table_name){moves ? table->schema : "", table->name});
    return weir__execute_once(connection, &rename);
}

static bool drop_unless_locked(weir__connection *connection, const weir__table_name *table,
                               uint64_t key)
{
    bool taken = false;

    if (connection->driver->claim(connection->link, key, &taken) != WEIR_DB_OK || !taken)
        return false;
    (void)weir__staging_drop(connection, table);
    (void)connection->driver->unclaim(connection->link, key);
    return true;
}

void weir__staging_discard(weir__connection *connection, const weir__staging_table *staging,
                           uint64_t key)
{
    /* The old connection may be lost, or in the middle of a COPY, so a new one is made. The
     * advisory lock ends with the old one. */
    connection->link->context = NULL;
    if (weir__connection_reopen(connection) != WEIR_DB_OK)
        return;
    for (int i = 0; i < DISCARD_TRIES && !drop_unless_locked(connection, &staging->table, key); i++)
        (void)weir__connection_pause(connection, DISCARD_PAUSE_MS);
}

static void drop_if_abandoned(weir__connection *connection, const weir__table_name *table)
{
    weir__staging_table expected;

    if (strncmp(table->name, prefix, strlen(prefix)) != 0)
        return;
    uint64_t key = strtoull(table->name + strlen(prefix), NULL, 16);
    weir__staging_name(&expected, table, key);
    if (strcmp(expected.name, table->name) == 0)
        drop_unless_locked(connection, table, key);
}

void weir__staging_sweep(weir__connection *connection)
{
    const char *sql = connection->dialect->stages_query;
    weir_pool pool = {0};
    weir_buffer list = {0};

    if (sql != NULL &&
        weir__catalog_list_tables(connection, sql, NULL, &pool, &list) == WEIR_DB_OK) {
        const weir__table_name *tables = (const weir__table_name *)list.data;
        for (size_t i = 0; i < list.size / sizeof *tables; i++)
            drop_if_abandoned(connection, &tables[i]);
    }
    weir_buffer_free(&list);
    weir_pool_free(&pool);
}
