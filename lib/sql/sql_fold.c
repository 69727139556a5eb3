/* Sending the rows of a plain INSERT several to a statement. A server spends more on starting and
 * ending such a statement than on its row.
 *
 * It is done only where nothing can tell: the INSERT is the job's one statement, its values are
 * markers alone, and the table runs no code of the user's for a row or a statement. */
#include "catalog.h"
#include "sql_target.h"

#include <regex.h>
#include <string.h>

enum { MOST_ROWS = 50, MOST_PARAMETERS = 2000 };

#define SPACE "[[:space:]]"

static bool is_plain_insert(const char *sql)
{
    static const char form[] =
        "^" SPACE "*INSERT" SPACE "+INTO" SPACE "+[[:alnum:]_.\"]+" SPACE
        "*(\\([[:alnum:][:space:]_,\"]*\\))?" SPACE "*VALUES" SPACE "*\\((" SPACE "*\\$[0-9]+" SPACE
        "*,)*" SPACE "*\\$[0-9]+" SPACE "*\\)[[:space:];]*$";
    regex_t pattern;

    if (regcomp(&pattern, form, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return false;
    bool plain = regexec(&pattern, sql, 0, NULL, 0) == 0;
    regfree(&pattern);
    return plain;
}

static bool may_fold(const weir__sql_job *self)
{
    const weir__sql_list *queries = &self->queries;

    if (queries->count != 1 || queries->feeds != 0 || self->load.options.debug >= 2 ||
        self->load.connection->dialect->inert_query == NULL)
        return false;

    const weir__sql_template *template = &queries->items[0].template;
    for (size_t i = 0; i < template->marker_count; i++) {
        if (template->markers[i].kind == WEIR__LAST_ID)
            return false;
    }
    return template->clause_count == 1 && template->table.name != NULL &&
           queries->width <= MOST_PARAMETERS / 2 &&
           is_plain_insert(template->clauses[0].statement.text.data);
}

static weir_db_result consider(weir__sql_job *self)
{
    bool inert = false;

    if (!may_fold(self))
        return WEIR_DB_OK;

    const weir__sql_template *template = &self->queries.items[0].template;
    weir_db_result result = weir__catalog_is_inert(self->load.connection, &template->table, &inert);
    if (result != WEIR_DB_OK || !inert)
        return result;

    const char *sql = template->clauses[0].statement.text.data;
    size_t width = self->queries.width, fitting = MOST_PARAMETERS / width;
    self->fold.rows = fitting < MOST_ROWS ? fitting : MOST_ROWS;
    self->fold.statement.dialect = self->load.connection->dialect;
    weir__statement_append(&self->fold.statement, sql, (size_t)(strrchr(sql, '(') - sql));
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
               : weir__queue(self->load.connection, &self->fold.statement, values, statements);
}
