/* Running statements and transactions on a connection. */
#include "connection.h"

#include <stdio.h>
#include <string.h>

enum { MAX_ASK_PARAMETERS = 2 };

weir_db_result weir__drain(weir__connection *connection)
{
    bool waiting = connection->sending && connection->driver->drain != NULL;

    connection->sending = false;
    return waiting ? connection->driver->drain(connection->link) : WEIR_DB_OK;
}

/* Waits for what was sent, and gives the session the settings of whoever uses it next. */
static weir_db_result get_ready(weir__connection *connection)
{
    weir_db_result result = weir__drain(connection);

    return result == WEIR_DB_OK && connection->wanted != NULL &&
                   connection->wanted != connection->in_force
               ? weir__connection_restore_settings(connection)
               : result;
}

/* Likewise, but it lets a series of rows from one user go on. */
static weir_db_result get_ready_to_send(weir__connection *connection)
{
    return connection->wanted == connection->in_force ? WEIR_DB_OK : get_ready(connection);
}

weir_db_result weir__execute(weir__connection *connection, const char *sql)
{
    weir_db_result result = get_ready(connection);

    return result == WEIR_DB_OK ? connection->driver->execute(connection->link, sql) : result;
}

weir_db_result weir__execute_once(weir__connection *connection, weir__statement *statement)
{
    weir_db_result result = statement->text.failed
                                ? weir_db_no_memory(connection->link)
                                : weir__execute(connection, statement->text.data);

    weir__statement_free(statement);
    return result;
}

weir_db_result weir__begin(weir__connection *connection)
{
    weir_db_result result = weir__execute(connection, connection->dialect->begin);

    connection->in_transaction = result == WEIR_DB_OK;
    connection->savepoints = 0;
    return result;
}

static void name_orphan(weir__connection *connection)
{
    weir_error refusal = connection->link->error;
    weir_buffer orphan = {0};

    (void)weir__ask_text(connection, connection->dialect->orphan_query, NULL, 0, &orphan);
    connection->link->error = refusal;
    if (orphan.data != NULL)
        weir_db_fail(connection->link, WEIR_DB_REFUSED, "%s: %s", refusal.message, orphan.data);
    weir_buffer_free(&orphan);
}

weir_db_result weir__check_deferred(weir__connection *connection)
{
    weir_db_result result = weir__drain(connection);

    if (result != WEIR_DB_OK || connection->driver->check_deferred == NULL)
        return result;
    result = connection->driver->check_deferred(connection->link);
    if (result == WEIR_DB_REFUSED && connection->dialect->orphan_query != NULL)
        name_orphan(connection);
    return result;
}

weir_db_result weir__commit(weir__connection *connection)
{
    const weir_context *context = connection->link->context;

    connection->link->context = NULL;
    weir_db_result result = weir__execute(connection, "COMMIT");
    connection->link->context = context;
    connection->in_transaction = result != WEIR_DB_OK;
    return result;
}

weir_db_result weir__rollback(weir__connection *connection)
{
    weir_error cause = connection->link->error;

    (void)weir__drain(connection);
    weir_db_result result = connection->driver->execute(connection->link, "ROLLBACK");
    connection->in_transaction = false;
    /* Where a rollback undoes DDL, it undoes SET too. */
    if (!(connection->dialect->flags & WEIR_DB_DDL_COMMITS))
        connection->in_force = NULL;
    if (result == WEIR_DB_OK)
        connection->link->error = cause;
    return result;
}

/* They are numbered, as on some databases a savepoint replaces an outer one of its name. */
static weir_db_result do_savepoint(weir__connection *connection, const char *verb, unsigned number)
{
    char sql[sizeof "ROLLBACK TO SAVEPOINT weir_4294967295"];

    snprintf(sql, sizeof sql, "%sSAVEPOINT weir_%u", verb, number);
    return weir__execute(connection, sql);
}

weir_db_result weir__savepoint(weir__connection *connection)
{
    weir_db_result result = do_savepoint(connection, "", connection->savepoints);

    connection->savepoints += result == WEIR_DB_OK;
    return result;
}

static weir_db_result after_refusal(weir__connection *connection, const char *verb)
{
    weir_error refusal = connection->link->error;
    weir_db_result result = do_savepoint(connection, verb, connection->savepoints - 1);

    if (result == WEIR_DB_LOST)
        return result;
    connection->link->error = refusal;
    return result == WEIR_DB_OK ? result : WEIR_DB_REFUSED; /* it took the transaction with it */
}

weir_db_result weir__savepoint_undo(weir__connection *connection)
{
    return after_refusal(connection, "ROLLBACK TO ");
}

weir_db_result weir__savepoint_end(weir__connection *connection, weir_db_result result)
{
    if (result == WEIR_DB_OK)
        result = do_savepoint(connection, "RELEASE ", connection->savepoints - 1);
    else if (result == WEIR_DB_REFUSED && (result = weir__savepoint_undo(connection)) == WEIR_DB_OK)
        result = after_refusal(connection, "RELEASE ");
    connection->savepoints--;
    return result;
}

weir_db_result weir__prepare(weir__connection *connection, weir__statement *statement)
{
    if (statement->connection != NULL)
        return WEIR_DB_OK;
    if (statement->text.failed)
        return weir_db_no_memory(connection->link);

    weir_db_result result = get_ready(connection);
    if (result != WEIR_DB_OK)
        return result;
    statement->prepared.sql = statement->text.data;
    result = connection->driver->prepare(connection->link, &statement->prepared);
    if (result == WEIR_DB_OK) {
        statement->connection = connection;
        statement->next = connection->prepared;
        connection->prepared = statement;
    } else if (statement->prepared.handle != NULL) {
        connection->driver->release(connection->link, &statement->prepared);
        statement->prepared.handle = NULL;
    }
    /* No row has been seen yet, so none can be at fault. */
    return result == WEIR_DB_REFUSED ? WEIR_DB_FAILED : result;
}

weir_db_result weir__queue(weir__connection *connection, weir__statement *statement,
                           const weir_value *parameters, size_t count)
{
    if (count == 0)
        return WEIR_DB_OK;

    weir_db_result result = get_ready_to_send(connection);
    if (result == WEIR_DB_OK)
        result = weir__prepare(connection, statement);
    if (result == WEIR_DB_OK)
        result =
            connection->driver->queue(connection->link, &statement->prepared, parameters, count);
    connection->sending = result == WEIR_DB_OK;
    return result;
}

weir_db_result weir__copy(weir__connection *connection, const weir_db_rows *rows)
{
    weir_db_result result = get_ready_to_send(connection);

    if (result == WEIR_DB_OK)
        result = connection->driver->copy(connection->link, rows);
    connection->sending = result == WEIR_DB_OK;
    return result;
}

static weir_value *room_for_row(const weir_db_statement *prepared, weir_buffer *room)
{
    return (weir_value *)weir_buffer_reserve(room,
                                             (prepared->column_count + 1) * sizeof(weir_value));
}

/* All rows are fetched, also once `read` has failed, so that the connection can be used again. */
static weir_db_result fetch_all(weir__connection *connection, weir_db_statement *prepared,
                                weir_value *row, weir__row_reader *read, void *arg)
{
    weir_db_result result = WEIR_DB_OK;
    bool end = false, all_read = row != NULL;

    while (row != NULL && result == WEIR_DB_OK && !end) {
        result = connection->driver->fetch(connection->link, prepared, row, &end);
        if (result == WEIR_DB_OK && !end && all_read)
            all_read = read(arg, row, prepared->column_count);
    }
    return all_read ? result : weir_db_no_memory(connection->link);
}

static weir_db_result query(weir__connection *connection, weir__statement *statement,
                            const weir_value *parameters, const weir_db_array *arrays,
                            weir__row_reader *read, void *arg)
{
    weir_db_statement *prepared = &statement->prepared;
    weir_buffer room = {0};
    weir_db_result result = get_ready(connection);

    if (result == WEIR_DB_OK)
        result = weir__prepare(connection, statement);
    /* Room is made before there are rows to leave unread, though a few statements widen later. */
    if (result == WEIR_DB_OK && room_for_row(prepared, &room) == NULL)
        result = weir_db_no_memory(connection->link);
    if (result == WEIR_DB_OK)
        result = arrays != NULL
                     ? connection->driver->start_with_arrays(connection->link, prepared, arrays)
                     : connection->driver->start(connection->link, prepared, parameters);
    if (result == WEIR_DB_OK)
        result = fetch_all(connection, prepared, room_for_row(prepared, &room), read, arg);
    weir_buffer_free(&room);
    return result;
}

weir_db_result weir__query(weir__connection *connection, weir__statement *statement,
                           const weir_value *parameters, weir__row_reader *read, void *arg)
{
    return query(connection, statement, parameters, NULL, read, arg);
}

weir_db_result weir__query_with_arrays(weir__connection *connection, weir__statement *statement,
                                       const weir_db_array *arrays, weir__row_reader *read,
                                       void *arg)
{
    return query(connection, statement, NULL, arrays, read, arg);
}

weir_db_result weir__query_once(weir__connection *connection, weir__statement *statement,
                                const weir_value *parameters, weir__row_reader *read, void *arg)
{
    statement->prepared.once = true;
    weir_db_result result = weir__query(connection, statement, parameters, read, arg);

    weir__statement_free(statement);
    return result;
}

char *weir__pool_value(weir_pool *pool, const weir_value *value)
{
    char room[WEIR_VALUE_ROOM];
    size_t size;
    const char *text = weir_value_print(value, room, &size);

    return weir_pool_text(pool, text, size);
}

weir_db_result weir__ask(weir__connection *connection, const char *sql,
                         const char *const *parameters, size_t count, weir__row_reader *read,
                         void *arg)
{
    weir__statement statement = {.dialect = connection->dialect, .prepared.parameter_count = count};
    weir_value values[MAX_ASK_PARAMETERS] = {0};

    for (size_t i = 0; i < count; i++)
        values[i] = weir_value_text(parameters[i], strlen(parameters[i]));
    weir__statement_add(&statement, "%s", sql);
    return weir__query_once(connection, &statement, values, read, arg);
}

static bool read_first_text(void *arg, const weir_value *row, size_t width)
{
    weir_buffer *answer = arg;
    char room[WEIR_VALUE_ROOM];
    size_t size;

    (void)width;
    if (answer->data == NULL) {
        const char *text = weir_value_print(&row[0], room, &size);
        weir_buffer_printf(answer, "%.*s", (int)size, text);
    }
    return !answer->failed;
}

weir_db_result weir__ask_text(weir__connection *connection, const char *sql,
                              const char *const *parameters, size_t count, weir_buffer *answer)
{
    return weir__ask(connection, sql, parameters, count, read_first_text, answer);
}
