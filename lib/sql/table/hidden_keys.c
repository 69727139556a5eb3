/* MySQL hides the foreign keys of tables that the user has no rights to, and gives no sign of them
 * before a DELETE runs. It does count the rows that all sessions together have changed. So the
 * DELETE runs under a savepoint, and is kept only if that count rose by just the table's own rows.
 *
 * If it rose by more, a key or a trigger changed other rows, or another session did. These cannot
 * be told apart, so the DELETE is undone and tried again, in the hope of a quiet moment. If none
 * comes, the load is refused. */
#include "hidden_keys.h"

#include "reach.h"

/* The trials together may cost MOST_WORK, counted in rows. The statements of one trial cost about
 * as much as WORK_OF_TRIAL rows. */
enum { MOST_WORK = 200000, WORK_OF_TRIAL = 2000, FEWEST_TRIALS = 2 };

typedef struct trial {
    weir__connection *connection;
    const char *sql;
    const weir__table_name *table;
    bool has_own_key; /* so the table can lose more rows than the DELETE reports */
    int64_t deleted, excess;
} trial;

static bool read_count(void *count, const weir_value *row, size_t width)
{
    (void)width;
    *(int64_t *)count = row[0].integer;
    return true;
}

/* The count stays negative for a user who can see every foreign key. */
static weir_db_result count_changes(weir__connection *connection, int64_t *count)
{
    const char *query = connection->dialect->changes_query;

    *count = -1;
    return query == NULL ? WEIR_DB_OK : weir__ask(connection, query, NULL, 0, read_count, count);
}

/* The rows are locked, because rows that another session deleted would be counted as the
 * trial's. */
static weir_db_result count_rows(const trial *self, int64_t *count)
{
    weir__statement query = {.dialect = self->connection->dialect};

    if (!self->has_own_key)
        return WEIR_DB_OK;
    weir__statement_add(&query, "SELECT count(*) FROM %t%s", self->table, query.dialect->lock_rows);
    return weir__query_once(self->connection, &query, NULL, read_count, count);
}

static weir_db_result run(trial *self)
{
    self->connection->link->changed = 0;
    weir_db_result result = weir__execute(self->connection, self->sql);
    self->deleted = (int64_t)self->connection->link->changed;
    return result;
}

static weir_db_result run_counted(trial *self)
{
    int64_t rows_before = 0, rows_after = 0, before = 0, after = 0;
    weir_db_result result = count_rows(self, &rows_before);

    if (result == WEIR_DB_OK)
        result = count_changes(self->connection, &before);
    if (result == WEIR_DB_OK)
        result = run(self);
    if (result == WEIR_DB_OK)
        result = count_changes(self->connection, &after);
    if (result == WEIR_DB_OK)
        result = count_rows(self, &rows_after);
    if (self->has_own_key && self->deleted > 0)
        self->deleted = rows_before - rows_after;
    self->excess = self->deleted == 0 ? 0 : after - before - self->deleted;
    return result;
}

/* Keeps the DELETE only if there is no excess. */
static weir_db_result try_delete(trial *self)
{
    weir_db_result result = weir__savepoint(self->connection);

    if (result != WEIR_DB_OK)
        return result;
    result = run_counted(self);

    weir_db_result ended = weir__savepoint_end(
        self->connection, result == WEIR_DB_OK && self->excess != 0 ? WEIR_DB_REFUSED : result);
    return ended != WEIR_DB_OK ? ended : result;
}

static weir_db_result find_own_key(trial *self, const char *asker)
{
    weir__cascades cascades = {0};
    weir_db_result result =
        weir__reach_find_cascades(self->connection, self->table, asker, &cascades);

    for (size_t i = 0; i < cascades.count; i++)
        self->has_own_key |= cascades.items[i].is_own;
    weir__cascades_free(&cascades);
    return result;
}

static weir_db_result refuse(const trial *self, const char *asker)
{
    weir__connection *connection = self->connection;
    weir_buffer grant = {0};
    weir_db_result result =
        weir__ask_text(connection, connection->dialect->grant_query, NULL, 0, &grant);

    if (result == WEIR_DB_OK)
        result = weir_db_fail(connection->link, WEIR_DB_FAILED,
                              "%s on \"%s\" could change another table, so it was undone: a "
                              "foreign key, a trigger or another session changed other rows "
                              "meanwhile. To let weir see which, run: %s",
                              asker, self->table->name, grant.data);
    weir_buffer_free(&grant);
    return result;
}

static weir_db_result run_guarded(trial *self, const char *asker)
{
    weir_db_result result = find_own_key(self, asker);

    for (int64_t trials = 0, work = 0; trials < FEWEST_TRIALS || work < MOST_WORK; trials++) {
        if (result == WEIR_DB_OK)
            result = try_delete(self);
        if (result != WEIR_DB_OK || self->excess == 0)
            return result;
        work += WORK_OF_TRIAL + (self->excess > 0 ? self->deleted + self->excess : 0);
    }
    return refuse(self, asker);
}

weir_db_result weir__delete_rows(weir__connection *connection, weir__statement *delete,
                                 const weir__table_name *table, const char *asker)
{
    trial self = {.connection = connection, .sql = delete->text.data, .table = table};
    int64_t changes = -1;
    weir_db_result result = delete->text.failed ? weir_db_no_memory(connection->link)
                                                : count_changes(connection, &changes);

    if (result == WEIR_DB_OK)
        result = changes < 0 ? run(&self) : run_guarded(&self, asker);
    connection->link->changed = (uint64_t)self.deleted;
    weir__statement_free(delete);
    return result;
}
