#include "relation.h"

void weir__selection_start(weir__selection *selection, const weir__relation *relation,
                           const weir_db_dialect *dialect, bool only_cursor)
{
    weir__statement *statement = &selection->statement;

    statement->dialect = dialect;
    statement->prepared.parameter_count = relation->parameter_count;
    weir__statement_add(statement, only_cursor ? "SELECT %n" : "SELECT *", relation->column);
    weir__statement_add(statement, " FROM %s", relation->from);
    if (relation->parameter_count > 0)
        weir_buffer_append(&selection->parameters, relation->parameters,
                           relation->parameter_count * sizeof(weir_value));
}

/* Values that are not times are always selected, as nulls are. They need a condition of their own,
 * because they sort among the early times. */
static void add_unplaced(weir__statement *statement, const char *column, const weir__bound *floor)
{
    /* Empty text, a date that starts with its day or month, and in SQLite any number. The dashes
     * keep SQLite from taking these bounds for numbers. */
    if (floor->is_text)
        weir__statement_add(statement, " OR %n < '1900-' OR %n BETWEEN '1999~' AND '200-'", column,
                            column);
    else if (weir__bound_is_time(floor) && statement->dialect->no_time != NULL)
        weir__statement_add(statement, " OR %n = %s", column, statement->dialect->no_time);
}

void weir__selection_end(weir__selection *selection, const weir__relation *relation,
                         const weir__bound *floor)
{
    weir__statement *statement = &selection->statement;
    const char *column = relation->column;
    /* Without hints, SQLite reads the whole table, either to avoid a sort or to test whether a
     * rowid IS NULL. */
    bool needs_hints = weir__bound_exists(floor) && (statement->dialect->flags & WEIR_DB_IS_FILE);

    if (weir__bound_exists(floor)) {
        weir_value least = weir__bound_parameter(floor, statement->dialect, selection->room);

        weir_buffer_append(&selection->parameters, &least, sizeof least);
        weir__statement_add(statement, " WHERE %n >= %? OR %n IS %s", column, column,
                            needs_hints ? "(SELECT NULL)" : "NULL");
        add_unplaced(statement, column, floor);
    }
    weir__statement_add(statement, " ORDER BY %s%n", needs_hints ? "+" : "", column);
}

weir_db_result weir__selection_run(weir__selection *selection, weir__connection *connection)
{
    if (selection->parameters.failed)
        return weir_db_no_memory(connection->link);
    return connection->driver->start(connection->link, &selection->statement.prepared,
                                     (const weir_value *)selection->parameters.data);
}

void weir__selection_free(weir__selection *selection)
{
    weir__statement_free(&selection->statement);
    weir_buffer_free(&selection->parameters);
}
