/* The driver for MariaDB and MySQL. Its names start with maria_, as the client library owns
 * mariadb_. */
#ifndef MARIADB_H
#define MARIADB_H

#include <mysql.h>
#include <weir/database.h>
#include <weir/pool.h>

/* A column's type in information_schema.columns, as CREATE TABLE takes it. */
#define MARIA_TYPE_NAME                                                                          \
    "CONCAT(CONCAT_WS(' COLLATE ', column_type, collation_name), IF(data_type = 'datetime' AND " \
    "column_comment = 'UTC', ' COMMENT ''UTC''', ''))"

/* Marks a DATETIME that holds moments, which a TIMESTAMP can only from 1970 to 2038. */
#define MARIA_IN_UTC " COMMENT 'UTC'"

typedef struct maria {
    weir_db_link link;
    MYSQL *connection;
    bool is_mysql;
    bool has_tls;       /* set once it is logged in */
    uint64_t waited_ms; /* under TLS, since the server was last heard of */
    size_t max_packet;
    MYSQL_STMT *unanswered;          /* it was sent, and its answer has not been read */
    weir_buffer binds, cells, bytes; /* of the parameters that are being sent */

    struct {
        struct maria_probe *probes;
        size_t probe_count;
        weir_buffer values;
        bool is_fixed; /* for one statement */
    } zone;
} maria;

/** Room for a value that is not fetched as text. */
typedef union maria_native {
    int64_t integer;
    double real;
    MYSQL_TIME time;
} maria_native;

typedef struct maria_statement {
    MYSQL_STMT *handle;
    MYSQL_RES *description; /* NULL until it is known to give rows */
    MYSQL_BIND *columns;
    maria_native *natives;
    weir_value_type *types;        /* of the columns */
    const weir_db_output *outputs; /* of a source; else NULL */
    size_t column_count;
    weir_buffer bytes; /* of the row that was fetched */
    bool changes_rows; /* so its warnings matter even if it gives rows too */
    bool sets_zone;    /* it may change the session's time zone */
    bool is_open;      /* rows are still to come */
    bool no_arrays;    /* the server cannot run it over an array of parameters */
    bool is_proven;    /* it has run as it will again, so its answers may be left for later */
} maria_statement;

typedef enum maria_setting {
    MARIA_HOST,
    MARIA_PORT,
    MARIA_SOCKET,
    MARIA_DATABASE,
    MARIA_USER,
    MARIA_PASSWORD,
    MARIA_OPTION_FILE,
    MARIA_OPTION_GROUP,
    MARIA_SSL,
    MARIA_SSL_VERIFY,
    MARIA_SSL_CA,
    MARIA_SSL_CERT,
    MARIA_SSL_KEY,
    /* From here on, only option files give them. */
    MARIA_SSL_MODE,
    MARIA_SSL_CAPATH,
    MARIA_SSL_PASSPHRASE,
    MARIA_SSL_CIPHER,
    MARIA_SSL_CRL,
    MARIA_SSL_CRLPATH,
    MARIA_SSL_FP,
    MARIA_SSL_FP_LIST,
    MARIA_TLS_VERSION,
    MARIA_PROTOCOL,
    MARIA_CONNECT_TIMEOUT,
    MARIA_COMPRESS,
    MARIA_BIND_ADDRESS,
    MARIA_INIT_COMMAND,
    MARIA_PLUGIN_DIR,
    MARIA_DEFAULT_AUTH,
    MARIA_RESTRICTED_AUTH,
    MARIA_SERVER_PUBLIC_KEY,
    MARIA_SETTING_COUNT,
} maria_setting;

typedef struct maria_settings {
    weir_pool pool;                          /* in which the values lie */
    const char *values[MARIA_SETTING_COUNT]; /* NULL where none was given */
} maria_settings;

/** All zeros uses TLS if the server offers it. */
typedef struct maria_tls {
    bool is_off; /* whatever the other two say */
    bool is_required;
    bool verifies; /* the certificate's chain and host */
} maria_tls;

extern const weir_db_dialect maria_dialect;
WEIR_API extern const weir_db_driver weir_db_driver_entry;

/* mysql.c */
/** `rounds_twice` is for a server whose JSON parser has the flaw that json_numbers.c describes. */
const weir_db_driver *maria_driver_for_mysql(bool rounds_twice);

/* json_numbers.c */
const char *maria_vet_json_numbers(const weir_db_column *column, weir_name text);
const char *maria_vet_json_numbers_rounded_twice(const weir_db_column *column, weir_name text);

/* columns.c */
void maria_classify(const char *declared, weir_db_column *column);

/* declarations.c */

/** What a field's type is, less its name. */
weir_declaration maria_type_of(const MYSQL_FIELD *field);
weir_db_result maria_declare(weir_db_link *link, const weir_db_statement *prepared, weir_pool *pool,
                             weir_db_output *outputs);
void maria_name_type(weir_db_new_column *column, weir_buffer *sql);

/* zone.c */

/** Points `*values` at rows whose moments are the session's local times, and may take fewer rows.
 *  maria_restore_zone() follows, once they have run. */
weir_db_result maria_localize(maria *self, const weir_db_statement *prepared,
                              const weir_value **values, size_t *count);
/** Returns the statement's `result`, unless it fails itself. */
weir_db_result maria_restore_zone(maria *self, weir_db_result result);
/** For when the session's zone may have changed. */
void maria_forget_zone(maria *self);

/* address.c */

/** `list` is zeroed. The caller frees its pool, also after a failure. */
weir_status maria_read_address(const weir_db_address *address, maria_settings *list,
                               weir_error *error);
weir_status maria_check_address(const weir_db_address *address, weir_error *error);
/** MARIA_SETTING_COUNT if there is none of that name. */
maria_setting maria_setting_called(const char *name);
bool maria_is_switch(maria_setting setting);
/** Leaves `*is_on` alone if the setting was not given. */
weir_status maria_read_switch(const maria_settings *list, maria_setting setting, bool *is_on,
                              weir_error *error);

/* option_files.c */

/** Reads the file `only`, or the usual ones if that is NULL. `group` may be NULL too. */
weir_status maria_read_option_files(const char *only, const char *group, maria_settings *list,
                                    weir_error *error);

/* tls.c */

/** Changes `*tls` by what the list says, so the list that comes last wins. */
weir_status maria_choose_tls(const maria_settings *list, maria_tls *tls, weir_error *error);
/** Returns false if memory ran out. */
bool maria_set_tls(MYSQL *connection, const maria_settings *list, maria_tls tls);

/* connect.c */

/** The driver's struct. Every call from weir starts with this, so that its waits can be stopped. */
maria *maria_enter(weir_db_link *link);
weir_db_result maria_connect(weir_db_link *link, const weir_db_address *address);
void maria_disconnect(weir_db_link *link);
/** Runs a query about the session that gives one number. */
weir_db_result maria_ask_number(maria *self, const char *sql, uint64_t *number);

/* answers.c */

/** For a statement that has run: counts the rows that it changed, and checks its warnings. */
weir_db_result maria_discard_rows(maria *self, MYSQL_STMT *handle);
/** Runs a statement that is bound, and leaves its answer for maria_drain(). */
weir_db_result maria_send(maria *self, MYSQL_STMT *handle);
weir_db_result maria_drain(weir_db_link *link);

/* errors.c */

/** The last error of a statement, or of the connection if that is NULL. */
weir_db_result maria_fail(maria *self, MYSQL_STMT *statement);
/** Refuses the last statement if the server only warned of having changed a value. */
weir_db_result maria_check_warnings(maria *self);

/* parameters.c */

/** How many of the rows, perhaps none, can go to the server as one array. */
size_t maria_rows_that_fit(const maria *self, const weir_value *values, size_t width, size_t count);
/** It also reads the answer that is outstanding. */
weir_db_result maria_bind(maria *self, const weir_db_statement *prepared, const weir_value *values,
                          size_t count);

/* rows.c */

/** Gets ready to fetch from a statement that was just run. */
weir_db_result maria_open_rows(maria *self, maria_statement *statement);
weir_db_result maria_fetch(weir_db_link *link, weir_db_statement *prepared, weir_value *row,
                           bool *end);

#endif
