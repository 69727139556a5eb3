/* Connecting. The address wins over the option files. The client library reads MYSQL_PWD. */
#include "mariadb.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { STOP_CHECK_MS = 50, CONNECT_SECONDS = 30 };

/* The library's hook for waiting takes no argument. */
static _Thread_local weir_db_link *waiting_link;

maria *maria_enter(weir_db_link *link)
{
    waiting_link = link;
    return (maria *)link;
}

/* Under TLS the library asks to wait for input also when it cannot write, and tries again after any
 * answer above 0. So a full socket is taken for a write, and each wait is short in case it was full
 * only a moment ago. */
static int wait_under_tls(maria *self, my_socket socket)
{
    struct pollfd watched = {.fd = socket, .events = POLLOUT};
    uint64_t before = self->waited_ms;

    watched.events = poll(&watched, 1, 0) == 0 ? POLLIN | POLLOUT : POLLIN;
    if (poll(&watched, 1, STOP_CHECK_MS) > 0) {
        self->waited_ms = 0;
        return 1;
    }
    self->waited_ms += STOP_CHECK_MS;
    weir_db_waiting(&self->link, before, self->waited_ms);
    return !weir_db_stopped(&self->link);
}

static int wait_for_socket(my_socket socket, my_bool reading, int timeout_ms)
{
    struct pollfd watched = {.fd = socket, .events = reading ? POLLIN : POLLOUT};

    if (((maria *)waiting_link)->has_tls)
        return wait_under_tls((maria *)waiting_link, socket);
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

static unsigned number_or(const char *text, unsigned otherwise)
{
    return text == NULL ? otherwise : (unsigned)strtoul(text, NULL, 10);
}

/* The library takes localhost for the usual socket whatever the port, and would reach another
 * server than the one that the address names. */
static bool names_other_port(const maria_settings *address, const maria_settings *files)
{
    unsigned usual = number_or(files->values[MARIA_PORT], MARIADB_PORT);

    return address->values[MARIA_SOCKET] == NULL &&
           number_or(address->values[MARIA_PORT], usual) != usual;
}

/* Reads the option files into `all`, and lays the address over them. */
static weir_status gather_settings(const maria_settings *address, maria_settings *all,
                                   maria_tls *tls, weir_error *error)
{
    weir_status status = maria_read_option_files(address->values[MARIA_OPTION_FILE],
                                                 address->values[MARIA_OPTION_GROUP], all, error);

    if (status == WEIR_OK)
        status = maria_choose_tls(all, tls, error);
    if (status == WEIR_OK)
        status = maria_choose_tls(address, tls, error);
    if (names_other_port(address, all))
        all->values[MARIA_PROTOCOL] = "tcp";
    for (size_t i = 0; i < MARIA_SETTING_COUNT; i++)
        all->values[i] = address->values[i] != NULL ? address->values[i] : all->values[i];
    return status;
}

static bool set_options(MYSQL *connection, const char *const *values, bool compresses)
{
    bool is_tcp = values[MARIA_PROTOCOL] != NULL && strcasecmp(values[MARIA_PROTOCOL], "tcp") == 0;
    const struct {
        enum mysql_option option;
        const void *value;
    } options[] = {
        {MYSQL_SET_CHARSET_NAME, "utf8mb4"},
        {MYSQL_OPT_CONNECT_TIMEOUT,
         &(unsigned){number_or(values[MARIA_CONNECT_TIMEOUT], CONNECT_SECONDS)}},
        {MYSQL_OPT_LOCAL_INFILE, &(unsigned){0}}, /* a server must not ask for our files */
        {MYSQL_OPT_RECONNECT, &(my_bool){0}},     /* that would lose the transaction unnoticed */
        {MYSQL_OPT_PROTOCOL, is_tcp ? &(unsigned){MYSQL_PROTOCOL_TCP} : NULL},
        {MYSQL_OPT_COMPRESS, compresses ? &(my_bool){1} : NULL},
        {MYSQL_OPT_BIND, values[MARIA_BIND_ADDRESS]},
        {MYSQL_INIT_COMMAND, values[MARIA_INIT_COMMAND]},
        {MYSQL_PLUGIN_DIR, values[MARIA_PLUGIN_DIR]},
        {MYSQL_DEFAULT_AUTH, values[MARIA_DEFAULT_AUTH]},
        {MARIADB_OPT_RESTRICTED_AUTH, values[MARIA_RESTRICTED_AUTH]},
        {MYSQL_SERVER_PUBLIC_KEY, values[MARIA_SERVER_PUBLIC_KEY]},
    };

    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        if (options[i].value != NULL &&
            mysql_optionsv(connection, options[i].option, options[i].value))
            return false;
    }
    return mysql_optionsv(connection, MARIADB_OPT_IO_WAIT, wait_for_socket) == 0;
}

/* On a socket that blocks, the TLS library would do the waiting, and not wait_for_socket(). */
static weir_db_result keep_waits_stoppable(maria *self)
{
    if (fcntl(mysql_get_socket(self->connection), F_SETFL, O_NONBLOCK) != 0)
        return weir_db_fail(&self->link, WEIR_DB_FAILED, "cannot set up the socket: %m");
    self->has_tls = true;
    return WEIR_DB_OK;
}

static weir_db_result dial(maria *self, const maria_settings *list, maria_tls tls)
{
    const char *const *values = list->values;
    bool compresses = false;

    if (maria_read_switch(list, MARIA_COMPRESS, &compresses, &self->link.error) != WEIR_OK)
        return WEIR_DB_FAILED;
    self->connection = mysql_init(NULL);
    if (self->connection == NULL || !set_options(self->connection, values, compresses) ||
        !maria_set_tls(self->connection, list, tls))
        return weir_db_no_memory(&self->link);
    if (mysql_real_connect(self->connection, values[MARIA_HOST], values[MARIA_USER],
                           values[MARIA_PASSWORD], values[MARIA_DATABASE],
                           number_or(values[MARIA_PORT], 0), values[MARIA_SOCKET], 0) == NULL)
        return maria_fail(self, NULL);
    if (mysql_get_ssl_cipher(self->connection) != NULL)
        return keep_waits_stoppable(self);
    /* The library goes on in the clear if the server has no TLS. */
    if (!tls.is_off && tls.is_required)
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

static weir_db_result choose_variant(maria *self)
{
    uint64_t rounds_twice = 0;
    weir_db_result result = WEIR_DB_OK;

    self->is_mysql = !mariadb_connection(self->connection);
    if (self->is_mysql)
        result =
            maria_ask_number(self, "SELECT CAST('0.9999999999999999' AS JSON) = 1", &rounds_twice);
    self->link.variant =
        self->is_mysql ? maria_driver_for_mysql(rounds_twice) : &weir_db_driver_entry;
    return result;
}

/* An option file's init-command may have chosen otherwise. */
static weir_db_result set_up_session(maria *self, bool read_only)
{
    MYSQL *connection = self->connection;
    uint64_t max_packet = 0;

    /* On MySQL, only an administrator may set max_error_count. */
    if (mysql_set_character_set(connection, "utf8mb4") != 0 ||
        mysql_query(connection, self->is_mysql ? "SET group_concat_max_len = 1048576"
                                               : "SET max_error_count = 65535") != 0 ||
        mysql_query(connection,
                    "SET autocommit = 1, sql_notes = 1, net_write_timeout = 86400,"
                    " sql_mode = CONCAT_WS(',', NULLIF(REGEXP_REPLACE(@@sql_mode,"
                    " 'EMPTY_STRING_IS_NULL|PAD_CHAR_TO_FULL_LENGTH', 'STRICT_ALL_TABLES'), ''),"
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
    maria_settings given = {0}, all = {0};
    maria_tls tls = {0};

    pthread_once(&once, start_library);
    weir_status status = maria_read_address(address, &given, &link->error);
    if (status == WEIR_OK)
        status = gather_settings(&given, &all, &tls, &link->error);

    weir_db_result result = status == WEIR_OK ? dial(self, &all, tls) : WEIR_DB_FAILED;
    weir_pool_free(&given.pool);
    weir_pool_free(&all.pool);
    if (result == WEIR_DB_OK)
        result = choose_variant(self);
    return result == WEIR_DB_OK ? set_up_session(self, address->read_only) : result;
}

void maria_disconnect(weir_db_link *link)
{
    maria *self = maria_enter(link);

    if (self->connection != NULL)
        mysql_close(self->connection);
    maria_forget_zone(self);
    weir_buffer_free(&self->zone.values);
    weir_buffer_free(&self->binds);
    weir_buffer_free(&self->cells);
    weir_buffer_free(&self->bytes);
}
