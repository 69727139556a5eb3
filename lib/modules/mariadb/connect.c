/* Connecting. The client library reads MYSQL_PWD and the [client] and [weir] groups of the usual
 * option files. */
#include "mariadb.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { STOP_CHECK_MS = 50, CONNECT_SECONDS = 30 };

/* The library's hook for waiting takes no argument. */
static _Thread_local const weir_db_link *waiting_link;

maria *maria_enter(weir_db_link *link)
{
    waiting_link = link;
    return (maria *)link;
}

static int wait_for_socket(my_socket socket, my_bool reading, int timeout_ms)
{
    struct pollfd watched = {.fd = socket, .events = reading ? POLLIN : POLLOUT};

    for (uint64_t waited = 0; timeout_ms <= 0 || waited < (uint64_t)timeout_ms;
         waited += STOP_CHECK_MS) {
        int ready = poll(&watched, 1, STOP_CHECK_MS);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready;
        if (weir_db_stopped(waiting_link))
            break;
        weir_db_waiting(waiting_link, waited, waited + STOP_CHECK_MS);
    }
    errno = ETIMEDOUT;
    return 0;
}

static bool is_on(const char *value)
{
    return value != NULL && strcmp(value, "0") != 0 && strcmp(value, "false") != 0;
}

static bool set_options(MYSQL *connection, const char *const *values)
{
    const struct {
        enum mysql_option option;
        const void *value;
    } options[] = {
        {MYSQL_READ_DEFAULT_GROUP,
         values[MARIA_OPTION_GROUP] == NULL ? "weir" : values[MARIA_OPTION_GROUP]},
        {MYSQL_READ_DEFAULT_FILE, values[MARIA_OPTION_FILE]},
        {MYSQL_SET_CHARSET_NAME, "utf8mb4"},
        {MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){CONNECT_SECONDS}},
        {MYSQL_OPT_LOCAL_INFILE, &(unsigned){0}}, /* a server must not ask for our files */
        {MYSQL_OPT_SSL_ENFORCE, is_on(values[MARIA_SSL]) ? &(my_bool){1} : NULL},
        {MYSQL_OPT_SSL_VERIFY_SERVER_CERT, is_on(values[MARIA_SSL_VERIFY]) ? &(my_bool){1} : NULL},
        {MYSQL_OPT_SSL_CA, values[MARIA_SSL_CA]},
        {MYSQL_OPT_SSL_CERT, values[MARIA_SSL_CERT]},
        {MYSQL_OPT_SSL_KEY, values[MARIA_SSL_KEY]},
    };

    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        if (options[i].value != NULL &&
            mysql_optionsv(connection, options[i].option, options[i].value))
            return false;
    }
    return mysql_optionsv(connection, MARIADB_OPT_IO_WAIT, wait_for_socket) == 0;
}

static weir_db_result dial(maria *self, const char *const *values)
{
    unsigned port =
        values[MARIA_PORT] == NULL ? 0 : (unsigned)strtoul(values[MARIA_PORT], NULL, 10);

    self->connection = mysql_init(NULL);
    if (self->connection == NULL || !set_options(self->connection, values))
        return weir_db_no_memory(&self->link);
    if (mysql_real_connect(self->connection, values[MARIA_HOST], values[MARIA_USER],
                           values[MARIA_PASSWORD], values[MARIA_DATABASE], port,
                           values[MARIA_SOCKET], 0) == NULL)
        return maria_fail(self, NULL);
    /* The library goes on in the clear if the server has no TLS. */
    if ((is_on(values[MARIA_SSL]) || values[MARIA_SSL_CA] != NULL) &&
        mysql_get_ssl_cipher(self->connection) == NULL)
        return weir_db_fail(&self->link, WEIR_DB_FAILED,
                            "TLS was asked for, and the server has none");
    return WEIR_DB_OK;
}

weir_db_result maria_ask_number(maria *self, const char *sql, uint64_t *number)
{
    MYSQL_RES *answer =
        mysql_query(self->connection, sql) == 0 ? mysql_store_result(self->connection) : NULL;

    if (answer == NULL)
        return maria_fail(self, NULL);
    MYSQL_ROW row = mysql_fetch_row(answer);
    *number = row == NULL || row[0] == NULL ? 0 : strtoull(row[0], NULL, 10);
    mysql_free_result(answer);
    return WEIR_DB_OK;
}

/* Option files are read last, and may have chosen otherwise. A connection that came back by itself
 * would have lost its transaction. */
static weir_db_result set_up_session(maria *self, bool read_only)
{
    MYSQL *connection = self->connection;
    uint64_t max_packet = 0;

    if (mysql_optionsv(connection, MYSQL_OPT_RECONNECT, &(my_bool){0}) != 0 ||
        mysql_set_character_set(connection, "utf8mb4") != 0 ||
        mysql_query(connection, "SET autocommit = 1, sql_notes = 1, max_error_count = 65535,"
                                " net_write_timeout = 86400,"
                                " sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''),"
                                " 'STRICT_ALL_TABLES', 'NO_ENGINE_SUBSTITUTION')") != 0 ||
        (read_only && mysql_query(connection, "SET SESSION TRANSACTION READ ONLY") != 0))
        return maria_fail(self, NULL);

    weir_db_result result = maria_ask_number(self, "SELECT @@max_allowed_packet", &max_packet);
    self->max_packet = max_packet;
    return result;
}

static void start_library(void)
{
    (void)mysql_library_init(0, NULL, NULL);
}

weir_db_result maria_connect(weir_db_link *link, const weir_db_address *address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    maria *self = maria_enter(link);
    maria_settings list = {0};

    pthread_once(&once, start_library);
    weir_db_result result = maria_read_address(address, &list, &link->error) == WEIR_OK
                                ? dial(self, list.values)
                                : WEIR_DB_FAILED;
    free(list.text);
    return result == WEIR_DB_OK ? set_up_session(self, address->read_only) : result;
}

void maria_disconnect(weir_db_link *link)
{
    maria *self = maria_enter(link);

    if (self->connection != NULL)
        mysql_close(self->connection);
    weir_buffer_free(&self->binds);
    weir_buffer_free(&self->cells);
    weir_buffer_free(&self->bytes);
}
