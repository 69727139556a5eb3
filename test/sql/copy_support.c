#include "copy_support.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>
#include <string.h>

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
