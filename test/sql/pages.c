/* A load into a SQLite file that does not exist writes the file's pages. A load into an empty file
 * goes through SQLite's own calls, so that is what each outcome is held against. */
#include "database.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(pages, .timeout = 120);

#define PAGED "paged.db"
#define PLAIN "plain.db"
#define RUN_JOB "sed s/DB/$DB/ job.yaml > $DB.yaml && weir run $DB.yaml"
#define WIDE "................................................................"
#define pick(random, list) (list)[test_random_below(random, sizeof(list) / sizeof *(list))]

static char *ask(const char *file, const char *sql)
{
    database db = {.kind = SQLITE, .place = file};

    test_folder();
    database_connect(&db);
    char *rows = db_run(&db, "%s", sql);
    database_disconnect(&db);
    return rows;
}

static void assert_same_value(sqlite3_stmt *paged, sqlite3_stmt *plain, int column)
{
    int type = sqlite3_column_type(plain, column), found = sqlite3_column_type(paged, column);
    bool is_same = found == type;

    if (is_same && type == SQLITE_FLOAT) {
        is_same = sqlite3_column_double(paged, column) == sqlite3_column_double(plain, column);
    } else if (is_same) {
        const void *a = sqlite3_column_blob(paged, column), *b = sqlite3_column_blob(plain, column);
        int size = sqlite3_column_bytes(plain, column);
        is_same = sqlite3_column_bytes(paged, column) == size &&
                  (size == 0 || memcmp(a, b, (size_t)size) == 0);
    }
    if (!is_same)
        cr_assert_fail("%s: column %d has %.40s of type %d, and not %.40s of type %d",
                       sqlite3_sql(plain), column, sqlite3_column_text(paged, column), found,
                       sqlite3_column_text(plain, column), type);
}

static void assert_same_rows(const char *sql)
{
    const char *files[] = {PAGED, PLAIN};
    sqlite3 *databases[2];
    sqlite3_stmt *rows[2];
    int code;

    for (int i = 0; i < 2; i++) {
        cr_assert_eq(sqlite3_open(files[i], &databases[i]), SQLITE_OK);
        cr_assert_eq(sqlite3_prepare_v2(databases[i], sql, -1, &rows[i], NULL), SQLITE_OK, "%s",
                     sqlite3_errmsg(databases[i]));
    }
    while ((code = sqlite3_step(rows[0])) == SQLITE_ROW && sqlite3_step(rows[1]) == SQLITE_ROW) {
        for (int column = 0; column < sqlite3_column_count(rows[0]); column++)
            assert_same_value(rows[0], rows[1], column);
    }
    cr_assert(code == SQLITE_DONE && sqlite3_step(rows[1]) == SQLITE_DONE, "%s", sql);
    for (int i = 0; i < 2; i++) {
        sqlite3_finalize(rows[i]);
        sqlite3_close(databases[i]);
    }
}

static void assert_same_files(void)
{
    assert_same_rows("SELECT type, name, sql FROM sqlite_schema");
    assert_same_rows("SELECT rowid FROM t");
    assert_same_rows("SELECT * FROM t");
    assert_same_rows("SELECT sum(payload) FROM dbstat WHERE name = 't'");
    cr_assert_str_eq(ask(PAGED, "PRAGMA integrity_check"), "ok\n");
    cr_assert_str_eq(ask(PLAIN, "PRAGMA integrity_check"), "ok\n");
}

static void assert_both_can_be_used(void)
{
    const char *use = "INSERT INTO t SELECT * FROM t LIMIT 20; CREATE INDEX i ON t (c0);"
                      " DELETE FROM t WHERE rowid % 3 = 1; PRAGMA integrity_check;"
                      " VACUUM; PRAGMA integrity_check";

    cr_assert_str_eq(ask(PAGED, use), "ok\nok\n");
    cr_assert_str_eq(ask(PLAIN, use), "ok\nok\n");
    assert_same_rows("SELECT * FROM t");
}

/* `command` is a line of sh that loads the file $DB. Returns what the load into pages said. */
static test_result load_both_ways(const char *command)
{
    test_write(PLAIN, "");
    unlink(PAGED);
    assert_done(test_shell(test_format("DB=" PLAIN "; %s", command)), "");

    test_result result = assert_done(test_shell(test_format("DB=" PAGED "; %s", command)), "");
    assert_same_files();
    return result;
}

/* Sizes gather where a row stops fitting in a leaf, and where it needs one more overflow page. */
static const char *random_value(test_random *random, bool may_be_long)
{
    static const char *const values[] = {"NULL",
                                         "''",
                                         "x''",
                                         "0",
                                         "1",
                                         "2",
                                         "-1",
                                         "127",
                                         "128",
                                         "-128",
                                         "-129",
                                         "32767",
                                         "32768",
                                         "-8388609",
                                         "8388607",
                                         "2147483648",
                                         "-2147483648",
                                         "140737488355327",
                                         "140737488355328",
                                         "-140737488355329",
                                         "9223372036854775807",
                                         "-9223372036854775808",
                                         "1.0",
                                         "-0.0",
                                         "0.1",
                                         "1e15",
                                         "9e18",
                                         "1e300",
                                         "-9e999",
                                         "'12'",
                                         "'007'",
                                         "'1.50'",
                                         "'2024-02-29'",
                                         "'żółć'",
                                         "'a' || char(0) || 'b'",
                                         "x'00ff'",
                                         "n",
                                         "n * 0.25",
                                         "n * n * n * n",
                                         "'row ' || n"};
    static const int sizes[] = {10, 50, 480, 4000, 4530, 8100, 70000};

    if (test_random_below(random, 4) > 0)
        return pick(random, values);
    return test_format("CAST(printf('%%d%%.*c', n, %d + n %% 101, 'x') AS %s)",
                       sizes[test_random_below(random, may_be_long ? 7 : 2)],
                       test_random_below(random, 2) ? "TEXT" : "BLOB");
}

static void make_random_table(test_random *random, int width, int count)
{
    static const char *const types[] = {"INTEGER", "REAL",    "TEXT", "BLOB",         "",
                                        "NUMERIC", "BOOLEAN", "DATE", "DECIMAL(9,2)", "VARCHAR(9)"};
    sqlite3_str *create = sqlite3_str_new(NULL), *insert = sqlite3_str_new(NULL);
    bool may_be_long = width * count <= 2000;

    for (int i = 0; i < width; i++) {
        sqlite3_str_appendf(create, "%sc%d %s", i == 0 ? "" : ", ", i, pick(random, types));
        sqlite3_str_appendf(insert, "%sCASE n %% 5", i == 0 ? "" : ", ");
        for (int turn = 0; turn < 5; turn++)
            sqlite3_str_appendf(insert, " WHEN %d THEN %s", turn,
                                random_value(random, may_be_long));
        sqlite3_str_appendall(insert, " END");
    }
    ask("source.db",
        test_format("DROP TABLE IF EXISTS s; CREATE TABLE s (%s); WITH RECURSIVE numbers(n) AS"
                    " (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT %d)"
                    " INSERT INTO s SELECT %s FROM numbers",
                    sqlite3_str_value(create), count, sqlite3_str_value(insert)));
    sqlite3_free(sqlite3_str_finish(create));
    sqlite3_free(sqlite3_str_finish(insert));
}

static void copy_both_ways(int threads)
{
    test_write("job.yaml", "source: {sqlite: {path: source.db, query: SELECT * FROM s}}\n"
                           "target: {sqlite: {path: DB, table: t}}\n");
    load_both_ways(test_format(RUN_JOB " --threads %d", threads));
}

Test(pages, random_tables_equal_those_that_sqlite_writes)
{
    static const int shapes[][2] = {{3, 0},    {1, 1},   {2000, 3},  {1, 303},
                                    {126, 15}, {6, 300}, {12, 17000}};
    const char *more = getenv("WEIR_TEST_SEEDS");
    size_t count = sizeof shapes / sizeof *shapes;

    for (uint64_t seed = 0; seed < (more == NULL ? count : strtoul(more, NULL, 10)); seed++) {
        test_random random = {seed};
        const int *shape = shapes[seed % count];

        make_random_table(&random, shape[0], shape[1]);
        copy_both_ways(1 + (int)(seed % 3));
        assert_both_can_be_used();
    }
}

/* With a leaf for each row, these are the counts at which an interior page fills. */
Test(pages, interior_pages_of_any_fullness)
{
    static const int counts[] = {2, 271, 272, 273, 542};

    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        write_numbered("t.csv", "c0\n", "x%02100d\n", 1, counts[i]);
        load_both_ways("weir load t.csv $DB");
    }
}

Test(pages, values_of_every_type)
{
    test_write("t.jsonl",
               "{\"c0\":1,\"b\":true,\"j\":{\"a\":[1]},\"d\":\"2024-02-29\",\"x\":1.50,"
               "\"f\":\"1e-7\",\"m\":\"2024-02-29T10:00:00.5+01:00\",\"y\":\"AP8=\"}\n"
               "{\"c0\":null,\"b\":false,\"x\":2.00,\"big\":123456789012345678901234567}\n");
    test_write("job.yaml", "source: {jsonl: {path: t.jsonl}}\n"
                           "steps: [{types: {d: date, f: float, m: timestamp, y: bytes}}]\n"
                           "target: {sqlite: {path: DB, table: t}}\n");
    load_both_ways(RUN_JOB);
    load_both_ways("weir load t.jsonl $DB");
    assert_both_can_be_used();
}

Test(pages, a_wrong_guess_and_the_second_night)
{
    write_numbered("t.csv", "c0,a,wide\n", "%d,%d," WIDE "\n", 1, 130000);
    write_numbered("t.csv", NULL, "%d,007,\n", 0, 0);
    assert_done(test_weir("load", "t.csv", PAGED, "--threads", "2"), "130,001 written");
    cr_assert_str_eq(ask(PAGED, "PRAGMA integrity_check; PRAGMA page_size;"
                                " SELECT rowid, a, typeof(a) FROM t WHERE c0 < 2"),
                     "ok\n4096\n1|1|text\n130001|007|text\n");
    assert_failed(test_weir("load", "t.csv", PAGED), "already holds rows");

    write_numbered("t.csv", "c0,a\n", "%d,%d\n", 1, 9);
    load_both_ways("weir load t.csv $DB && weir load t.csv $DB --mode append");
}

Test(pages, rejects_leave_no_gaps_in_the_row_numbers)
{
    test_write("t.csv", "c0,a\n1,x\n2\n3,y\n");
    load_both_ways("weir load t.csv $DB --rejects $DB.jsonl; test $? -ne 1");
    cr_assert_str_eq(ask(PAGED, "SELECT rowid, c0 FROM t"), "1|1\n2|3\n");
}

Test(pages, a_full_disk_leaves_nothing)
{
    write_numbered("t.csv", "c0\n", "x%01000d\n", 1, 5000);
    assert_failed(test_shell("trap '' XFSZ; ulimit -f 2000; weir load t.csv " PAGED),
                  PAGED ": cannot write: File too large");
    cr_assert_str_eq(test_shell("ls -A | grep -c 'paged\\|weir-'").out, "0\n");
}

Test(pages, the_file_gets_the_rights_that_sqlite_gives)
{
    test_write("t.csv", "c0\n1\n");
    cr_assert_str_eq(test_shell("umask 0; weir load t.csv a.db; stat -c %a a.db").out, "644\n");
    assert_failed(test_weir("load", "t.csv", "missing/a.db"), "unable to open");
}

Test(pages, a_journal_of_a_removed_file_is_not_applied)
{
    database old = {.kind = SQLITE, .place = PAGED};

    write_numbered("t.csv", "c0\n", "%d\n", 1, 5000);
    database_connect(&old);
    db_run(&old,
           "CREATE TABLE old (a); PRAGMA synchronous = OFF; BEGIN; INSERT INTO old VALUES (1)");
    cr_assert_eq(link(PAGED "-journal", "kept"), 0);
    database_disconnect(&old);
    load_both_ways("test $DB = " PLAIN " || mv kept $DB-journal; weir load t.csv $DB");
}

/* The job also writes to a pipe, which holds it up in the middle of its rows until that is read. */
static test_process start_held_load(const char *mode, int *gate)
{
    ask("source.db", "DROP TABLE IF EXISTS s; CREATE TABLE s (c0 INTEGER, a TEXT);"
                     " INSERT INTO s VALUES (1, 'x'), (2, NULL), (3, printf('%.900000c', 'y'))");
    unlink(PAGED);
    unlink("gate");
    cr_assert_eq(mkfifo("gate", 0600), 0);
    test_write("held.yaml",
               test_format("source: {sqlite: {path: source.db, query: SELECT * FROM s}}\n"
                           "targets:\n- jsonl: {path: gate}\n"
                           "- sqlite: {path: " PAGED ", table: t, mode: %s}\n",
                           mode));

    test_process load = test_weir_start("run", "held.yaml");
    *gate = open("gate", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    cr_assert_eq(poll(&(struct pollfd){.fd = *gate, .events = POLLIN}, 1, 30000), 1, "%s",
                 test_read(load.err_path, NULL));
    cr_assert(!test_exists(PAGED));
    return load;
}

static test_result load_beside(const char *mode, const char *sql)
{
    int gate;
    test_process load = start_held_load(mode, &gate);

    ask(PAGED, sql);
    cr_assert_eq(fcntl(gate, F_SETFL, 0), 0);
    for (char passed[4096]; read(gate, passed, sizeof passed) > 0;)
        continue;
    close(gate);
    return test_wait(load);
}

Test(pages, a_kill_leaves_nothing)
{
    int gate;
    test_process load = start_held_load("create", &gate);

    kill(load.pid, SIGKILL);
    cr_assert_eq(test_wait(load).status, 128 + SIGKILL);
    close(gate);
    cr_assert_str_eq(test_shell("ls -A | grep -c 'paged\\|weir-'").out, "0\n");
}

Test(pages, a_file_that_another_makes_meanwhile_is_loaded_and_not_replaced)
{
    const char *rows = "SELECT c0, length(a) FROM t";
    const char *same = "CREATE TABLE t (a TEXT, c0 INT); INSERT INTO t VALUES ('', 9)";

    assert_done(load_beside("create", "CREATE TABLE theirs AS SELECT 7"), "3 written");
    cr_assert_str_eq(ask(PAGED, "SELECT * FROM theirs"), "7\n");
    cr_assert_str_eq(ask(PAGED, rows), "1|1\n2|NULL\n3|900000\n");

    assert_done(load_beside("append", same), "3 written");
    cr_assert_str_eq(ask(PAGED, rows), "9|0\n1|1\n2|NULL\n3|900000\n");

    assert_failed(load_beside("create", same), "already holds rows");
    cr_assert_str_eq(ask(PAGED, rows), "9|0\n");

    assert_failed(load_beside("append", "CREATE TABLE t (c0 INT, a REAL)"), "another type");
    assert_failed(load_beside("append", "CREATE TABLE t (c0 INT, a TEXT NOT NULL)"), "NOT NULL");
    cr_assert_str_eq(ask(PAGED, rows), "");
}

/* The lock page falls among leaves, and then among overflow pages. */
Test(pages, long_files_pass_the_lock_page, .timeout = 1200)
{
    static const int widths[] = {1300, 300000};

    if (getenv("WEIR_TEST_SEEDS") == NULL)
        cr_skip_test("it writes several GiB; tools/test.sh --long seeds runs it");
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        write_numbered("t.csv", "c0,a\n", test_format("%%d,x%%0%dd\n", widths[i]), 1,
                       1100000000 / widths[i]);
        load_both_ways("weir load t.csv $DB");
        cr_assert_str_eq(ask(PAGED, "SELECT page_count * page_size > 1 << 30"
                                    " FROM pragma_page_count, pragma_page_size"),
                         "1\n");
        assert_both_can_be_used();
    }
}
