/* The sqlite, postgres and mariadb targets: one implementation over three drivers. */
#include "components.h"
#include "fit.h"
#include "options.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

enum { BULK_INPUT_SIZE = 8 << 20 };

static const char *const modes[] = {"create", "append", "replace", "upsert", NULL};
static const char *const missing_choices[] = {"keep", "delete", NULL};

static const char *what_destroys(const weir__table_target *self)
{
    if (self->mode == WEIR__REPLACE)
        return "mode replace";
    return self->missing == WEIR__DELETE_MISSING ? "missing: delete" : NULL;
}

static weir_status configure(weir_context *context, weir__table_target *self, const char *driver)
{
    const weir_node *node = weir_context_node(context);
    weir_error *error = weir_context_error(context);
    const char *destroyer = what_destroys(self);

    if (self->mode == WEIR__UPSERT && self->key.count == 0)
        return weir_node_refuse(node, error, "mode upsert needs a key");
    if (self->mode != WEIR__UPSERT && (self->key.count > 0 || self->missing != WEIR__KEEP_MISSING))
        return weir_node_refuse(node, error, "key and missing are for mode upsert");
    if (destroyer != NULL &&
        (self->load.options.commit_every != 0 || weir_context_settings(context)->limited))
        return weir_node_refuse(node, error,
                                "%s removes rows, so it must take the whole input at "
                                "once: leave out %s",
                                destroyer,
                                self->load.options.commit_every != 0 ? "commit_every" : "--limit");
    if (self->connections > WEIR__MAX_LANES)
        return weir_node_refuse(node, error, "connections is at most %d", WEIR__MAX_LANES);
    if (self->table[0] == '\0')
        return weir_node_refuse(node, error, "the table's name is empty");

    self->load.work = &weir__table_work;
    self->load.self = self;
    weir_status status = weir__address_read(context, &self->address, driver, self->place);
    if (status != WEIR_OK)
        return status;
    size_t max_name = self->address.driver->dialect->max_name;
    if (max_name != 0 && strlen(self->table) > max_name)
        return weir_node_refuse(node, error, "%s would cut the table's name to %zu bytes", driver,
                                max_name);
    return weir__table_check_ranks(context, self);
}

static weir_status bind_key(weir_context *context, void *arg, const weir_schema *schema)
{
    const weir__table_target *self = arg;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < self->key.count && status == WEIR_OK; i++)
        status = weir_schema_require(context, schema, &self->key.items[i], self->key.items[i].text,
                                     NULL);
    return status;
}

static bool is_bulk(const weir_context *context, const weir__table_target *self)
{
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(context, &count);
    uint64_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += inputs[i].size;
    return self->mode != WEIR__UPSERT && self->load.options.commit_every == 0 &&
           size >= BULK_INPUT_SIZE;
}

/* The stage is dropped on a new connection, as the old one may be lost or in the middle of a COPY.
 */
static void discard_stage(weir__table_target *self)
{
    weir__connection *connection = self->load.connection;

    connection->link->context = NULL;
    if (weir__connection_reopen(connection) == WEIR_DB_OK)
        weir__stage_discard(connection, &self->stage, self->claim);
}

static void close_lanes(weir__table_target *self)
{
    for (; self->lane_count > 1; self->lane_count--)
        weir__connection_close(self->lanes[self->lane_count - 1]);
}

/* Called with the load entered. */
static void release(weir__table_target *self)
{
    close_lanes(self);
    if (self->filled == &self->stage.table && self->claimed_as != NULL)
        discard_stage(self);
    if (self->claimed_as != NULL)
        *self->claimed_as = NULL;
    weir__upsert_free(&self->upsert);
    weir__inserter_free(&self->inserter);
    weir__statement_free(&self->create);
    weir__load_close(&self->load);
    weir_buffer_free(&self->findings);
    weir_schema_free(&self->schema);
    weir__catalog_table_free(&self->found);
    weir_pool_free(&self->pool);
}

static weir_status open_table(weir_context *context, void *arg, const weir_schema *schema,
                              unsigned *needs)
{
    weir__table_target *self = arg;

    self->address.where.bulk = is_bulk(context, self);
    weir_status status = weir__load_connect(context, &self->load, &self->address);
    if (status != WEIR_OK)
        return status;
    weir__load_enter(context, &self->load);
    status = weir__table_open(context, self, schema, needs);
    if (status == WEIR_OK)
        weir__load_leave(&self->load);
    else
        release(self);
    return status;
}

static void recall_findings(weir_context *context, weir__table_target *self, weir__finding *into,
                            size_t count)
{
    weir__load_enter(context, &self->load);
    for (size_t i = 0; i < count && i < self->findings.size / sizeof *into; i++)
        into[i] = ((const weir__finding *)self->findings.data)[i];
    weir__load_leave(&self->load);
}

static weir_status merge_findings(weir__table_target *self, const weir__finding *fresh,
                                  size_t count)
{
    weir_buffer *all = &self->findings;

    while (all->size < count * sizeof *fresh && !all->failed)
        weir_buffer_append(all, &(weir__finding){0}, sizeof *fresh);
    if (all->failed)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        weir__finding_merge((weir__finding *)all->data + i, &fresh[i]);
    return WEIR_OK;
}

static weir_status survey(weir_context *context, void *arg, const weir_rows *rows)
{
    weir__table_target *self = arg;
    size_t count = self->is_new ? rows->columns->count : 0;

    if (rows->count == 0)
        return WEIR_OK;
    weir__finding *fresh = calloc(count + 1, sizeof *fresh);
    if (fresh == NULL)
        return WEIR_NO_MEMORY;
    if (count > 0) {
        recall_findings(context, self, fresh, count);
        weir__findings_add(fresh, self->address.driver->dialect, rows);
    }

    weir__load_enter(context, &self->load);
    self->surveyed += rows->count;
    if (count * sizeof *fresh > self->findings.size)
        self->surveyed_columns = rows->columns;
    weir_status status = merge_findings(self, fresh, count);
    if (status == WEIR_OK && self->upsert.seen.name != NULL)
        status = weir__upsert_add_keys(context, self, rows);
    weir__load_leave(&self->load);
    free(fresh);
    return status;
}

static weir_status begin(weir_context *context, void *arg, const weir_columns *columns)
{
    weir__table_target *self = arg;

    weir__load_enter(context, &self->load);
    weir_status status = weir__table_begin(context, self, columns);
    weir__load_leave(&self->load);
    return status;
}

static weir_status reject_misfit(weir_context *context, weir_record *record, const char *column,
                                 const weir_value *value, weir__complaint complaint)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);
    weir_buffer quoted = {0};

    weir_text_quote(text, size, &quoted);
    weir_status status = quoted.failed || complaint == weir__fit_no_memory
                             ? WEIR_NO_MEMORY
                             : weir_record_reject(context, record, "column \"%s\": %s %s", column,
                                                  quoted.data, complaint);
    weir_buffer_free(&quoted);
    return status;
}

static weir__complaint check_key(const weir__upsert *upsert, const weir_value *row, size_t *failed)
{
    for (size_t i = 0; i < upsert->key.count; i++) {
        *failed = upsert->key_places[i];
        if (row[*failed].type == WEIR_NULL)
            return "is empty, and a key cannot be";
    }
    return NULL;
}

static weir_status encode(weir_context *context, void *arg, const weir_rows *rows)
{
    const weir__table_target *self = arg;
    const weir__column_set *loaded = &self->loaded;
    const weir_db_dialect *dialect = self->address.driver->dialect;
    size_t row_size = loaded->count * sizeof(weir_value);
    weir_status status = WEIR_OK;

    if (rows->count > 0 && weir_buffer_reserve(rows->encoded, rows->count * row_size) == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < rows->count && status == WEIR_OK; i++) {
        weir_value *fitted = (weir_value *)(rows->encoded->data + rows->encoded->size);
        size_t at;
        weir__complaint complaint = weir__fit_row(dialect, loaded->types, loaded->count,
                                                  rows->records[i], rows->values[i], fitted, &at);
        if (complaint == NULL)
            complaint = check_key(&self->upsert, fitted, &at);
        if (complaint == NULL)
            rows->encoded->size += row_size;
        else
            status = reject_misfit(context, rows->records[i], loaded->names[at],
                                   &rows->values[i][at], complaint);
    }
    return status;
}

static weir_status stream(weir_context *context, weir__table_target *self, const weir_rows *rows)
{
    weir__connection *lane = self->lanes[self->next_lane++ % self->lane_count];

    lane->link->context = context;
    self->load.forgot_rows = true;
    self->load.effects.applied += rows->count;
    self->load.effects.inserted += rows->count;
    return weir__connection_status(context, lane,
                                   weir__inserter_send(&self->inserter, lane,
                                                       (const weir_value *)rows->encoded->data,
                                                       rows->count));
}

static weir_status write_rows(weir_context *context, void *arg, const weir_rows *rows)
{
    weir__table_target *self = arg;

    weir__load_enter(context, &self->load);
    weir_status status =
        self->lane_count > 0
            ? stream(context, self, rows)
            : weir__load_write(&self->load, rows, (const weir_value *)rows->encoded->data);
    weir__load_leave(&self->load);
    return status;
}

static weir_status check_destruction(weir_context *context, const weir__table_target *self)
{
    const char *destroyer = what_destroys(self);

    if (self->missing == WEIR__DELETE_MISSING &&
        (weir_context_rejected(context) > 0 || self->upsert.key_refused))
        return weir_context_fail(
            context,
            "table \"%s\" is unchanged: with missing: delete, a rejected record "
            "would cost the table its row",
            self->table);
    if (destroyer != NULL && self->all_rows == 0 && !self->allow_empty)
        return weir_context_fail(
            context,
            "there are no records, so %s would empty table \"%s\"; allow_empty "
            "permits that",
            destroyer, self->table);
    return WEIR_OK;
}

static void report(weir_context *context, const weir__table_target *self)
{
    const weir__effects *effects = &self->load.effects;
    uint64_t changed = effects->inserted + effects->updated;
    uint64_t rest = effects->applied > changed ? effects->applied - changed : 0;

    if (self->mode == WEIR__UPSERT) {
        weir_context_tally(context, "inserted", effects->inserted);
        weir_context_tally(context, "updated", effects->updated);
        weir_context_tally(context, "unchanged", rest);
        weir_context_tally(context, "deleted", self->upsert.deleted);
    } else if (rest > 0) {
        weir_context_note(context, "triggers on \"%s\" sent %ju rows elsewhere, or left them out",
                          self->table, (uintmax_t)rest);
    }
}

static weir_status finish(weir_context *context, void *arg)
{
    weir__table_target *self = arg;
    weir_status status = weir__table_count_ranks_rows(context, self);

    if (status == WEIR_OK)
        status = check_destruction(context, self);
    weir__load_enter(context, &self->load);
    for (size_t i = 1; i < self->lane_count && status == WEIR_OK; i++) {
        self->lanes[i]->link->context = context;
        status = weir__connection_status(context, self->lanes[i], weir__drain(self->lanes[i]));
    }
    if (status == WEIR_OK)
        status = weir__load_finish(&self->load);
    if (status == WEIR_OK)
        status = weir__table_finish_stage(context, self);
    if (status == WEIR_OK)
        report(context, self);
    weir__load_leave(&self->load);
    return status;
}

static weir_status keep_table(weir_context *context, weir__table_target *self)
{
    weir__connection *connection = self->load.connection;
    bool is_staged = self->filled == &self->stage.table;

    if (weir__table_is_staged_by_ranks(context, self))
        return weir__table_keep_stage(context, self);
    self->load.is_staged = is_staged;
    weir_status status = weir__load_keep(&self->load);
    if (status != WEIR_OK || !is_staged)
        return status;
    connection->link->context = NULL;
    status = weir__connection_status(context, connection,
                                     weir__stage_publish(connection, &self->stage, &self->name));
    if (status == WEIR_OK) {
        self->filled = &self->name;
        weir_context_delivered(context, self->load.effects.applied);
    }
    return status;
}

static weir_status close_table(weir_context *context, void *arg, bool keep)
{
    weir__table_target *self = arg;

    weir__load_enter(context, &self->load);
    weir_status status = keep ? keep_table(context, self) : WEIR_OK;
    release(self);
    return status;
}

#define TABLE_OPTIONS                                                                            \
    WEIR__OPTION(weir__table_target, table, "table", TEXT,                                       \
                 "the table, which is made if it is missing", .flags = WEIR_OPTION_REQUIRED),    \
        WEIR__OPTION(weir__table_target, mode, "mode", CHOICE,                                   \
                     "what to do with the rows that it holds", .initial = "create",              \
                     .choices = modes),                                                          \
        WEIR__OPTION(weir__table_target, key, "key", TEXTS,                                      \
                     "for upsert: the columns that identify a row", .flags = 0),                 \
        WEIR__OPTION(weir__table_target, missing, "missing", CHOICE,                             \
                     "for upsert: what becomes of rows that the input lacks", .initial = "keep", \
                     .choices = missing_choices),                                                \
        WEIR__OPTION(weir__table_target, allow_empty, "allow_empty", FLAG,                       \
                     "let an input with no records empty the table", .initial = "false"),        \
        WEIR__LOAD_OPTIONS(weir__table_target, "0")

static const weir_option sqlite_options[] = {
    WEIR__FILE_OPTIONS(weir__table_target), TABLE_OPTIONS, {0}};
static const weir_option mariadb_options[] = {
    WEIR__SERVER_OPTIONS(weir__table_target), TABLE_OPTIONS, {0}};
static const weir_option postgres_options[] = {
    WEIR__SERVER_OPTIONS(weir__table_target),
    TABLE_OPTIONS,
    WEIR__OPTION(
        weir__table_target, connections, "connections", COUNT,
        "how many fill a large new table; 1 keeps its rows in input order, 0 follows the threads",
        .initial = "0", .flags = WEIR_OPTION_TUNING),
    {0}};

#define TABLE_TARGET(driver, help_)                                          \
    static weir_status configure_##driver(weir_context *context, void *self) \
    {                                                                        \
        return configure(context, self, #driver);                            \
    }                                                                        \
    const weir_target_type weir__##driver##_target = {                       \
        .about = {.name = #driver,                                           \
                  .help = (help_),                                           \
                  .options = driver##_options,                               \
                  .size = sizeof(weir__table_target),                        \
                  .ranks = WEIR_RANKS_SHARED,                                \
                  .configure = configure_##driver},                          \
        .bind = bind_key,                                                    \
        .open = open_table,                                                  \
        .survey = survey,                                                    \
        .begin = begin,                                                      \
        .encode = encode,                                                    \
        .write = write_rows,                                                 \
        .finish = finish,                                                    \
        .close = close_table}

TABLE_TARGET(sqlite, "loads a table of a SQLite file");
TABLE_TARGET(postgres, "loads a PostgreSQL table");
TABLE_TARGET(mariadb, "loads a MariaDB table");
