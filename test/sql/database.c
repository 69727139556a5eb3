#include "database.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

static void ignore_notice(void *arg, const char *message)
{
    (void)arg, (void)message;
}

void database_connect(database *db)
{
    if (db->kind == SQLITE) {
        cr_assert_eq(sqlite3_open(db->place, (sqlite3 **)&db->connection), SQLITE_OK);
        sqlite3_busy_timeout(db->connection, 30000);
    } else if (db->kind == POSTGRES) {
        db->connection = PQconnectdb(db->place);
        cr_assert_eq(PQstatus(db->connection), CONNECTION_OK, "%s", PQerrorMessage(db->connection));
        PQsetNoticeProcessor(db->connection, ignore_notice, NULL);
        db_run(db, "CREATE SCHEMA IF NOT EXISTS %s; SET TimeZone = UTC; SET client_encoding = UTF8",
               db->own_name);
    } else {
        db->connection = mysql_init(NULL);
        cr_assert_not_null(mysql_real_connect(db->connection, "127.0.0.1",
                                              db->is_mysql ? "admin" : "weir", DATABASE_PASSWORD,
                                              NULL, db->port, NULL, CLIENT_MULTI_STATEMENTS),
                           "%s", mysql_error(db->connection));
        db_run(db, "SET NAMES utf8mb4, sql_mode = 'ANSI,STRICT_ALL_TABLES', time_zone = '+00:00'");
        /* On MySQL even IF NOT EXISTS would wait for the test's open transactions. */
        if (mysql_select_db(db->connection, db->own_name) != 0)
            db_run(db, "CREATE DATABASE %1$s; USE %1$s", db->own_name);
    }
}

void database_disconnect(database *db)
{
    if (db->kind == SQLITE)
        sqlite3_close(db->connection);
    else if (db->kind == POSTGRES)
        PQfinish(db->connection);
    else if (db->connection != NULL)
        mysql_close(db->connection);
    db->connection = NULL;
}

static database open_empty(database db)
{
    test_folder();
    db.own_name = test_format("test_%ld_%ld", (long)getpid(), (long)time(NULL));
    if (db.kind == SQLITE) {
        db.place = "test.db";
        db.dsn = "dbi:SQLite:dbname=test.db";
    } else {
        const char *stem = test_format("%s/%s", getenv("WEIR_TEST_SERVERS"), db.name);
        db.server_lock = open(test_format("%s.port", stem), O_RDONLY | O_CLOEXEC);
        cr_assert_eq(flock(db.server_lock, LOCK_SH), 0);

        const char *url = strtok(test_read(test_format("%s.url", stem), NULL), "\n");
        db.port = (unsigned)strtoul(test_read(test_format("%s.port", stem), NULL), NULL, 10);
        db.place = db.dsn = test_format(
            "%s%s%s", url, db.kind == POSTGRES ? "postgres?options=-csearch_path%3D" : "",
            db.own_name);
    }
    db.option = test_format("%s: '%s'", db.kind == SQLITE ? "path" : "url", db.place);
    /* A SQLite file is left to be made by whoever first needs it. */
    if (db.kind != SQLITE)
        database_connect(&db);
    return db;
}

database database_open(database_kind kind)
{
    static const database kinds[] = {
        {SQLITE, .name = "sqlite", .identity = "INTEGER PRIMARY KEY", .key_text = "TEXT"},
        {POSTGRES, .name = "postgres",
         .identity = "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY", .key_text = "text"},
        {MARIADB, .name = "mariadb", .identity = "BIGINT AUTO_INCREMENT PRIMARY KEY",
         .key_text = "VARCHAR(255) COLLATE utf8mb4_nopad_bin"}};

    return open_empty(kinds[kind]);
}

void database_reserve_server(database *db)
{
    /* The shared lock is given up during the wait, so another test may restart the server. */
    database_disconnect(db);
    cr_assert_eq(flock(db->server_lock, LOCK_EX), 0);
    database_connect(db);
}

database database_open_mysql(void)
{
    assert_done(test_run(SERVERS_SCRIPT, "add", "mysql"), "");
    return open_empty((database){MARIADB, .is_mysql = true, .name = "mysql",
                                 .identity = "BIGINT AUTO_INCREMENT PRIMARY KEY",
                                 .key_text = "VARCHAR(255) COLLATE utf8mb4_0900_bin"});
}

static int print_row(void *out, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        fprintf(out, "%s%c", values[i] == NULL ? "NULL" : values[i], i + 1 < count ? '|' : '\n');
    return 0;
}

static void run_on_postgres(PGconn *connection, const char *sql, FILE *out)
{
    PGresult *result = PQexec(connection, sql);
    ExecStatusType status = PQresultStatus(result);

    cr_assert(status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK, "%s: %s", sql,
              PQerrorMessage(connection));
    for (int row = 0; row < PQntuples(result); row++) {
        for (int i = 0; i < PQnfields(result); i++)
            fprintf(out, "%s%c", PQgetisnull(result, row, i) ? "NULL" : PQgetvalue(result, row, i),
                    i + 1 < PQnfields(result) ? '|' : '\n');
    }
    PQclear(result);
}

static void run_on_mariadb(MYSQL *connection, const char *sql, FILE *out)
{
    int more = mysql_query(connection, sql);

    for (; more == 0; more = mysql_next_result(connection)) {
        MYSQL_RES *result = mysql_store_result(connection);
        for (MYSQL_ROW row; result != NULL && (row = mysql_fetch_row(result)) != NULL;)
            print_row(out, (int)mysql_num_fields(result), row, NULL);
        mysql_free_result(result);
    }
    cr_assert_eq(mysql_errno(connection), 0, "%s: %s", sql, mysql_error(connection));
}

char *db_run(database *db, const char *format, ...)
{
    char *sql, *rows;
    size_t size;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&sql, format, arguments);
    va_end(arguments);
    FILE *out = open_memstream(&rows, &size);
    cr_assert(length >= 0 && out != NULL);

    if (db->connection == NULL)
        database_connect(db);
    if (db->kind == SQLITE)
        cr_assert_eq(sqlite3_exec(db->connection, sql, print_row, out, NULL), SQLITE_OK, "%s: %s",
                     sql, sqlite3_errmsg(db->connection));
    else if (db->kind == POSTGRES)
        run_on_postgres(db->connection, sql, out);
    else
        run_on_mariadb(db->connection, sql, out);
    free(sql);
    cr_assert_eq(fclose(out), 0);
    return test_keep(rows);
}

long db_count(database *db, const char *table)
{
    return strtol(db_run(db, "SELECT count(*) FROM %s", table), NULL, 10);
}

char *db_tables(database *db)
{
    if (db->kind == SQLITE)
        return db_run(db, "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY 1");
    return db_run(db,
                  "SELECT table_name FROM information_schema.tables WHERE table_schema = '%s'"
                  " AND table_type = 'BASE TABLE' ORDER BY 1",
                  db->own_name);
}

char *db_types(database *db, const char *table)
{
    if (db->kind == SQLITE)
        return db_run(db, "SELECT lower(type) FROM pragma_table_info('%s')", table);
    return db_run(db,
                  "SELECT data_type FROM information_schema.columns WHERE table_schema = '%s'"
                  " AND table_name = '%s' ORDER BY ordinal_position",
                  db->own_name, table);
}

void db_await_waiters(database *db, int count)
{
    const char *waiters =
        db->kind == POSTGRES ? "SELECT count(*) FROM pg_locks WHERE NOT granted"
        : db->is_mysql
            ? "SELECT count(DISTINCT requesting_thread_id) FROM performance_schema.data_lock_waits"
            : "SELECT variable_value FROM information_schema.global_status"
              " WHERE variable_name = 'INNODB_ROW_LOCK_CURRENT_WAITS'";

    while (strtol(db_run(db, "%s", waiters), NULL, 10) < count)
        usleep(5000);
}

int db_socket(database *db)
{
    return db->kind == POSTGRES ? PQsocket(db->connection) : mysql_get_socket(db->connection);
}
