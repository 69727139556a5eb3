/* A table target's new_columns, before and after, and the key of a table that `create` makes. */
#include "database.h"

TestSuite(table_options, .timeout = 120);

#define LOAD(file, ...) test_weir("load", file, db->place, "--table", "t", __VA_ARGS__)
#define APPEND(file, ...) LOAD(file, "--mode", "append", __VA_ARGS__)

static void make_table(database *db)
{
    db_run(db, "CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a')");
    test_write("in.csv", "extra,id,v,price\nx,2,b,1.50\n");
}

ON_ALL(table_options, a_new_column_fails_or_is_ignored_or_added)
{
    make_table(db);
    assert_failed(APPEND("in.csv", "-q"), "no column \"extra\"; new_columns");
    assert_done(APPEND("in.csv", "--new-columns", "ignore"), "\"price\" was left out");
    assert_rows(db, "SELECT * FROM t ORDER BY id", "1|a\n2|b\n");

    test_write("in.jsonl", "{\"id\":2,\"n\":7}\n{\"id\":3,\"v\":\"c\",\"late\":\"y\"}\n");
#define UPSERT(...) \
    LOAD("in.jsonl", "--mode", "upsert", "--key", "id", "--new-columns", __VA_ARGS__)
    assert_done(UPSERT("add", "--dry-run"), "new column in table \"t\": n ");
    assert_done(UPSERT("ignore"), "");
    assert_rows(db, "SELECT * FROM t WHERE id = 3", "3|c\n");
    assert_done(UPSERT("add"), "new column in table \"t\": late ");
    assert_rows(db, "SELECT id, v, n + 1, late FROM t ORDER BY id",
                "1|a|NULL|NULL\n2|b|8|NULL\n3|c|NULL|y\n");
}

ON_ALL(table_options, a_failed_load_adds_no_column_where_it_can_help_it)
{
    make_table(db);
    test_write("in.csv", "id,extra\n1,x\n");
    assert_failed(APPEND("in.csv", "--new-columns", "add"), "in.csv:2");
    assert_rows(db, "SELECT * FROM t", db->kind == MARIADB ? "1|a|NULL\n" : "1|a\n");
    test_write("in.csv", "other\nx\n");
    assert_failed(APPEND("in.csv", "--new-columns", "ignore"), "none of the records' columns");
}

ON_POSTGRES(table_options, rows_that_others_refer_to_are_replaced_in_one_transaction)
{
    make_table(db);
    db_run(db, "CREATE TABLE child (id INT REFERENCES t); INSERT INTO child VALUES (1)");
    test_write("in.csv", "id,v,extra\n1,b,x\n");
#define REPLACE(last)                                                       \
    LOAD("in.csv", "--mode", "replace", "--new-columns", "add", "--before", \
         "INSERT INTO child VALUES (1)", "--after", last)
    assert_failed(REPLACE("SELECT 1 / 0"), "statement 1 of after");
    assert_rows(db, "SELECT * FROM t, child", "1|a|1\n");
    assert_done(REPLACE("UPDATE t SET v = v || extra"), "");
    assert_rows(db, "SELECT * FROM t, child", "1|bx|x|1\n1|bx|x|1\n");
}

ON_ALL(table_options, before_and_after_share_the_fate_of_the_rows)
{
    static const char job[] =
        "params: {day: 1, audit: audit}\nsource: {csv: in.csv}\n"
        "target: {TABLE{table: t, mode: append,\n"
        "  before: ['DELETE FROM t WHERE day = <<< params.day >>>', 'INSERT INTO audit VALUES "
        "(0)'],\n"
        "  after: 'INSERT INTO NAME(<<< params.audit >>>) SELECT count(*) FROM t'}}\n";

    db_run(db, "CREATE TABLE audit (n INT)");
    test_write("in.csv", "day,n\n1,1\n1,2\n");
    assert_failed(run_job(db, job, "--set", "audit=missing"), "statement 1 of after");
    cr_assert_str_eq(db_tables(db), "audit\n");
    assert_done(run_job(db, job, "--dry-run"), "does not run `before`");
    assert_done(run_job(db, job, "-q"), "");
    test_write("in.csv", "day,n\n1,3\n");
    assert_failed(run_job(db, job, "--set", "audit=missing"), "statement 1 of after");
    assert_done(run_job(db, job, "-q"), "");
    assert_rows(db, "SELECT n FROM t", "3\n");
    assert_rows(db, "SELECT n FROM audit ORDER BY n", "0\n0\n1\n2\n");
}

ON_SQLITE(table_options, before_may_make_the_table);
ON_POSTGRES(table_options, before_may_make_the_table)
{
    test_write("in.jsonl", "{\"id\":1,\"v\":\"a\"}\n{\"id\":2}\n");
    assert_done(APPEND("in.jsonl", "--before",
                       "CREATE TABLE IF NOT EXISTS \"t\" (id INT, v TEXT DEFAULT 'b', w INT)"),
                "2 written");
    assert_rows(db, "SELECT * FROM t ORDER BY id", "1|a|NULL\n2|b|NULL\n");
}

ON_ALL(table_options, a_resumed_load_runs_each_once)
{
    db_run(db, "CREATE TABLE audit (n INT); CREATE TABLE t (n INT CHECK (n > 0))");
#define STEPS()                                                                         \
    APPEND("in.csv", "--commit-every", "1", "--before", "INSERT INTO audit VALUES (1)", \
           "--before", "INSERT INTO audit VALUES (2)", "--after", "INSERT INTO audit VALUES (3)")
    test_write("in.csv", "n\n1\n2\n0\n");
    assert_failed(STEPS(), "in.csv:4");
    test_write("in.csv", "n\n1\n2\n3\n");
    assert_done(STEPS(), "resumed");
    assert_done(STEPS(), "already loaded");
    assert_rows(db, "SELECT n FROM audit ORDER BY n", "1\n2\n3\n");
}

ON_SQLITE(table_options, a_landing_table_that_they_empty_keeps_its_cursor)
{
    db_run(db, "CREATE TABLE source (n); CREATE TABLE kept (n); INSERT INTO source VALUES (1)");
#define LAND()                                                                                  \
    test_weir("load", db->place, db->place, "--table", "source", "--to-table", "t",             \
              "--incremental", "n", "--mode", "append", "--before", "DELETE FROM t", "--after", \
              "INSERT INTO kept SELECT n FROM t")
    assert_done(LAND(), "1 written");
    assert_done(LAND(), "0 written");
    db_run(db, "INSERT INTO source VALUES (2)");
    assert_done(LAND(), "1 written");
    assert_rows(db, "SELECT n FROM kept", "1\n2\n");
}

ON_MARIADB(table_options, a_statement_that_would_commit_is_refused)
{
    make_table(db);
    assert_refused(APPEND("in.csv", "--before", "TRUNCATE t"),
                   "would commit at statement 1 of before");
    assert_refused(APPEND("in.csv", "--after", "COMMIT"), "ends the transactions itself");
    assert_refused(APPEND("in.csv", "--after", "SELECT $log->{id}"), "after has no record");
    assert_done(APPEND("in.csv", "--new-columns", "ignore", "--before", "DO 1", "--after",
                       "DROP TEMPORARY TABLE IF EXISTS x"),
                "");
}

ON_ALL(table_options, create_makes_the_key_primary)
{
    test_write("in.csv", "id,code,v\n1,a,x\n1,a,y\n,b,z\n2,a,x\n");
    assert_failed(LOAD("in.csv", "--key", "id,code"), "in.csv:3");
    cr_assert_str_eq(db_tables(db), "");
    assert_done(LOAD("in.csv", "--key", "id,code", "--rejects", "rejects.jsonl"), "2 written");
    cr_assert_str_eq(rejected_lines(), "3 4 ");
    assert_rows(
        db,
        db->kind == SQLITE ? "SELECT count(*) FROM pragma_table_info('t') WHERE pk"
        : db->kind == POSTGRES
            ? "SELECT indnatts FROM pg_index WHERE indrelid = 't'::regclass AND indisprimary"
            : "SELECT count(*) FROM information_schema.statistics WHERE table_schema = "
              "DATABASE() AND index_name = 'PRIMARY'",
        "2\n");
    assert_failed(LOAD("in.csv", "--key", "id"), "already holds rows");
    assert_refused(APPEND("in.csv", "--key", "id"), "key is for mode upsert or create");
}
