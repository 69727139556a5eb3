/* Reading a URL or a DSN, which the client library cannot. */
#include "mariadb.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PORT = 65535 };

static const struct {
    const char *name;
    maria_setting setting;
} names[] = {{"host", MARIA_HOST},
             {"hostname", MARIA_HOST},
             {"port", MARIA_PORT},
             {"socket", MARIA_SOCKET},
             {"", MARIA_DATABASE},
             {"database", MARIA_DATABASE},
             {"dbname", MARIA_DATABASE},
             {"db", MARIA_DATABASE},
             {"user", MARIA_USER},
             {"password", MARIA_PASSWORD},
             {"read_default_file", MARIA_OPTION_FILE},
             {"read_default_group", MARIA_OPTION_GROUP},
             {"ssl", MARIA_SSL},
             {"ssl_verify_server_cert", MARIA_SSL_VERIFY},
             {"ssl_ca", MARIA_SSL_CA},
             {"ssl_ca_file", MARIA_SSL_CA},
             {"ssl_cert", MARIA_SSL_CERT},
             {"ssl_client_cert", MARIA_SSL_CERT},
             {"ssl_key", MARIA_SSL_KEY},
             {"ssl_client_key", MARIA_SSL_KEY},
             {"ssl_enforce", MARIA_SSL},
             {"ssl_mode", MARIA_SSL_MODE},
             {"ssl_capath", MARIA_SSL_CAPATH},
             {"ssl_passphrase", MARIA_SSL_PASSPHRASE},
             {"ssl_cipher", MARIA_SSL_CIPHER},
             {"ssl_crl", MARIA_SSL_CRL},
             {"ssl_crlpath", MARIA_SSL_CRLPATH},
             {"ssl_fp", MARIA_SSL_FP},
             {"ssl_fp_list", MARIA_SSL_FP_LIST},
             {"ssl_fplist", MARIA_SSL_FP_LIST},
             {"tls_version", MARIA_TLS_VERSION},
             {"tls_enforce", MARIA_SSL},
             {"tls_verify_peer", MARIA_SSL_VERIFY},
             {"tls_ca", MARIA_SSL_CA},
             {"tls_capath", MARIA_SSL_CAPATH},
             {"tls_cert", MARIA_SSL_CERT},
             {"tls_key", MARIA_SSL_KEY},
             {"tls_fp", MARIA_SSL_FP},
             {"tls_fplist", MARIA_SSL_FP_LIST},
             {"protocol", MARIA_PROTOCOL},
             {"connect_timeout", MARIA_CONNECT_TIMEOUT},
             {"compress", MARIA_COMPRESS},
             {"bind_address", MARIA_BIND_ADDRESS},
             {"init_command", MARIA_INIT_COMMAND},
             {"plugin_dir", MARIA_PLUGIN_DIR},
             {"default_auth", MARIA_DEFAULT_AUTH},
             {"restricted_auth", MARIA_RESTRICTED_AUTH},
             {"server_public_key", MARIA_SERVER_PUBLIC_KEY}};

maria_setting maria_setting_called(const char *name)
{
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i].name) == 0)
            return names[i].setting;
    }
    return MARIA_SETTING_COUNT;
}

bool maria_is_switch(maria_setting setting)
{
    return setting == MARIA_SSL || setting == MARIA_SSL_VERIFY || setting == MARIA_COMPRESS;
}

weir_status maria_read_switch(const maria_settings *list, maria_setting setting, bool *is_on,
                              weir_error *error)
{
    static const char *const words[] = {"0", "1", "off", "on", "false", "true", "no", "yes"};
    const char *value = list->values[setting];
    size_t at = 0;

    if (value == NULL)
        return WEIR_OK;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(value, words[i]) == 0) {
            *is_on = i % 2 == 1;
            return WEIR_OK;
        }
    }
    while (names[at].setting != setting)
        at++;
    return weir_error_set(error, WEIR_INVALID, "%s must be on or off", names[at].name);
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

static bool set(maria_settings *list, const char *key, const char *value)
{
    if (strncmp(key, "mysql_", strlen("mysql_")) == 0 ||
        strncmp(key, "mariadb_", strlen("mariadb_")) == 0)
        key = strchr(key, '_') + 1;

    maria_setting setting = maria_setting_called(key);
    if (setting >= MARIA_SSL_MODE)
        return false;
    list->values[setting] = value;
    return true;
}

/* Reads [user[:password]@][host][:port][/database] and returns the query after it, or NULL. */
static char *read_url(maria_settings *list, char *rest)
{
    char *path = strsep(&rest, "?"), *host = strsep(&path, "/");

    if (strchr(host, '@') != NULL) {
        char *password = strsep(&host, "@");
        list->values[MARIA_USER] = unescape(strsep(&password, ":"));
        list->values[MARIA_PASSWORD] = unescape(password);
    }
    char *port = host;
    if (*host == '[') {
        port = host + 1;
        host = strsep(&port, "]");
    }
    strsep(&port, ":");
    list->values[MARIA_HOST] = unescape(host);
    list->values[MARIA_PORT] = unescape(port);
    list->values[MARIA_DATABASE] = unescape(path);
    return rest;
}

/* No message quotes the address, which may hold a password. */
weir_status maria_read_address(const weir_db_address *address, maria_settings *list,
                               weir_error *error)
{
    const char *key;
    char *value, *rest = weir_pool_text(&list->pool, address->place, strlen(address->place));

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
    list->values[MARIA_USER] = address->user == NULL ? list->values[MARIA_USER] : address->user;
    list->values[MARIA_PASSWORD] =
        address->pass == NULL ? list->values[MARIA_PASSWORD] : address->pass;

    const char *port = list->values[MARIA_PORT];
    if (port != NULL &&
        (port[strspn(port, "0123456789")] != '\0' || strtoul(port, NULL, 10) > MAX_PORT))
        return weir_error_set(error, WEIR_INVALID, "the address's port is not a number up to %d",
                              MAX_PORT);
    return WEIR_OK;
}

weir_status maria_check_address(const weir_db_address *address, weir_error *error)
{
    maria_settings list = {0};
    weir_status status = maria_read_address(address, &list, error);

    if (status == WEIR_OK)
        status = maria_choose_tls(&list, &(maria_tls){0}, error);
    weir_pool_free(&list.pool);
    return status;
}
