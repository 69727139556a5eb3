/* What MySQL does otherwise than MariaDB. weir logs in as an ordinary user. */
#include "users.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

TestSuite(mysql_family, .timeout = 120);

#define LOAD(file, ...) test_weir("load", file, db->place, __VA_ARGS__)
#define REJECTS "--rejects", "rejects.jsonl"

ON_MARIADB_AND_MYSQL(mysql_family, either_name_reaches_either_server)
{
    static const char *const names[] = {"mysql", "mariadb"};

    test_write("t.csv", "a\n1\n");
    for (int i = 0; i < 4; i++) {
        const char *job =
            test_format("source: {csv: t.csv}\ntarget: {%s: {url: '%s%s', table: t, mode: append}}",
                        names[i % 2], names[i / 2], strchr(db->place, ':'));
        assert_done(run_job(db, job, STATS), "1 written");
    }
    cr_assert_eq(db_count(db, "t"), 4);
}

/* The server has not cached a new user's password, and must be sent it under its public key. */
ON_MYSQL(mysql_family, a_first_login_works_without_tls)
{
    db_run(db, "CREATE TABLE t (a INT)");
    const char *url = test_format("%s?ssl=off", db_add_user(db, "INSERT ON t"));

    assert_done(test_weir("load", test_write("t.csv", "a\n1\n"), url, "--mode", "append"), "");
    assert_rows(db, "SELECT a FROM t", "1\n");
}

static const char *draw_number(test_random *random)
{
    double fraction = (double)(test_random_next(random) >> 11) * 0x1p-53;
    double number = ldexp(fraction, (int)test_random_below(random, 240) - 120);
    int digits = 12 + (int)test_random_below(random, 8);

    return test_format(test_random_below(random, 2) ? "%.*g" : "-%.*f", digits,
                       test_random_below(random, 2) ? number : fraction * 1000);
}

/* The server itself says which numbers it changes. */
ON_MYSQL(mysql_family, json_is_rejected_only_if_a_number_would_change)
{
    static const char *const known[] = {"0.9999999999999999",
                                        "18446744073709551615",
                                        "18446744073709551617",
                                        "-9223372036854775809",
                                        "1.10",
                                        "1e2",
                                        "0.0",
                                        "100000000000000000000"};
    enum { KNOWN = sizeof known / sizeof *known, COUNT = 600 };
    test_random random = {20240229};
    FILE *file = fopen(test_path("t.csv"), "w");

    cr_assert_not_null(file);
    fputs("n,j\n", file);
    for (int i = 0; i < COUNT; i++) {
        const char *number = i < KNOWN ? known[i] : draw_number(&random);
        fprintf(file, "%1$s,\"[\"\"\\\"\" 0.9999999999999999\"\", %1$s]\"\n", number);
    }
    cr_assert_eq(fclose(file), 0);
    db_run(db, "CREATE TABLE t (n TEXT, j JSON); CREATE TABLE plain (n TEXT, j TEXT)");
    assert_done(LOAD("t.csv", "--table", "plain"), "");
    assert_done(LOAD("t.csv", REJECTS), "would round");

    const char *same = "CAST(CAST(JSON_EXTRACT(j, '$[1]') AS CHAR) AS DECIMAL(65,28))"
                       " = CAST(n AS DECIMAL(65,28))";
    const char *comparable = "ABS(n) > 1e-8 OR n = '0.0'";
    cr_assert_str_eq(
        db_run(db, "SELECT n FROM t WHERE (%s) ORDER BY n", comparable),
        db_run(db, "SELECT n FROM plain WHERE (%s) AND %s ORDER BY n", comparable, same));
    cr_assert_gt(db_count(db, "t"), COUNT / 4);

    test_write("t.csv", "n,j\n1,\"{\"\"a\"\":1,\"\"a\"\":2}\"\n");
    assert_failed(LOAD("t.csv", "--mode", "append"), "repeats a key");
    db_run(db, "CREATE TABLE made AS SELECT JSON_ARRAY(0.9999999999999999e0) j");
    assert_done(LOAD(db->place, "--table", "copy", "--query", "SELECT * FROM made", REJECTS), "");
    cr_assert_str_eq(db_run(db, "SELECT j FROM copy"),
                     db_run(db, "SELECT j FROM made WHERE CAST(CAST(j AS CHAR) AS JSON) = j"));
}

ON_MYSQL(mysql_family, zero_dates_are_copied_but_not_taken_from_a_file)
{
    db_run(db, "CREATE TABLE t (d DATE); INSERT INTO t VALUES ('0000-00-00'), ('2024-00-00')");
    assert_done(LOAD(db->place, "--table", "copy", "--query", "SELECT * FROM t"), "2 written");
    assert_rows(db, "SELECT d FROM copy", "0000-00-00\n2024-00-00\n");
    assert_failed(LOAD(test_write("t.csv", "d\n0000-00-00\n"), "--mode", "append"), "t.csv:2");
}

ON_MYSQL(mysql_family, an_upsert_can_follow_a_plain_load_of_text_keys)
{
    assert_done(LOAD(test_write("t.csv", "k,l,v\na,b,1\n"), STATS), "");
    test_write("t.csv", "k,l,v\na,b,2\nA,b,3\n");
    assert_done(LOAD("t.csv", "--mode", "upsert", "--key", "k,l"), "1 inserted, 1 updated");
    assert_done(LOAD("t.csv", "--mode", "upsert", "--key", "k,l"), "2 unchanged");

    write_numbered("t.csv", "k,l,v\n", "x%01000d,b,1\n", 1, 2);
    assert_failed(LOAD("t.csv", "--mode", "upsert", "--key", "k,l"), "t.csv:3");
    cr_assert_eq(db_count(db, "t"), 2);
}

ON_MARIADB_AND_MYSQL(mysql_family, a_key_that_its_character_set_lacks_is_rejected_alone)
{
    db_run(db, "CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, v VARCHAR(9)) CHARACTER SET utf8mb3;"
               "INSERT INTO t VALUES ('?', 'old'), ('b', 'old')");
    test_write("t.csv", "k,v\n😀,new\nb,😀\né,é\n");
    assert_done(LOAD("t.csv", "--mode", "upsert", "--key", "k", REJECTS), "2 rejected");
    assert_rows(db, "SELECT * FROM t ORDER BY k", "?|old\nb|old\né|é\n");
}

ON_MARIADB_AND_MYSQL(mysql_family, a_default_sees_columns_that_the_input_lists_later)
{
    db_run(db, "CREATE TABLE t (k INT, b INT DEFAULT (k + 1))");
    assert_done(LOAD(test_write("t.jsonl", "{\"b\":0,\"k\":1}\n{\"k\":40}\n"), STATS), "");
    assert_rows(db, "SELECT * FROM t", "1|0\n40|41\n");
}

static test_result run_statements(database *db, const char *first, const char *id)
{
    return run_job(db,
                   test_format("source: {csv: t.csv}\ntarget: {sql: {dsn: DSN, queries: ['%s',"
                               " 'INSERT INTO child VALUES (LASTID(%s))']}}\n",
                               first, id),
                   "--again");
}

ON_MYSQL(mysql_family, last_id_needs_no_returning)
{
    db_run(db, "CREATE TABLE t (id SERIAL, k VARCHAR(9) UNIQUE, n INT DEFAULT 7);"
               "CREATE TABLE bare (k VARCHAR(9), n INT DEFAULT 7); CREATE TABLE child (v TEXT)");
    test_write("t.csv", "k\na\n");
    assert_done(run_statements(db, "INSERT INTO t (k) VALUES ($log->{k})", "t,n"), "");
    assert_done(run_statements(db,
                               "INSERT INTO t (k) VALUES ($log->{k}) ON DUPLICATE KEY UPDATE n = 8",
                               "t,id"),
                "");
    assert_done(run_statements(db, "INSERT INTO t (id) VALUES (18446744073709551000)", "t,id"), "");
    assert_done(run_statements(db, "INSERT INTO bare (k) VALUES ($log->{k})", "bare,k"), "");
    assert_rows(db, "SELECT v FROM child", "7\n1\n18446744073709551000\na\n");

    assert_failed(run_statements(db, "INSERT INTO bare (k) VALUES ($log->{k})", "bare,n"),
                  "AUTO_INCREMENT");
    assert_failed(run_statements(db, "INSERT INTO t (n) VALUES (1), (2)", "t,id"), "one row");
}

ON_MYSQL(mysql_family, hidden_children_are_spared_while_others_write)
{
    db_run(db, "CREATE TABLE t (a INT PRIMARY KEY); CREATE TABLE busy (n INT);"
               "CREATE TABLE child (a INT, FOREIGN KEY (a) REFERENCES t (a) ON DELETE CASCADE)");
    assert_done(LOAD(write_numbered("t.csv", "a\n", "%d\n", 1, 5000), STATS), "");
    db_run(db, "INSERT INTO child VALUES (1)");
    const char *url = db_add_user(db, "ALL ON t");
    test_process load = test_weir_start("load", "t.csv", url, "--mode", "replace");

    /* Each round changes more rows than the last. WNOWAIT leaves the load for test_wait(). */
    for (siginfo_t ended = {0}; ended.si_pid == 0;) {
        db_run(db, "INSERT INTO busy VALUES (0); UPDATE busy SET n = n + 1");
        cr_assert_eq(waitid(P_PID, (id_t)load.pid, &ended, WEXITED | WNOHANG | WNOWAIT), 0);
    }
    test_result result = test_wait(load);

    /* It is refused if the other session happened to write nothing during either trial. */
    if (result.status != 0)
        assert_failed(result, "could change another table");
    assert_rows(db, "SELECT a FROM child", "1\n");
    cr_assert_eq(db_count(db, "t"), 5000);
}

ON_MYSQL(mysql_family, a_vector_is_copied)
{
    if (strtol(db_run(db, "SELECT VERSION()"), NULL, 10) < 9)
        cr_skip_test("vectors came with MySQL 9");
    db_run(db,
           "CREATE TABLE t (v VECTOR(2)); INSERT INTO t VALUES (TO_VECTOR('[1.5,-2]')), (NULL)");
    assert_done(LOAD(db->place, "--table", "copy", "--query", "SELECT * FROM t"), "2 written");
    cr_assert_str_eq(db_types(db, "copy"), "vector\n");
    assert_rows(db, "SELECT HEX(v) FROM copy", "0000C03F000000C0\nNULL\n");
}

/* Such a load leaves the server's answers for later, and sends text and times in their stored form.
 */
ON_MARIADB_AND_MYSQL(mysql_family, a_large_table_may_be_filled_on_several_connections)
{
    write_numbered("t.csv", "n,s,at\n", "%d,é%d😀,2024-02-29T23:59:58.25\n", 1, 110000);
    assert_done(
        run_job(db, "source: {csv: t.csv}\ntarget: {TABLE{table: t, connections: 3}}", STATS), "");
    assert_rows(db,
                "SELECT count(DISTINCT n), count(*), min(at), max(at) FROM t"
                " WHERE s = CONCAT('é', n, '😀')",
                "110000|110000|2024-02-29 23:59:58.250000|2024-02-29 23:59:58.250000\n");
}

ON_MARIADB_AND_MYSQL(mysql_family, a_late_answer_still_finds_the_row_at_fault)
{
    db_run(db, "CREATE TABLE t (n INT CHECK (n %% 7000 <> 0), s VARCHAR(9) CHARACTER SET latin1)");
    assert_done(LOAD(write_numbered("t.csv", "n,s\n", "%d,é\n", 1, 21000), REJECTS), "");
    cr_assert_str_eq(rejected_lines(), "7001 14001 21001 ");
    assert_rows(db, "SELECT count(*), HEX(s) FROM t GROUP BY 2", "20997|E9\n");
}
