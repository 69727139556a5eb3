/* Running a prepared statement, and reading what the server says to it.
 *
 * The answer to the last of a series of rows may be left unread, so that weir can prepare more rows
 * or serve another connection meanwhile. It is read before anything else is sent. So no statement
 * ever runs after one that failed, and the warnings that the server lists are still that
 * statement's. */
#include "mariadb.h"

#include <stdlib.h>
#include <string.h>

/* Only an INSERT that lists several rows, or selects them, has a summary. An update in place of
 * the insert counts as two rows, and as none if it changed nothing. */
static void note_inserted(maria *self, MYSQL_STMT *handle)
{
    const char *summary = mysql_info(self->connection);
    uint64_t number = mysql_stmt_insert_id(handle), rows = mysql_stmt_affected_rows(handle);

    self->link.inserted.number = number;
    self->link.inserted.rows = rows != 0 || number != 0;
    if (rows != 0 && summary != NULL && strncmp(summary, "Records: ", strlen("Records: ")) == 0)
        self->link.inserted.rows = strtoull(summary + strlen("Records: "), NULL, 10);
}

weir_db_result maria_discard_rows(maria *self, MYSQL_STMT *handle)
{
    note_inserted(self, handle);
    do {
        if (mysql_stmt_field_count(handle) == 0)
            self->link.changed += mysql_stmt_affected_rows(handle);
        else if (mysql_stmt_store_result(handle) != 0 || mysql_stmt_free_result(handle) != 0)
            return maria_fail(self, handle);
        if (!mysql_stmt_more_results(handle))
            return maria_check_warnings(self);
    } while (mysql_stmt_next_result(handle) == 0);
    return maria_fail(self, handle);
}

/* Connector/C can send without reading from version 3.3. */
#if MARIADB_PACKAGE_VERSION_ID >= 30300
static int send_only(MYSQL *connection, MYSQL_STMT *handle)
{
    mysql_optionsv(connection, MARIADB_OPT_SKIP_READ_RESPONSE, &(my_bool){1});
    int failed = mysql_stmt_execute(handle);
    mysql_optionsv(connection, MARIADB_OPT_SKIP_READ_RESPONSE, &(my_bool){0});
    return failed;
}

static int read_answer(MYSQL *connection, MYSQL_STMT *handle)
{
    return connection->methods->db_read_execute_response(handle);
}
#else
static int send_only(MYSQL *connection, MYSQL_STMT *handle)
{
    (void)connection;
    return mysql_stmt_execute(handle);
}

static int read_answer(MYSQL *connection, MYSQL_STMT *handle)
{
    (void)connection, (void)handle;
    return 0;
}
#endif

weir_db_result maria_send(maria *self, MYSQL_STMT *handle)
{
    if (send_only(self->connection, handle) != 0)
        return maria_fail(self, handle);
    self->unanswered = handle;
    return WEIR_DB_OK;
}

weir_db_result maria_drain(weir_db_link *link)
{
    maria *self = maria_enter(link);
    MYSQL_STMT *handle = self->unanswered;

    self->unanswered = NULL;
    if (handle == NULL)
        return WEIR_DB_OK;
    return read_answer(self->connection, handle) == 0 ? maria_discard_rows(self, handle)
                                                      : maria_fail(self, handle);
}
