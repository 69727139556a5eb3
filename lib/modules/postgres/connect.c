/* Connecting. libpq itself reads PGPASSWORD, .pgpass, services and the TLS settings. */
#include "postgres.h"

#include <stdlib.h>
#include <string.h>

typedef struct settings {
    weir_buffer keys, values, text;
} settings;

static void set(settings *list, const char *key, const char *value)
{
    weir_buffer_append(&list->keys, &key, sizeof key);
    weir_buffer_append(&list->values, &value, sizeof value);
}

static void free_settings(settings *list)
{
    weir_buffer_free(&list->keys);
    weir_buffer_free(&list->values);
    weir_buffer_free(&list->text);
}

/* A DSN's settings become libpq's own, with each value in quotes. */
static void translate_dsn(char *rest, weir_buffer *out)
{
    const char *key;
    char *value;

    weir_buffer_printf(out, "%s", "");
    while (weir_db_next_setting(&rest, ';', &key, &value)) {
        bool is_name = *key == '\0' || strcmp(key, "database") == 0 || strcmp(key, "db") == 0;

        weir_buffer_printf(out, "%s='", is_name ? "dbname" : key);
        for (; *value != '\0'; value++)
            weir_buffer_printf(out, *value == '\'' || *value == '\\' ? "\\%c" : "%c", *value);
        weir_buffer_printf(out, "' ");
    }
}

static bool write_place(const weir_db_address *address, weir_buffer *out)
{
    char *copy = address->is_url ? NULL : strdup(address->place);

    if (address->is_url)
        weir_buffer_printf(out, "postgresql%s", strchr(address->place, ':'));
    else if (copy != NULL)
        translate_dsn(copy, out);
    free(copy);
    return out->data != NULL && !out->failed;
}

weir_status postgres_check_address(const weir_db_address *address, weir_error *error)
{
    weir_buffer place = {0};
    bool written = write_place(address, &place);
    PQconninfoOption *parsed = written ? PQconninfoParse(place.data, NULL) : NULL;

    weir_buffer_free(&place);
    PQconninfoFree(parsed);
    if (!written)
        return weir_error_no_memory(error);
    /* libpq's own message would quote the text, password and all. */
    return parsed == NULL
               ? weir_error_set(error, WEIR_INVALID,
                                "libpq cannot read this address: look for an unknown "
                                "setting, or a %% that is not followed by two hex digits")
               : WEIR_OK;
}

static void ignore_notice(void *arg, const PGresult *notice)
{
    (void)arg, (void)notice;
}

weir_db_result postgres_connect(weir_db_link *link, const weir_db_address *address)
{
    postgres *self = (postgres *)link;
    settings list = {0};
    bool written = write_place(address, &list.text);

    /* Later settings win. */
    if (getenv("PGCONNECT_TIMEOUT") == NULL)
        set(&list, "connect_timeout", "30");
    set(&list, "fallback_application_name", "weir");
    set(&list, "dbname", list.text.data);
    set(&list, "user", address->user);
    set(&list, "password", address->pass);
    set(&list, "client_encoding", "UTF8");
    set(&list, NULL, NULL);
    if (written && !list.keys.failed && !list.values.failed)
        self->connection =
            PQconnectdbParams((const char **)list.keys.data, (const char **)list.values.data, 1);
    free_settings(&list);

    if (self->connection == NULL)
        return weir_db_no_memory(link);
    if (PQstatus(self->connection) != CONNECTION_OK || PQsetnonblocking(self->connection, 1) != 0)
        return postgres_fail(self);
    PQsetNoticeReceiver(self->connection, ignore_notice, NULL);

    /* These choose how values are printed, and not how they are read. */
    if (!PQsendQuery(
            self->connection,
            address->read_only
                ? "SET DateStyle = ISO; SET extra_float_digits = 3; SET bytea_output = hex;"
                  " SET default_transaction_read_only = on"
                : "SET DateStyle = ISO; SET extra_float_digits = 3; SET bytea_output = hex"))
        return postgres_fail(self);
    return postgres_finish(self, NULL);
}

void postgres_disconnect(weir_db_link *link)
{
    postgres *self = (postgres *)link;

    /* A server that waits for a lock does not notice that its client has gone. */
    if (PQtransactionStatus(self->connection) == PQTRANS_ACTIVE) {
        PGcancel *cancel = PQgetCancel(self->connection);
        char unused[1];
        PQcancel(cancel, unused, sizeof unused);
        PQfreeCancel(cancel);
    }
    PQclear(self->row);
    PQfinish(self->connection);
    weir_buffer_free(&self->bytes);
    weir_buffer_free(&self->pointers);
}
