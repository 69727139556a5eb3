/* Connecting. The client library reads MYSQL_PWD and the [client] and [weir] groups of the usual
 * option files. */
#include "mariadb.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { STOP_CHECK_MS = 50, CONNECT_SECONDS = 30, MAX_PORT = 65535 };

typedef enum setting {
    HOST,
    PORT,
    SOCKET,
    DATABASE,
    USER,
    PASSWORD,
    OPTION_FILE,
    OPTION_GROUP,
    SSL,
    SSL_VERIFY,
    SSL_CA,
    SSL_CERT,
    SSL_KEY,
    SETTING_COUNT,
} setting;

static const struct {
    const char *name;
    setting setting;
} names[] = {{"host", HOST},
             {"hostname", HOST},
             {"port", PORT},
             {"socket", SOCKET},
             {"", DATABASE},
             {"database", DATABASE},
             {"dbname", DATABASE},
             {"db", DATABASE},
             {"user", USER},
             {"password", PASSWORD},
             {"read_default_file", OPTION_FILE},
             {"read_default_group", OPTION_GROUP},
             {"ssl", SSL},
             {"ssl_verify_server_cert", SSL_VERIFY},
             {"ssl_ca", SSL_CA},
             {"ssl_ca_file", SSL_CA},
             {"ssl_cert", SSL_CERT},
             {"ssl_client_cert", SSL_CERT},
             {"ssl_key", SSL_KEY},
             {"ssl_client_key", SSL_KEY}};

typedef struct settings {
    char *text; /* in which the values lie */
    const char *values[SETTING_COUNT];
} settings;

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

    for (int waited = 0; timeout_ms <= 0 || waited < timeout_ms;) {
        int ready = poll(&watched, 1, STOP_CHECK_MS);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready;
        if (weir_db_stopped(waiting_link))
            break;
        waited += timeout_ms > 0 ? STOP_CHECK_MS : 0;
    }
    errno = ETIMEDOUT;
    return 0;
}

/* Returns NULL for an empty or missing part. */
static char *unescape(char *text)
{
    char *to = text;

    for (const char *from = text; from != NULL && *from != '\0'; from++) {
        bool escaped =
            from[0] == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        *to++ = escaped ? (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : *from;
        from += escaped ? 2 : 0;
    }
    if (to == text)
        return NULL;
    *to = '\0';
    return text;
}

static bool set(settings *list, const char *key, const char *value)
{
    if (strncmp(key, "mysql_", strlen("mysql_")) == 0 ||
        strncmp(key, "mariadb_", strlen("mariadb_")) == 0)
        key = strchr(key, '_') + 1;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(key, names[i].name) == 0) {
            list->values[names[i].setting] = value;
            return true;
        }
    }
    return false;
}

/* Reads [user[:password]@][host][:port][/database] and returns the query after it, or NULL. */
static char *read_url(settings *list, char *rest)
{
    char *path = strsep(&rest, "?"), *host = strsep(&path, "/");

    if (strchr(host, '@') != NULL) {
        char *password = strsep(&host, "@");
        list->values[USER] = unescape(strsep(&password, ":"));
        list->values[PASSWORD] = unescape(password);
    }
    char *port = host;
    if (*host == '[') {
        port = host + 1;
        host = strsep(&port, "]");
    }
    strsep(&port, ":");
    list->values[HOST] = unescape(host);
    list->values[PORT] = unescape(port);
    list->values[DATABASE] = unescape(path);
    return rest;
}

/* The caller frees `list->text`. No message quotes the address, which may hold a password. */
static weir_status read_address(const weir_db_address *address, settings *list, weir_error *error)
{
    const char *key;
    char *value, *rest = list->text = strdup(address->place);

    if (rest == NULL)
        return weir_error_no_memory(error);
    if (address->is_url)
        rest = read_url(list, strstr(rest, "://") + strlen("://"));
    while (weir_db_next_setting(&rest, address->is_url ? '&' : ';', &key, &value)) {
        if (!set(list, key, address->is_url ? unescape(value) : value))
            return weir_error_set(
                error, WEIR_INVALID,
                "the address has an unknown setting; these are known: host, port, "
                "socket, database, user, password, read_default_file, "
                "read_default_group, ssl, ssl_verify_server_cert, ssl_ca, ssl_cert "
                "and ssl_key");
    }
    list->values[USER] = address->user == NULL ? list->values[USER] : address->user;
    list->values[PASSWORD] = address->pass == NULL ? list->values[PASSWORD] : address->pass;

    const char *port = list->values[PORT];
    if (port != NULL &&
        (port[strspn(port, "0123456789")] != '\0' || strtoul(port, NULL, 10) > MAX_PORT))
        return weir_error_set(error, WEIR_INVALID, "the address's port is not a number up to %d",
                              MAX_PORT);
    return WEIR_OK;
}

weir_status maria_check_address(const weir_db_address *address, weir_error *error)
{
    settings list = {0};
    weir_status status = read_address(address, &list, error);

    free(list.text);
    return status;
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
        {MYSQL_READ_DEFAULT_GROUP, values[OPTION_GROUP] == NULL ? "weir" : values[OPTION_GROUP]},
        {MYSQL_READ_DEFAULT_FILE, values[OPTION_FILE]},
        {MYSQL_SET_CHARSET_NAME, "utf8mb4"},
        {MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){CONNECT_SECONDS}},
        {MYSQL_OPT_LOCAL_INFILE, &(unsigned){0}}, /* a server must not ask for our files */
        {MYSQL_OPT_SSL_ENFORCE, is_on(values[SSL]) ? &(my_bool){1} : NULL},
        {MYSQL_OPT_SSL_VERIFY_SERVER_CERT, is_on(values[SSL_VERIFY]) ? &(my_bool){1} : NULL},
        {MYSQL_OPT_SSL_CA, values[SSL_CA]},
        {MYSQL_OPT_SSL_CERT, values[SSL_CERT]},
        {MYSQL_OPT_SSL_KEY, values[SSL_KEY]},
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
    unsigned port = values[PORT] == NULL ? 0 : (unsigned)strtoul(values[PORT], NULL, 10);

    self->connection = mysql_init(NULL);
    if (self->connection == NULL || !set_options(self->connection, values))
        return weir_db_no_memory(&self->link);
    if (mysql_real_connect(self->connection, values[HOST], values[USER], values[PASSWORD],
                           values[DATABASE], port, values[SOCKET], 0) == NULL)
        return maria_fail(self, NULL);
    /* The library goes on in the clear if the server has no TLS. */
    if ((is_on(values[SSL]) || values[SSL_CA] != NULL) &&
        mysql_get_ssl_cipher(self->connection) == NULL)
        return weir_db_fail(&self->link, WEIR_DB_FAILED,
                            "TLS was asked for, and the server has none");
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
    settings list = {0};

    pthread_once(&once, start_library);
    weir_db_result result = read_address(address, &list, &link->error) == WEIR_OK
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
