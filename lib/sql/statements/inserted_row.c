/* LASTID on a database that has no RETURNING.
 *
 * Such a database tells only the number that a new row has in the column that numbers itself. The
 * row's other columns are then read by that number. In a table with no such column, LASTID can give
 * only what the INSERT took from the record. */
#include "sql/connection/catalog.h"
#include "target.h"

#include <stdio.h>
#include <strings.h>

static bool names_column(const weir__sql_job *self, const weir__last_id *id, const char *name)
{
    weir__statement quoted = {.dialect = self->committer.connection->dialect};

    weir__statement_add(&quoted, "%n", name);
    bool is_same = !quoted.text.failed && strcasecmp(quoted.text.data, id->column) == 0;
    weir__statement_free(&quoted);
    return is_same;
}

/* The statement was compiled before the database was known. */
static weir_db_result look_at_table(weir__sql_job *self, weir__sql_item *item)
{
    weir__connection *connection = self->committer.connection;
    const weir__table_name *table = &item->template.table;
    weir_buffer *sql = &item->template.clauses[0].statement.text, column = {0};
    weir_db_result result =
        weir__ask_text(connection, connection->dialect->numbered_query,
                       (const char *[]){table->schema, table->name}, 2, &column);

    sql->size = item->returning_at;
    sql->data[sql->size] = '\0';
    if (result == WEIR_DB_OK)
        item->numbered = weir_pool_format(&self->pool, "%s", column.size > 0 ? column.data : "");
    weir_buffer_free(&column);
    return result == WEIR_DB_OK && item->numbered == NULL ? weir_db_no_memory(connection->link)
                                                          : result;
}

static bool read_id(void *id, const weir_value *row, size_t width)
{
    (void)width;
    return weir__last_id_set(id, row);
}

static weir_db_result read_by_number(weir__sql_job *self, const weir__sql_item *item,
                                     const weir__last_id *id, const weir_value *number,
                                     weir__last_id *found)
{
    weir__connection *connection = self->committer.connection;
    weir__statement query = {.dialect = connection->dialect};

    if (names_column(self, id, item->numbered))
        return weir__last_id_set(found, number) ? WEIR_DB_OK : weir_db_no_memory(connection->link);
    weir__statement_add(&query, "SELECT %s FROM %t WHERE %n = %?", id->column,
                        &item->template.table, item->numbered);
    return weir__query_once(connection, &query, number, read_id, found);
}

static weir_db_result take_from_record(weir__sql_job *self, const weir__sql_item *item,
                                       const weir__last_id *id, weir__last_id *found)
{
    weir_db_link *link = self->committer.connection->link;
    const weir__sql_template *template = &item->template;

    for (size_t i = 0; i < template->clauses[0].statement.prepared.parameter_count; i++) {
        const char *column = template->markers[i].stored_in;
        if (column != NULL && names_column(self, id, column))
            return weir__last_id_set(found, &self->parameters[i]) ? WEIR_DB_OK
                                                                  : weir_db_no_memory(link);
    }
    return weir_db_fail(link, WEIR_DB_FAILED,
                        "LASTID cannot find the new row of \"%s\": the table needs an "
                        "AUTO_INCREMENT column, or the INSERT must name %s and give it a field of "
                        "the record",
                        template->table.name, id->column);
}

weir_db_result weir__sql_insert_and_find(weir__sql_job *self, weir__sql_item *item,
                                         weir__last_id *found)
{
    weir__connection *connection = self->committer.connection;
    weir_db_link *link = connection->link;
    weir_db_result result = item->numbered == NULL ? look_at_table(self, item) : WEIR_DB_OK;

    if (result == WEIR_DB_OK)
        result = weir__queue(connection, &item->template.clauses[0].statement, self->parameters, 1);
    if (result == WEIR_DB_OK)
        result = weir__drain(connection);
    if (result != WEIR_DB_OK || link->inserted.rows == 0)
        return result;
    if (link->inserted.rows > 1)
        return weir_db_fail(link, WEIR_DB_FAILED,
                            "LASTID needs an INSERT of one row, as this database does not tell "
                            "which of several rows of \"%s\" is the last",
                            item->template.table.name);

    char digits[WEIR_VALUE_ROOM];
    int size = snprintf(digits, sizeof digits, "%ju", (uintmax_t)link->inserted.number);
    weir_value number = weir_db_value(WEIR_INTEGER, digits, (size_t)size);
    for (size_t i = 0; i < self->ids.count && result == WEIR_DB_OK; i++) {
        const weir__last_id *id = &self->ids.items[i];
        if (item->feeds >> i & 1U)
            result = item->numbered[0] != '\0' ? read_by_number(self, item, id, &number, found++)
                                               : take_from_record(self, item, id, found++);
    }
    return result;
}
