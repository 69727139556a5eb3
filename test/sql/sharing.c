/* Targets of one document in one database. */
#include "database.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

TestSuite(sharing, .timeout = 120);

#define SOURCE "source: {csv: in.csv}\n"
#define REJECTS "rejects: rejects.jsonl\n"
#define FAMILY(more)                                          \
    SOURCE "targets:\n  - {TABLE{table: parent, " more "}}\n" \
           "  - {TABLE{table: child, " more "}}\n"
#define INSERT_INTO(table, more)                                             \
    "  - sql:\n      dsn: DSN\n      queries: INSERT INTO " table " VALUES " \
    "($log->{id})\n" more

static void make_family(database *db, const char *child_rule, int records)
{
    db_run(db,
           "CREATE TABLE parent (id INTEGER PRIMARY KEY);"
           "CREATE TABLE child (id INTEGER, FOREIGN KEY (id) REFERENCES parent (id) %s)",
           child_rule);
    write_numbered("in.csv", "id\n", "%d\n", 1, records);
}

static void assert_family(database *db, long parents, long children)
{
    cr_assert_eq(db_count(db, "parent"), parents);
    cr_assert_eq(db_count(db, "child"), children);
    assert_rows(db, "SELECT count(*) - count(DISTINCT id) FROM child", "0\n");
}

/* The same database, by another way of writing its address. */
static const char *respelled(const database *db)
{
    if (db->kind == SQLITE)
        return test_format("dbi:SQLite:dbname=%s/./test.db", test_folder());
    return test_format(db->kind == POSTGRES
                           ? "dbi:Pg:host=localhost;port=%u;user=weir;password=%s;dbname=postgres;"
                             "options=-csearch_path=%s"
                           : "dbi:mysql:host=127.0.0.1;port=%u;user=weir;password=%s;database=%s",
                       db->port, DATABASE_PASSWORD, db->own_name);
}

ON_ALL(sharing, parents_and_children_load_together)
{
    make_family(db, "", 5000);
    assert_done(run_job(db, FAMILY("mode: create"), STATS), "");
    assert_family(db, 5000, 5000);
}

ON_ALL(sharing, the_address_may_be_spelled_in_any_way)
{
    make_family(db, "", 3);
    assert_done(run_job(db,
                        test_format(SOURCE "targets:\n  - {TABLE{table: parent}}\n  - sql:\n"
                                           "      dsn: '%s'\n      commit_every: 1\n"
                                           "      queries: INSERT INTO child VALUES ($log->{id})\n",
                                    respelled(db)),
                        STATS),
                "is loaded in one transaction");
    assert_family(db, 3, 3);
}

ON_ALL(sharing, a_failure_keeps_nothing_of_any_target)
{
    make_family(db, ", CHECK (id < 4000)", 5000);
    assert_failed(run_job(db, FAMILY("mode: append") "  - {TABLE{table: fresh}}\n", STATS),
                  "in.csv:4001");
    assert_family(db, 0, 0);
    cr_assert_str_eq(db_tables(db), "child\nparent\n");
}

/* On MariaDB, making the later tables would commit what the first target has deleted. */
ON_ALL(sharing, new_tables_commit_nothing_early)
{
    const char *job = SOURCE "validate: read == 4\n"
                             "targets:\n  - {TABLE{table: parent, mode: replace}}\n"
                             "  - {TABLE{table: fresh}}\n" INSERT_INTO(
                                 "own", "      initialize:\n"
                                        "        - CREATE TABLE IF NOT EXISTS own (id INTEGER)\n"
                                        "        - DELETE FROM child\n");

    make_family(db, "", 3);
    db_run(db, "INSERT INTO parent VALUES (9)");
    assert_failed(run_job(db, job, STATS), "read == 4");
    assert_rows(db, "SELECT * FROM parent", "9\n");
    cr_assert_null(strstr(db_tables(db), "fresh"));

    write_numbered("in.csv", "id\n", "%d\n", 1, 4);
    assert_done(run_job(db, job, STATS), "");
    assert_family(db, 4, 0);
    cr_assert_eq(db_count(db, "fresh"), 4);
    cr_assert_eq(db_count(db, "own"), 4);
}

ON_ALL(sharing, parents_and_children_are_replaced_together)
{
    make_family(db, "", 3);
    db_run(db, "INSERT INTO parent VALUES (1), (9); INSERT INTO child VALUES (1), (9)");
    assert_failed(run_job(db, FAMILY("mode: replace") "validate: read == 0\n", STATS), "read == 0");
    assert_family(db, 2, 2);
    assert_done(run_job(db, FAMILY("mode: replace"), STATS), "");
    assert_rows(db, "SELECT * FROM child ORDER BY 1", "1\n2\n3\n");
    assert_family(db, 3, 3);

    write_numbered("in.csv", "id\n", "%d\n", 3, 4);
    assert_done(run_job(db, FAMILY("mode: upsert, key: id, missing: delete"), STATS), "");
    assert_family(db, 2, 2);
}

ON_POSTGRES(sharing, rows_that_others_refer_to_are_swapped_in_the_shared_transaction)
{
    const char *job = SOURCE "targets:\n  - {TABLE{table: fresh}}\n"
                             "  - {TABLE{table: parent, mode: replace}}\n";

    make_family(db, "", 3);
    db_run(db, "INSERT INTO parent VALUES (1), (9); INSERT INTO child VALUES (1)");
    assert_failed(run_job(db, test_format("%svalidate: read == 0\n", job), STATS), "read == 0");
    cr_assert_str_eq(db_tables(db), "child\nparent\n");
    assert_family(db, 2, 1);
    assert_done(run_job(db, job, STATS), "");
    cr_assert_str_eq(db_tables(db), "child\nfresh\nparent\n");
    assert_family(db, 3, 1);
}

ON_ALL(sharing, a_record_that_one_target_refused_counts_as_rejected)
{
    make_family(db, ", CHECK (id <> 2)", 4);
    db_run(db, "INSERT INTO parent VALUES (2), (3)");
    const char *job = FAMILY("mode: append") "  - csv: copy.csv\n" REJECTS;

    assert_failed(run_job(db, test_format("%svalidate: rejected == 0\n", job), STATS),
                  "rejected == 0");
    assert_done(run_job(db, job, STATS), "4 read, 2 written, 2 rejected");
    assert_family(db, 4, 3);
}

ON_ALL(sharing, steps_keep_parents_and_children_level)
{
    make_family(db, ", CHECK (id < 9000)", 8999);
    write_numbered("in.csv", NULL, "%d\n", 9000, 9000);
    assert_failed(run_job(db, FAMILY("mode: append, commit_every: 100"), STATS), "in.csv:9001");

    long kept = db_count(db, "parent");
    cr_assert(kept > 0 && kept < 8999);
    assert_family(db, kept, kept);
    assert_done(run_job(db, FAMILY("mode: append, commit_every: 100") REJECTS, STATS), "");
    assert_family(db, 9000, 8999);
}

/* The commit names no row, so the step is applied again record by record. */
static void refuse_at_commit(database *db)
{
    db_run(db, "CREATE TABLE known (id INTEGER PRIMARY KEY); INSERT INTO known VALUES (1), (3)");
    make_family(db, ", FOREIGN KEY (id) REFERENCES known (id) DEFERRABLE INITIALLY DEFERRED", 3);
    assert_done(run_job(db, FAMILY("mode: append, commit_every: 2") REJECTS, STATS),
                "3 read, 2 written, 1 rejected");
    assert_rows(db, "SELECT * FROM parent ORDER BY 1", "1\n3\n");
    assert_family(db, 2, 2);
}

ON_SQLITE(sharing, a_record_that_the_commit_refuses_is_rejected_once)
{
    refuse_at_commit(db);
}

ON_POSTGRES(sharing, a_record_that_the_servers_commit_refuses_is_rejected_once)
{
    refuse_at_commit(db);
}

/* Starts a load that stops at the child of record 8000, for a lock that the test holds. */
static test_process start_held_load(database *db, const char *job)
{
    make_family(db, ", UNIQUE (id)", 9000);
    db_run(db, db->kind == POSTGRES ? "BEGIN; SET LOCAL session_replication_role = replica"
                                    : "BEGIN; SET foreign_key_checks = 0");
    db_run(db, "INSERT INTO child (id) VALUES (8000)");
    test_process process = test_weir_start("run", job_write(db, "job.yaml", job), STATS);
    const char *waiting = db->kind == POSTGRES
                              ? "SELECT count(*) FROM pg_locks WHERE NOT granted"
                                " AND pg_backend_pid() = ANY (pg_blocking_pids(pid))"
                          : db->is_mysql ? "SELECT count(*) FROM performance_schema.data_lock_waits"
                                         : "SELECT count(*) FROM information_schema.processlist"
                                           " WHERE db = DATABASE() AND info LIKE 'INSERT%child%'"
                                           " AND time_ms > 300";
    while (strcmp(db_run(db, "%s", waiting), "0\n") == 0)
        usleep(5000);
    return process;
}

ON_SERVERS(sharing, a_kill_keeps_parents_and_children_level)
{
    test_process process = start_held_load(db, FAMILY("mode: append, commit_every: 100"));

    kill(process.pid, SIGKILL);
    test_wait(process);
    db_run(db, "ROLLBACK");
    long kept = db_count(db, "child");
    cr_assert(kept > 0 && kept < 8000);
    assert_family(db, kept, kept);
    assert_done(test_weir("run", "job.yaml"), "");
    assert_family(db, 9000, 9000);
}

static void cut_connection(database *db, const char *job)
{
    test_process process = start_held_load(db, job);

    if (db->kind == POSTGRES)
        db_run(db, "SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE NOT granted"
                   " AND pg_backend_pid() = ANY (pg_blocking_pids(pid))");
    else
        db_run(db, "KILL %s",
               db_run(db, "SELECT id FROM information_schema.processlist"
                          " WHERE db = DATABASE() AND id <> CONNECTION_ID()"));
    db_run(db, "ROLLBACK");
    assert_done(test_wait(process), "9,000 written");
    assert_family(db, 9000, 9000);
    test_assert_contains(test_read("stats.json", NULL), "\"retries\": 1");
}

ON_SERVERS(sharing, one_transaction_is_replayed_after_a_lost_connection)
{
    cut_connection(db, FAMILY("mode: append"));
}

ON_SERVERS(sharing, a_step_is_replayed_after_a_lost_connection)
{
    cut_connection(db, FAMILY("mode: append, commit_every: 100"));
}

static void *update_first_counter(void *arg)
{
    const char *sql = "UPDATE counter SET n = n + 10 WHERE id = 1";
    const database *db = arg;

    if (db->kind == POSTGRES)
        PQclear(PQexec(db->connection, sql));
    else
        mysql_query(db->connection, sql);
    return NULL;
}

/* The test changes many rows, so that MariaDB picks the load as its victim. PostgreSQL picks the
 * session that looks for a deadlock first. */
ON_SERVERS(sharing, a_deadlock_replays_every_target)
{
    make_family(db, "", 3);
    db_run(db,
           "CREATE TABLE counter (id INTEGER PRIMARY KEY, n INTEGER);"
           "INSERT INTO counter VALUES (1, 0), (2, 0), (3, 0); CREATE TABLE weight (n INTEGER)");
    db_run(db, db->kind == POSTGRES ? "BEGIN; SET deadlock_timeout = '1min'"
                                    : "BEGIN; INSERT INTO weight WITH RECURSIVE s (n) AS (SELECT 1"
                                      " UNION SELECT n + 1 FROM s WHERE n < 999) SELECT n FROM s");
    db_run(db, "UPDATE counter SET n = 10 WHERE id = 2");

    database other = *db;
    database_connect(&other);
    db_run(&other, "BEGIN; UPDATE counter SET n = 0 WHERE id = 3");
    test_write("in.csv", "id\n1\n3\n2\n");
    test_process process = test_weir_start(
        "run",
        job_write(db, "job.yaml",
                  FAMILY("mode: append") "  - sql:\n      dsn: DSN\n      queries: UPDATE counter "
                                         "SET n = n + 1 WHERE id = $log->{id}\n"),
        STATS);
    db_await_waiters(db, 1);

    /* The load holds row 1 and waits for row 3. It closes the circle when it goes on to row 2. */
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, update_first_counter, db), 0);
    db_await_waiters(&other, 2);
    db_run(&other, "COMMIT");
    pthread_join(thread, NULL);
    db_run(db, "COMMIT");
    assert_done(test_wait(process), "3 written");
    assert_family(db, 3, 3);
    assert_rows(db, "SELECT n FROM counter ORDER BY id", "11\n11\n1\n");
    test_assert_contains(test_read("stats.json", NULL), "\"retries\": 1");
    database_disconnect(&other);
}

ON_SERVERS(sharing, each_target_keeps_its_own_schema)
{
    const char *other = test_format("%s_b", db->own_name);

    db_run(db,
           "CREATE SCHEMA %1$s; CREATE TABLE parent (id INTEGER PRIMARY KEY);"
           "CREATE TABLE %1$s.parent (id INTEGER, FOREIGN KEY (id) REFERENCES %2$s.parent (id));"
           "CREATE TABLE %1$s.child (id INTEGER); CREATE TABLE child (id INTEGER)",
           other, db->own_name);
    write_numbered("in.csv", "id\n", "%d\n", 1, 5000);
    assert_done(
        run_job(db,
                test_format(
                    SOURCE "targets:\n" INSERT_INTO(
                        "child",
                        "      initialize: %s %s\n") "  - {TABLE{table: parent}}\n"
                                                     "  - {%s: {url: '%s_b', table: parent}}\n",
                    db->kind == POSTGRES ? "SET search_path =" : "USE", other, db->name, db->place),
                STATS),
        "");
    assert_family(db, 5000, 0);
    cr_assert_eq(db_count(db, test_format("%s.parent", other)), 5000);
    cr_assert_eq(db_count(db, test_format("%s.child", other)), 5000);
}

ON_SERVERS(sharing, targets_keep_their_own_temporary_tables)
{
    const char *target =
        "  - sql:\n      dsn: DSN\n"
        "      initialize: CREATE TEMPORARY TABLE IF NOT EXISTS mine AS SELECT %d AS n\n"
        "      queries: INSERT INTO t SELECT n FROM mine\n";

    db_run(db, "CREATE TABLE t (n INTEGER)");
    test_write("in.csv", "id\n1\n");
    assert_done(run_job(db,
                        test_format(SOURCE "targets:\n%s%s", test_format(target, 1),
                                    test_format(target, 2)),
                        STATS),
                "has its own transaction");
    assert_rows(db, "SELECT n FROM t ORDER BY n", "1\n2\n");
}

ON_SERVERS(sharing, two_spellings_cannot_both_make_one_table)
{
    test_write("in.csv", "id\n1\n");
    assert_failed(run_job(db,
                          test_format(SOURCE "targets:\n  - {TABLE{table: t}}\n"
                                             "  - {%s: {url: '%s', table: t}}\n",
                                      db->name, respelled(db)),
                          STATS),
                  "two targets would each make");
}

ON_POSTGRES(sharing, two_databases_of_one_server_stay_apart)
{
    test_write("in.csv", "id\n1\n");
    db_run(db, "CREATE DATABASE %s", db->own_name);
    const char *url =
        test_format("%.*s/%s", (int)(strrchr(db->place, '/') - db->place), db->place, db->own_name);
    assert_done(run_job(db,
                        test_format(SOURCE "targets:\n  - {TABLE{table: t}}\n"
                                           "  - {postgres: {url: '%s', table: t}}\n",
                                    url),
                        STATS),
                "");
    cr_assert_eq(db_count(db, "t"), 1);
    cr_assert_str_eq(test_weir("load", url, "-", "--to", "csv", "--query", "TABLE t").out,
                     "id\n1\n");
}

/* Options that log in as a second user, who may write to the test's tables. */
static const char *second_user(database *db)
{
    if (db->kind == POSTGRES)
        db_run(db, "CREATE ROLE %s LOGIN SUPERUSER PASSWORD 'other'", db->own_name);
    else
        db_run(db,
               "CREATE USER %1$s@'127.0.0.1' IDENTIFIED BY 'other';"
               "GRANT ALL ON %1$s.* TO %1$s@'127.0.0.1'",
               db->own_name);
    return test_format("user: %s, pass: other", db->own_name);
}

ON_SERVERS(sharing, two_users_take_turns_when_they_commit_in_steps)
{
    make_family(db, "", 5000);
    assert_done(
        run_job(db,
                test_format(SOURCE "targets:\n  - {TABLE{table: parent, commit_every: 999}}\n"
                                   "  - {TABLE{table: child, commit_every: 999, %s}}\n",
                            second_user(db)),
                STATS),
        "has its own transaction");
    assert_family(db, 5000, 5000);
}

ON_SERVERS(sharing, two_users_never_wait_for_each_other_for_ever)
{
    make_family(db, "", 1);
    assert_failed(run_job(db,
                          test_format(SOURCE "targets:\n  - {TABLE{table: parent, mode: append}}\n"
                                             "  - {TABLE{table: parent, mode: append, %s}}\n",
                                      second_user(db)),
                          STATS),
                  "has another session in this database");
    assert_family(db, 0, 0);
}
