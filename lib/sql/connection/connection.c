/* Making and ending connections. */
#include "connection.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { NAP_MS = 20, QUIET_WAIT_MS = 1000, PATIENCE_MS = 10000 };

void **weir__run_slot(weir_context *context, const char *format, ...)
{
    char name[WEIR_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);

    void **slot = weir_context_shared(context, name);
    if (slot != NULL)
        return slot;
    slot = calloc(1, sizeof *slot);
    return slot != NULL && weir_context_share(context, name, slot, free) == WEIR_OK ? slot : NULL;
}

/* The slot that is set if a source reads the file. It is NULL if the database is not a file. */
static weir_status find_reader_slot(weir_context *context, const weir__connection *connection,
                                    void ***slot)
{
    struct stat file;

    *slot = NULL;
    if (!(connection->dialect->flags & WEIR_DB_IS_FILE) ||
        stat(connection->where.place, &file) != 0)
        return WEIR_OK;
    *slot = weir__run_slot(context, "database file %ju:%ju", (uintmax_t)file.st_dev,
                           (uintmax_t)file.st_ino);
    return *slot == NULL ? WEIR_NO_MEMORY : WEIR_OK;
}

bool weir__connection_is_read(weir_context *context, const weir__connection *connection)
{
    void **slot;
    weir_status status = find_reader_slot(context, connection, &slot);

    return status != WEIR_OK || (slot != NULL && *slot != NULL);
}

static void unprepare(weir__connection *connection, weir__statement *statement)
{
    weir__statement **place = &connection->prepared;

    while (*place != statement)
        place = &(*place)->next;
    *place = statement->next;
    connection->driver->release(connection->link, &statement->prepared);
    statement->prepared.handle = NULL;
    statement->connection = NULL;
}

void weir__statement_free(weir__statement *statement)
{
    if (statement->connection != NULL)
        unprepare(statement->connection, statement);
    weir_buffer_free(&statement->text);
    *statement = (weir__statement){.dialect = statement->dialect};
}

static void disconnect(weir__connection *connection)
{
    while (connection->prepared != NULL)
        unprepare(connection, connection->prepared);
    if (connection->connected)
        connection->driver->disconnect(connection->link);
    connection->connected = connection->sending = connection->in_transaction = false;
    connection->in_force = NULL;
}

weir_db_result weir__connection_reopen(weir__connection *connection)
{
    weir_db_link *link = connection->link;

    disconnect(connection);
    memset(link + 1, 0, connection->driver->link_size - sizeof *link);
    connection->connected = true;
    return connection->driver->connect(link, &connection->where);
}

static weir__connection *create(const weir__address *address)
{
    weir__connection *connection = calloc(1, sizeof *connection);
    weir_db_link *link = calloc(1, address->driver->link_size);

    if (connection == NULL || link == NULL || pthread_mutex_init(&connection->lock, NULL) != 0) {
        free(connection);
        free(link);
        return NULL;
    }
    connection->driver = address->driver;
    connection->dialect = address->driver->dialect;
    connection->where = address->where;
    connection->link = link;
    link->patience_ms = PATIENCE_MS;
    return connection;
}

static weir_status dial(weir_context *context, weir__connection *connection)
{
    void **slot = NULL;

    connection->link->context = context;
    weir_db_result result = weir__connection_reopen(connection);
    connection->link->context = NULL;
    if (connection->link->variant != NULL) {
        connection->driver = connection->link->variant;
        connection->dialect = connection->driver->dialect;
    }

    weir_status status = weir__connection_status(context, connection, result);
    if (status == WEIR_OK && connection->where.read_only)
        status = find_reader_slot(context, connection, &slot);
    if (slot != NULL)
        *slot = slot;
    return status;
}

weir_status weir__connection_open(weir_context *context, const weir__address *address,
                                  weir__connection **connection)
{
    weir__connection *fresh = create(address);
    weir_status status = fresh == NULL ? WEIR_NO_MEMORY : dial(context, fresh);

    *connection = NULL;
    if (status == WEIR_OK)
        *connection = fresh;
    else
        weir__connection_close(fresh);
    return status;
}

void weir__connection_close(weir__connection *connection)
{
    if (connection == NULL)
        return;
    disconnect(connection);
    pthread_mutex_destroy(&connection->lock);
    free(connection->link);
    free(connection);
}

void weir__connection_enter(weir__connection *connection, const weir_context *context)
{
    pthread_mutex_lock(&connection->lock);
    connection->link->context = context;
}

void weir__connection_leave(weir__connection *connection)
{
    connection->link->context = NULL;
    pthread_mutex_unlock(&connection->lock);
}

weir_status weir__connection_status(weir_context *context, const weir__connection *connection,
                                    weir_db_result result)
{
    const weir_error *error = &connection->link->error;
    bool is_file = connection->dialect->flags & WEIR_DB_IS_FILE;

    if (result == WEIR_DB_OK)
        return WEIR_OK;
    return weir_error_set(
        weir_context_error(context), weir_context_stopped(context) ? WEIR_CANCELLED : error->status,
        "%s: %s", is_file ? connection->where.place : connection->driver->name, error->message);
}

weir_db_result weir__connection_pause(weir__connection *connection, unsigned milliseconds)
{
    if (weir_context_sleep(connection->link->context, milliseconds / 1e3))
        return WEIR_DB_OK;
    return weir_db_fail(connection->link, WEIR_DB_FAILED, "stopped while waiting");
}

weir_db_result weir__advisory_lock_wait(weir_context *context, weir__connection *connection,
                                        uint64_t key)
{
    for (unsigned waited = 0;; waited += NAP_MS) {
        bool taken = false;
        weir_db_result result = connection->driver->claim(connection->link, key, &taken);
        if (result != WEIR_DB_OK || taken)
            return result;
        if (waited == QUIET_WAIT_MS)
            weir_context_log(context, "waiting for another run of this load to end");
        result = weir__connection_pause(connection, NAP_MS);
        if (result != WEIR_DB_OK)
            return result;
    }
}
