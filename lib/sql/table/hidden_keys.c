/* MySQL hides the foreign keys of tables that the user has no rights to, and gives no sign of them
 * before a DELETE runs. It does count the rows that all sessions together have changed. So the
 * DELETE runs under a savepoint, and is kept if that count rose by just its own rows.
 *
 * If the count rose by more, the DELETE is undone and tried again. The same excess twice means that
 * a key or a trigger changes other rows, and the load is refused. A different excess means that
 * others are writing, and proves nothing. The trials have then shown that no key forbids the
 * DELETE, so it runs with foreign keys switched off, when none can carry it to another table. */
#include "hidden_keys.h"

#include "reach.h"

/* It stays negative for a user who sees every key. */
static bool read_count(void *count, const weir_value *row, size_t width)
{
    (void)width;
    *(int64_t *)count = row[0].integer;
    return true;
}

static weir_db_result count_changes(weir__connection *connection, int64_t *count)
{
    const char *query = connection->dialect->changes_query;

    *count = -1;
    return query == NULL ? WEIR_DB_OK : weir__ask(connection, query, NULL, 0, read_count, count);
}

static weir_db_result run(weir__connection *connection, const char *sql, uint64_t *deleted)
{
    connection->link->changed = 0;
    weir_db_result result = weir__execute(connection, sql);
    *deleted = connection->link->changed;
    return result;
}

/* Keeps the DELETE only if `*excess` is zero. */
static weir_db_result try_delete(weir__connection *connection, const char *sql, uint64_t *deleted,
                                 int64_t *excess)
{
    int64_t before = 0, after = 0;
    weir_db_result result = weir__savepoint(connection);

    if (result != WEIR_DB_OK)
        return result;
    result = count_changes(connection, &before);
    if (result == WEIR_DB_OK)
        result = run(connection, sql, deleted);
    if (result == WEIR_DB_OK)
        result = count_changes(connection, &after);
    *excess = *deleted == 0 ? 0 : after - before - (int64_t)*deleted;

    weir_db_result ended = weir__savepoint_end(
        connection, result == WEIR_DB_OK && *excess != 0 ? WEIR_DB_REFUSED : result);
    return ended != WEIR_DB_OK ? ended : result;
}

/* A key from the table to itself explains an excess as well as a hidden one does. */
static weir_db_result refuse_unless_own_key(weir__connection *connection,
                                            const weir__table_name *table, const char *asker)
{
    weir__cascades cascades = {0};
    weir_db_result result = weir__reach_find_cascades(connection, table, asker, &cascades);
    bool has_own = false;

    for (size_t i = 0; i < cascades.count; i++)
        has_own |= cascades.items[i].is_own;
    weir__cascades_free(&cascades);
    if (result != WEIR_DB_OK || has_own)
        return result;
    return weir_db_fail(connection->link, WEIR_DB_FAILED,
                        "%s on \"%s\" could change another table, through a foreign key or a "
                        "trigger; only a user with rights to all tables can see which",
                        asker, table->name);
}

static weir_db_result run_without_keys(weir__connection *connection, const char *sql,
                                       uint64_t *deleted)
{
    weir_db_result result = weir__execute(connection, connection->dialect->ignore_references);

    if (result != WEIR_DB_OK)
        return result;
    result = run(connection, sql, deleted);
    if (result == WEIR_DB_LOST)
        return result;

    weir_db_result restored = weir__execute(connection, connection->dialect->heed_references);
    return result != WEIR_DB_OK ? result : restored;
}

static weir_db_result run_guarded(weir__connection *connection, const char *sql,
                                  const weir__table_name *table, const char *asker,
                                  uint64_t *deleted)
{
    int64_t first = 0, second = 0;
    weir_db_result result = try_delete(connection, sql, deleted, &first);

    if (result == WEIR_DB_OK && first != 0)
        result = try_delete(connection, sql, deleted, &second);
    if (result != WEIR_DB_OK || second == 0)
        return result;
    if (first == second)
        result = refuse_unless_own_key(connection, table, asker);
    return result == WEIR_DB_OK ? run_without_keys(connection, sql, deleted) : result;
}

weir_db_result weir__delete_rows(weir__connection *connection, weir__statement *delete,
                                 const weir__table_name *table, const char *asker)
{
    uint64_t deleted = 0;
    int64_t changes = -1;
    weir_db_result result = delete->text.failed ? weir_db_no_memory(connection->link)
                                                : count_changes(connection, &changes);

    if (result == WEIR_DB_OK)
        result = changes < 0 ? run(connection, delete->text.data, &deleted)
                             : run_guarded(connection, delete->text.data, table, asker, &deleted);
    connection->link->changed = deleted;
    weir__statement_free(delete);
    return result;
}
