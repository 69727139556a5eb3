/* Getting ready for the rows, once their columns are known. */
#include "route_paged.h"
#include "table.h"

#include <weir/pipeline.h>
#include <weir/ranks.h>

enum { STREAMED_ROWS = WEIR_SAMPLE_RECORDS, USUAL_LANES = 4 };

static weir_db_result set_up_session(void *arg)
{
    weir__table_target *self = arg;

    return weir__keep_values(self->committer.connection, &self->loaded);
}

static weir_db_result on_reconnect(void *arg)
{
    weir__table_target *self = arg;
    weir__committer *committer = &self->committer;
    weir_db_result result = weir__table_lift_timeout(self);

    if (result == WEIR_DB_OK && self->lock_holder != NULL)
        result =
            weir__advisory_lock_wait(committer->context, committer->connection, self->lock_key);
    return result == WEIR_DB_OK && self->loaded.types != NULL ? set_up_session(self) : result;
}

static weir_db_result apply(void *arg, const weir_value *values, size_t count,
                            weir__effects *effects)
{
    weir__table_target *self = arg;
    weir__committer *committer = &self->committer;
    weir_db_result result = self->mode->apply(self, values, count, effects);

    if (result != WEIR_DB_OK)
        return result;
    weir__sequences_watch(&self->sequences, values, count);
    /* A load that commits in steps may stop after any of them, so the sequences are moved at
     * once. */
    return committer->options.commit_every == 0
               ? WEIR_DB_OK
               : weir__sequences_move(committer->context, &self->sequences, committer->connection);
}

/* Rank 0 moves the sequences for all ranks. */
weir_status weir__table_move_sequences(weir_context *context, weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_status status = weir__sequences_join(context, &self->sequences);

    if (status != WEIR_OK || weir_rank(context) > 0)
        return status;
    return weir__connection_status(context, connection,
                                   weir__sequences_move(context, &self->sequences, connection));
}

static bool ddl_commits(const weir__table_target *self)
{
    return self->address.driver->dialect->flags & WEIR_DB_DDL_COMMITS;
}

bool weir__table_has_own_statements(const weir__table_target *self)
{
    return self->before.texts.count + self->after.texts.count > 0;
}

static bool is_made_by_user(const weir__table_target *self)
{
    return self->is_new && weir__user_sql_makes(&self->before, &self->name);
}

static weir_db_result initialize_users_table(weir__table_target *self)
{
    weir__connection *connection = self->committer.connection;
    weir_db_result result = weir__user_sql_run(&self->before, connection);

    if (result == WEIR_DB_OK)
        result = weir__table_describe(self);
    if (result == WEIR_DB_OK)
        result = weir__catalog_read_traits(connection, &self->name, &self->traits);
    return result == WEIR_DB_OK ? weir__table_initialize(self) : result;
}

/* A later run on a log or an increment does not make the table again. It is still a load of its
 * own, so it runs the job's `before` statements. */
static weir_db_result initialize(void *arg)
{
    weir__table_target *self = arg;
    const weir__resume *resume = &self->committer.resume;

    if (is_made_by_user(self))
        return initialize_users_table(self);

    weir_db_result result = ddl_commits(self) ? WEIR_DB_OK : weir__table_add_columns(self);
    if (result == WEIR_DB_OK && resume->course == WEIR__STARTS)
        result = weir__table_initialize(self);
    return result == WEIR_DB_OK && resume->course != WEIR__RESUMES
               ? weir__user_sql_run(&self->before, self->committer.connection)
               : result;
}

static weir_db_result conclude(void *arg)
{
    weir__table_target *self = arg;

    return weir__user_sql_run(&self->after, self->committer.connection);
}

const weir__committer_work weir__table_work = {.on_reconnect = on_reconnect,
                                               .initialize = initialize,
                                               .make_room = weir__table_make_room,
                                               .apply = apply,
                                               .conclude = conclude};

bool weir__table_is_made_at_once(const weir__table_target *self)
{
    return self->is_new && self->options.key.count == 0 && !weir__table_has_own_statements(self) &&
           self->committer.options.commit_every == 0 && self->committer.resume.mode != WEIR__TRACKS;
}

/* How many lanes to open. With none, the rows go through the committer. */
static size_t count_lanes(const weir_context *context, const weir__table_target *self)
{
    const weir_settings *settings = weir_context_settings(context);
    const weir_db_driver *driver = self->address.driver;

    if (!weir__table_is_made_at_once(self) || self->survey.rows < STREAMED_ROWS)
        return 0;
    if (driver->dialect->flags & WEIR_DB_IS_FILE)
        return 1;
    if (weir__committer_is_shared(&self->committer))
        return 0;
    if (settings->rejects)
        return 0; /* a server still refuses a row that is too wide for it */
    if (self->is_published)
        return 1; /* more would need a staging table, whose rows a replica must not get */
    if (self->options.connections != 0)
        return self->options.connections;
    if (settings->threads < 0 || (driver->dialect->flags & WEIR_DB_FILLS_SERIALLY))
        return 1;

    /* Several lanes pay even on two cores, because each of a server's sessions often waits for its
     * log or for the others. */
    size_t threads = settings->threads == 0 ? weir_cpu_count() : (size_t)settings->threads;
    return threads > 1 ? USUAL_LANES : 1;
}

/* An input with no records has no columns, but its schema may foretell them. A run that finds no
 * new input at all makes no table. */
weir_status weir__table_settle_columns(weir_context *context, weir__table_target *self,
                                       const weir_columns **columns)
{
    static const weir_columns none = {0};
    weir_status status = weir__table_join_surveys(context, self, *columns);

    if (status != WEIR_OK)
        return status;
    if ((*columns)->count == 0 && self->survey.rows > 0)
        return weir_context_fail(context, "the records have no columns to put in a table");
    if (self->is_new && self->committer.resume.course == WEIR__IS_DONE)
        *columns = &none;
    else if ((*columns)->count == 0 && self->is_new)
        *columns = weir__table_expected_columns(context, self);
    if (*columns == NULL)
        return WEIR_NO_MEMORY;
    return weir__table_name_columns(context, self, *columns, &self->loaded);
}

static void choose_route(const weir_context *context, weir__table_target *self, size_t lanes)
{
    self->route = weir__table_has_stand_in(self) ? &weir__paged_route
                                                 : weir__table_choose_route(context, self, lanes);
    if (self->route->is_staged) {
        weir__staging_name(&self->staging, &self->name, self->lock_key);
        self->filled = &self->staging.table;
        self->committer.is_staged = !weir__committer_is_shared(&self->committer) &&
                                    !weir__table_has_own_statements(self) && self->added.count == 0;
    }
}

static weir_db_result inspect_columns(void *arg)
{
    weir__table_target *self = arg;
    weir__connection *connection = self->committer.connection;
    weir_db_result result = weir__catalog_read_defaults(connection, &self->name, &self->loaded,
                                                        &self->pool, &self->defaults);

    return result == WEIR_DB_OK ? weir__sequences_find(&self->sequences, connection, &self->name,
                                                       &self->loaded, &self->pool)
                                : result;
}

/* The columns that the table gains in the transaction have their types only once that has begun. */
static weir_status match_added(weir_context *context, weir__table_target *self,
                               const weir_columns *columns)
{
    weir_status status = weir__table_name_columns(context, self, columns, &self->loaded);

    return status == WEIR_OK ? weir__table_match(context, self, &self->loaded) : status;
}

static weir_status begin_old_table(weir_context *context, weir__table_target *self,
                                   const weir_columns *columns)
{
    weir_status status = weir__table_weigh_new_columns(context, self, columns);
    bool adds = self->added.count > 0;

    if (status == WEIR_OK && adds && ddl_commits(self))
        status = weir__committer_retry(&self->committer, weir__table_add_columns);
    if (status == WEIR_OK)
        status = adds ? weir__table_match_some(context, self, &self->loaded)
                      : weir__table_match(context, self, &self->loaded);
    if (status == WEIR_OK)
        status = weir__committer_retry(&self->committer, inspect_columns);
    if (status == WEIR_OK && self->mode->begin != NULL)
        status = self->mode->begin(context, self);
    if (status != WEIR_OK)
        return status;
    choose_route(context, self, 0);
    self->committer.always_initializes |= adds;
    status = self->route->begin(context, self);
    return status == WEIR_OK && adds ? match_added(context, self, columns) : status;
}

static weir_status begin_new_table(weir_context *context, weir__table_target *self,
                                   const weir_columns *columns, size_t lanes)
{
    choose_route(context, self, lanes);

    weir_status status =
        is_made_by_user(self) ? WEIR_OK : weir__table_design(context, self, columns);
    if (status == WEIR_OK)
        status = self->route->begin(context, self);
    if (status == WEIR_OK)
        status = weir__table_match(context, self, &self->loaded);
    return status == WEIR_OK && is_made_by_user(self)
               ? weir__committer_retry(&self->committer, inspect_columns)
               : status;
}

static weir_status prepare_statements(weir_context *context, weir__table_target *self, size_t lanes)
{
    const weir__column_set *loaded = &self->loaded;
    weir__connection *connection = self->committer.connection;

    self->committer.width = loaded->count;
    weir__inserter_make(
        &self->inserter,
        (weir__destination){connection->dialect, self->filled, loaded,
                            self->route->is_staged ? (weir__table_traits){0} : self->traits,
                            self->defaults.exist});
    /* MySQL may add a key column that numbers the rows as they come. One lane keeps those numbers
     * in input order. */
    if (lanes > 1 && self->found.count > loaded->count)
        lanes = 1;
    weir__lanes_open(context, &self->lanes, connection, &self->address, self->inserter.to, lanes);

    weir_status status = weir__committer_retry(&self->committer, set_up_session);
    return status == WEIR_OK && self->mode->plan != NULL ? self->mode->plan(context, self) : status;
}

weir_status weir__table_begin(weir_context *context, weir__table_target *self,
                              const weir_columns *columns)
{
    size_t lanes = count_lanes(context, self); /* by this rank's rows alone */
    weir_status status = weir__table_settle_columns(context, self, &columns);

    if (status == WEIR_OK)
        status = self->is_new ? begin_new_table(context, self, columns, lanes)
                              : begin_old_table(context, self, columns);
    if (status == WEIR_OK && self->loaded.count > 0)
        status = prepare_statements(context, self, lanes);
    return status;
}
