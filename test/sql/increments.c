/* Sources that read only what is new: ties, late commits, and jobs and tables that change. */
#include "users.h"

#include <stdlib.h>

TestSuite(increments, .timeout = 120);

/* Other tests' transactions on the server would hold the cursor back, which takes time. */
#define QUICK "--incremental", "hold_back=false"
#define PULL(...) \
    test_weir("load", db->place, "out.db", "--table", "t", "--mode", "append", STATS, __VA_ARGS__)
#define PULL_BY(column) PULL("--incremental", column, QUICK)

static char *out(const char *sql)
{
    test_result result = test_run("sqlite3", "out.db", sql);

    cr_assert_eq(result.status, 0, "%s", result.err);
    return result.out;
}

#define assert_out(sql, expected) cr_assert_str_eq(out(sql), expected)
#define assert_read(result, count) \
    (assert_done(result, ""), assert_count(stat_of("stats.json", "read"), count, __LINE__))

static void assert_count(long found, long expected, int line)
{
    cr_assert_eq(found, expected, "line %d: %ld were read, not %ld", line, found, expected);
}

static void make_source(database *db, const char *rows)
{
    db_run(db, "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9), at %s)",
           db->kind == MARIADB ? "DATETIME(6)" : "TIMESTAMP");
    db_run(db, "INSERT INTO t VALUES %s", rows);
}

ON_ALL(increments, ties_nulls_and_future_rows_are_loaded_once)
{
    make_source(db, "(1, 'a', '2020-01-01 10:00:00'), (2, 'b', '2020-02-01 10:00:00.000001'),"
                    " (3, 'c', NULL), (4, 'd', '2999-01-01 00:00:00')");
    assert_read(PULL_BY("at"), 4);
    assert_read(PULL_BY("at"), 0);

    db_run(db, "INSERT INTO t VALUES (5, 'e', '2020-02-01 10:00:00.000001'), (6, 'f', NULL)");
    assert_read(PULL_BY("at"), 2);
    assert_out("SELECT group_concat(id) FROM (SELECT id FROM t ORDER BY 1)", "1,2,3,4,5,6\n");
}

ON_ALL(increments, the_overlap_finds_late_rows_and_the_rest_is_filtered)
{
    make_source(db, "(1, 'a', '2020-01-01 10:00:00'), (2, 'b', '2020-02-01 10:00:00')");
    assert_read(PULL_BY("at"), 2);
    db_run(db, "INSERT INTO t VALUES (3, 'c', '2020-02-01 09:30:00')");
    assert_done(PULL_BY("at"), "from at 2020-02-01T09:00:00 on, of which 1 were loaded before");

    /* A longer overlap must not take the rows that it uncovers for new ones. */
    assert_read(PULL("--incremental", "at", "--overlap", "90 days", QUICK), 0);
    db_run(db, "INSERT INTO t VALUES (4, 'd', '2019-12-24 00:00:00')");
    assert_read(PULL("--incremental", "at", "--overlap", "90d", QUICK), 1);
    assert_out("SELECT count(*), count(DISTINCT id) FROM t", "4|4\n");
}

ON_SQLITE(increments, losing_the_newest_rows_does_not_move_the_cursor_back)
{
    make_source(db, "(1, 'a', '2020-01-01 10:00:00'), (2, 'b', '2020-02-01 10:00:00')");
    assert_read(PULL_BY("at"), 2);
    db_run(db, "DELETE FROM t WHERE id = 2");
    assert_read(PULL_BY("at"), 0);
    assert_done(PULL_BY("at"), "from at 2020-02-01T09:00:00 on");
}

ON_ALL(increments, identical_rows_are_counted)
{
    db_run(db, "CREATE TABLE t (a INT, b INT, day DATE)");
    db_run(db, "INSERT INTO t VALUES (1, NULL, '2020-01-01'), (1, NULL, '2020-01-01')");
    assert_read(PULL_BY("day"), 2);
    db_run(db, "INSERT INTO t VALUES (1, NULL, '2020-01-01'), (NULL, 1, '2020-01-01')");
    assert_read(PULL_BY("day"), 2);
    assert_out("SELECT count(*), count(a), count(b) FROM t", "4|3|1\n");
}

ON_SERVERS(increments, an_ordinary_user_loses_no_late_commit)
{
    database slow = *db;

    make_source(db, "(1, 'a', '2020-01-01 00:00:00')");
    const char *url = db_add_user(db, "SELECT ON t");
#define LATE() \
    test_weir("load", url, "out.db", "--table", "t", "--incremental", "id", "--overlap", "0")
    assert_done(LATE(), "");
    database_connect(&slow);
    db_run(&slow, "BEGIN; INSERT INTO t VALUES (2, 'b', NULL)");
    for (int id = 3; id <= 4; id++) {
        db_run(db, "INSERT INTO t VALUES (%d, 'c', NULL)", id);
        assert_done(LATE(), "holds the cursor back");
    }
    db_run(&slow, "COMMIT");
    database_disconnect(&slow);
    assert_done(LATE(), "1 written");
    assert_out("SELECT group_concat(id) FROM t", "1,3,4,2\n");
}

ON_SERVERS(increments, moments_keep_their_order_in_any_zone)
{
    bool is_postgres = db->kind == POSTGRES;

    db_run(db, is_postgres ? "SET TIME ZONE 'UTC'" : "SET time_zone = '+00:00', sql_mode = ''");
    db_run(db, "CREATE TABLE t (id INT, at %s)", is_postgres ? "timestamptz" : "TIMESTAMP(6)");
    db_run(db, "INSERT INTO t VALUES (1, '2020-01-01 00:00:00'), (2, '2020-06-01 12:00:00.5')");
    setenv("PGTZ", "Asia/Tokyo", 1);
    assert_read(PULL("--incremental", "at", "--overlap", "0", QUICK), 2);
    /* Neither database's "never" is a time, so it counts as null does. */
    db_run(db, "INSERT INTO t VALUES (3, '2020-06-01 12:00:00.5'), (4, '%s')",
           is_postgres ? "-infinity" : "0000-00-00");
    setenv("PGTZ", "America/Lima", 1);
    assert_done(PULL("--incremental", "at", "--overlap", "0", QUICK),
                "2020-06-01T12:00:00Z on, of which 1 were");
    assert_out("SELECT group_concat(id) FROM t", "1,2,4,3\n");
}

ON_SQLITE(increments, times_as_text_may_have_any_offset)
{
    make_source(db, "(1, 'a', '2020-01-02T01:00:00+09:00')");
    assert_read(PULL_BY("at"), 1);
    db_run(db, "INSERT INTO t VALUES (2, 'b', '2020-01-01 12:00:00-08:00'), (3, 'c', ''),"
               " (4, 'd', 5), (6, 'f', '12/31/2020'), (7, 'g', '2.1.2020'), (8, 'h', '20/1/2020')");
    assert_read(PULL_BY("at"), 6);
    assert_read(PULL_BY("at"), 0);
    db_run(db, "INSERT INTO t VALUES (5, 'e', '31/12/2020')");
    assert_failed(PULL_BY("at"), "holds the text \"31/12/2020\"");
}

ON_POSTGRES(increments, decimals_and_floats_make_cursors)
{
    db_run(db, "CREATE TABLE t (d numeric, f float8, big numeric, yes boolean)");
    db_run(db, "INSERT INTO t VALUES (1.25, 1.25, 1e30, true), (9.75, 9.75, 2e30, true)");
#define BY(column)                                                                                \
    test_weir("load", db->place, "out.db", "--table", "t", "--to-table", column, "--incremental", \
              column, "--overlap", "0.5", QUICK, STATS)
    assert_read(BY("d"), 2), assert_read(BY("f"), 2), assert_read(BY("big"), 2);
    db_run(db, "INSERT INTO t VALUES (9.5, 9.5, 2e30, false)");
    assert_read(BY("d"), 1), assert_read(BY("f"), 1), assert_read(BY("big"), 1);
    assert_refused(BY("yes"), "is of type boolean");
}

ON_ALL(increments, a_changed_row_is_upserted_but_not_appended_again)
{
#define UPSERT()                                                                              \
    test_weir("load", db->place, db->place, "--table", "t", "--to-table", "u", "--key", "id", \
              "--incremental", "at", QUICK, STATS)
#define QUERY()                                                       \
    test_weir("load", db->place, "out.db", "--table", "q", "--query", \
              "SELECT id, v FROM t; -- all", "--incremental", "id", QUICK, STATS)
    make_source(db, "(1, 'a', '2020-01-01 10:00:00'), (2, 'b', '2020-01-01 10:00:00')");
    assert_read(UPSERT(), 2), assert_read(PULL_BY("at"), 2), assert_read(QUERY(), 2);
    db_run(db, "UPDATE t SET v = 'z' WHERE id = 2");
    assert_read(UPSERT(), 1);
    assert_done(PULL_BY("at"), "1 loaded rows have changed");
    assert_read(QUERY(), 0);
    assert_rows(db, "SELECT v FROM u ORDER BY id", "a\nz\n");
    assert_out("SELECT group_concat(v) FROM t", "a,b\n");
}

ON_SQLITE(increments, with_no_key_a_row_that_may_have_changed_stops_the_run)
{
#define ALL_N "SELECT group_concat(n) FROM (SELECT n FROM t ORDER BY 1)"
    db_run(db, "CREATE TABLE t (shop, n, day); INSERT INTO t VALUES ('a', 1, 5), ('b', 2, 5)");
    assert_read(PULL_BY("day"), 2);

    /* No shop has come twice, but that does not make the new row an update of the old. */
    db_run(db, "DELETE FROM t WHERE n = 1; INSERT INTO t VALUES ('a', 3, 5)");
    assert_failed(PULL_BY("day"), "a changed row cannot be told from a new one");
    assert_out(ALL_N, "1,2\n");
    assert_read(PULL("--incremental", "day", "--continue"), 1);

    /* A row beside one that stays is new, and so is one of another shop. */
    db_run(db, "DELETE FROM t WHERE n = 2; INSERT INTO t VALUES ('a', 4, 5), ('c', 5, 5)");
    assert_read(PULL_BY("day"), 2);

    db_run(db, "UPDATE t SET n = 6 WHERE n = 5");
    assert_failed(PULL_BY("day"), "a changed row cannot be told from a new one");
    test_run("cp", "out.db", "before.db");
    assert_read(PULL("--incremental", "day", "--incremental", "key=shop"), 0);
    test_run("cp", "before.db", "out.db");
    assert_read(run_job(db,
                        "source: {TABLE{table: t, incremental: {column: day, key: [shop, n]}}}\n"
                        "target: {sqlite: {path: out.db, table: t, mode: append}}\n",
                        STATS),
                1);
    assert_out(ALL_N, "1,2,3,4,5,6\n");
}

ON_SQLITE(increments, an_id_that_never_repeats_serves_as_a_key)
{
    db_run(db, "CREATE TABLE t (shop, v, id); INSERT INTO t VALUES ('a', 1, 1), ('a', 1, 2)");
    assert_read(PULL_BY("id"), 2);
    db_run(db, "UPDATE t SET v = 2; INSERT INTO t VALUES ('a', 1, 3)");
    assert_read(PULL_BY("id"), 1);
}

ON_SQLITE(increments, a_key_that_is_none_stops_the_run)
{
#define BY_SHOP() PULL("--incremental", "day", "--incremental", "key=shop")
    db_run(db, "CREATE TABLE t (shop, n, day); INSERT INTO t VALUES ('a', 1, 5)");
    assert_read(BY_SHOP(), 1);
    db_run(db, "UPDATE t SET n = 2; INSERT INTO t VALUES ('a', 3, 5)");
    assert_failed(BY_SHOP(), "cannot be told apart");
    assert_out("SELECT group_concat(n) FROM t", "1\n");
}

ON_MARIADB_AND_MYSQL(increments, many_ties_are_stored_in_pieces)
{
    write_numbered("in.csv", "n,batch\n", "%d,7\n", 1, 25000);
    assert_done(test_weir("load", "in.csv", "in.db", "--table", "t"), "");
#define PUSH() \
    test_weir("load", "in.db", db->place, "--table", "t", "--incremental", "batch", STATS)
    assert_read(PUSH(), 25000);
    cr_assert_eq(db_count(db, "weir_progress"), 4);
    test_run("sqlite3", "in.db", "INSERT INTO t VALUES (0, 7), (0, 900), (0, 1800)");
    assert_read(PUSH(), 3);
    cr_assert_eq(db_count(db, "weir_progress"), 2);
    cr_assert_eq(db_count(db, "t"), 25003);
}

ON_SQLITE(increments, what_must_be_remembered_is_bounded_and_checked)
{
    db_run(db, "CREATE TABLE t AS WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r"
               " WHERE n < 30000) SELECT n, 1 AS batch FROM r");
    assert_failed(PULL("--incremental", "batch", "--max-memory", "1MiB"), "max_memory");
    assert_read(PULL_BY("batch"), 30000);
    out("DELETE FROM weir_progress WHERE entry = 2");
    assert_failed(PULL_BY("batch"), "lost a part of the cursor");
    assert_read(PULL("--incremental", "batch", "--again"), 30000);
}

static const char stepped[] =
    "source: {sqlite: {path: in.db, table: t, incremental: at}}\n"
    "steps: [{drop: [at]}]\n"
    "target: {sql: {dsn: DSN, commit_every: 2, queries: 'INSERT INTO t VALUES ($log->{n})'}}\n";

ON_ALL(increments, a_run_in_steps_is_resumed_though_the_rows_have_changed)
{
    db_run(db, "CREATE TABLE t (n INT CHECK (n > 0))");
    test_run(
        "sqlite3", "in.db",
        "CREATE TABLE t (n, at); INSERT INTO t VALUES (1, 10), (1, 10), (2, 20), (3, 30), (0, 40)");
    assert_failed(run_job(db, stepped, STATS), "4 records were already delivered");
    test_run("sqlite3", "in.db", "ALTER TABLE t ADD more");
    assert_failed(run_job(db, stepped, STATS), "columns have changed since a run stopped");
    test_run(
        "sqlite3", "in.db",
        "ALTER TABLE t DROP more; UPDATE t SET n = 4 WHERE n = 0; UPDATE t SET n = 6 WHERE n = 2;"
        "INSERT INTO t VALUES (5, 5), (1, 10)");
    assert_failed(run_job(db, stepped, STATS), "not all of those were found again");
    assert_rows(db, "SELECT n FROM t ORDER BY n", "1\n1\n2\n3\n");
    test_run("sqlite3", "in.db", "UPDATE t SET n = 2 WHERE n = 6");
    assert_read(run_job(db, stepped, STATS), 3);
    assert_read(run_job(db, stepped, STATS), 0);
    assert_rows(db, "SELECT n FROM t ORDER BY n", "1\n1\n1\n2\n3\n4\n5\n");
    cr_assert_eq(db_count(db, "weir_progress"), 2);
}

ON_SQLITE(increments, a_committed_row_with_no_key_may_be_given_up)
{
    db_run(db, "CREATE TABLE t (n INT CHECK (n > 0))");
    test_run("sqlite3", "in.db",
             "CREATE TABLE t (n, at); INSERT INTO t VALUES (1, 1), (2, 2), (0, 3)");
    assert_failed(run_job(db, stepped, STATS), "2 records were already delivered");
    test_run("sqlite3", "in.db", "DELETE FROM t WHERE n = 1; UPDATE t SET n = 3 WHERE n = 0");
    assert_failed(run_job(db, stepped, STATS), "--continue appends such rows");
    assert_done(run_job(db, stepped, "--continue"), "1 written");
    assert_rows(db, "SELECT n FROM t ORDER BY n", "1\n2\n3\n");
}

ON_SQLITE(increments, steps_that_keep_state_give_right_results)
{
    static const char job[] =
        "source: {TABLE{table: t, incremental: id}}\nsteps: [%s]\n"
        "target: {sqlite: {path: out.db, table: %s, mode: upsert, key: v, commit_every: 1}}\n";
    const char *totals = test_format(job, "{aggregate: {key: v, count: n}}", "totals");
    const char *firsts = test_format(job, "{unique: v}", "firsts");

    make_source(db, "(1, 'a', NULL), (2, 'a', NULL)");
    assert_done(run_job(db, totals, STATS), "");
    assert_done(run_job(db, firsts, STATS), "in one transaction");
    db_run(db, "INSERT INTO t VALUES (3, 'a', NULL)");
    assert_done(run_job(db, totals, STATS), "all rows were read");
    assert_read(run_job(db, firsts, STATS), 1);
    assert_out("SELECT n FROM totals", "3\n");
}

ON_SQLITE(increments, rejects_are_reported_once_and_kept)
{
    make_source(db, "(1, 'a', NULL), (2, 'bad', NULL)");
    out("CREATE TABLE t (id, v CHECK (v <> 'bad'), at)");
    assert_failed(PULL_BY("id"), "CHECK");
    assert_read(PULL("--incremental", "id", "--rejects", "rejects.jsonl"), 2);
    db_run(db, "INSERT INTO t VALUES (3, 'bad', NULL), (4, 'b', NULL)");
    assert_read(PULL("--incremental", "id", "--rejects", "rejects.jsonl"), 2);
    assert_read(PULL("--incremental", "id", "--rejects", "rejects.jsonl"), 0);
    cr_assert_str_eq(rejected_lines(), "2 1 ");
}

ON_SQLITE(increments, columns_may_come_and_go)
{
#define GROW() PULL("--incremental", "at", "--new-columns", "add")
    make_source(db, "(1, 'a', '2020-01-01')");
    assert_read(PULL_BY("at"), 1);
    db_run(
        db,
        "ALTER TABLE t ADD w TEXT DEFAULT 'new'; INSERT INTO t (id, at) VALUES (2, '2020-01-01')");
    assert_done(GROW(), "went on from the same cursor");
    db_run(db, "ALTER TABLE t DROP v; INSERT INTO t (id, at) VALUES (3, '2020-01-01')");
    assert_read(GROW(), 1);
    assert_out("SELECT id, v, w FROM t", "1|a|\n2||new\n3||new\n");
    db_run(db, "ALTER TABLE t RENAME id TO number");
    assert_failed(GROW(), "has lost a column");
}

ON_SQLITE(increments, an_edited_source_asks_before_it_could_double_rows)
{
    make_source(db, "(1, 'a', '2020-01-01')");
    assert_read(PULL_BY("id"), 1);
    assert_failed(PULL_BY("at"), "incremental column has changed");
    db_run(db, "INSERT INTO t VALUES (2, 'b', NULL)");
#define EDITED "--incremental", "id", "--query", "SELECT id, upper(v) AS v FROM t"
    assert_failed(PULL(EDITED), "--continue goes on from that cursor");
    assert_read(PULL(EDITED, "--continue"), 1);
    assert_read(PULL(EDITED), 0);

    test_run("cp", db->place, "west.db");
#define WEST(path)                                                                               \
    test_weir("load", path, "out.db", "--table", "t", "--mode", "append", "--incremental", "id", \
              "--incremental", "name=west", STATS)
    assert_read(WEST("west.db"), 2);
    test_run("mv", "west.db", "moved.db");
    assert_read(WEST("moved.db"), 0);
    out("DELETE FROM t");
    assert_read(PULL_BY("at"), 2);
}

ON_SQLITE(increments, a_source_that_goes_back_is_noticed)
{
    make_source(db, "(1000, 'a', NULL), (2000, 'a', NULL), (3000, 'a', NULL)");
#define BY_KEY()                                                                             \
    test_weir("load", db->place, "out.db", "--table", "t", "--to-table", "u", "--key", "id", \
              "--incremental", "id")
    assert_read(PULL_BY("id"), 3), assert_done(BY_KEY(), "");
    db_run(db, "DELETE FROM t; INSERT INTO t VALUES (1, 'a', NULL)");
    assert_done(BY_KEY(), "all rows were read");
    assert_failed(PULL_BY("id"), "now ends at 1, but the cursor is at 2000");
    assert_read(PULL("--incremental", "id", "--continue"), 0);
    db_run(db, "INSERT INTO t VALUES (2, 'b', NULL)");
    assert_read(PULL_BY("id"), 1);
}

ON_SQLITE(increments, what_cannot_keep_a_cursor_is_refused)
{
    make_source(db, "(1, 'a', NULL)");
    assert_refused(PULL("--incremental", "id", "--mode", "replace"), "appends or upserts");
    assert_refused(PULL("--incremental", "id", "--no-resume"), "appends or upserts");
    assert_refused(test_weir("load", db->place, "out.csv", "--table", "t", "--incremental", "id"),
                   "needs a database target");
    assert_refused(PULL("--incremental", "id", "--limit", "1"), "--dry-run");
    assert_refused(PULL("--incremental", "idd"), "the nearest is \"id\"");
    assert_refused(PULL("--incremental", "nothing"), "has no column \"nothing\"");
    assert_refused(PULL("--incremental", "id", "--overlap", "soon"), "overlap is a number");
    assert_refused(PULL("--overlap", "1h"), "needs --incremental");
    assert_refused(test_weir("load", "a.csv", "out.db", "--incremental", "id"), "no option");
    assert_failed(PULL("--incremental", "id", "--overlap", "1h"), "must be a number too");
    assert_failed(run_job(db,
                          "sources: [{TABLE{table: t, incremental: id}}, {TABLE{table: t}}]\n"
                          "target: {sqlite: {path: out.db, table: t}}\n",
                          STATS),
                  "another source has no position");
    assert_refused(PULL("--incremental", "id", "--mode", "replace", "--dry-run"), "appends or");
}

ON_ALL(increments, a_dry_run_shows_the_next_increment_and_leaves_it)
{
#define NEXT(...) \
    test_weir("load", "in.db", db->place, "--table", "t", "--incremental", "n", STATS, __VA_ARGS__)
    test_run("sqlite3", "in.db", "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2)");
    assert_read(NEXT("--dry-run"), 2);
    assert_read(NEXT("-q"), 2);
    test_run("sqlite3", "in.db", "INSERT INTO t VALUES (3)");
    assert_read(NEXT("--dry-run"), 1);
    assert_read(NEXT("--dry-run", "--limit", "2"), 2);
    assert_read(NEXT("-q"), 1);
}
