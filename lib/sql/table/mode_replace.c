/* Mode replace. */
#include "hidden_keys.h"
#include "mode.h"
#include "reach.h"

/* The job may name the child with its schema or without. */
static weir_db_result is_replaced_too(weir__table_target *self, const weir__table_name *child,
                                      bool *replaced)
{
    weir__connection *connection = self->committer.connection;
    uint64_t usual = 0, its = 0;
    weir_db_result result = weir__catalog_hash_schema(connection, "", &usual);

    if (result == WEIR_DB_OK)
        result = weir__catalog_hash_schema(connection, child->schema, &its);
    *replaced = weir__committer_later_empties(&self->committer, child) ||
                (its == usual && weir__committer_later_empties(
                                     &self->committer, &(weir__table_name){"", child->name}));
    return result;
}

static weir_db_result require_no_cascade(void *arg)
{
    weir__table_target *self = arg;
    weir__connection *connection = self->committer.connection;
    const char *asker = self->mode->removes_rows;
    weir__cascades cascades = {0};
    weir_db_result result = weir__reach_find_cascades(connection, &self->name, asker, &cascades);

    for (size_t i = 0; i < cascades.count && result == WEIR_DB_OK; i++) {
        const weir__cascade *cascade = &cascades.items[i];
        bool goes_anyway = cascade->is_own;

        if (!goes_anyway)
            result = is_replaced_too(self, &cascade->child, &goes_anyway);
        if (result == WEIR_DB_OK && !goes_anyway)
            result = weir__reach_refuse(connection, &self->name, asker, cascade,
                                        "use mode upsert with missing: delete");
    }
    weir__cascades_free(&cascades);
    return result;
}

static weir_db_result find_referred(void *arg)
{
    weir__table_target *self = arg;

    return weir__catalog_find_referred(self->committer.connection, &self->name, &self->loaded,
                                       self->referred.items, &self->referred.count);
}

/* A key that the database made up for a new row could be an old row's, whose children would then
 * change their parent. So rows that others refer to are replaced only by rows that bring their
 * keys. */
static weir_status begin_replace(weir_context *context, weir__table_target *self)
{
    (void)context;
    self->referred.items = weir_pool_alloc(&self->pool, self->loaded.count, sizeof(size_t));
    if (self->referred.items == NULL)
        return WEIR_NO_MEMORY;
    if (!self->may_hold_rows)
        return WEIR_OK;
    weir_status status = weir__committer_retry(&self->committer, require_no_cascade);
    return status == WEIR_OK ? weir__committer_retry(&self->committer, find_referred) : status;
}

static weir_db_result delete_all(weir__table_target *self)
{
    weir__statement delete = {.dialect = self->committer.connection->dialect};

    weir__statement_add(&delete, "DELETE FROM %t", &self->name);
    return weir__delete_rows(self->committer.connection, &delete, &self->name,
                             self->mode->removes_rows);
}

/* Foreign key checks are deferred only if they must be, since a row that breaks one can then no
 * longer be rejected by itself. */
static weir_db_result delete_all_referred(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_db_result result = weir__savepoint(connection);

    if (result != WEIR_DB_OK)
        return result;
    result = delete_all(self);
    weir_db_result ended = weir__savepoint_end(connection, result);
    if (ended != WEIR_DB_OK || result == WEIR_DB_OK)
        return ended;
    self->required = self->referred;
    result = weir__execute(connection, connection->dialect->defer_references);
    return result == WEIR_DB_OK ? delete_all(self) : result;
}

static weir_db_result empty_table(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_db_result result =
        self->referred.count > 0 && connection->dialect->defer_references != NULL
            ? delete_all_referred(self)
            : delete_all(self);

    if (result != WEIR_DB_REFUSED)
        return result;
    return weir_db_fail(connection->link, WEIR_DB_FAILED,
                        "mode replace cannot empty table \"%s\"; mode upsert with missing: delete "
                        "would leave rows that others refer to in place. The cause: %s",
                        self->table, connection->link->error.message);
}

static weir_status finish_replace(weir_context *context, weir__table_target *self)
{
    if (weir_context_rejected(context) > 0 &&
        weir_context_settings(context)->max_rejects == UINT64_MAX)
        return weir_context_fail(context,
                                 "table \"%s\" is unchanged, because records were rejected and "
                                 "mode replace would lose their old rows; give rejects a limit "
                                 "(--max-rejects) to allow some",
                                 self->table);

    weir_status status = weir__mode_require_input(context, self);
    return status == WEIR_OK ? weir__mode_report_inserts(context, self) : status;
}

const weir__table_mode weir__replace_mode = {.removes_rows = "mode replace",
                                             .open = weir__mode_require_own_rows,
                                             .begin = begin_replace,
                                             .make_room = empty_table,
                                             .apply = weir__mode_insert,
                                             .finish = finish_replace};
