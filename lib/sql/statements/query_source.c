/* The sqlite, postgres and mariadb sources: the rows of a table or a query, as they are sent. */
#include "query_source.h"

#include "sql/common/components.h"
#include "sql/common/options.h"

static weir_status configure(weir_context *context, weir__query_source *self, const char *driver)
{
    const weir_node *node = weir_context_node(context);
    weir_error *error = weir_context_error(context);

    if ((self->table != NULL) == (weir_context_option(context, "query") != NULL))
        return weir_node_refuse(node, error, "%s needs either a table or a query%s", driver,
                                self->table != NULL ? ", and not both" : "");
    if (self->table != NULL ? self->table[0] == '\0' : self->sql.count != 1)
        return weir_node_refuse(node, error,
                                self->table != NULL ? "the table's name is empty"
                                                    : "query is one statement");
    self->address.where.read_only = true;

    weir_status status = weir__address_read(context, &self->address, driver, self->address_text);
    if (status == WEIR_OK && self->incremental != NULL)
        status = weir__increment_configure(context, &self->increment, self->incremental);
    if (status != WEIR_OK || self->table != NULL)
        return status;
    return weir__constant_sql_compile(context, &self->written, self->sql.items, "a query",
                                      self->address.driver->dialect, &self->pool);
}

static void destroy(void *arg)
{
    weir__query_source *self = arg;

    weir__sql_template_free(&self->written.template);
    weir__increment_free(&self->increment);
    weir_buffer_free(&self->scratch);
    weir_pool_free(&self->pool);
}

static void close_query(weir_context *context, void *arg)
{
    weir__query_source *self = arg;

    (void)context;
    weir__selection_free(&self->query);
    weir__connection_close(self->connection);
    self->connection = NULL;
}

/* The schema's own type is left open, as a date may be the text `infinity`. */
static weir_status add_column(weir_context *context, weir_schema *schema, const char *name,
                              const weir_db_output *output)
{
    weir_status status = weir_schema_add(context, schema, name, WEIR_NULL);

    if (status != WEIR_OK || !output->is_declared)
        return status;
    schema->columns[schema->count - 1].not_null = output->not_null;
    return weir_schema_declare(context, schema, schema->count - 1, &output->declared);
}

static weir_status recognize(weir_context *context, void *self, weir_stored_position *stored,
                             size_t count, weir_input_match *match)
{
    return weir__increment_recognize(context, &((weir__query_source *)self)->increment, stored,
                                     count, match);
}

static weir_status describe_increment(weir_context *context, weir__query_source *self)
{
    static const weir_position_calls calls = {.recognize = recognize};
    weir__increment_source source = {self->relation,   self->table != NULL ? &self->name : NULL,
                                     self->connection, &self->query.statement.prepared,
                                     self->columns,    self->outputs};

    return weir__increment_describe(context, &self->increment, &source, &calls);
}

static weir_status describe(weir_context *context, void *arg, weir_schema *schema)
{
    weir__query_source *self = arg;
    weir_status status = self->incremental != NULL
                             ? weir__increment_check_targets(context, &self->increment)
                             : WEIR_OK;

    if (status != WEIR_OK || weir_context_settings(context)->checking)
        return status;
    status = weir__query_prepare(context, self, false, &self->columns, &self->outputs);
    if (status == WEIR_OK && self->incremental != NULL)
        status = describe_increment(context, self);
    close_query(context, self);
    /* An earlier document may be about to make the file or the table. */
    if (status == WEIR_FAILED)
        status = weir_context_error(context)->status = WEIR_NOT_FOUND;
    if (status != WEIR_OK)
        return status;

    for (size_t i = 0; i < self->columns->count && status == WEIR_OK; i++)
        status = add_column(context, schema, self->columns->names[i].text, &self->outputs[i]);
    schema->closed = schema->settled = true;
    return status;
}

static bool have_same_types(const weir__query_source *self, const weir_db_output *outputs)
{
    for (size_t i = 0; i < self->columns->count; i++)
        if (!weir_declarations_equal(&outputs[i].declared, &self->outputs[i].declared))
            return false;
    return true;
}

static weir_status start(weir_context *context, weir__query_source *self)
{
    const weir_columns *columns = NULL;
    weir_db_output *outputs = NULL;
    weir_status status =
        self->incremental != NULL ? weir__increment_open(context, &self->increment) : WEIR_OK;

    if (status == WEIR_OK)
        status = weir__query_prepare(context, self, true, &columns, &outputs);
    if (status != WEIR_OK)
        return status;
    if (columns != self->columns || !have_same_types(self, outputs))
        return weir_context_fail(context, "the query's columns have changed since the job started");
    self->rows_read = 0;
    self->has_fetched_all = false;
    self->row = weir_pool_alloc(&self->pool, self->columns->count, sizeof *self->row);
    if (self->row == NULL)
        return WEIR_NO_MEMORY;
    return weir__connection_status(context, self->connection,
                                   weir__selection_run(&self->query, self->connection));
}

static weir_status open_query(weir_context *context, void *self)
{
    weir_status status = start(context, self);

    if (status != WEIR_OK)
        close_query(context, self);
    return status;
}

#define ROW_OPTIONS                                                                            \
    WEIR__OPTION(weir__query_source, table, "table", TEXT,                                     \
                 "a table or view, whose rows become records", .flags = 0),                    \
        WEIR__OPTION(weir__query_source, sql, "query", TEXTS, "a SELECT, in place of a table", \
                     .flags = WEIR_OPTION_CODE),                                               \
        WEIR__OPTION(weir__query_source, incremental, "incremental", NODE,                     \
                     "reads only the rows that are new by this column; or a map of column, "   \
                     "overlap, key, name and hold_back",                                       \
                     .flags = 0)

static const weir_option file_options[] = {
    WEIR__FILE_OPTIONS(weir__query_source), ROW_OPTIONS, {0}};
static const weir_option server_options[] = {
    WEIR__SERVER_OPTIONS(weir__query_source), ROW_OPTIONS, {0}};

#define QUERY_SOURCE(driver, options_, help_)                                \
    static weir_status configure_##driver(weir_context *context, void *self) \
    {                                                                        \
        return configure(context, self, #driver);                            \
    }                                                                        \
    const weir_source_type weir__##driver##_source = {                       \
        .about = {.name = #driver,                                           \
                  .help = (help_),                                           \
                  .options = (options_),                                     \
                  .size = sizeof(weir__query_source),                        \
                  .ranks = WEIR_RANKS_SHARED,                                \
                  .configure = configure_##driver,                           \
                  .destroy = destroy},                                       \
        .describe = describe,                                                \
        .open = open_query,                                                  \
        .read = weir__query_read,                                            \
        .close = close_query}

QUERY_SOURCE(sqlite, file_options, "streams a table or a query of a SQLite file");
QUERY_SOURCE(postgres, server_options, "streams a PostgreSQL table or query");
QUERY_SOURCE(mariadb, server_options, "streams a MariaDB table or query");
QUERY_SOURCE(mysql, server_options, "streams a MySQL table or query");
