/* A copy is of one moment, is kept whole or not at all, and is a job like any other. */
#include "copy_support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Enough for several connections, and on PostgreSQL for several pieces. */
enum { MANY_ROWS = 18000 };

static bool is_running(test_process process)
{
    siginfo_t info = {0};

    return waitid(P_PID, (id_t)process.pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           info.si_pid == 0;
}

FOR_MORE(copy_safety, money_adds_up, mysql, mariadb)
FOR_PAIR(copy_safety, money_adds_up, sqlite, sqlite)
FOR_PAIR(copy_safety, money_adds_up, mariadb, postgres)
ON_PAIR(copy_safety, money_adds_up, postgres, postgres)
{
    test_random random = {18};

    if (from->kind == SQLITE)
        db_run(from, "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
    db_run(from, "CREATE TABLE a (id INTEGER PRIMARY KEY, label TEXT, cash INTEGER DEFAULT 10);"
                 "CREATE TABLE b (id INTEGER PRIMARY KEY, label TEXT, cash INTEGER DEFAULT 10)");
    db_fill(from, "a", MANY_ROWS);
    db_fill(from, "b", MANY_ROWS / 6);

    test_process copy = test_weir_start("copy", from->place, to->place, "--verify");
    do
        db_run(from,
               "BEGIN; UPDATE a SET cash = cash - 1 WHERE id = %d;"
               " UPDATE b SET cash = cash + 1 WHERE id = %d; COMMIT",
               (int)test_random_below(&random, MANY_ROWS),
               (int)test_random_below(&random, MANY_ROWS / 6));
    while (usleep(500) == 0 && is_running(copy));
    assert_done(test_wait(copy), "21,000 written");
    assert_rows(to, "SELECT (SELECT sum(cash) FROM a) + (SELECT sum(cash) FROM b)", "210000\n");
    cr_assert_str_eq(db_tables(to), "a\nb\n");
}

FOR_MORE(copy_safety, a_broken_key_leaves_nothing, sqlite, mysql)
FOR_PAIR(copy_safety, a_broken_key_leaves_nothing, sqlite, sqlite)
FOR_PAIR(copy_safety, a_broken_key_leaves_nothing, sqlite, postgres)
ON_PAIR(copy_safety, a_broken_key_leaves_nothing, sqlite, mariadb)
{
    db_run(from, "CREATE TABLE a (id INTEGER PRIMARY KEY, label TEXT);"
                 "CREATE TABLE b (a INTEGER REFERENCES a); INSERT INTO b VALUES (-4);"
                 "CREATE TABLE kept (n INTEGER); INSERT INTO kept VALUES (2)");
    db_fill(from, "a", MANY_ROWS / 6);
    db_run(to, "CREATE TABLE kept (n INTEGER); INSERT INTO kept VALUES (1)");
    assert_failed(copy_with(from, to, "--mode", "replace"), "-4");
    cr_assert_str_eq(db_tables(to), "kept\n");
    assert_rows(to, "SELECT n FROM kept", "1\n");
}

/* The copy is held at the table that the target has, after it has filled its staging table. */
static void interrupt(database *from, database *to, int signal_number)
{
    database other = *to;

    db_run(from, "CREATE TABLE a (id INTEGER PRIMARY KEY, label TEXT);"
                 "CREATE TABLE kept (n INTEGER); INSERT INTO kept VALUES (2)");
    db_fill(from, "a", MANY_ROWS / 3);
    db_run(to, "CREATE TABLE kept (n INTEGER); INSERT INTO kept VALUES (1)");
    database_connect(&other);
    db_run(&other, "BEGIN; UPDATE kept SET n = 5");

    test_process copy = test_weir_start("copy", from->place, to->place, "--mode", "replace");
    db_await_waiters(to, 1);
    assert_rows(to, "SELECT n FROM kept", "1\n");
    kill(copy.pid, signal_number);
    cr_assert_neq(test_wait(copy).status, 0);
    database_disconnect(&other);
    assert_rows(to, "SELECT n FROM kept", "1\n");
}

ON_PAIR(copy_safety, cancelled, sqlite, postgres)
{
    interrupt(from, to, SIGINT);
    cr_assert_str_eq(db_tables(to), "kept\n");
}

ON_PAIR(copy_safety, killed, sqlite, mariadb)
{
    interrupt(from, to, SIGKILL);
    cr_assert_neq(strncmp(db_tables(to), "a\n", 2), 0);
    assert_done(copy_with(from, to, "--mode", "replace"), "6,001 written");
    cr_assert_str_eq(db_tables(to), "a\nkept\n");
}

ON_PAIR(copy_safety, values_that_would_change, mariadb, postgres)
{
    db_run(from, "%s",
           "CREATE TABLE dates (id INT PRIMARY KEY, day DATE); CREATE TABLE nul (t TEXT);"
           "CREATE TABLE clock (t TIME); CREATE TABLE blank (n TEXT);"
           "INSERT INTO dates VALUES (7, '0000-00-00'); INSERT INTO nul VALUES ('a\\0b');"
           "INSERT INTO clock VALUES ('100:00:00'); INSERT INTO blank VALUES ('')");
    db_run(to, "CREATE TABLE blank (n int)");
    assert_failed(copy_with(from, to, "--tables", "dates"),
                  "table \"dates\": where id is \"7\", column \"day\": \"0000-00-00\"");
    assert_failed(copy_with(from, to, "--tables", "nul"), "NUL");
    assert_failed(copy_with(from, to, "--tables", "clock"), "table \"clock\": the target says");
    assert_failed(copy_with(from, to, "--tables", "blank"), "would become null");
    cr_assert_str_eq(db_tables(to), "blank\n");
}

ON_PAIR(copy_safety, keys_that_the_target_would_merge, postgres, mariadb)
{
    db_run(from,
           "CREATE TABLE t (k text PRIMARY KEY, n int); INSERT INTO t VALUES ('a', 1), ('A', 2);"
           "CREATE TABLE u (n int, more int)");
    db_run(to, "CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, n INT); INSERT INTO t VALUES ('a', 0);"
               "CREATE TABLE u (n INT)");
    assert_failed(copy_with(from, to, "--mode", "upsert", "--tables", "t"), "2 rows match 1");
    assert_failed(copy_with(from, to, "--mode", "replace", "--tables", "t"), "Duplicate");
    assert_failed(copy_with(from, to, "--mode", "upsert", "--tables", "u"), "has none");
    assert_failed(copy_with(from, to, "--tables", "u"), "no column \"more\"");
    assert_rows(to, "SELECT * FROM t", "a|0\n");
}

ON_PAIR(copy_safety, counts_and_verify_notice_triggers, postgres, sqlite)
{
    db_run(from, "CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 10), (2, 20)");
    db_run(to,
           "CREATE TABLE t (a INT, b INT);"
           "CREATE TRIGGER g BEFORE INSERT ON t WHEN new.a = 2 BEGIN SELECT RAISE(IGNORE); END");
    assert_failed(copy_with(from, to, "-q"), "2 rows in the source, and would have 1");
    db_run(to, "DROP TRIGGER g; CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET b = 11; END");
    assert_failed(copy_all(from, to), "column \"b\" would have other values");
    db_run(to, "DROP TRIGGER g; CREATE TRIGGER g AFTER INSERT ON t WHEN new.a = 2"
               " BEGIN UPDATE t SET b = 30 - b; END");
    assert_failed(copy_all(from, to), "in other rows");
    assert_rows(to, "SELECT count(*) FROM t", "0\n");
}

ON_PAIR(copy_safety, counts_and_verify_see_upserted_rows, sqlite, sqlite)
{
    db_run(from, "CREATE TABLE t (a INT PRIMARY KEY, b INT); INSERT INTO t VALUES (1, 10)");
    db_run(to, "CREATE TABLE t (a INT PRIMARY KEY, b INT); INSERT INTO t VALUES (5, 50);"
               "CREATE TRIGGER g BEFORE INSERT ON t BEGIN SELECT RAISE(IGNORE); END");
    assert_failed(copy_with(from, to, "--mode", "append"), "1 rows match 0");
    db_run(to, "DROP TRIGGER g; CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET b = 11; END");
    assert_failed(copy_with(from, to, "--mode", "upsert", "--verify"), "other values");
    db_run(to, "DROP TABLE t; CREATE TABLE t (a INT PRIMARY KEY, b INT AS (a + 1))");
    assert_done(copy_all(from, to),
                "not carried: values of a column that the target generates t.b");
}

ON_PAIR(copy_safety, a_value_passes_to_another_parent, postgres, postgres)
{
    db_run(from, "CREATE TABLE p (id int PRIMARY KEY, code text UNIQUE,"
                 " n int GENERATED ALWAYS AS IDENTITY); INSERT INTO p VALUES (1, 'x');"
                 "CREATE TABLE c (id int PRIMARY KEY, code text REFERENCES p (code)"
                 " ON DELETE SET NULL ON UPDATE CASCADE); INSERT INTO c VALUES (7, 'x')");
    assert_done(copy_with(from, to, "-q"), "");
    db_run(to, "CREATE TABLE other (code text REFERENCES p (code) ON DELETE CASCADE);"
               "INSERT INTO other VALUES ('x')");
    db_run(from, "UPDATE p SET id = 2");
    assert_failed(copy_with(from, to, "--mode", "replace"), "would change table \"other\"");
    assert_failed(copy_with(from, to, "--mode", "upsert"), "belongs to another primary key");
    assert_rows(to, "SELECT * FROM other", "x\n");

    db_run(to, "DROP TABLE other");
    assert_done(copy_with(from, to, "--mode", "replace"), "");
    assert_rows(to, "SELECT * FROM p, c", "2|x|1|7|x\n");
    db_run(from, "UPDATE p SET n = DEFAULT");
    assert_done(copy_with(from, to, "--mode", "replace"), "");
    assert_rows(to, "SELECT * FROM p, c", "2|x|2|7|x\n");
}

ON_PAIR(copy_safety, a_slip_makes_no_file, sqlite, sqlite)
{
    static const char *const slips[] = {"host=db password=hidden", "me:hidden@db", "out.csv",
                                        "jdbc:mysql://db/shop?password=hidden"};

    db_run(from, "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2)");
    for (size_t i = 0; i < sizeof slips / sizeof *slips; i++) {
        test_result result = assert_refused(test_weir("copy", from->place, slips[i]), "");
        cr_assert_null(strstr(result.err, "hidden"));
        cr_assert(!test_exists(slips[i]));
    }
    assert_done(copy_with(from, to, "--dry-run"), "2 would be written");
    cr_assert_str_eq(db_tables(to), "");
}

ON_ALL(copy_safety, not_into_itself)
{
    if (db->kind == SQLITE)
        database_connect(db);
    db_run(db, "CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)");
    assert_failed(test_weir("copy", db->place, db->dsn, "--mode", "append"), "the same database");
    cr_assert_eq(db_count(db, "t"), 1);
}

ON_PAIR(copy_safety, is_a_job, mariadb, postgres)
{
    db_run(from,
           "CREATE TABLE \"T\" (\"N\" INT); CREATE TABLE u (n INT); INSERT INTO \"T\" VALUES (1)");

    test_result printed =
        assert_done(copy_with(from, to, "--exclude", "u", "--lowercase", "--print-job"), "");
    cr_assert_null(strstr(printed.out, DATABASE_PASSWORD));
    test_write("job.yaml", printed.out);
    setenv("WEIR_PASSWORD", DATABASE_PASSWORD, 1);
    setenv("WEIR_SOURCE_PASSWORD", DATABASE_PASSWORD, 1);
    assert_done(test_weir("check", "job.yaml"), "no mistakes");
    assert_done(test_weir("run", "job.yaml", "--dry-run"), "CREATE TABLE \"t\" (\"n\" integer)");
    assert_refused(test_weir("run", "job.yaml", "--limit", "1"), "no limit");
    test_write("more.yaml", test_format("%svalidate: written == 2\n", printed.out));
    assert_failed(test_weir("run", "more.yaml"), "written = 1");
    test_write("more.yaml", test_format("%ssteps: [drop: [N]]\n", printed.out));
    assert_refused(test_weir("run", "more.yaml"), "takes no steps");
    test_write("more.yaml", "source: {database: a.db}\ntarget: {csv: a.csv}\n");
    assert_refused(test_weir("run", "more.yaml"), "one database target");
    assert_refused(copy_with(from, to, "--connections", "0"), "from 1 to 16");
    assert_failed(test_weir("copy", "missing.db", "new.db"), "the source, missing.db");
    cr_assert(!test_exists("missing.db") && !test_exists("new.db"));
    cr_assert_str_eq(db_tables(to), "");

    assert_done(test_weir("run", "job.yaml"), "1 written");
    assert_rows(to, "SELECT n FROM t", "1\n");
}
