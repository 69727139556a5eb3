/* The table target's options, and the checks on them that need no connection. */
#include "sql/common/options.h"
#include "table.h"

#include <string.h>
#include <weir/ranks.h>

static const char *const modes[] = {"create", "append", "replace", "upsert", NULL};
static const char *const missing_choices[] = {"keep", "delete", NULL};
static const char *const column_choices[] = {"fail", "add", "ignore", NULL};

#define TABLE_OPTIONS                                                                            \
    WEIR__OPTION(weir__table_target, table, "table", TEXT,                                       \
                 "the table, which is made if it is missing", .flags = WEIR_OPTION_REQUIRED),    \
        WEIR__OPTION(weir__table_target, options.mode, "mode", CHOICE,                           \
                     "what to do with the rows that it holds", .initial = "create",              \
                     .choices = modes),                                                          \
        WEIR__OPTION(weir__table_target, options.key, "key", TEXTS,                              \
                     "the columns that identify a row, for upsert, or for the primary key that " \
                     "create makes",                                                             \
                     .flags = 0),                                                                \
        WEIR__OPTION(weir__table_target, options.missing, "missing", CHOICE,                     \
                     "for upsert: what becomes of rows that the input lacks", .initial = "keep", \
                     .choices = missing_choices),                                                \
        WEIR__OPTION(weir__table_target, options.allow_empty, "allow_empty", FLAG,               \
                     "let an input with no records empty the table", .initial = "false"),        \
        WEIR__OPTION(weir__table_target, options.new_columns, "new_columns", CHOICE,             \
                     "what to do about a column that the table lacks", .initial = "fail",        \
                     .choices = column_choices),                                                 \
        WEIR__OPTION(weir__table_target, before.texts, "before", TEXTS,                          \
                     "statements to run before the first row, in the load's transaction",        \
                     .flags = WEIR_OPTION_CODE),                                                 \
        WEIR__OPTION(weir__table_target, after.texts, "after", TEXTS,                            \
                     "statements to run after the last row, in the load's transaction",          \
                     .flags = WEIR_OPTION_CODE),                                                 \
        WEIR__COMMIT_OPTIONS(weir__table_target, "0")

const weir_option weir__sqlite_table_options[] = {
    WEIR__FILE_OPTIONS(weir__table_target), TABLE_OPTIONS, {0}};
const weir_option weir__server_table_options[] = {
    WEIR__SERVER_OPTIONS(weir__table_target),
    TABLE_OPTIONS,
    WEIR__OPTION(weir__table_target, options.connections, "connections", COUNT,
                 "how many fill a large new table; 1 keeps its rows in input order, 0 is 4, or 1 "
                 "on one thread and on MariaDB",
                 .initial = "0", .flags = WEIR_OPTION_TUNING),
    {0}};

static weir_status check_options(weir_context *context, const weir__table_target *self)
{
    const weir_node *node = weir_context_node(context);
    weir_error *error = weir_context_error(context);
    bool is_upsert = self->options.mode == WEIR__UPSERT;
    bool in_steps = self->committer.options.commit_every != 0;

    if (is_upsert && self->options.key.count == 0)
        return weir_node_refuse(node, error, "mode upsert needs a key");
    if (!is_upsert && self->options.missing != WEIR__KEEP_MISSING)
        return weir_node_refuse(node, error, "missing is for mode upsert");
    if (!is_upsert && self->options.mode != WEIR__CREATE && self->options.key.count > 0)
        return weir_node_refuse(node, error, "key is for mode upsert or create");
    if (self->mode->removes_rows != NULL && (in_steps || weir_context_settings(context)->limited))
        return weir_node_refuse(
            node, error, "%s removes rows, so it must take the whole input at once: leave out %s",
            self->mode->removes_rows, in_steps ? "commit_every" : "--limit");
    if (self->options.connections > WEIR__MAX_LANES)
        return weir_node_refuse(node, error, "connections is at most %d", WEIR__MAX_LANES);
    if (self->table[0] == '\0')
        return weir_node_refuse(node, error, "the table's name is empty");
    return WEIR_OK;
}

static weir_status check_database(weir_context *context, const weir__table_target *self)
{
    const weir_db_driver *driver = self->address.driver;
    size_t max_name = driver->dialect->max_name;

    if (max_name != 0 && strlen(self->table) > max_name)
        return weir_node_refuse(weir_context_node(context), weir_context_error(context),
                                "%s would cut the table's name to %zu bytes", driver->name,
                                max_name);
    weir_status status = weir__address_check_writers(context, &self->address);
    if (status == WEIR_OK && self->mode->by_key)
        return weir_ranks_refuse(context, "with mode upsert the last record of a key must win, and "
                                          "ranks write in no order");
    if (status == WEIR_OK && self->options.key.count > 0)
        status = weir_ranks_refuse(context,
                                   "ranks that fill a table with a key could wait for each other");
    if (status == WEIR_OK && self->committer.options.once &&
        self->committer.options.commit_every == 0)
        return weir_ranks_refuse(context, "with `once` each records its own position, and they "
                                          "cannot share one transaction; set commit_every");
    return status;
}

static unsigned traits_of(const weir__table_target *self)
{
    const weir__commit_options *options = &self->committer.options;
    unsigned traits = self->options.mode == WEIR__APPEND ? WEIR_TARGET_APPENDS : 0;

    if (self->mode->removes_rows == NULL && options->resume)
        traits |= options->commit_every != 0 || options->once ? WEIR_TARGET_TRACKS
                                                              : WEIR_TARGET_TRACKS_LOGS;
    return traits | (options->commit_every != 0 ? WEIR_TARGET_COMMITS : 0);
}

weir_status weir__table_configure(weir_context *context, weir__table_target *self,
                                  const char *driver)
{
    self->mode = weir__table_choose_mode(self->options.mode, self->options.missing,
                                         self->options.key.count > 0);
    self->is_preview = weir_context_settings(context)->preview;
    self->committer.work = &weir__table_work;
    self->committer.target = self;
    self->committer.always_initializes = self->before.texts.count > 0;
    weir_target_declare(context, traits_of(self));

    weir_status status = check_options(context, self);
    if (status == WEIR_OK)
        status = weir__address_read(context, &self->address, driver, self->address_text);
    if (status == WEIR_OK)
        status = check_database(context, self);
    if (status == WEIR_OK)
        status = weir__user_sql_compile(context, &self->before, "before", self->address.driver);
    if (status == WEIR_OK)
        status = weir__user_sql_compile(context, &self->after, "after", self->address.driver);
    if (status != WEIR_OK || (self->address.driver->dialect->flags & WEIR_DB_IS_FILE) ||
        self->committer.options.commit_every != 0)
        return status;
    return weir__turn_enlist(context, self);
}

void weir__table_destroy(void *arg)
{
    weir__table_target *self = arg;

    weir__turn_delist(self);
    weir__user_sql_free(&self->before);
    weir__user_sql_free(&self->after);
}
