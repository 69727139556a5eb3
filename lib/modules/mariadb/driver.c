/* Running statements. On MariaDB, many rows go as one array of parameters. */
#include "copier.h"
#include "mariadb.h"

#include <inttypes.h>
#include <mysqld_error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <weir/component.h>

static weir_db_result execute(weir_db_link *link, const char *sql)
{
    maria *self = maria_enter(link);
    int more = mysql_query(self->connection, sql);

    if (strcasestr(sql, "time_zone") != NULL)
        maria_forget_zone(self);
    /* A procedure gives several results. */
    for (; more == 0; more = mysql_next_result(self->connection)) {
        MYSQL_RES *rows = mysql_store_result(self->connection);
        if (rows == NULL && mysql_field_count(self->connection) > 0)
            return maria_fail(self, NULL);
        if (rows == NULL)
            link->changed += mysql_affected_rows(self->connection);
        mysql_free_result(rows);
        if (!mysql_more_results(self->connection))
            return WEIR_DB_OK;
    }
    return maria_fail(self, NULL);
}

static weir_db_result prepare(weir_db_link *link, weir_db_statement *prepared)
{
    maria *self = maria_enter(link);
    maria_statement *statement = prepared->handle = calloc(1, sizeof *statement);

    if (statement == NULL || (statement->handle = mysql_stmt_init(self->connection)) == NULL)
        return weir_db_no_memory(link);
    if (mysql_stmt_prepare(statement->handle, prepared->sql, strlen(prepared->sql)) != 0)
        return maria_fail(self, statement->handle);
    if (mysql_stmt_param_count(statement->handle) != prepared->parameter_count)
        return weir_db_fail(link, WEIR_DB_FAILED, "a parameter has no value; use a marker");
    statement->no_arrays = self->is_mysql;
    statement->changes_rows = strcasestr(prepared->sql, "RETURNING") != NULL;
    statement->sets_zone = strcasestr(prepared->sql, "time_zone") != NULL;

    weir_db_result result = maria_open_rows(self, statement);
    prepared->column_count = statement->column_count;
    return result;
}

static void release(weir_db_link *link, weir_db_statement *prepared)
{
    maria *self = maria_enter(link);
    maria_statement *statement = prepared->handle;

    /* Closing would first read every row that is still to come. An answer that nobody will read may
     * be a failure, so the transaction must not go on. */
    bool is_unanswered = statement->handle != NULL && self->unanswered == statement->handle;
    if (is_unanswered)
        self->unanswered = NULL;
    if (statement->is_open || is_unanswered)
        shutdown(mysql_get_socket(self->connection), SHUT_RDWR);
    mysql_free_result(statement->description);
    if (statement->handle != NULL)
        mysql_stmt_close(statement->handle);
    free(statement->columns);
    free(statement->types);
    free(statement->natives);
    weir_buffer_free(&statement->bytes);
    free(statement);
}

static const char *column_name(const weir_db_statement *prepared, size_t column)
{
    const maria_statement *statement = prepared->handle;

    return mysql_fetch_field_direct(statement->description, (unsigned)column)->name;
}

/* Binds as many of the rows as it can, and says how many those were. */
static weir_db_result bind_some(maria *self, weir_db_statement *prepared, const weir_value *values,
                                size_t *count)
{
    maria_statement *statement = prepared->handle;
    size_t width = prepared->parameter_count;

    *count =
        maria_rows_that_fit(self, values, width, statement->no_arrays || width == 0 ? 1 : *count);
    if (*count == 0) {
        weir_db_result earlier = maria_drain(&self->link);
        return earlier != WEIR_DB_OK
                   ? earlier
                   : weir_db_fail(
                         &self->link, WEIR_DB_REFUSED,
                         "the row is larger than the server's max_allowed_packet of %zu bytes",
                         self->max_packet);
    }
    weir_db_result result = maria_localize(self, prepared, &values, count);
    if (result == WEIR_DB_OK)
        result = maria_bind(self, prepared, values, *count);
    if (statement->sets_zone)
        maria_forget_zone(self);
    return result;
}

/* Runs it for as many of the rows as it can. With `may_return_early`, it may leave the answer. */
static weir_db_result run_some(maria *self, weir_db_statement *prepared,
                               const weir_value *parameters, size_t *count, bool may_return_early)
{
    maria_statement *statement = prepared->handle;
    weir_db_result result = bind_some(self, prepared, parameters, count);

    if (result != WEIR_DB_OK)
        return result;
    /* The first run shows whether the server takes arrays for it. */
    if (may_return_early && statement->is_proven && !self->zone.is_fixed)
        return maria_send(self, statement->handle);
    if (mysql_stmt_execute(statement->handle) == 0) {
        statement->is_proven |= (*count > 1 || statement->no_arrays) && !prepared->once;
        return WEIR_DB_OK;
    }
    if (*count == 1 || mysql_stmt_errno(statement->handle) != ER_UNSUPPORTED_PS)
        return maria_fail(self, statement->handle);
    statement->no_arrays = true;
    result = maria_restore_zone(self, WEIR_DB_OK);
    return result == WEIR_DB_OK ? run_some(self, prepared, parameters, count, false) : result;
}

static weir_db_result start(weir_db_link *link, weir_db_statement *prepared,
                            const weir_value *parameters)
{
    maria *self = maria_enter(link);
    maria_statement *statement = prepared->handle;
    weir_db_result result = run_some(self, prepared, parameters, &(size_t){1}, false);

    /* Some statements, such as INSERT ... RETURNING, tell their columns only now. */
    if (result == WEIR_DB_OK)
        result = maria_open_rows(self, statement);
    prepared->column_count = statement->column_count;
    statement->is_open = result == WEIR_DB_OK;
    return statement->is_open ? result : maria_restore_zone(self, result);
}

static weir_db_result queue(weir_db_link *link, weir_db_statement *prepared,
                            const weir_value *parameters, size_t count)
{
    maria *self = maria_enter(link);
    weir_db_result result = WEIR_DB_OK;

    for (size_t done = 0, sent; done < count && result == WEIR_DB_OK; done += sent) {
        sent = count - done;
        result = run_some(self, prepared, parameters + done * prepared->parameter_count, &sent,
                          prepared->column_count == 0);
        if (result == WEIR_DB_OK && self->unanswered == NULL)
            result = maria_discard_rows(self, ((maria_statement *)prepared->handle)->handle);
        result = maria_restore_zone(self, result);
    }
    return result;
}

static bool in_transaction(maria *self)
{
    unsigned status = 0;

    mariadb_get_infov(self->connection, MARIADB_CONNECTION_SERVER_STATUS, &status);
    return status & SERVER_STATUS_IN_TRANS;
}

/* Even an INSERT of no rows begins a transaction, if the table has any. One that fails tells
 * nothing, and leaves the load to meet the same error. */
static weir_db_result probe(weir_db_link *link, const char *sql)
{
    maria *self = maria_enter(link);

    if (in_transaction(self))
        return WEIR_DB_OK;
    weir_db_result result = execute(link, "SET autocommit = 0");
    bool lacks = result == WEIR_DB_OK && execute(link, sql) == WEIR_DB_OK && !in_transaction(self);
    if (result == WEIR_DB_OK)
        result = execute(link, "SET autocommit = 1");
    return result == WEIR_DB_OK && lacks ? WEIR_DB_REFUSED : result;
}

static weir_db_result call_lock(weir_db_link *link, const char *function, uint64_t key,
                                const char *more, bool *done)
{
    char sql[WEIR_MESSAGE_SIZE];
    uint64_t answer = 0;

    snprintf(sql, sizeof sql, "SELECT %s('weir_%016" PRIx64 "'%s)", function, key, more);
    weir_db_result result = maria_ask_number(maria_enter(link), sql, &answer);
    *done = answer == 1;
    return result;
}

static weir_db_result claim(weir_db_link *link, uint64_t key, bool *taken)
{
    return call_lock(link, "GET_LOCK", key, ", 0", taken);
}

static weir_db_result unclaim(weir_db_link *link, uint64_t key)
{
    return call_lock(link, "RELEASE_LOCK", key, "", &(bool){false});
}

const weir_db_driver weir_db_driver_entry = {
    .version = WEIR_DB_VERSION,
    .name = "mariadb",
    .link_size = sizeof(maria),
    .dialect = &maria_dialect,
    .check_address = maria_check_address,
    .connect = maria_connect,
    .disconnect = maria_disconnect,
    .execute = execute,
    .probe = probe,
    .prepare = prepare,
    .release = release,
    .column_name = column_name,
    .start = start,
    .fetch = maria_fetch,
    .queue = queue,
    .drain = maria_drain,
    .claim = claim,
    .unclaim = unclaim,
    .classify = maria_classify,
    .declare = maria_declare,
    .name_type = maria_name_type,
    .copier = &maria_copier,
};

/* The source and the target are built in, and load this driver. */
WEIR_MODULE(.targets = NULL);
