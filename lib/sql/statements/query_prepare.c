/* The statement that a database source runs, and its columns. */
#include "query_source.h"
#include "tokens.h"

#include <string.h>
#include <weir/header.h>

/* Repeated names get _2, _3, as in a CSV header. NULL if memory ran out. */
static const weir_columns *name_columns(weir_context *context, weir__query_source *self)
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

static weir_db_result name_relation(weir__query_source *self)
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
static weir_db_result compose(weir__query_source *self, bool is_final)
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

weir_status weir__query_prepare(weir_context *context, weir__query_source *self, bool is_final,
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
