/* The routes by which rows reach their table.
 *
 * Where one transaction can take the rows as they come, or the load commits in steps, the table is
 * filled in place. Otherwise the rows go to a staging table, on any number of connections and
 * ranks, and one last act of rank 0 changes the table: a new one is renamed, and into one that
 * exists the rows are moved.
 *
 * Targets that share a transaction must be kept by its one commit. So their new tables are filled
 * in place, and a staging table is made and emptied inside that transaction. */
#include "table.h"

#include <string.h>
#include <weir/ranks.h>

static bool ddl_commits(const weir__table_target *self)
{
    return self->address.driver->dialect->flags & WEIR_DB_DDL_COMMITS;
}

static weir_db_result make_table(weir__table_target *self)
{
    weir_db_result result = WEIR_DB_OK;

    if (self->create.text.size > 0) {
        result = weir__execute(self->committer.connection, self->create.text.data);
        if (result == WEIR_DB_OK)
            result = weir__table_describe(self);
    }
    if (result == WEIR_DB_OK && self->found.count > 0 && self->mode->equip != NULL)
        result = self->mode->equip(self);
    return result;
}

/* Outside the transaction. Earlier loads are forgotten first: a crash must not leave them beside a
 * new, empty table. */
static weir_db_result make_table_ahead(void *arg)
{
    weir__table_target *self = arg;
    weir_db_result result = self->is_new ? weir__resume_tidy(&self->committer.resume) : WEIR_DB_OK;

    return result == WEIR_DB_OK ? make_table(self) : result;
}

static weir_db_result make_room(weir__table_target *self)
{
    return self->found.count > 0 && self->mode->make_room != NULL ? self->mode->make_room(self)
                                                                  : WEIR_DB_OK;
}

/* Rank 0 has made a new table by the time that the others look at it. */
static weir_status begin_together(weir_context *context, weir__table_target *self)
{
    weir_status status = weir__committer_begin(&self->committer, false);

    if (status == WEIR_OK)
        status = weir_ranks_wait(context);
    if (status == WEIR_OK && self->is_new && weir_rank(context) > 0)
        status = weir__committer_retry(&self->committer, weir__table_describe);
    return status;
}

/* In place */

static weir_status begin_in_place(weir_context *context, weir__table_target *self)
{
    weir_status status = WEIR_OK;

    if (ddl_commits(self) && self->committer.resume.course == WEIR__STARTS)
        status = weir__committer_retry(&self->committer, make_table_ahead);
    if (status == WEIR_OK && ddl_commits(self) && self->is_new && self->lock_holder != NULL)
        self->committer.made = &self->name;
    return status == WEIR_OK ? begin_together(context, self) : status;
}

static weir_status commit_rows(weir_context *context, weir__table_target *self)
{
    (void)context;
    return weir__committer_keep(&self->committer);
}

static const weir__table_route in_place = {.begin = begin_in_place, .keep = commit_rows};

/* Through a staging table */

static weir_status begin_staged(weir_context *context, weir__table_target *self,
                                weir_db_result (*make_staging)(void *self))
{
    weir_status status =
        weir_rank(context) == 0 ? weir__committer_retry(&self->committer, make_staging) : WEIR_OK;

    return status == WEIR_OK ? begin_together(context, self) : status;
}

/* The last act is not given up halfway, even if the run is stopped. */
static weir_status keep_staged(weir_context *context, weir__table_target *self,
                               weir_db_result (*last_act)(weir__table_target *self))
{
    weir__connection *connection = self->committer.connection;

    if (weir_rank(context) > 0)
        return WEIR_OK;
    connection->link->context = NULL;
    weir_db_result result = last_act(self);
    if (result == WEIR_DB_OK)
        weir_context_delivered(context, self->all_rows);
    return weir__connection_status(context, connection, result);
}

/* Renamed */

static weir_db_result make_new_staging(void *arg)
{
    weir__table_target *self = arg;
    weir_db_result result = weir__staging_drop(self->committer.connection, self->filled);

    return result == WEIR_DB_OK ? make_table_ahead(self) : result;
}

static weir_status begin_renamed(weir_context *context, weir__table_target *self)
{
    return begin_staged(context, self, make_new_staging);
}

static weir_db_result rename_staging(weir__table_target *self)
{
    weir_db_result result =
        weir__staging_rename(self->committer.connection, &self->staging, &self->name);

    if (result == WEIR_DB_OK)
        self->filled = &self->name;
    return result;
}

static weir_status keep_renamed(weir_context *context, weir__table_target *self)
{
    return keep_staged(context, self, rename_staging);
}

static const weir__table_route renamed = {
    .is_staged = true, .begin = begin_renamed, .finish = commit_rows, .keep = keep_renamed};

/* Moved */

/* The defaults of a view are its table's, which the catalog does not tell. */
bool weir__table_can_stage_default(const weir__table_target *self, size_t ordinal)
{
    return !self->traits.is_view && self->defaults.sql[ordinal][0] != '\0';
}

static weir_db_result copy_defaults(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir__statement alter = {.dialect = connection->dialect};

    for (size_t i = 0; i < self->loaded.count && self->defaults.exist != NULL; i++) {
        if (!self->defaults.exist[i] || !weir__table_can_stage_default(self, i))
            continue;
        weir__statement_add(&alter, alter.text.size == 0 ? "ALTER TABLE %t" : ",", self->filled);
        weir__statement_add(&alter, " ALTER %n SET DEFAULT (%s)", self->loaded.names[i],
                            self->defaults.sql[i]);
    }
    return alter.text.size > 0 || alter.text.failed ? weir__execute_once(connection, &alter)
                                                    : WEIR_DB_OK;
}

/* It has no keys, over which one rank could wait for another. The outer join lets every column hold
 * a null, so that the table itself decides what one means. */
static weir_db_result make_staging_like_table(void *arg)
{
    weir__table_target *self = arg;
    weir__connection *connection = self->committer.connection;
    weir__statement create = {.dialect = connection->dialect};
    weir_db_result result = weir__staging_drop(connection, self->filled);

    if (result != WEIR_DB_OK)
        return result;
    weir__statement_add(&create,
                        "CREATE TABLE %t%s AS SELECT %c FROM (SELECT 1 AS weir_one) weir_one"
                        " LEFT JOIN %t ON 1 = 0 WHERE 1 = 0",
                        self->filled, connection->dialect->table_options, &self->loaded,
                        &self->name);
    result = weir__execute_once(connection, &create);
    if (result == WEIR_DB_OK)
        result = weir__staging_unpublish(connection, &self->staging);
    return result == WEIR_DB_OK ? copy_defaults(self) : result;
}

/* For a new table whose rows replicas must get, as they would not by a rename. */
static weir_db_result make_unpublished_staging(void *arg)
{
    weir__table_target *self = arg;
    weir_db_result result = make_new_staging(self);

    return result == WEIR_DB_OK
               ? weir__staging_unpublish(self->committer.connection, &self->staging)
               : result;
}

static weir_status begin_moved(weir_context *context, weir__table_target *self)
{
    if (!self->committer.is_staged)
        return begin_together(context, self);
    return begin_staged(context, self,
                        self->is_new ? make_unpublished_staging : make_staging_like_table);
}

/* The rows that refer to the old ones may be those that a later target removes first. */
static bool needs_swap(const weir__table_target *self)
{
    return self->referred.count > 0 && !weir__committer_later_empties(&self->committer, NULL) &&
           self->address.driver->dialect->swap_rows != NULL;
}

static weir_db_result swap_rows(weir__table_target *self)
{
    weir__statement swap = {.dialect = self->committer.connection->dialect};

    weir__statement_add(&swap, swap.dialect->swap_rows, &self->name, &self->name, &self->loaded,
                        &self->loaded, self->filled);
    return weir__execute_once(self->committer.connection, &swap);
}

static weir_db_result make_table_like_staging(weir__table_target *self)
{
    weir__statement create = {.dialect = self->committer.connection->dialect};

    weir__statement_add(&create, "CREATE TABLE %t (LIKE %t INCLUDING ALL)", &self->name,
                        self->filled);
    return weir__execute_once(self->committer.connection, &create);
}

/* Moves the rows whose `column` passes `test`, or with no column all of them. */
static weir_db_result move_some(weir__table_target *self, const char *column, const char *test)
{
    weir__connection *connection = self->committer.connection;
    weir__statement insert = {.dialect = connection->dialect};
    const char *keep_ids = connection->dialect->keep_ids;

    weir__statement_add(&insert, "INSERT INTO %t (%c)%s SELECT %c FROM %t", &self->name,
                        &self->loaded, keep_ids == NULL ? "" : keep_ids, &self->loaded,
                        self->filled);
    if (column != NULL)
        weir__statement_add(&insert, " WHERE %n %s", column, test);
    return weir__execute_once(connection, &insert);
}

/* Rows from several connections lie in no order. So those that a counter must number go last, or
 * one could take the number that a later row brings. */
static weir_db_result move_rows(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    const char *query = connection->dialect->counter_query;
    weir_buffer name = {0};
    weir_db_result result = self->is_new ? make_table_like_staging(self) : make_room(self);

    if (result == WEIR_DB_OK && query != NULL)
        result = weir__ask_text(connection, query,
                                (const char *[]){self->name.schema, self->name.name}, 2, &name);
    bool is_loaded =
        name.size > 0 &&
        weir__column_set_find(&self->loaded, (weir_name){name.data, strlen(name.data)}) >= 0;
    if (result == WEIR_DB_OK)
        result = move_some(self, is_loaded ? name.data : NULL, "IS NOT NULL");
    if (result == WEIR_DB_OK && is_loaded)
        result = move_some(self, name.data, "IS NULL");
    weir_buffer_free(&name);
    return result;
}

/* Does, short of the commit, what a load in place does in its one transaction. */
static weir_db_result fill_from_staging(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_db_result result = connection->in_transaction ? WEIR_DB_OK : weir__begin(connection);

    if (result == WEIR_DB_OK)
        result = weir__resume_tidy(&self->committer.resume);
    if (result == WEIR_DB_OK)
        result = weir__staging_check_rows(connection, &self->staging, self->all_rows);
    if (result == WEIR_DB_OK)
        result = needs_swap(self) ? swap_rows(self) : move_rows(self);
    return result == WEIR_DB_OK ? weir__check_deferred(connection) : result;
}

static weir_status finish_moved(weir_context *context, weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_status status = self->committer.is_staged ? commit_rows(context, self) : WEIR_OK;

    if (status != WEIR_OK || weir_rank(context) > 0)
        return status;
    weir__committer_count_bypass(&self->committer, 0); /* a replay would not move the rows */

    weir_db_result result = fill_from_staging(self);
    if (result != WEIR_DB_REFUSED)
        return weir__connection_status(context, connection, result);
    return weir_context_fail(context,
                             "table \"%s\" is unchanged, because it refused its new rows: %s%s",
                             self->table, connection->link->error.message,
                             self->mode->removes_rows != NULL
                                 ? ""
                                 : "; with commit_every, ranks can name or reject such a row");
}

static weir_db_result commit_move(weir__table_target *self)
{
    return weir__commit(self->committer.connection);
}

static weir_status keep_moved(weir_context *context, weir__table_target *self)
{
    return self->committer.is_staged ? keep_staged(context, self, commit_move)
                                     : commit_rows(context, self);
}

static const weir__table_route moved = {
    .is_staged = true, .begin = begin_moved, .finish = finish_moved, .keep = keep_moved};

weir_db_result weir__table_initialize(void *arg)
{
    weir__table_target *self = arg;

    if (self->route == &moved)
        return make_staging_like_table(self);
    return ddl_commits(self) ? WEIR_DB_OK : make_table(self);
}

weir_db_result weir__table_make_room(void *arg)
{
    weir__table_target *self = arg;

    return self->route == &moved ? WEIR_DB_OK : make_room(self);
}

const weir__table_route *weir__table_choose_route(const weir_context *context,
                                                  const weir__table_target *self, size_t lanes)
{
    const weir__committer *committer = &self->committer;
    bool is_shared = weir_rank_count(context) > 1 || lanes > 1;

    if (self->loaded.count == 0 || committer->options.commit_every != 0 ||
        committer->resume.mode == WEIR__TRACKS)
        return &in_place;
    if (self->is_new &&
        (weir__committer_is_shared(committer) || weir__table_has_own_statements(self)))
        return &in_place;
    if (self->is_new && !self->is_published)
        return is_shared || ddl_commits(self) ? &renamed : &in_place;
    return is_shared || needs_swap(self) ? &moved : &in_place;
}
