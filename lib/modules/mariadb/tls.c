/* Deciding how much TLS a connection must have, and holding the client library to that. */
#include "mariadb.h"

#include <string.h>
#include <strings.h>

static bool has_authority(const char *const *values)
{
    return values[MARIA_SSL_CA] != NULL || values[MARIA_SSL_CAPATH] != NULL;
}

static bool names_a_certificate(const char *const *values)
{
    return has_authority(values) || values[MARIA_SSL_CERT] != NULL ||
           values[MARIA_SSL_KEY] != NULL || values[MARIA_SSL_FP] != NULL ||
           values[MARIA_SSL_FP_LIST] != NULL;
}

/* MySQL's option files have this in place of the two switches. */
static weir_status apply_mode(const char *mode, maria_tls *tls, weir_error *error)
{
    static const struct {
        const char *name;
        maria_tls tls;
    } modes[] = {{"disabled", {.is_off = true}},
                 {"preferred", {0}},
                 {"required", {.is_required = true}},
                 {"verify_ca", {.verifies = true}},
                 {"verify_identity", {.verifies = true}}};

    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (strcasecmp(mode, modes[i].name) == 0) {
            *tls = modes[i].tls;
            return WEIR_OK;
        }
    }
    return weir_error_set(
        error, WEIR_INVALID,
        "ssl-mode is disabled, preferred, required, verify_ca or verify_identity");
}

weir_status maria_choose_tls(const maria_settings *list, maria_tls *tls, weir_error *error)
{
    const char *const *values = list->values;
    bool is_on = false;
    weir_status status =
        values[MARIA_SSL_MODE] == NULL ? WEIR_OK : apply_mode(values[MARIA_SSL_MODE], tls, error);

    tls->verifies |= has_authority(values);
    if (status == WEIR_OK)
        status = maria_read_switch(list, MARIA_SSL_VERIFY, &tls->verifies, error);
    if (status == WEIR_OK)
        status = maria_read_switch(list, MARIA_SSL, &is_on, error);

    bool asks =
        is_on || names_a_certificate(values) || (values[MARIA_SSL_VERIFY] != NULL && tls->verifies);
    tls->is_required |= asks || tls->verifies;
    if (values[MARIA_SSL] != NULL)
        tls->is_off = !is_on;
    else if (asks)
        tls->is_off = false;
    return status;
}

#if MARIADB_PACKAGE_VERSION_ID >= 30404
/* The library's hook is given only a private structure. It runs in the thread that connects. */
static _Thread_local const MYSQL *connecting;

static int has_faulty_chain(void *session, unsigned checks)
{
    (void)session, (void)checks;
    return connecting->net.tls_verify_status != MARIADB_TLS_VERIFY_OK;
}

/* Connector/C 3.4 has no switch that checks the authority and not the host's name, so a hook takes
 * the place of its check. With OpenSSL, the handshake has by then noted each fault of the chain: an
 * unknown signer, a wrong date or a revocation. With another TLS library it has not, so the whole
 * check stays. So it does for a fingerprint, with which no name is compared anyway. */
static bool accept_any_host(MYSQL *connection, const char *const *values)
{
    const char *library = NULL;

    if (values[MARIA_SSL_FP] != NULL || values[MARIA_SSL_FP_LIST] != NULL ||
        mariadb_get_infov(connection, MARIADB_TLS_LIBRARY, &library) != 0 || library == NULL ||
        strstr(library, "OpenSSL") == NULL)
        return true;
    connecting = connection;
    return mysql_optionsv(connection, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, has_faulty_chain) == 0;
}
#else
static bool accept_any_host(MYSQL *connection, const char *const *values)
{
    (void)connection, (void)values;
    return true;
}
#endif

/* Both switches are always set, since Connector/C 3.4 verifies by default and 3.3 does not. Any of
 * the other options would turn TLS on. */
bool maria_set_tls(MYSQL *connection, const maria_settings *list, maria_tls tls)
{
    static const struct {
        maria_setting setting;
        enum mysql_option option;
    } options[] = {{MARIA_SSL_CA, MYSQL_OPT_SSL_CA},
                   {MARIA_SSL_CAPATH, MYSQL_OPT_SSL_CAPATH},
                   {MARIA_SSL_CERT, MYSQL_OPT_SSL_CERT},
                   {MARIA_SSL_KEY, MYSQL_OPT_SSL_KEY},
                   {MARIA_SSL_PASSPHRASE, MARIADB_OPT_TLS_PASSPHRASE},
                   {MARIA_SSL_CIPHER, MYSQL_OPT_SSL_CIPHER},
                   {MARIA_SSL_CRL, MYSQL_OPT_SSL_CRL},
                   {MARIA_SSL_CRLPATH, MYSQL_OPT_SSL_CRLPATH},
                   {MARIA_SSL_FP, MARIADB_OPT_TLS_PEER_FP},
                   {MARIA_SSL_FP_LIST, MARIADB_OPT_TLS_PEER_FP_LIST},
                   {MARIA_TLS_VERSION, MARIADB_OPT_TLS_VERSION}};
    my_bool uses = (my_bool)!tls.is_off, verifies = (my_bool)(!tls.is_off && tls.verifies);

    for (size_t i = 0; i < sizeof options / sizeof *options && uses; i++) {
        const char *value = list->values[options[i].setting];
        if (value != NULL && mysql_optionsv(connection, options[i].option, value) != 0)
            return false;
    }
    if (uses && !verifies && has_authority(list->values) &&
        !accept_any_host(connection, list->values))
        return false;
    return mysql_optionsv(connection, MYSQL_OPT_SSL_ENFORCE, &uses) == 0 &&
           mysql_optionsv(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies) == 0;
}
