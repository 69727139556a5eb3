/* The sqlite, postgres and mariadb sources: the rows of a table or a query, as they are sent. */
#include "constant.h"
#include "sql/common/components.h"
#include "sql/common/options.h"
#include "sql/increment/increment.h"
#include "tokens.h"

#include <string.h>
#include <weir/header.h>
#include <weir/nested.h>

typedef struct query_source {
    const char *place, *table;
    weir_texts sql;
    weir__address address;
    weir__constant_sql written; /* all zeros for a table */
    const weir_node *incremental;
    weir__increment increment;
    weir__table_name name;
    weir__relation relation;

    weir__connection *connection;
    weir__selection query;
    bool has_fetched_all;
    const weir_columns *columns;
    weir_db_output *outputs; /* one for each column */
    weir_value *row;
    weir_buffer scratch;
    uint64_t rows_read;
    weir_pool pool;
} query_source;

static weir_status configure(weir_context *context, query_source *self, const char *driver)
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

    weir_status status = weir__address_read(context, &self->address, driver, self->place);
    if (status == WEIR_OK && self->incremental != NULL)
        status = weir__increment_configure(context, &self->increment, self->incremental);
    if (status != WEIR_OK || self->table != NULL)
        return status;
    return weir__constant_sql_compile(context, &self->written, self->sql.items, "a query",
                                      self->address.driver->dialect, &self->pool);
}

static void destroy(void *arg)
{
    query_source *self = arg;

    weir__sql_template_free(&self->written.template);
    weir__increment_free(&self->increment);
    weir_buffer_free(&self->scratch);
    weir_pool_free(&self->pool);
}

/* Repeated names get _2, _3, as in a CSV header. NULL if memory ran out. */
static const weir_columns *name_columns(weir_context *context, query_source *self)
{
    size_t count = self->query.statement.prepared.column_count;
    weir_name *names = weir_pool_alloc(&self->pool, count, sizeof *names);
    const weir_columns *columns = NULL;
    weir_buffer storage = {0};

    if (names == NULL)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name =
            self->connection->driver->column_name(&self->query.statement.prepared, i);
        if (name == NULL)
            return NULL;
        names[i] = (weir_name){name, strlen(name)};
    }
    if (weir_header_names(names, count, false, &storage) == WEIR_OK)
        columns = weir_context_columns(context, names, count);
    weir_buffer_free(&storage);
    return columns;
}

static void close_query(weir_context *context, void *arg)
{
    query_source *self = arg;

    (void)context;
    weir__selection_free(&self->query);
    weir__connection_close(self->connection);
    self->connection = NULL;
}

/* The size of a statement without the semicolons and comments at its end. */
static size_t size_of_body(const char *sql, unsigned flags)
{
    const char *end = sql;
    weir__token token;

    for (const char *at = sql; *at != '\0'; at += token.text.size) {
        if (weir__token_read(at, flags, &token) != NULL)
            return strlen(sql);
        if (token.kind != WEIR__TOKEN_SPACE && *at != ';')
            end = at + token.text.size;
    }
    return (size_t)(end - sql);
}

static weir_db_result name_relation(query_source *self)
{
    const weir__sql_template *template = &self->written.template;
    weir__statement from = {.dialect = self->connection->dialect};
    weir_db_result result = WEIR_DB_OK;

    if (self->table == NULL) {
        const char *sql = template->clauses[0].statement.text.data;
        weir__statement_add(&from, "(");
        weir__statement_append(&from, sql, size_of_body(sql, from.dialect->flags));
        weir__statement_add(&from, ") weir_rows");
    } else if ((result = weir__catalog_resolve(self->connection, &self->pool, self->table,
                                               &self->name)) == WEIR_DB_OK) {
        weir__statement_add(&from, "%t", &self->name);
    }
    self->relation = (weir__relation){.address = &self->address,
                                      .parameters = self->written.parameters,
                                      .parameter_count = template->marker_count};
    if (result == WEIR_DB_OK &&
        (from.text.failed ||
         !(self->relation.from = weir_pool_text(&self->pool, from.text.data, from.text.size))))
        result = weir_db_no_memory(self->connection->link);
    weir__statement_free(&from);
    return result;
}

/* A query runs as it was written, unless an increment selects from it. */
static weir_db_result compose(query_source *self, bool is_final)
{
    const weir_db_dialect *dialect = self->connection->dialect;
    weir__statement *statement = &self->query.statement;
    weir_db_result result = is_final ? WEIR_DB_OK : name_relation(self);

    if (result != WEIR_DB_OK)
        return result;
    weir__selection_start(&self->query, &self->relation, dialect, false);
    if (self->incremental == NULL && self->table == NULL) {
        statement->text.size = 0;
        weir__statement_add(statement, "%s", self->written.template.clauses[0].statement.text.data);
    }
    if (self->incremental == NULL || !is_final)
        return WEIR_DB_OK;
    weir__selection_end(&self->query, &self->increment.relation, &self->increment.read_floor);
    return dialect->prepare_sort != NULL ? weir__execute(self->connection, dialect->prepare_sort)
                                         : WEIR_DB_OK;
}

static weir_status prepare(weir_context *context, query_source *self, bool is_final,
                           const weir_columns **columns, weir_db_output **outputs)
{
    weir_status status = weir__connection_open(context, &self->address, &self->connection);

    if (status != WEIR_OK)
        return status;
    self->connection->link->context = context;

    weir_db_result result = compose(self, is_final);
    if (result == WEIR_DB_OK)
        result = weir__prepare(self->connection, &self->query.statement);
    status = weir__connection_status(context, self->connection, result);
    if (status != WEIR_OK)
        return status;
    if (self->query.statement.prepared.column_count == 0) {
        weir_context_fail(context, "the query gives no columns; it should be a SELECT");
        return WEIR_FAILED;
    }
    *columns = name_columns(context, self);
    *outputs =
        weir_pool_alloc(&self->pool, self->query.statement.prepared.column_count, sizeof **outputs);
    if (*columns == NULL || *outputs == NULL)
        return WEIR_NO_MEMORY;
    return weir__connection_status(
        context, self->connection,
        self->connection->driver->declare(self->connection->link, &self->query.statement.prepared,
                                          &self->pool, *outputs));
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
    return weir__increment_recognize(context, &((query_source *)self)->increment, stored, count,
                                     match);
}

static weir_status describe_increment(weir_context *context, query_source *self)
{
    static const weir_position_calls calls = {.recognize = recognize};
    weir__increment_source source = {self->relation,   self->table != NULL ? &self->name : NULL,
                                     self->connection, &self->query.statement.prepared,
                                     self->columns,    self->outputs};

    return weir__increment_describe(context, &self->increment, &source, &calls);
}

static weir_status describe(weir_context *context, void *arg, weir_schema *schema)
{
    query_source *self = arg;
    weir_status status = self->incremental != NULL
                             ? weir__increment_check_targets(context, &self->increment)
                             : WEIR_OK;

    if (status != WEIR_OK || weir_context_settings(context)->checking)
        return status;
    status = prepare(context, self, false, &self->columns, &self->outputs);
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

static bool have_same_types(const query_source *self, const weir_db_output *outputs)
{
    for (size_t i = 0; i < self->columns->count; i++)
        if (!weir_declarations_equal(&outputs[i].declared, &self->outputs[i].declared))
            return false;
    return true;
}

static weir_status start(weir_context *context, query_source *self)
{
    const weir_columns *columns = NULL;
    weir_db_output *outputs = NULL;
    weir_status status =
        self->incremental != NULL ? weir__increment_open(context, &self->increment) : WEIR_OK;

    if (status == WEIR_OK)
        status = prepare(context, self, true, &columns, &outputs);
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

/* SQLite keeps a decimal as an integer or a double. This gives it back the column's decimals. */
static weir_status restore_decimal(query_source *self, const weir_record *record, int scale,
                                   weir_value *value)
{
    weir_value zero = {.type = WEIR_DECIMAL,
                       .scale = (int16_t)(scale <= WEIR_DECIMAL_SCALE ? scale : 0)};
    weir_value number = *value;
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = value->type == WEIR_FLOAT ? weir_value_print(value, room, &size) : NULL;

    /* One that is written with an exponent is no fixed decimal. */
    if (text != NULL ? !weir_value_read_plain_number(text, size, &number)
                     : value->type != WEIR_INTEGER)
        return WEIR_OK;
    weir_status status = weir_value_compute(WEIR_ADD, &number, &zero, value, &self->scratch, NULL);
    return status == WEIR_OK ? weir_record_adopt(record, value) : status;
}

/* Returns NULL, or what is wrong with the text. */
static const char *check_text(const weir_declaration *declared, size_t max_depth, weir_value *value)
{
    if (weir_text_valid_prefix(value->text, value->size) != value->size) {
        value->type = WEIR_BYTES;
        return "is not UTF-8";
    }
    if (declared->type == WEIR_JSON &&
        !weir_nested_read(value->text, value->size, max_depth, value))
        return "is not JSON, or is nested deeper than max_depth";
    return NULL;
}

/* A row's number stands in for its line. */
static weir_status add_row(weir_context *context, query_source *self, const weir_value *row,
                           weir_block *block, size_t *size)
{
    weir_record *record = weir_block_add(block, self->columns, ++self->rows_read, NULL, 0);
    size_t max_depth = weir_context_settings(context)->max_depth;
    const char *bad_column = NULL, *fault = NULL;

    if (record == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < self->columns->count; i++) {
        const weir_declaration *declared = &self->outputs[i].declared;
        weir_value *value = &record->values[i];

        *value = row[i];
        *size += weir_value_has_bytes(value) ? value->size : 0;
        if (weir_record_adopt(record, value) != WEIR_OK)
            return WEIR_NO_MEMORY;
        if (declared->advisory && declared->type == WEIR_DECIMAL &&
            restore_decimal(self, record, declared->scale, value) != WEIR_OK)
            return WEIR_NO_MEMORY;

        const char *found =
            value->type == WEIR_TEXT ? check_text(declared, max_depth, value) : NULL;
        if (found != NULL) {
            fault = found;
            bad_column = self->columns->names[i].text;
        }
    }
    return bad_column == NULL
               ? WEIR_OK
               : weir_record_reject(context, record, "column \"%s\" %s", bad_column, fault);
}

/* `*row` stays NULL for one that an increment leaves out, and at the end. */
static weir_status next_row(weir_context *context, query_source *self, const weir_value **row,
                            bool *end)
{
    weir__connection *connection = self->connection;
    weir_status status = WEIR_OK;
    bool is_new = true;

    if (!self->has_fetched_all) {
        weir_db_result result = connection->driver->fetch(
            connection->link, &self->query.statement.prepared, self->row, &self->has_fetched_all);
        if (result != WEIR_DB_OK)
            return weir__connection_status(context, connection, result);
    }
    if (self->has_fetched_all) {
        if (self->incremental != NULL)
            status = weir__increment_finish(context, &self->increment, row);
        *end = *row == NULL;
        return status;
    }
    if (self->incremental != NULL)
        status = weir__increment_judge(context, &self->increment, self->row, &is_new);
    *row = is_new ? self->row : NULL;
    return status;
}

static weir_status read_rows(weir_context *context, void *arg, weir_block *block, bool *end)
{
    query_source *self = arg;
    weir_status status = WEIR_OK;
    size_t size = 0;

    block->file = self->address.driver->name;
    block->line = self->rows_read + 1;
    self->connection->link->context = context;
    *end = false;
    while (status == WEIR_OK && !*end && !weir_block_is_full(block) && size <= block->wanted) {
        const weir_value *row = NULL;

        status = next_row(context, self, &row, end);
        if (status == WEIR_OK && row != NULL)
            status = add_row(context, self, row, block, &size);
        else
            size++; /* so that a long stretch of loaded rows does not keep the run from stopping */
    }
    return status;
}

#define ROW_OPTIONS                                                                                \
    WEIR__OPTION(query_source, table, "table", TEXT, "a table or view, whose rows become records", \
                 .flags = 0),                                                                      \
        WEIR__OPTION(query_source, sql, "query", TEXTS, "a SELECT, in place of a table",           \
                     .flags = WEIR_OPTION_CODE),                                                   \
        WEIR__OPTION(query_source, incremental, "incremental", NODE,                               \
                     "reads only the rows that are new by this column; or a map of column, "       \
                     "overlap, key, name and hold_back",                                           \
                     .flags = 0)

static const weir_option file_options[] = {WEIR__FILE_OPTIONS(query_source), ROW_OPTIONS, {0}};
static const weir_option server_options[] = {WEIR__SERVER_OPTIONS(query_source), ROW_OPTIONS, {0}};

#define QUERY_SOURCE(driver, options_, help_)                                                    \
    static weir_status configure_##driver(weir_context *context, void *self)                     \
    {                                                                                            \
        return configure(context, self, #driver);                                                \
    }                                                                                            \
    const weir_source_type weir__##driver##_source = {.about = {.name = #driver,                 \
                                                                .help = (help_),                 \
                                                                .options = (options_),           \
                                                                .size = sizeof(query_source),    \
                                                                .ranks = WEIR_RANKS_SHARED,      \
                                                                .configure = configure_##driver, \
                                                                .destroy = destroy},             \
                                                      .describe = describe,                      \
                                                      .open = open_query,                        \
                                                      .read = read_rows,                         \
                                                      .close = close_query}

QUERY_SOURCE(sqlite, file_options, "streams a table or a query of a SQLite file");
QUERY_SOURCE(postgres, server_options, "streams a PostgreSQL table or query");
QUERY_SOURCE(mariadb, server_options, "streams a MariaDB table or query");
QUERY_SOURCE(mysql, server_options, "streams a MySQL table or query");
