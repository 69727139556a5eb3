/* What a load does before it reads any input: it looks for its table, waits for other loads of that
 * table, and finds what earlier loads have done. */
#include "sql/common/fingerprint.h"
#include "table.h"

#include <weir/ranks.h>

weir_db_result weir__table_describe(void *arg)
{
    weir__table_target *self = arg;

    return weir__catalog_describe(self->committer.connection, self->filled, &self->pool,
                                  &self->found);
}

weir_db_result weir__table_lift_timeout(void *arg)
{
    weir__connection *connection = ((weir__table_target *)arg)->committer.connection;
    const char *sql = connection->dialect->lift_timeout;

    return sql == NULL ? WEIR_DB_OK : weir__execute(connection, sql);
}

static weir_db_result inspect_new(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_db_result result = weir__catalog_check_new_name(connection, &self->name);

    self->traits = (weir__table_traits){0};
    return result == WEIR_DB_OK
               ? weir__catalog_test(connection, connection->dialect->published_query, &self->name,
                                    &self->is_published)
               : result;
}

static weir_db_result inspect_old(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_db_result result = weir__catalog_read_traits(connection, &self->name, &self->traits);

    if (result == WEIR_DB_OK && !self->traits.is_unreadable)
        result = weir__catalog_has_rows(connection, &self->name, &self->shows_rows);
    self->may_hold_rows = self->shows_rows || self->traits.is_unreadable || self->traits.hides_rows;
    return result == WEIR_DB_OK ? weir__catalog_require_rollback(connection, &self->name) : result;
}

weir_db_result weir__table_inspect(void *arg)
{
    weir__table_target *self = arg;
    weir_db_result result =
        weir__catalog_resolve(self->committer.connection, &self->pool, self->table, &self->name);

    if (result == WEIR_DB_OK)
        result = weir__table_describe(self);
    if (result != WEIR_DB_OK)
        return result;
    self->is_new = self->found.count == 0;
    self->is_published = self->shows_rows = self->may_hold_rows = false;
    return self->is_new ? inspect_new(self) : inspect_old(self);
}

/* On a server, a load that decides a table's whole contents, or may need its staging table, holds
 * the table's advisory lock, so such loads run one at a time. */
static bool needs_advisory_lock(const weir_context *context, const weir__table_target *self)
{
    return self->turn.list != NULL &&
           (!self->mode->only_adds || self->is_new || weir_rank_count(context) > 1);
}

static weir_db_result compute_lock_key(void *arg)
{
    weir__table_target *self = arg;
    uint64_t schema;
    weir_db_result result =
        weir__catalog_hash_schema(self->committer.connection, self->name.schema, &schema);

    self->lock_key = weir__hash_text(schema, self->name.name);
    return result;
}

/* A second target of the same run is refused, since it would wait for the lock for ever. */
static weir_status lock_table(weir_context *context, weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    void **slot = weir__run_slot(context, "table %ju of database %ju", (uintmax_t)self->lock_key,
                                 (uintmax_t)weir__committer_database(&self->committer));

    if (slot == NULL)
        return WEIR_NO_MEMORY;
    if (*slot != NULL)
        return weir_context_fail(context, "two targets would each make or replace table \"%s\"",
                                 self->table);
    *slot = self;
    self->lock_holder = slot;
    return weir__connection_status(context, connection,
                                   weir__advisory_lock_wait(context, connection, self->lock_key));
}

/* Rank 0 holds the advisory lock for all ranks. Whoever had the lock before may have changed the
 * table, so the table is inspected again. */
static weir_status wait_for_turn(weir_context *context, weir__table_target *self)
{
    weir_status status = weir__committer_retry(&self->committer, compute_lock_key);

    if (status == WEIR_OK && weir_rank(context) == 0)
        status = weir__committer_retry(&self->committer, weir__turns_take);
    if (status == WEIR_OK && weir_rank(context) == 0)
        status = lock_table(context, self);
    if (status == WEIR_OK)
        status = weir_ranks_wait(context);
    return status == WEIR_OK ? weir__committer_retry(&self->committer, weir__table_inspect)
                             : status;
}

static weir_status consult_history(weir__table_target *self)
{
    weir__resume_facts facts = {.wipes = self->mode->removes_rows != NULL,
                                .by_key = self->mode->by_key,
                                .needs_empty = self->options.mode == WEIR__CREATE};

    weir__resume_add_table(
        &self->committer.resume,
        (weir__loaded_table){self->name, .is_inserted_into = true,
                             .takes_doubles = !self->mode->by_key,
                             .may_be_emptied = weir__table_has_own_statements(self)});
    return weir__committer_consult(&self->committer, &facts);
}

static weir_status check_expected_columns(weir_context *context, weir__table_target *self)
{
    const weir_columns *columns = weir__table_expected_columns(context, self);
    weir__column_set set;

    if (columns == NULL)
        return WEIR_NO_MEMORY;
    weir_status status = weir__table_name_columns(context, self, columns, &set);
    if (status != WEIR_OK || self->is_new)
        return status;
    return self->options.new_columns == WEIR__REFUSE_COLUMNS
               ? weir__table_match(context, self, &set)
               : weir__table_match_some(context, self, &set);
}

bool weir__table_tracks(const weir_context *context, const weir__table_target *self)
{
    const weir__commit_options *options = &self->committer.options;

    return self->mode->removes_rows == NULL &&
           (options->commit_every != 0 || options->once || weir__inputs_grow(context));
}

weir_status weir__table_open(weir_context *context, weir__table_target *self)
{
    weir__committer *committer = &self->committer;

    self->filled = &self->name;
    committer->empties = self->options.mode == WEIR__REPLACE ? &self->name : NULL;
    weir_status status = weir__committer_retry(committer, weir__table_lift_timeout);
    if (status == WEIR_OK)
        status = weir__committer_open(committer, &self->schema, weir__table_tracks(context, self));
    if (status == WEIR_OK)
        status = weir__committer_retry(committer, weir__table_inspect);
    if (status == WEIR_OK && needs_advisory_lock(context, self))
        status = wait_for_turn(context, self);
    if (status == WEIR_OK)
        status = consult_history(self);
    if (status == WEIR_OK && !self->is_new && self->mode->open != NULL)
        status = self->mode->open(context, self);
    if (status == WEIR_OK && self->schema.settled)
        status = check_expected_columns(context, self);
    return status;
}
