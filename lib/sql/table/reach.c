#include "reach.h"

#include <string.h>

weir_db_result weir__reach_check_table(weir__connection *connection, const weir__table_name *table,
                                       const char *asker)
{
    weir_buffer reason = {0};
    weir_db_result result =
        weir__ask_text(connection, connection->dialect->reach_query,
                       (const char *[]){table->schema, table->name}, 2, &reason);

    if (result == WEIR_DB_OK && reason.data != NULL)
        result = weir_db_fail(connection->link, WEIR_DB_FAILED,
                              "%s on \"%s\" could change another table, because %s", asker,
                              table->name, reason.data);
    weir_buffer_free(&reason);
    return result;
}

static bool read_cascade(void *arg, const weir_value *row, size_t width)
{
    weir__cascades *cascades = arg;
    weir_pool *pool = &cascades->pool;
    weir__cascade found = {{weir__pool_value(pool, &row[0]), weir__pool_value(pool, &row[1])},
                           row[2].integer != 0,
                           weir__pool_value(pool, &row[3])};

    (void)width;
    if (found.child.schema == NULL || found.child.name == NULL || found.children == NULL)
        return false;
    weir_buffer_append(&cascades->list, &found, sizeof found);
    return !cascades->list.failed;
}

/* The query lists a table's keys together. */
static int64_t count_children(const weir__cascades *cascades)
{
    const weir__cascade *items = cascades->items;
    int64_t count = 0;

    for (size_t i = 0; i < cascades->count; i++)
        count += i == 0 || strcmp(items[i].child.name, items[i - 1].child.name) != 0 ||
                 strcmp(items[i].child.schema, items[i - 1].child.schema) != 0;
    return count;
}

static bool read_count(void *count, const weir_value *row, size_t width)
{
    (void)width;
    *(int64_t *)count = row[0].integer;
    return true;
}

static weir_db_result plan_delete(weir__connection *connection, const weir__table_name *table,
                                  int64_t *opened)
{
    weir__statement explain = {.dialect = connection->dialect};

    weir__statement_add(&explain, "EXPLAIN DELETE FROM %t WHERE 1 = 0", table);
    weir_db_result result = weir__execute_once(connection, &explain);
    return result == WEIR_DB_OK ? weir__ask(connection, connection->dialect->opened_query, NULL, 0,
                                            read_count, opened)
                                : result;
}

/* The catalog may hide the keys of tables that this user has no rights to. But to plan a DELETE,
 * the server opens every table that it could change, and it counts them. The first plan may open
 * statistics as well, so the second one is measured. */
static weir_db_result require_all_seen(weir__connection *connection, const weir__table_name *table,
                                       const char *asker, const weir__cascades *cascades)
{
    int64_t before = 0, after = 0;
    weir_db_result result = plan_delete(connection, table, &before);

    if (result == WEIR_DB_OK)
        result = plan_delete(connection, table, &after);
    if (result != WEIR_DB_OK || after - before <= 1 + count_children(cascades))
        return result;
    return weir_db_fail(connection->link, WEIR_DB_FAILED,
                        "%s on \"%s\" could change another table, through a foreign key or a "
                        "trigger; only a user with rights to all tables can see which",
                        asker, table->name);
}

weir_db_result weir__reach_find_cascades(weir__connection *connection,
                                         const weir__table_name *table, const char *asker,
                                         weir__cascades *cascades)
{
    const weir_db_dialect *dialect = connection->dialect;
    weir_db_result result =
        weir__catalog_ask(connection, dialect->cascades_query, table, read_cascade, cascades);

    cascades->items = (const weir__cascade *)cascades->list.data;
    cascades->count = cascades->list.size / sizeof(weir__cascade);
    return result == WEIR_DB_OK && dialect->opened_query != NULL
               ? require_all_seen(connection, table, asker, cascades)
               : result;
}

void weir__cascades_free(weir__cascades *cascades)
{
    weir_buffer_free(&cascades->list);
    weir_pool_free(&cascades->pool);
}

weir_db_result weir__reach_refuse(weir__connection *connection, const weir__table_name *table,
                                  const char *asker, const weir__cascade *cascade,
                                  const char *advice)
{
    return weir_db_fail(connection->link, WEIR_DB_FAILED,
                        "%s on \"%s\" would delete or change rows of \"%s\", through a foreign "
                        "key; %s",
                        asker, table->name, cascade->child.name, advice);
}
