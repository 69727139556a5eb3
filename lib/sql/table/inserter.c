#include "inserter.h"

static void write_insert(weir__statement *insert, const weir__inserter *inserter, size_t rows)
{
    insert->text.failed = inserter->into.text.failed;
    if (insert->text.failed)
        return;
    weir__statement_add(insert, "%s INTO %s VALUES ", insert->dialect->insert,
                        inserter->into.text.data);
    weir__statement_add_rows(insert, rows, inserter->width);
}

void weir__inserter_make(weir__inserter *inserter, const weir_db_dialect *dialect,
                         const weir__table_name *table, const char *const *names,
                         const weir_db_column *types, size_t width)
{
    *inserter =
        (weir__inserter){.into.dialect = dialect,
                         .many.dialect = dialect,
                         .one.dialect = dialect,
                         .types = types,
                         .width = width,
                         .rows_in_many = weir__rows_per_statement(width, dialect->rows_per_insert)};
    weir__statement_add(&inserter->into, "%t (", table);
    for (size_t i = 0; i < width; i++)
        weir__statement_add(&inserter->into, i + 1 < width ? "%n, " : "%n)", names[i]);
    write_insert(&inserter->many, inserter, inserter->rows_in_many);
    write_insert(&inserter->one, inserter, 1);
}

weir_db_result weir__inserter_send(weir__inserter *inserter, weir__connection *connection,
                                   const weir_value *values, size_t count)
{
    if (count == 0)
        return WEIR_DB_OK;
    if (inserter->into.text.failed)
        return weir_db_no_memory(connection->link);
    if (connection->driver->copy != NULL)
        return weir__copy(connection, &(weir_db_rows){inserter->into.text.data, inserter->types,
                                                      inserter->width, count, values});

    size_t rest = count % inserter->rows_in_many;
    weir_db_result result =
        weir__queue(connection, &inserter->many, values, count / inserter->rows_in_many);
    return result == WEIR_DB_OK ? weir__queue(connection, &inserter->one,
                                              values + (count - rest) * inserter->width, rest)
                                : result;
}

weir_db_result weir__inserter_run(weir__inserter *inserter, weir__connection *connection,
                                  const weir_value *values, size_t count, uint64_t *inserted)
{
    connection->link->changed = 0;

    weir_db_result result = weir__inserter_send(inserter, connection, values, count);
    if (result == WEIR_DB_OK)
        result = weir__drain(connection);
    *inserted = connection->link->changed;
    return result;
}

void weir__inserter_free(weir__inserter *inserter)
{
    weir__statement_free(&inserter->into);
    weir__statement_free(&inserter->many);
    weir__statement_free(&inserter->one);
}
