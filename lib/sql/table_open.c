/* Getting a table ready for its rows. */
#include "fingerprint.h"
#include "table.h"

#include <string.h>
#include <weir/pipeline.h>
#include <weir/ranks.h>

enum { STREAMED_ROWS = 100000, USUAL_LANES = 4 };

static bool deletes_missing(const weir__table_target *self)
{
    return self->missing == WEIR__DELETE_MISSING;
}

static bool has_flag(const weir__table_target *self, unsigned flag)
{
    return self->address.driver->dialect->flags & flag;
}

static weir_status status_of(weir_context *context, weir__table_target *self, weir_db_result result)
{
    return weir__connection_status(context, self->load.connection, result);
}

static weir_db_result refuse_rows(weir__table_target *self)
{
    return weir_db_fail(self->load.connection->link, WEIR_DB_FAILED,
                        "table \"%s\" already holds rows; choose --mode append, replace or upsert",
                        self->table);
}

static weir_db_result describe(void *arg)
{
    weir__table_target *self = arg;

    return weir__catalog_describe(self->load.connection, self->filled, &self->found);
}

static weir_db_result inspect(void *arg)
{
    weir__table_target *self = arg;
    weir__connection *connection = self->load.connection;
    weir_db_result result =
        weir__catalog_resolve(connection, &self->pool, self->table, &self->name);

    if (result == WEIR_DB_OK)
        result = describe(self);
    self->is_new = self->found.count == 0;
    self->holds_rows = false;
    if (result != WEIR_DB_OK || self->is_new)
        return result;
    result = weir__catalog_has_rows(connection, &self->name, &self->holds_rows);
    if (result == WEIR_DB_OK)
        result = weir__catalog_require_rollback(connection, &self->name);
    if (result == WEIR_DB_OK && self->mode == WEIR__REPLACE && self->holds_rows)
        result = weir__catalog_require_no_cascade(connection, &self->name);
    return result;
}

/* Rank 0 holds the claim for all. */
static weir_status inspect_claimed(weir_context *context, weir__table_target *self)
{
    weir_status status = weir_ranks_wait(context);

    return status == WEIR_OK ? weir__load_persist(&self->load, inspect) : status;
}

static weir_db_result find_claim(void *arg)
{
    weir__table_target *self = arg;
    uint64_t schema;
    weir_db_result result =
        weir__catalog_hash_schema(self->load.connection, self->name.schema, &schema);

    self->claim = weir__hash_text(schema, self->name.name);
    return result;
}

/* On a server, loads that decide a table's whole contents take turns. */
static weir_status claim_table(weir_context *context, weir__table_target *self)
{
    bool only_adds =
        self->mode == WEIR__APPEND || (self->mode == WEIR__UPSERT && !deletes_missing(self));

    if (has_flag(self, WEIR_DB_IS_FILE) || self->load.options.commit_every != 0 ||
        (only_adds && !self->is_new && weir_rank_count(context) == 1))
        return WEIR_OK;

    weir_status status = weir__load_persist(&self->load, find_claim);
    if (status != WEIR_OK)
        return status;
    if (weir_rank(context) > 0)
        return inspect_claimed(context, self);

    void **slot =
        weir__run_slot(context, "table %ju", (uintmax_t)weir__hash_text(self->claim, self->place));
    if (slot == NULL)
        return WEIR_NO_MEMORY;
    if (*slot != NULL)
        return weir_context_fail(context, "two targets would each make or replace table \"%s\"",
                                 self->table);
    *slot = self;
    self->claimed_as = slot;
    status = status_of(context, self,
                       weir__connection_claim(context, self->load.connection, self->claim));
    return status == WEIR_OK ? inspect_claimed(context, self) : status;
}

static weir_status consult_history(weir_context *context, weir__table_target *self)
{
    weir__resume *resume = &self->load.resume;

    weir__resume_add_table(resume, &self->name);
    /* The table of a log may be emptied by whoever consumes it. */
    bool gone = self->is_new || (!self->holds_rows && !resume->grows);
    return weir__resume_decide(
        context, resume,
        &(weir__resume_facts){.all_gone = gone,
                              .wipes = self->mode == WEIR__REPLACE || deletes_missing(self)});
}

/* NULL if memory ran out. */
static const weir_columns *expected_columns(weir_context *context, weir__table_target *self)
{
    const weir_schema *schema = &self->schema;
    weir_name *list = weir_pool_alloc(&self->pool, schema->count, sizeof *list);
    size_t count = 0;

    for (size_t i = 0; i < schema->count && list != NULL; i++) {
        if (!schema->columns[i].stray)
            list[count++] = (weir_name){schema->columns[i].name, strlen(schema->columns[i].name)};
    }
    return list == NULL ? NULL : weir_context_columns(context, list, count);
}

/* Finds what is wrong with the columns that are known, before any input is spent. */
static weir_status check_columns(weir_context *context, weir__table_target *self)
{
    const weir_columns *columns = expected_columns(context, self);
    const char **names;

    if (columns == NULL)
        return WEIR_NO_MEMORY;
    weir_status status = weir__table_name_columns(context, self, columns, &names);
    if (status != WEIR_OK || self->is_new)
        return status;
    return weir__table_match(context, self, names, columns->count, &(weir__column_set){0});
}

static weir_db_result begin_keys(void *self)
{
    return weir__upsert_begin_keys(self);
}

weir_status weir__table_open(weir_context *context, weir__table_target *self,
                             const weir_schema *schema, unsigned *needs)
{
    weir__load *load = &self->load;
    bool reloads_all = self->mode == WEIR__REPLACE || deletes_missing(self);
    bool tracks = load->options.commit_every != 0 || (weir__inputs_grow(context) && !reloads_all);

    self->filled = &self->name;
    weir_status status = weir_schema_copy(&self->schema, schema);
    if (status == WEIR_OK)
        status = weir__load_open(load, schema, tracks);
    if (status == WEIR_OK)
        status = weir__load_persist(load, inspect);
    if (status == WEIR_OK)
        status = claim_table(context, self);
    if (status == WEIR_OK)
        status = consult_history(context, self);
    if (status == WEIR_OK && self->mode == WEIR__CREATE && self->holds_rows &&
        !load->resume.resuming)
        status = status_of(context, self, refuse_rows(self));
    if (status == WEIR_OK && schema->settled)
        status = check_columns(context, self);
    if (status == WEIR_OK && self->mode == WEIR__UPSERT && !self->is_new)
        status = weir__upsert_find_key(context, self);
    if (status == WEIR_OK && deletes_missing(self) && !self->is_new)
        status = weir__load_persist(load, begin_keys);

    /* A survey also lets a source finish with the file before this target writes to it. */
    bool surveys = self->is_new || !schema->settled || deletes_missing(self) ||
                   weir__connection_is_read(context, load->connection);
    *needs = WEIR_NEEDS_TABLE | (surveys ? WEIR_NEEDS_SURVEY : 0U);
    return status;
}

static bool makes_table_first(const weir__table_target *self)
{
    return self->filled != &self->name || has_flag(self, WEIR_DB_DDL_COMMITS);
}

static weir_db_result make_table(void *arg)
{
    weir__table_target *self = arg;
    weir__connection *connection = self->load.connection;
    weir_db_result result = WEIR_DB_OK;

    if (self->create.text.size > 0) {
        result = weir__execute(connection, self->create.text.data);
        if (result == WEIR_DB_OK)
            result = describe(self);
        if (result == WEIR_DB_OK && self->mode == WEIR__UPSERT && self->upsert.key.count == 0 &&
            weir__upsert_find_key(self->load.context, self) != WEIR_OK)
            result = weir_db_fail(connection->link, WEIR_DB_FAILED, "%s",
                                  weir_context_error(self->load.context)->message);
    }
    if (result == WEIR_DB_OK && self->upsert.key.count > 0)
        result = weir__upsert_make_unique(self);
    return result;
}

/* Earlier loads are forgotten first: a crash must not leave them beside a new, empty table. */
static weir_db_result make_table_first(void *arg)
{
    weir__table_target *self = arg;
    weir_db_result result = self->is_new ? weir__resume_tidy(&self->load.resume) : WEIR_DB_OK;

    if (result == WEIR_DB_OK && self->filled != &self->name)
        result = weir__stage_drop(self->load.connection, self->filled);
    return result == WEIR_DB_OK ? make_table(self) : result;
}

static weir_db_result use_utc(void *arg)
{
    weir__table_target *self = arg;
    const char *sql = self->address.driver->dialect->use_utc;

    for (size_t i = 0; i < self->loaded.count && sql != NULL; i++) {
        if (self->loaded.types[i].traits & WEIR_DB_ZONED)
            return weir__execute(self->load.connection, sql);
    }
    return WEIR_DB_OK;
}

static weir_db_result greet(void *arg)
{
    weir__table_target *self = arg;
    weir_db_result result = WEIR_DB_OK;

    if (self->claimed_as != NULL)
        result = weir__connection_claim(self->load.context, self->load.connection, self->claim);
    return result == WEIR_DB_OK ? use_utc(self) : result;
}

static weir_db_result initialize(void *arg)
{
    weir__table_target *self = arg;
    weir__connection *connection = self->load.connection;
    weir_db_result result = makes_table_first(self) ? WEIR_DB_OK : make_table(self);
    bool has_rows = false;

    if (result != WEIR_DB_OK || self->found.count == 0)
        return result;
    if (self->mode == WEIR__CREATE) {
        /* Someone may have filled it since it was opened. */
        result = weir__catalog_has_rows(connection, self->filled, &has_rows);
        return has_rows ? refuse_rows(self) : result;
    }
    if (self->mode == WEIR__REPLACE) {
        weir__statement delete = {.dialect = connection->dialect};
        weir__statement_add(&delete, "DELETE FROM %t", self->filled);
        return weir__execute_once(connection, &delete);
    }
    return self->upsert.seen.name != NULL ? weir__upsert_delete_missing(self) : WEIR_DB_OK;
}

static weir_db_result apply(void *arg, const weir_value *values, size_t count,
                            weir__effects *effects)
{
    weir__table_target *self = arg;

    if (self->mode == WEIR__UPSERT)
        return weir__upsert_apply(self, values, count, effects);
    return weir__inserter_run(&self->inserter, self->load.connection, values, count,
                              &effects->inserted);
}

const weir__load_work weir__table_work = {.greet = greet, .initialize = initialize, .apply = apply};

static size_t count_lanes(const weir_context *context, const weir__table_target *self)
{
    const weir_settings *settings = weir_context_settings(context);
    const weir__load *load = &self->load;

    if (!self->is_new || self->mode == WEIR__UPSERT || self->surveyed < STREAMED_ROWS ||
        load->options.commit_every != 0 || load->resume.tracking)
        return 0;
    if (self->address.driver->copy == NULL)
        return has_flag(self, WEIR_DB_IS_FILE) ? 1 : 0;
    if (settings->rejects)
        return 0; /* a server still refuses a row that is too wide for it */
    if (self->connections != 0)
        return self->connections;

    if (settings->threads < 0)
        return 1;

    size_t threads = settings->threads == 0 ? weir_cpu_count() : (size_t)settings->threads;
    return threads > USUAL_LANES ? USUAL_LANES : threads;
}

/* A server that has no more connections to spare gets fewer lanes. */
static void open_lanes(weir_context *context, weir__table_target *self, size_t wanted)
{
    self->lanes[0] = self->load.connection;
    self->lane_count = wanted > 0;
    while (self->lane_count < wanted &&
           weir__connection_open(context, &self->address, &self->lanes[self->lane_count]) ==
               WEIR_OK)
        self->lane_count++;
}

static bool needs_stage(const weir_context *context, const weir__table_target *self, size_t lanes)
{
    return weir__table_is_staged_by_ranks(context, self) ||
           (self->claimed_as != NULL && !self->load.resume.tracking &&
            (lanes > 1 || has_flag(self, WEIR_DB_DDL_COMMITS)));
}

/* Rank 0 has made the table or its stage by the time that the others look at it. Rows that go to
 * the ranks' stage need no `initialize`, which a resumed load leaves out. */
static weir_status begin_load(weir_context *context, weir__table_target *self)
{
    weir__load *load = &self->load;

    if (weir__table_is_staged_by_ranks(context, self))
        load->resume.resuming = load->is_staged = true;

    weir_status status = weir__load_begin(load, false);
    if (status == WEIR_OK)
        status = weir_ranks_wait(context);
    if (status == WEIR_OK && self->is_new && weir_rank(context) > 0)
        status = weir__load_persist(load, describe);
    return status;
}

weir_status weir__table_begin(weir_context *context, weir__table_target *self,
                              const weir_columns *columns)
{
    weir__load *load = &self->load;
    size_t lanes = count_lanes(context, self);
    const char **names;

    weir_status status = weir__table_join_surveys(context, self, columns);
    if (status != WEIR_OK)
        return status;
    if (columns->count == 0 && self->surveyed > 0)
        return weir_context_fail(context, "the records have no columns to put in a table");
    if (self->is_new && columns->count == 0 && (columns = expected_columns(context, self)) == NULL)
        return WEIR_NO_MEMORY;
    if (self->is_new && columns->count == 0)
        weir_context_note(context, "table \"%s\" was not made: the input has no columns",
                          self->table);
    else if (self->is_new && needs_stage(context, self, lanes)) {
        weir__stage_name(&self->stage, &self->name, self->claim);
        self->filled = &self->stage.table;
    }

    status = weir__table_name_columns(context, self, columns, &names);
    if (status == WEIR_OK && self->is_new && columns->count > 0)
        status = weir__table_design(context, self, columns, names);
    if (status == WEIR_OK && makes_table_first(self) && !load->resume.resuming)
        status = weir__load_persist(load, make_table_first);
    if (status == WEIR_OK)
        status = begin_load(context, self);
    if (status != WEIR_OK || columns->count == 0)
        return status;

    status = weir__table_match(context, self, names, columns->count, &self->loaded);
    if (status == WEIR_OK)
        status = weir__table_stage_rows(context, self);
    if (status != WEIR_OK)
        return status;
    load->width = columns->count;
    weir__inserter_make(&self->inserter, load->connection->dialect, self->filled,
                        self->loaded.names, self->loaded.types, columns->count);
    open_lanes(context, self, lanes);
    if (self->mode == WEIR__UPSERT)
        status = weir__upsert_plan(context, self);
    return status == WEIR_OK ? status_of(context, self, use_utc(self)) : status;
}
