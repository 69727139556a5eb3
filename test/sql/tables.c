/* The modes of a table load, and that it is all or nothing. */
#include "database.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(tables, .timeout = 120);

#define LOAD(options) "source: {csv: t.csv}\ntarget: {TABLE{table: t, " options "}}\n"
#define REJECTS "rejects: {path: rejects.jsonl, limit: 100}\n"
#define ALL_ROWS "SELECT * FROM t ORDER BY 1"

ON_ALL(tables, rows_are_never_touched_without_a_mode)
{
    test_write("t.csv", "a,b\n");
    assert_done(test_weir("load", "t.csv", db->place), "0 written");
    test_write("t.csv", "b,a\nx,1\n");
    assert_done(test_weir("load", "t.csv", db->place), "1 written");
    assert_failed(test_weir("load", "t.csv", db->place, STATS), "--mode");
    cr_assert_eq(stat_of("stats.json", "read"), 0);
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "append"), "");
    assert_rows(db, ALL_ROWS, "1|x\n1|x\n");
    test_write("t.csv", "a,bb\n1,2\n");
    assert_failed(test_weir("load", "t.csv", db->place, "--mode", "append"),
                  "the nearest is \"b\"");
    cr_assert_str_eq(db_tables(db), "t\n");
}

ON_ALL(tables, a_failed_load_leaves_nothing)
{
    write_numbered("t.csv", "a,b\n", "%d,x\n", 1, 3000);
    assert_failed(run_job(db, LOAD("mode: create") "validate: written < 5\n", STATS), "");
    write_numbered("t.csv", NULL, "%d\n", 1, 1);
    assert_failed(test_weir("load", "t.csv", db->place), "t.csv:3002");
    cr_assert_not(test_exists("test.db"));
    cr_assert_str_eq(db_tables(db), "");

    db_run(db, "CREATE TABLE t (a INTEGER, b TEXT); INSERT INTO t VALUES (0, 'old')");
    assert_failed(test_weir("load", "t.csv", db->place, "--mode", "replace"), "t.csv:3002");
    assert_rows(db, ALL_ROWS, "0|old\n");
}

ON_ALL(tables, replace_keeps_indexes_and_views)
{
    db_run(db, "CREATE TABLE t (a INTEGER, b TEXT); INSERT INTO t VALUES (0, 'old');"
               "CREATE UNIQUE INDEX one ON t (a); CREATE VIEW v AS SELECT b FROM t");
    test_write("t.csv", "a,b\n1,new\n1,twice\n");
    assert_done(run_job(db, LOAD("mode: replace") REJECTS, STATS), "1 rejected");
    assert_rows(db, "SELECT * FROM v", "new\n");
}

ON_ALL(tables, what_destroys_rows_wants_the_whole_input)
{
    db_run(db, "CREATE TABLE t (a INTEGER, b TEXT); INSERT INTO t VALUES (0, 'old')");
    test_write("t.csv", "a,b\n");
    assert_refused(run_job(db, LOAD("mode: replace"), "--limit", "5"), "--limit");
    assert_refused(
        run_job(db, LOAD("mode: upsert, key: a, missing: delete, commit_every: 5"), STATS),
        "commit_every");
    assert_failed(run_job(db, LOAD("mode: replace"), STATS), "allow_empty");
    assert_failed(run_job(db, LOAD("mode: upsert, key: a, missing: delete"), STATS), "allow_empty");
    test_write("t.csv", "a,b\n1,new\n0\n");
    assert_failed(run_job(db, LOAD("mode: upsert, key: a, missing: delete") REJECTS, STATS),
                  "unchanged");
    assert_rows(db, ALL_ROWS, "0|old\n");
    test_write("t.csv", "a,b\n");
    assert_done(run_job(db, LOAD("mode: replace, allow_empty: true"), STATS), "");
    assert_rows(db, ALL_ROWS, "");
}

ON_ALL(tables, replace_empties_no_other_table)
{
    db_run(db, "CREATE TABLE t (a INTEGER PRIMARY KEY); INSERT INTO t VALUES (1);"
               "CREATE TABLE child (a INTEGER, FOREIGN KEY (a) REFERENCES t (a) ON DELETE CASCADE);"
               "INSERT INTO child VALUES (1)");
    assert_failed(test_weir("load", test_write("t.csv", "a\n1\n"), db->place, "--mode", "replace"),
                  "\"child\"");
    cr_assert_eq(db_count(db, "child"), 1);
}

static void make_family(database *db)
{
    db_run(db, "CREATE TABLE t (a INTEGER PRIMARY KEY, b TEXT, c INTEGER DEFAULT 5);"
               "INSERT INTO t VALUES (1, 'old', 0), (2, 'old', 0);"
               "CREATE TABLE child (a INTEGER, FOREIGN KEY (a) REFERENCES t (a));"
               "INSERT INTO child VALUES (1)");
}

static void replace_a_parent(database *db)
{
    make_family(db);
    test_write("t.csv", "a,b\n2,new\n3,new\n");
    assert_failed(test_weir("load", "t.csv", db->place, "--mode", "replace"), "\"child\"");
    assert_rows(db, ALL_ROWS, "1|old|0\n2|old|0\n");

    test_write("t.csv", "a,b\n3,new\nx,misfit\n1,new\n");
    assert_done(run_job(db, LOAD("mode: replace") REJECTS, STATS), "2 written");
    assert_rows(db, ALL_ROWS, "1|new|5\n3|new|5\n");
    assert_rows(db, "SELECT a FROM child", "1\n");
    cr_assert_str_eq(db_tables(db), "child\nt\n");
}

ON_SQLITE(tables, replace_puts_off_references_to_its_rows)
{
    replace_a_parent(db);
}

ON_POSTGRES(tables, replace_swaps_rows_that_others_refer_to)
{
    replace_a_parent(db);
}

ON_ALL(tables, replace_rejects_rows_singly_where_no_child_refers_to_one)
{
    make_family(db);
    db_run(db, "UPDATE child SET a = NULL");
    test_write("t.csv", "a,b\n1,new\n1,again\n");
    assert_done(run_job(db, LOAD("mode: replace") REJECTS, STATS), "1 rejected");
    assert_rows(db, ALL_ROWS, "1|new|5\n");
}

/* The database would number the new row 1, and so hand it the old row's children. */
ON_ALL(tables, replace_gives_no_child_another_parent)
{
    db_run(db,
           "CREATE TABLE t (a %s PRIMARY KEY, b TEXT); INSERT INTO t VALUES (1, 'old');"
           "CREATE TABLE child (a INTEGER, FOREIGN KEY (a) REFERENCES t (a));"
           "INSERT INTO child VALUES (1)",
           db->kind == POSTGRES ? "serial" : "INTEGER");
    test_write("t.csv", "b\nother\n");
    assert_failed(run_job(db, LOAD("mode: replace"), STATS), "upsert with missing: delete");
    test_write("t.csv", "a,b\n,other\n");
    assert_failed(run_job(db, LOAD("mode: replace"), STATS), "");
    assert_rows(db, ALL_ROWS, "1|old\n");
}

ON_MARIADB_AND_MYSQL(tables, replace_names_the_mode_for_rows_that_others_refer_to)
{
    make_family(db);
    test_write("t.csv", "a,b\n1,new\n");
    test_result refusal = assert_failed(run_job(db, LOAD("mode: replace"), STATS), "`child`");
    test_assert_contains(refusal.err, "upsert with missing: delete");
    assert_done(run_job(db, LOAD("mode: upsert, key: a, missing: delete"), STATS), "1 deleted");
}

ON_SQLITE(tables, a_parent_and_its_child_are_replaced_together_or_not_at_all)
{
    const char *job = "source: {csv: t.csv}\ntargets:\n"
                      "  - {TABLE{table: t, mode: replace}, allow: r.a ~= '9'}\n"
                      "  - {TABLE{table: child, mode: replace}}\n";

    make_family(db);
    test_write("t.csv", "a\n7\n9\n");
    assert_failed(run_job(db, job, STATS), "FOREIGN KEY");
    assert_rows(db, "SELECT * FROM t JOIN child USING (a)", "1|old|0\n");
    test_write("t.csv", "a\n7\n");
    assert_done(run_job(db, job, STATS), "");
    assert_rows(db, "SELECT * FROM t JOIN child USING (a)", "7|NULL|5\n");
}

ON_ALL(tables, upsert_takes_rows_in_order)
{
    db_run(db, "CREATE TABLE t (a INTEGER, b TEXT, c TEXT, d INTEGER NOT NULL);"
               "INSERT INTO t VALUES (1, 'k', 'x', 7), (2, 'k', NULL, 7), (3, 'k', 'x', 7)");
    test_write("t.csv", "a,b,c\n1,k,X\n2,k,\n3,k,y\n3,k,z\n,k,none\n");
    assert_done(run_job(db, LOAD("mode: upsert, key: [a, b]") REJECTS, STATS),
                "3 updated, 1 unchanged");
    cr_assert_str_eq(rejected_lines(), "6 ");
    test_write("t.csv", "a,b,c,d\n4,k,first,1\n4,k,second,2\n");
    assert_done(run_job(db, LOAD("mode: upsert, key: [a, b]"), STATS), "1 inserted, 1 updated");
    assert_rows(db, ALL_ROWS, "1|k|X|7\n2|k|NULL|7\n3|k|z|7\n4|k|second|2\n");
    assert_failed(run_job(db, LOAD("mode: append"), STATS), "t.csv:2");
}

ON_ALL(tables, a_unique_value_can_move_from_a_deleted_row)
{
    db_run(db,
           "CREATE TABLE t (a INTEGER PRIMARY KEY, b %s UNIQUE); INSERT INTO t VALUES (1, 'x'), "
           "(2, 'y')",
           db->key_text);
    test_write("t.csv", "a,b\n2,z\n3,x\n4,y\n");
    assert_failed(run_job(db, LOAD("mode: upsert, key: a"), STATS), "t.csv:3");
    assert_done(run_job(db, LOAD("mode: upsert, key: a, missing: delete"), STATS), "1 deleted");
    assert_rows(db, ALL_ROWS, "2|z\n3|x\n4|y\n");
}

ON_ALL(tables, upsert_of_the_regions)
{
    const char *job = "params: {input: x}\nsource: {csv: '${input}'}\n"
                      "target: {TABLE{table: t, mode: upsert, key: id, missing: delete}}\n";

    assert_done(run_job(db, job, "--set",
                        test_format("input=%s", test_shared_path("data/regions-2025-02-02.csv"))),
                "");
    assert_done(
        run_job(db, job, "--set", test_format("input=%s", test_shared_path("data/regions.csv"))),
        "90 inserted, 70 updated, 3,827 unchanged, 54 deleted");
}

ON_ALL(tables, only_the_bad_rows_are_rejected)
{
    const char *bad[] = {"5,1,twice\n", "x,1,type\n", "-1,1,far too long\n", "-2,9,orphan\n",
                         "-3,,null\n"};
    const int good = 4000;

    db_run(
        db,
        "CREATE TABLE parent (id INTEGER PRIMARY KEY); INSERT INTO parent VALUES (1);"
        "CREATE TABLE t (a INTEGER UNIQUE, p INTEGER NOT NULL, b VARCHAR(9) CHECK (length(b) < 10),"
        " FOREIGN KEY (p) REFERENCES parent (id))");
    test_write("t.csv", "a,p,b\n0,1,\"two\nlines\"\n");
    for (int i = 0; i < 5; i++) {
        write_numbered("t.csv", NULL, "%d,1,ok\n", i * good + 1, (i + 1) * good);
        write_numbered("t.csv", NULL, bad[i], 1, 1);
    }
    cr_assert_eq(test_shell("printf '%s,1,a\\0b\\n' -4 >>t.csv").status, 0);

    assert_failed(run_job(db, LOAD("mode: append"), STATS), "t.csv:4004");
    cr_assert_eq(db_count(db, "t"), 0);
    assert_done(run_job(db, LOAD("mode: append") REJECTS, STATS), "");
    bool stores_nul = db->kind != POSTGRES;
    cr_assert_str_eq(rejected_lines(),
                     test_format("4004 8005 12006 16007 20008 %s", stores_nul ? "" : "20009 "));
    cr_assert_eq(db_count(db, "t"), 5 * good + 1 + stores_nul);
    cr_assert_not_null(strcasestr(test_read("rejects.jsonl", NULL), "foreign key"));
}

ON_SQLITE(tables, conflict_clauses_drop_no_row)
{
    db_run(db, "CREATE TABLE t (a INTEGER UNIQUE ON CONFLICT IGNORE, b INTEGER UNIQUE ON CONFLICT "
               "ROLLBACK,"
               " c INTEGER UNIQUE ON CONFLICT REPLACE, d INTEGER UNIQUE ON CONFLICT FAIL)");
    test_write("t.csv", "a,b,c,d\n1,1,1,1\n1,2,2,2\n3,1,3,3\n4,4,1,4\n5,5,5,1\n6,6,6,6\n");
    assert_done(run_job(db, LOAD("mode: append") REJECTS, STATS), "4 rejected");
    assert_rows(db, "SELECT a FROM t", "1\n6\n");
}

ON_SQLITE(tables, a_trigger_that_rolls_back_fails_the_load)
{
    db_run(db, "CREATE TABLE t (a INTEGER); CREATE TRIGGER no BEFORE INSERT ON t WHEN new.a = 2"
               " BEGIN SELECT RAISE(ROLLBACK, 'no twos'); END");
    test_write("t.csv", "a\n1\n2\n3\n");
    assert_failed(run_job(db, LOAD("mode: append") REJECTS, STATS), "no twos");
    assert_rows(db, ALL_ROWS, "");
    assert_done(run_job(db, LOAD("mode: append, commit_every: 10") REJECTS, STATS), "no twos");
    assert_rows(db, ALL_ROWS, "1\n3\n");
}

ON_POSTGRES(tables, rows_that_a_trigger_swallows_are_mentioned)
{
    db_run(db,
           "CREATE TABLE t (a integer);"
           "CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';"
           "CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW WHEN (new.a = 2) EXECUTE FUNCTION "
           "swallow()");
    assert_done(test_weir("load", test_write("t.csv", "a\n1\n2\n"), db->place),
                "sent 1 rows elsewhere");
}

ON_MARIADB_AND_MYSQL(tables, an_engine_that_cannot_roll_back_is_refused)
{
    db_run(db, "CREATE TABLE t (a INTEGER) ENGINE = MyISAM");
    assert_failed(test_weir("load", test_write("t.csv", "a\n1\n"), db->place), "InnoDB");
    assert_failed(
        run_job(
            db,
            "source: {csv: t.csv}\ntarget: {sql: {dsn: DSN, queries: INSERT INTO t VALUES (1)}}",
            STATS),
        "InnoDB");
    assert_rows(db, ALL_ROWS, "");
}

ON_SERVERS(tables, a_schema_can_be_named)
{
    assert_done(test_weir("load", test_write("t.csv", "a\n1\n"), db->place, "--table",
                          test_format("%s.t", db->own_name)),
                "");
    assert_rows(db, ALL_ROWS, "1\n");
}

ON_ALL(tables, one_job_can_fill_several)
{
    const char *job = "source: {csv: t.csv}\ntargets:\n"
                      "  - {TABLE{table: a}, allow: 'tonumber(r.n) % 2 == 0'}\n"
                      "  - {TABLE{table: b}}\n"
                      "  - {TABLE{table: c, commit_every: 7000}}\n";

    write_numbered("t.csv", "n,padding\n", "%d,%040d\n", 1, 20000);
    assert_failed(run_job(db, test_format("%svalidate: 'false'\n", job), STATS), "");
    cr_assert_null(strstr(db_tables(db), "a\n"));
    cr_assert_null(strstr(db_tables(db), "b\n"));
    assert_done(run_job(db, job, STATS), "");
    cr_assert_eq(db_count(db, "a"), 10000);
    cr_assert_eq(db_count(db, "b"), 20000);
    cr_assert_eq(db_count(db, "c"), 20000);
}

ON_ALL(tables, a_query_can_feed_its_own_table)
{
    write_numbered("t.csv", "n,padding\n", "%d,x%0200d\n", 1, 15000);
    assert_done(test_weir("load", "t.csv", db->place), "");
    assert_done(
        run_job(
            db,
            "source: {TABLE{query: 'SELECT * FROM t'}}\ntarget: {TABLE{table: t, mode: append}}",
            STATS),
        "");
    assert_rows(db, "SELECT count(*), count(DISTINCT n) FROM t", "30000|15000\n");
    assert_done(run_job(db, "source: {TABLE{query: 'SELECT * FROM t'}}\ntarget: {csv: out.csv}",
                        "--limit", "3"),
                "3 written");
    assert_failed(
        run_job(db, "source: {TABLE{query: 'DELETE FROM t RETURNING n'}}\ntarget: {csv: out.csv}",
                STATS),
        "");
    cr_assert_eq(db_count(db, "t"), 30000);
}

ON_ALL(tables, a_query_takes_parameters)
{
    const char *job = "params: {table: t, word: x}\ntarget: {csv: out.csv}\n"
                      "source: {TABLE{query: 'SELECT a FROM NAME(<<< params.table >>>) WHERE b = "
                      "<<< params.word >>>;'}}\n";

    db_run(db, "CREATE TABLE t (a INTEGER, b TEXT); INSERT INTO t VALUES (1, 'x'), (2, 'it''s')");
    assert_done(run_job(db, job, "--set", "word=it's"), "");
    cr_assert_str_eq(test_read("out.csv", NULL), "a\n2\n");
    assert_failed(run_job(db, job, "--set", "table=absent"), "absent");
    assert_refused(
        run_job(db, "source: {TABLE{query: 'SELECT $log->{a}'}}\ntarget: {csv: out.csv}", STATS),
        "no record");
}

/* As another run does that made the file, and failed. */
ON_SQLITE(tables, no_row_goes_into_a_file_that_was_removed)
{
    assert_done(
        test_shell(
            "(echo n; seq 2 300000; until [ -e test.db ]; do sleep 0.01; done; sleep 0.1; rm "
            "test.db) | weir load - test.db --table t --key n"),
        "");
    cr_assert_eq(db_count(db, "t"), 299999);
}

ON_SQLITE(tables, a_file_that_cannot_grow_is_left_as_it_was)
{
    write_numbered("t.csv", "a,b\n", "%d,x%0100d\n", 1, 30000);
    assert_failed(test_shell("ulimit -f 500; weir load t.csv test.db"), "test.db");
    cr_assert_not(test_exists("test.db"));
    db_run(db, "CREATE TABLE t (a INTEGER, b TEXT); INSERT INTO t VALUES (0, 'old')");
    assert_failed(test_shell("ulimit -f 500; weir load t.csv test.db --mode replace"), "test.db");
    assert_rows(db, ALL_ROWS, "0|old\n");
}

/* Enough rows to be streamed, on PostgreSQL over several connections. */
ON_ALL(tables, a_killed_load_leaves_no_table)
{
    const char *hanging =
        LOAD("mode: create") "hooks:\n  on_write: |\n"
                             "    while r.n == '20000' and os.clock() < 60 do end\n";

    write_numbered("t.csv", "n\n", "%d\n", 1, 100000);
    test_write("test.db", ""); /* a file that does not exist is the subject of pages.c */
    test_process process =
        test_weir_start("run", job_write(db, "job.yaml", hanging), "--threads", "2");
    while (db->kind == SQLITE ? !test_exists("test.db-journal") : db_tables(db)[0] == '\0')
        usleep(2000);
    kill(process.pid, SIGKILL);
    cr_assert_eq(test_wait(process).status, 128 + SIGKILL);
    test_assert_contains(test_format("(%.11s)", db_tables(db)),
                         db->kind == SQLITE ? "()" : "(weir_stage_)");

    assert_done(test_weir("load", "t.csv", db->place, "--threads", "2"), "");
    cr_assert_str_eq(db_tables(db), "t\n");
    assert_rows(db, "SELECT count(*), sum(n) FROM t", "100000|5000050000\n");
}

ON_SERVERS(tables, a_load_into_another_schema_spares_a_stage_in_use)
{
    const char *hanging =
        LOAD("mode: create") "hooks:\n  on_write: |\n"
                             "    while r.n == '20000' and os.clock() < 60 do end\n";

    write_numbered("t.csv", "n\n", "%d\n", 1, 100000);
    db_run(db, "CREATE SCHEMA %s_2", db->own_name);
    test_process process =
        test_weir_start("run", job_write(db, "job.yaml", hanging), "--threads", "2");
    while (db_tables(db)[0] == '\0')
        usleep(2000);
    test_result other =
        test_weir("load", test_write("u.csv", "n\n1\n"), test_format("%s_2", db->place));
    const char *tables = db_tables(db);
    kill(process.pid, SIGKILL);
    test_wait(process);
    assert_done(other, "1 written");
    test_assert_contains(tables, "weir_stage_");
}

ON_SERVERS(tables, a_wait_for_a_lock_can_be_interrupted)
{
    db_run(db, "CREATE TABLE t (a INTEGER PRIMARY KEY)");
    db_run(db, "BEGIN; INSERT INTO t VALUES (2)");
    test_process process =
        test_weir_start("load", test_write("t.csv", "a\n1\n2\n"), db->place, "--mode", "append");
    db_await_waiters(db, 1);
    kill(process.pid, SIGINT);
    test_result result = test_wait(process);
    cr_assert_eq(result.status, 128 + SIGINT, "%s", result.err);
    db_run(db, "ROLLBACK");
    assert_rows(db, ALL_ROWS, "");
}

ON_SERVERS(tables, passwords_come_from_the_usual_places_and_are_never_shown)
{
    const char *bare =
        test_format("%.*s%s", (int)(strstr(db->place, ":" DATABASE_PASSWORD) - db->place),
                    db->place, strchr(db->place, '@'));
    const char *scheme = db->kind == POSTGRES ? "postgresql" : "mariadb";
    const char *odd[] = {"%zz" DATABASE_PASSWORD, "a@" DATABASE_PASSWORD, DATABASE_PASSWORD "/b",
                         DATABASE_PASSWORD "?c"};

    test_write("t.csv", "a\n1\n");
    setenv("HOME", test_folder(), 1);
    assert_failed(test_weir("load", "t.csv", bare), "password");
    for (size_t i = 0; i < sizeof odd / sizeof *odd; i++) {
        test_result result = test_weir(
            "load", "t.csv", test_format("%s://weir:%s@127.0.0.1:%u/x", scheme, odd[i], db->port));
        cr_assert(result.status != 0 && strstr(result.err, DATABASE_PASSWORD) == NULL, "%s",
                  result.err);
    }

    test_write(".pgpass", "127.0.0.1:*:*:weir:" DATABASE_PASSWORD "\n");
    test_write(".my.cnf",
               "[client]\npassword=" DATABASE_PASSWORD "\ndefault-character-set=latin1\n");
    cr_assert_eq(test_run("chmod", "600", ".pgpass").status, 0);
    test_write("t.csv", "a\n😀\n");
    assert_done(test_weir("load", "t.csv", bare), "");
    assert_rows(db, ALL_ROWS, "😀\n");
    if (db->is_mysql)
        return; /* it always has TLS */
    assert_failed(
        test_weir("load", "t.csv",
                  test_format("%s%s", bare, db->kind == POSTGRES ? "&sslmode=require" : "?ssl=1")),
        db->kind == POSTGRES ? "SSL" : "TLS");
}
