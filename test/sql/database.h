/* An empty database for each test, seen through its own client library and not through weir. */
#ifndef TEST_SQL_DATABASE_H
#define TEST_SQL_DATABASE_H

#include "support/support.h"

#include <criterion/criterion.h>

typedef enum database_kind { SQLITE, POSTGRES, MARIADB } database_kind;

typedef struct database {
    database_kind kind; /* MARIADB for MySQL too */
    bool is_mysql;
    const char *name;     /* of the source and target */
    const char *place;    /* a path or URL, for `weir load` */
    const char *dsn;      /* for the sql target */
    const char *option;   /* the place, as an option in YAML */
    const char *identity; /* declares an id column that numbers itself */
    const char *key_text; /* a text type that can be unique and tells a from A */
    unsigned port;
    const char *own_name; /* of the test's schema or database */
    void *connection;
    int server_lock; /* a file that each test of the server holds a lock on */
} database;

#define DATABASE_PASSWORD "secret-of-the-tests"

database database_open(database_kind kind);
/* Starts the server if need be. Only a test with "mysql" in its name may call it: such tests are
 * left out unless WEIR_TEST_MYSQL is set. */
database database_open_mysql(void);
/* Waits until no other test uses the server, and keeps them off it until this test ends. A test
 * that restarts the server calls this first. */
void database_reserve_server(database *db);
void database_connect(database *db);
void database_disconnect(database *db);

/* Runs statements, which must succeed. Gives each row on a line, with | between values and with
 * null as NULL. Names may stand in double quotes on every database. */
char *db_run(database *db, const char *format, ...) __attribute__((format(printf, 2, 3)));
long db_count(database *db, const char *table);
/* The names of all tables, in order, one a line. */
char *db_tables(database *db);
/* The types of a table's columns, as the database names them in lower case, one a line. */
char *db_types(database *db, const char *table);
int db_socket(database *db);
/* Waits until that many sessions wait for a lock. */
void db_await_waiters(database *db, int count);

#define assert_rows(db, sql, expected) cr_assert_str_eq(db_run(db, "%s", sql), expected)

/* In a job's text, TABLE{ opens the options of the database's own source or target, with its
 * address filled in. DSN, IDENTITY and KEY_TEXT stand for the fields of those names. */
const char *job_write(const database *db, const char *name, const char *text);
#define run_job(db, text, ...) test_weir("run", job_write(db, "job.yaml", text), __VA_ARGS__)
#define STATS "--stats", "stats.json"

/* A number in the statistics file. Of several with that name, it is the first. */
long stat_of(const char *file, const char *name);
/* The `line` of each reject in rejects.jsonl, followed by a space. */
char *rejected_lines(void);
/* Writes `header` and then `format` for each number from `first` to `last`; it may use it thrice.
 * With no header it appends. */
const char *write_numbered(const char *name, const char *header, const char *format, int first,
                           int last);

test_result assert_status_at(test_result result, int status, const char *part, const char *file,
                             int line);
/* Each checks the exit status, and that standard error has `part` in it. */
#define assert_done(result, part) assert_status_at(result, 0, part, __FILE__, __LINE__)
#define assert_failed(result, part) assert_status_at(result, 1, part, __FILE__, __LINE__)
#define assert_refused(result, part) assert_status_at(result, 2, part, __FILE__, __LINE__)

#define ON_DATABASE(suite, name, opened, label) \
    Test(suite, name##_on_##label)              \
    {                                           \
        database db = opened;                   \
        suite##_##name(&db);                    \
        database_disconnect(&db);               \
    }

#define TEST_BODY(suite, name) static void suite##_##name(database *db)
#define ON_ONE(suite, name, opened, label) \
    TEST_BODY(suite, name);                \
    ON_DATABASE(suite, name, opened, label) TEST_BODY(suite, name)

/* These are followed by the test's body, which sees `db`. */
#define ON_SQLITE(suite, name) ON_ONE(suite, name, database_open(SQLITE), sqlite)
#define ON_POSTGRES(suite, name) ON_ONE(suite, name, database_open(POSTGRES), postgres)
#define ON_MARIADB(suite, name) ON_ONE(suite, name, database_open(MARIADB), mariadb)
#define ON_MYSQL(suite, name) ON_ONE(suite, name, database_open_mysql(), mysql)
#define ON_MARIADB_AND_MYSQL(suite, name) \
    ON_MARIADB(suite, name);              \
    ON_MYSQL(suite, name)
#define ON_SERVERS(suite, name) \
    ON_POSTGRES(suite, name);   \
    ON_MARIADB_AND_MYSQL(suite, name)
#define ON_ALL(suite, name) \
    ON_SQLITE(suite, name); \
    ON_SERVERS(suite, name)

#endif
