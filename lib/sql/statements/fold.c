/* Sending the rows of a plain INSERT several to a statement. A server spends more on starting and
 * ending such a statement than on its row.
 *
 * It is done only where nothing can tell: the INSERT is the job's one statement, its values are
 * markers alone, and the table runs no code of the user's for a row or a statement. */
#include "sql/connection/catalog.h"
#include "target.h"

enum { MOST_ROWS = 50 };

static bool may_fold(const weir__sql_job *self)
{
    const weir__sql_list *queries = &self->queries;

    return queries->count == 1 && queries->items[0].template.plain_row_at != 0 &&
           queries->feeds == 0 && self->committer.options.debug < 2;
}

static weir_db_result consider(weir__sql_job *self)
{
    weir__connection *connection = self->committer.connection;
    bool inert;

    if (!may_fold(self))
        return WEIR_DB_OK;

    const weir__sql_template *template = &self->queries.items[0].template;
    weir_db_result result =
        weir__catalog_test(connection, connection->dialect->inert_query, &template->table, &inert);
    if (result != WEIR_DB_OK || !inert)
        return result;

    size_t width = self->queries.width;
    self->fold.rows = weir__rows_per_statement(width, MOST_ROWS);
    self->fold.statement.dialect = connection->dialect;
    weir__statement_append(&self->fold.statement, template->clauses[0].statement.text.data,
                           template->plain_row_at);
    weir__statement_add_rows(&self->fold.statement, self->fold.rows, width);
    return WEIR_DB_OK;
}

weir_db_result weir__sql_fold(weir__sql_job *self, const weir_value *values, size_t count,
                              size_t *sent)
{
    weir_db_result result = self->fold.considered ? WEIR_DB_OK : consider(self);
    size_t sound = 0, total = count * self->queries.width;

    *sent = 0;
    self->fold.considered = result == WEIR_DB_OK;
    if (result != WEIR_DB_OK || self->fold.rows == 0)
        return result;

    while (sound < total && !weir__is_failed(&values[sound]))
        sound++;
    size_t statements = sound / self->queries.width / self->fold.rows;
    *sent = statements * self->fold.rows;
    return statements == 0
               ? WEIR_DB_OK
               : weir__queue(self->committer.connection, &self->fold.statement, values, statements);
}
