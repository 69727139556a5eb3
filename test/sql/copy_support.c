#include "copy_support.h"

#include <criterion/hooks.h>
#include <criterion/internal/ordered-set.h>
#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

static void leave_out_more_pairs(struct criterion_suite_set *suite)
{
    FOREACH_SET(struct criterion_test * test, suite->tests)
    {
        test->data->disabled |= strncmp(test->name, "more_", strlen("more_")) == 0;
    }
}

ReportHook(PRE_ALL)(struct criterion_test_set *all)
{
    if (getenv("WEIR_TEST_SEEDS") != NULL)
        return;
    FOREACH_SET(struct criterion_suite_set * suite, all->suites)
    {
        if (suite->tests != NULL && strncmp(suite->suite.name, "copy_", strlen("copy_")) == 0)
            leave_out_more_pairs(suite);
    }
}

database copy_open(const char *kind, const char *role)
{
    database db = strcmp(kind, "mysql") == 0      ? database_open_mysql()
                  : strcmp(kind, "mariadb") == 0  ? database_open(MARIADB)
                  : strcmp(kind, "postgres") == 0 ? database_open(POSTGRES)
                                                  : database_open(SQLITE);

    /* A server's address ends in the name of the test's schema. */
    database_disconnect(&db);
    db.own_name = test_format("%s_%s", db.own_name, role);
    db.place =
        db.kind == SQLITE ? test_format("%s.db", role) : test_format("%s_%s", db.place, role);
    database_connect(&db);
    return db;
}

bool db_refuses(database *db, const char *sql)
{
    if (db->kind == SQLITE) {
        db_run(db, "PRAGMA foreign_keys = ON");
        return sqlite3_exec(db->connection, sql, NULL, NULL, NULL) == SQLITE_CONSTRAINT;
    }
    if (db->kind == MARIADB)
        return mysql_query(db->connection, sql) != 0 &&
               strncmp(mysql_sqlstate(db->connection), "23", 2) == 0;

    PGresult *result = PQexec(db->connection, sql);
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    bool refused = state != NULL && strncmp(state, "23", 2) == 0;
    PQclear(result);
    return refused;
}

void db_fill(database *db, const char *table, int count)
{
    db_run(db,
           "INSERT INTO %s (id, label) WITH RECURSIVE d (n) AS (SELECT 0 UNION ALL SELECT n + 1"
           " FROM d WHERE n < 299) SELECT a.n * 300 + b.n, '%0500d' FROM d a, d b"
           " WHERE a.n * 300 + b.n < %d",
           table, 7, count);
    if (db->kind == MARIADB)
        db_run(db, "ANALYZE TABLE %s", table);
}
