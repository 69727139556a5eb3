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

    assert_failed(result, test_format("GRANT REFERENCES ON *.* TO '%s'@'%%'", db->own_name));
    assert_rows(db, "SELECT a FROM child JOIN t USING (a)", "1\n");
    cr_assert_eq(db_count(db, "t"), 5000);

    db_run(db, "GRANT REFERENCES ON *.* TO %s", db->own_name);
    assert_failed(test_weir("load", "t.csv", url, "--mode", "replace"), "rows of \"child\"");
}

ON_MYSQL(mysql_family, a_key_to_the_table_itself_does_not_excuse_a_hidden_one)
{
    db_run(db, "CREATE TABLE t (a INT PRIMARY KEY, up INT,"
               " FOREIGN KEY (up) REFERENCES t (a) ON DELETE CASCADE);"
               "CREATE TABLE child (a INT, FOREIGN KEY (a) REFERENCES t (a) ON DELETE CASCADE);"
               "INSERT INTO t VALUES (1, NULL), (2, 1); INSERT INTO child VALUES (2)");
    const char *url = db_add_user(db, "ALL ON t");

    test_write("t.csv", "a\n7\n");
    assert_failed(test_weir("load", "t.csv", url, "--mode", "replace"), "GRANT REFERENCES");
    assert_rows(db, "SELECT a FROM child JOIN t USING (a)", "2\n");
    db_run(db, "DELETE FROM child");
    assert_done(test_weir("load", "t.csv", url, "--mode", "replace"), "1 written");
}

/* A key, and columns that each hold `value`. */
static const char *write_wide(const char *name, int count, const char *value)
{
    FILE *file = fopen(test_path(name), "w");

    cr_assert_not_null(file);
    fputs("k", file);
    for (int i = 1; i <= count; i++)
        fprintf(file, ",c%d", i);
    fputs("\nkey", file);
    for (int i = 1; i <= count; i++)
        fprintf(file, ",%s", value);
    cr_assert_eq(fclose(file), 0);
    return name;
}

ON_MYSQL(mysql_family, a_wide_table_gets_types_that_fit)
{
    static const struct {
        int count;
        const char *value;
    } cases[] = {{150, "a value that is long enough to move out of its row"},
                 {197, "x"},
                 {300, "é😀"},
                 {400, "only ASCII fits"},
                 {1016, "-123456789"},
                 {1016, "1.25"},
                 {1016, "yes!"}};

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *name = write_wide(test_format("t%zu.csv", i), cases[i].count, cases[i].value);

        assert_done(i % 2 == 0 ? LOAD(name, "--key", "k") : LOAD(name, STATS), "1 written");
        cr_assert_str_eq(db_run(db, "SELECT c%d FROM t%zu", cases[i].count, i),
                         test_format("%s\n", cases[i].value));
    }
    write_wide("t2.csv", 300, "longer than on the first night");
    assert_failed(LOAD("t2.csv", "--mode", "append"), "is too long");

    write_wide("t.csv", 250, "a value that is long enough to move out of its row");
    const char *url = db_add_user(db, test_format("ALL ON %s.*", db->own_name));
    assert_failed(test_weir("load", "t.csv", url), "SESSION_VARIABLES_ADMIN");
    db_run(db, "GRANT SESSION_VARIABLES_ADMIN ON *.* TO %s", db->own_name);
    assert_done(test_weir("load", "t.csv", url), "c2 LONGTEXT");
}

/* The second user may not make a temporary table, and so gets an UPDATE for each row. */
ON_MYSQL(mysql_family, updates_go_together_and_end_as_they_would_singly)
{
    write_numbered("t.csv", "k,n,s,at,j\n", "k%d,%d,é😀%d,2024-02-29T23:59:58.25+01:00,[1.5]\n", 1,
                   500);
    write_numbered("t.csv", NULL, "k%d,-1,refused,,\n", 501, 501);
    write_numbered("t.csv", NULL, "k%d,0,again,,\n", 7, 7);
    for (int i = 0; i < 2; i++) {
        db_run(db,
               "CREATE TABLE t%1$d (id SERIAL, k VARCHAR(9) UNIQUE, n INT CHECK (n >= 0), s TEXT,"
               " at TIMESTAMP(2), j JSON, must INT NOT NULL, stamp DATETIME ON UPDATE NOW());"
               "INSERT INTO t%1$d (k, must) SELECT CONCAT('k', n), n FROM JSON_TABLE(CONCAT('[',"
               " REPEAT('0,', 500), '0]'), '$[*]' COLUMNS (n FOR ORDINALITY)) numbers",
               i);
        const char *url = i == 0 ? db->place : db_add_user(db, "SELECT, INSERT, UPDATE ON t1");
        assert_done(test_weir("load", "t.csv", url, "--table", test_format("t%d", i), "--mode",
                              "upsert", "--key", "k", REJECTS),
                    "501 updated");
        cr_assert_str_eq(rejected_lines(), "502 ");
    }
    cr_assert_str_eq(
        db_run(db, "SELECT id, k, n, s, at, j, must, stamp IS NULL FROM t0 ORDER BY 1"),
        db_run(db, "SELECT id, k, n, s, at, j, must, stamp IS NULL FROM t1 ORDER BY 1"));

    db_run(db, "UPDATE t0 SET s = UPPER(s) WHERE id <= 100; UPDATE t0 SET stamp = NULL");
    write_numbered("t0.csv", "k,n,s\n", "k%d,%d,é😀%d\n", 51, 500);
    assert_done(run_job(db,
                        "source: {csv: t0.csv}\ntarget: {TABLE{table: t0, mode: upsert, key: k,"
                        " after: \"INSERT INTO t1 (k, must) SELECT 'sent', variable_value FROM"
                        " performance_schema.session_status WHERE variable_name = 'Questions'\"}}",
                        STATS),
                "50 updated, 400 unchanged");
    assert_rows(db, "SELECT must < 200 FROM t1 WHERE k = 'sent'", "1\n");
    assert_rows(db, "SELECT count(stamp) FROM t0", "50\n");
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
