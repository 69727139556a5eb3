/* The sql target: its markers and conditions, in a job and from C. */
#include "database.h"

#include <stdlib.h>
#include <string.h>
#include <weir/sql.h>

TestSuite(statements, .timeout = 120);

#define SQL "source: {csv: t.csv}\ntarget:\n  sql:\n    dsn: DSN\n"
#define REJECTS "rejects: {path: rejects.jsonl}\n"

ON_ALL(statements, normalise_the_companies)
{
    const char *job =
        SQL "    initialize:\n"
            "      - CREATE TABLE organisation (id IDENTITY, name KEY_TEXT UNIQUE)\n"
            "      - CREATE TABLE block (id IDENTITY, prefix TEXT, organisation INTEGER)\n"
            "      - CREATE TABLE address (block INTEGER, address TEXT)\n"
            "    queries:\n"
            "      - |\n"
            "        INSERT INTO organisation (name) VALUES ($log->{Organization Name})\n"
            "        SKIP-CONDITION: SELECT 1 FROM organisation WHERE name = $log->{Organization "
            "Name}\n"
            "      - |\n"
            "        INSERT INTO block (prefix, organisation)\n"
            "        SELECT <<< lower(log.Assignment) >>>, id FROM organisation WHERE name = "
            "$log->{Organization Name}; -- one\n"
            "      - |\n"
            "        INSERT INTO address VALUES (LASTID(block,id), $log->{Organization Address})\n"
            "        DO-CONDITION: SELECT <<< log['Organization Address'] ~= '' >>>\n";

    test_write("t.csv", "Assignment,Organization Name,Organization "
                        "Address\nAA,Acme,First\nBB,ACME,\nCC,Acme,It's third\n");
    assert_done(run_job(db, job, STATS), "3 written");
    assert_rows(
        db,
        "SELECT prefix, name, address FROM block b JOIN organisation o ON o.id = organisation"
        " LEFT JOIN address ON block = b.id ORDER BY 1",
        "aa|Acme|First\nbb|ACME|NULL\ncc|Acme|It's third\n");
}

ON_ALL(statements, these_values_are_false)
{
    const char *values[] = {"1 WHERE 1 = 0", "NULL", "1 = 0",         "0",           "0.0",
                            "'0'",           "''",   "<<< false >>>", "<<< nil >>>", "1",
                            "'a'",           "'00'", "-0.5",          "<<< true >>>"};
    const char *job = SQL "    initialize: CREATE TABLE t (n INTEGER)\n    queries:\n";

    for (int i = 0; i < (int)(sizeof values / sizeof *values); i++)
        job =
            test_format("%s      - |\n        INSERT INTO t VALUES (%d) DO-CONDITION: SELECT %s\n"
                        "      - |\n        INSERT INTO t VALUES (%d) SKIP-CONDITION: SELECT %s\n",
                        job, i, values[i], 100 + i, values[i]);
    test_write("t.csv", "a\n1\n");
    assert_done(run_job(db, job, STATS), "");
    assert_rows(db, "SELECT n FROM t ORDER BY n",
                "9\n10\n11\n12\n13\n100\n101\n102\n103\n104\n105\n106\n107\n108\n");
}

ON_ALL(statements, a_last_id_is_never_stale)
{
    const char *job = test_format(
        SQL "    initialize:\n"
            "      - CREATE TABLE run (id IDENTITY, n INTEGER)\n"
            "      - CREATE TABLE head (id IDENTITY, name KEY_TEXT UNIQUE, size INTEGER CHECK "
            "(size > 0))\n"
            "      - CREATE TABLE line (run INTEGER, head INTEGER, word TEXT)\n"
            "      - INSERT INTO run (n) VALUES (<<< 6 * 7 >>>)\n"
            "    queries:\n"
            "      - |\n"
            "        INSERT %s INTO head (name, size) VALUES ($log->{name}, $log->{size}) %s\n"
            "        DO-CONDITION: SELECT $log->{name}\n"
            "      - INSERT INTO line VALUES (LASTID(run,id), LASTID(head, id), "
            "$log->{word})\n" REJECTS,
        db->kind == MARIADB ? "IGNORE" : "", db->kind == MARIADB ? "" : "ON CONFLICT DO NOTHING");

    test_write("t.csv", "name,size,word\n,,early\na,1,one\n,,two\na,1,again\n,,lost\nb,1,three\nc,"
                        "0,bad\n,,lost\nd,1,four\n");
    assert_done(run_job(db, job, STATS), "LASTID");
    cr_assert_str_eq(rejected_lines(), "2 5 6 8 9 ");
    assert_rows(db,
                "SELECT n, name, word FROM line JOIN head h ON h.id = head JOIN run r ON r.id = "
                "run ORDER BY name, word",
                "42|a|one\n42|a|two\n42|b|three\n42|d|four\n");
}

ON_ALL(statements, a_record_is_applied_whole_or_not_at_all)
{
    const char *job = SQL "    queries:\n"
                          "      - INSERT INTO a VALUES ($log->{n})\n"
                          "      - INSERT INTO b VALUES (<<< tonumber(log.n) % 1500 >>>)\n";

    db_run(db, "CREATE TABLE a (n INTEGER); CREATE TABLE b (n INTEGER PRIMARY KEY)");
    write_numbered("t.csv", "n\n", "%d\n", 1, 1502);
    assert_failed(run_job(db, job, STATS), "t.csv:1502");
    cr_assert_eq(db_count(db, "a"), 1000);
    assert_done(run_job(db, test_format("%s" REJECTS, job), STATS), "resumed");
    cr_assert_str_eq(rejected_lines(), "1502 1503 ");
    cr_assert_eq(db_count(db, "a"), 1500);
    cr_assert_eq(db_count(db, "b"), 1500);
}

ON_ALL(statements, names_are_quoted_and_code_runs_only_where_it_is_used)
{
    const char *job = "params: {day: 'x\"`; --'}\n" SQL "    debug: 2\n"
                      "    initialize: CREATE TABLE NAME(<<< 'hits_' .. params.day >>>) (id "
                      "IDENTITY, n INTEGER)\n"
                      "    queries:\n"
                      "      - |\n"
                      "        INSERT INTO NAME(<<< 'hits_' .. params.day >>>) (n) VALUES (<<< "
                      "return tonumber(r.n) + 1 >>>)\n"
                      "        DO-CONDITION: SELECT <<< r.n ~= 'none' >>>\n";

    test_write("t.csv", "n\n1\nnone\n");
    assert_done(run_job(db, job, STATS), "INSERT INTO");
    assert_rows(db, "SELECT n FROM \"hits_x\"\"`; --\"", "2\n");
    db_run(db, "DROP TABLE \"hits_x\"\"`; --\"");
    test_write("t.csv", "n\n1\nword\n");
    assert_failed(run_job(db, job, STATS), "t.csv:3");
}

ON_ALL(statements, a_failed_first_batch_undoes_initialize)
{
    db_run(db, "CREATE TABLE t (n INTEGER PRIMARY KEY); INSERT INTO t VALUES (9)");
    test_write("t.csv", "n\n1\n1\n");
    assert_failed(
        run_job(db,
                SQL "    initialize: ['CREATE TABLE IF NOT EXISTS t (n INTEGER)', DELETE FROM t]\n"
                    "    queries: INSERT INTO t VALUES ($log->{n})\n",
                STATS),
        "t.csv:3");
    assert_rows(db, "SELECT n FROM t", "9\n");
}

static void deferred_keys_reject_one_record(database *db)
{
    db_run(db, "CREATE TABLE p (n INTEGER PRIMARY KEY); INSERT INTO p VALUES (1);"
               "CREATE TABLE t (n INTEGER REFERENCES p DEFERRABLE INITIALLY DEFERRED)");
    test_write("t.csv", "n\n1\n2\n1\n1\n3\n");
    assert_done(
        run_job(db,
                SQL "    commit_every: 3\n    queries: INSERT INTO t VALUES ($log->{n})\n" REJECTS,
                STATS),
        "");
    cr_assert_str_eq(rejected_lines(), "3 6 ");
    assert_rows(db, "SELECT n FROM t", "1\n1\n1\n");
}

ON_SQLITE(statements, deferred_keys)
{
    deferred_keys_reject_one_record(db);
}

ON_POSTGRES(statements, deferred_constraints)
{
    deferred_keys_reject_one_record(db);
}

ON_SQLITE(statements, quiet_mistakes_are_loud)
{
    db_run(db, "CREATE TABLE t (n)");
    test_write("t.csv", "n\n1\n");
    assert_failed(run_job(db, SQL "    queries: INSERT INTO t SELECT \"typo\"\n", STATS), "typo");
    assert_failed(run_job(db, SQL "    queries: INSERT INTO t VALUES (?)\n", STATS), "marker");
    assert_failed(run_job(db, SQL "    queries: INSERT INTO t VALUES (<<< 0/0 >>>)\n", STATS),
                  "t.csv:2");
    assert_done(run_job(db, SQL "    queries: INSERT INTO t VALUES (<<< '' >>>)\n", STATS), "");
    assert_rows(db, "SELECT quote(n) FROM t", "''\n");
}

ON_POSTGRES(statements, each_marker_has_a_type_of_its_own)
{
    db_run(db, "CREATE TABLE t (n integer, s text)");
    cr_assert_eq(test_shell("printf 'n,s\\n1,a\\n2,b\\0c\\n3,\\n' >t.csv").status, 0);
    assert_failed(
        run_job(db, SQL "    queries: INSERT INTO t SELECT 1 WHERE $log->{n} IS NULL\n", STATS),
        "::text");
    assert_done(run_job(db,
                        SQL "    queries: INSERT INTO t VALUES ($log->{n}, $log->{n} || $$-$$ || "
                            "$log->{s})\n" REJECTS,
                        STATS),
                "NUL");
    assert_rows(db, "TABLE t", "1|1-a\n3|NULL\n");
}

/* Far more is sent, and answered, than the sockets hold. */
ON_POSTGRES(statements, a_pipeline_does_not_deadlock)
{
    write_numbered("t.csv", "n\n", "%d\n", 1, 5000);
    assert_done(
        run_job(db,
                SQL "    commit_every: 0\n    queries: SELECT <<< log.n .. ('x'):rep(4000) >>>\n",
                STATS),
        "");
}

ON_MARIADB_AND_MYSQL(statements, a_warning_of_a_changed_value_is_a_refusal)
{
    db_run(db, "CREATE TABLE t (s VARCHAR(2), d DECIMAL(5,1))");
    test_write("t.csv", "s,d\nab,1.5\nabc,1\na,1.25\n");
    assert_done(
        run_job(db, SQL "    queries: INSERT IGNORE INTO t VALUES ($log->{s}, $log->{d})\n" REJECTS,
                STATS),
        "");
    cr_assert_str_eq(rejected_lines(), "3 4 ");
    assert_rows(db, "SELECT * FROM t", "ab|1.5\n");
}

ON_SERVERS(statements, a_perl_dsn_works)
{
    const char *dsn =
        db->kind == POSTGRES
            ? test_format("dbi:Pg:dbname=postgres;host=127.0.0.1;port=%u;options=-c search_path=%s",
                          db->port, db->own_name)
            : test_format("DBI:mysql:database=%s;host=127.0.0.1;port=%u", db->own_name, db->port);

    db_run(db, "CREATE TABLE t (n INTEGER)");
    test_write("t.csv", "n\n1\n");
    setenv("DB_PASSWORD", DATABASE_PASSWORD, 1);
    assert_done(
        run_job(db,
                test_format(
                    "source: {csv: t.csv}\ntarget:\n  sql:\n    dsn: '%s'\n    user: weir\n"
                    "    pass: ${env:DB_PASSWORD}\n    queries: INSERT INTO t VALUES ($log->{n})\n",
                    dsn),
                STATS),
        "");
    assert_rows(db, "SELECT n FROM t", "1\n");
}

ON_ALL(statements, work_alone_from_c)
{
    weir_sql_config config = {
        .dsn = db->dsn,
        .commit_every = 100,
        .initialize = (const char *[]){"CREATE TABLE t (n BIGINT PRIMARY KEY, s TEXT)", NULL},
        .queries =
            (const char *[]){"INSERT INTO t VALUES ($log->{n}, <<< params.start .. log.s >>>)",
                             NULL},
        .params = (const char *[]){"start", "${", NULL}};
    weir_sql_field fields[] = {{"n", weir_value_integer(0)}, {"s", weir_value_text("é", 2)}};
    weir_error error = {0};
    weir_sql *sql;
    uint64_t rows;

    setenv("WEIR_MODULE_PATH", test_module_folder(), 1);
    cr_assert_eq(weir_sql_create(&config, &sql, &error), WEIR_OK, "%s", error.message);
    for (; fields[0].value.integer < 250; fields[0].value.integer++)
        cr_assert_eq(weir_sql_add(sql, fields, 2, &error), WEIR_OK, "%s", error.message);
    cr_assert_eq(weir_sql_add(sql, &(weir_sql_field){"s", weir_value_text("\xff", 1)}, 1, &error),
                 WEIR_INVALID);
    cr_assert_eq(weir_sql_finish(sql, &rows, &error), WEIR_OK, "%s", error.message);
    cr_assert_eq(rows, 250);
    weir_sql_destroy(sql);
    assert_rows(db, "SELECT count(*), max(n), max(s) FROM t", "250|249|${é\n");

    config.initialize = NULL;
    cr_assert_eq(weir_sql_create(&config, &sql, &error), WEIR_OK, "%s", error.message);
    cr_assert_eq(weir_sql_add(sql, fields, 2, &error), WEIR_OK);
    weir_sql_destroy(sql);
    cr_assert_eq(weir_sql_create(&config, &sql, &error), WEIR_OK, "%s", error.message);
    cr_assert_eq(weir_sql_add(sql, fields, 2, &error), WEIR_OK);
    cr_assert_eq(weir_sql_add(sql, fields, 2, &error), WEIR_OK);
    cr_assert_eq(weir_sql_finish(sql, &rows, &error), WEIR_FAILED);
    test_assert_contains(error.message, "record:2");
    weir_sql_destroy(sql);
    cr_assert_eq(db_count(db, "t"), 250);
}

Test(statements, are_checked_with_no_connection)
{
    static const struct {
        const char *driver, *query, *problem;
    } cases[] = {
        {"SQLite", "SELECT '$log->{a}'", "inside quotes"},
        {"SQLite", "SELECT \"<<< 1 >>>\"", "inside quotes"},
        {"SQLite", "SELECT 1 -- why DO-CONDITION: SELECT 1", "comment"},
        {"SQLite", "SELECT /* LASTID(a,b) */ 1", "comment"},
        {"SQLite", "SELECT 'a\\', $log->{a}, [b'], '<<<'", NULL},
        {"SQLite", "SELECT <<< 1", "never closed"},
        {"SQLite", "SELECT $log->{a", "never closed"},
        {"SQLite", "SELECT 'a", "never closed"},
        {"SQLite", "SELECT <<< 1 + >>>", "near"},
        {"SQLite", "SELECT <<< \"it's\" >>>", NULL},
        {"SQLite", "SELECT LASTID(a)", "LASTID(TABLE,COLUMN)"},
        {"SQLite", "INSERT INTO b VALUES (LASTID(a,id))", "no statement inserts"},
        {"SQLite", "WITH x AS (SELECT 1) INSERT OR IGNORE INTO main.\"A\" SELECT LASTID(a,id)",
         NULL},
        {"SQLite", "SELECT 1 DO-CONDITION:", "expected a statement"},
        {"SQLite", "SELECT 1; SELECT 2", "second statement"},
        {"SQLite", "CREATE TRIGGER a AFTER INSERT ON t BEGIN SELECT 1; END;", NULL},
        {"SQLite", "INSERT OR", NULL},
        {"SQLite", "COMMIT", "commit_every"},
        {"SQLite", "SELECT NAME(<<< log.a >>>)", "record"},
        {"Pg", "SELECT $a$ $log->{a} $a$", "inside quotes"},
        {"Pg", "SELECT E'\\' $log->{a}'", "inside quotes"},
        {"Pg", "SELECT /* /* */ <<< 1 >>> */ 1", "comment"},
        {"Pg", "SELECT $$'$$, (ARRAY[$log->{a}])[1], '{}'::jsonb ? 'a' # 1", NULL},
        {"mysql", "SELECT '\\' $log->{a}'", "inside quotes"},
        {"mysql", "SELECT 1 # $log->{a}", "comment"},
        {"mysql", "SELECT 1--$log->{a}", NULL},
        {"Oracle", "SELECT 1", "Oracle"},
    };
    weir_error error;

    test_folder();
    setenv("WEIR_MODULE_PATH", test_module_folder(), 1);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        weir_sql_config config = {.dsn = test_format("dbi:%s:dbname=unmade", cases[i].driver),
                                  .queries = (const char *[]){cases[i].query, NULL}};
        error.message[0] = '\0';
        cr_assert_eq(weir_sql_check(&config, &error), cases[i].problem ? WEIR_INVALID : WEIR_OK,
                     "%s: %s", cases[i].query, error.message);
        test_assert_contains(error.message, cases[i].problem ? cases[i].problem : "");
    }
    cr_assert_not(test_exists("unmade"));
}

ON_SQLITE(statements, mistakes_name_their_line)
{
    test_write("t.csv", "name\n1\n");
    assert_refused(
        test_weir("check",
                  job_write(db, "job.yaml",
                            SQL "    queries: |\n      SELECT 1,\n      '$log->{name}'\n")),
        "job.yaml:7");
    assert_refused(
        test_weir("check", job_write(db, "job.yaml", SQL "    queries: SELECT $log->{nme}\n")),
        "nearest");
    assert_refused(
        test_weir("check",
                  job_write(db, "job.yaml",
                            SQL "    initialize: SELECT $log->{name}\n    queries: SELECT 1\n")),
        "initialize has no record");
    cr_assert_not(test_exists("test.db"));
}

#define PLAIN_INSERT \
    "    queries: |\n      INSERT INTO t (n, word) VALUES ($log->{n}, <<< log.word >>>)\n"

ON_POSTGRES(statements, plain_inserts_share_a_statement_and_keep_their_order)
{
    db_run(db, "CREATE TABLE t (id %s, n INTEGER, word TEXT)", db->identity);
    write_numbered("t.csv", "n,word\n", "%d,w%d\n", 1, 120);
    assert_done(run_job(db, SQL PLAIN_INSERT, STATS), "120 written");
    assert_rows(db, "SELECT count(*) FROM t WHERE id = n AND word = 'w' || n", "120\n");
    assert_rows(db, "SELECT count(DISTINCT cmin::text) FROM t", "22\n");
}

ON_POSTGRES(statements, an_insert_is_plain_by_its_words_and_not_their_spelling)
{
    static const struct {
        const char *sql, *statements;
    } inserts[] = {
        {"insert into \"t\" (\"(n\") values (/* ( */ $log->{n});", "2\n"},
        {"INSERT INTO t VALUES ($log->{n} + 0)", "100\n"},
        {"INSERT INTO t VALUES ($log->{n}) ON CONFLICT DO NOTHING", "100\n"},
    };

    write_numbered("t.csv", "n\n", "%d\n", 1, 100);
    for (size_t i = 0; i < sizeof inserts / sizeof *inserts; i++) {
        db_run(db, "DROP TABLE IF EXISTS t; CREATE TABLE t (\"(n\" INTEGER)");
        assert_done(
            run_job(db, test_format(SQL "    queries: |\n      %s\n", inserts[i].sql), STATS),
            "100 written");
        assert_rows(db, "SELECT sum(\"(n\") FROM t", "5050\n");
        assert_rows(db, "SELECT count(DISTINCT cmin::text) FROM t", inserts[i].statements);
    }
}

ON_POSTGRES(statements, a_bad_row_among_plain_inserts_is_named_alone)
{
    db_run(db, "CREATE TABLE t (n INTEGER CHECK (n <> 77), word TEXT)");
    write_numbered("t.csv", "n,word\n", "%d,w%d\n", 1, 300);
    assert_failed(run_job(db, SQL PLAIN_INSERT, STATS), "t.csv:78");
    cr_assert_eq(db_count(db, "t"), 0);
    assert_done(run_job(db, SQL PLAIN_INSERT REJECTS, STATS), "299 written");
    cr_assert_str_eq(rejected_lines(), "78 ");
    cr_assert_eq(db_count(db, "t"), 299);
}

ON_POSTGRES(statements, a_table_that_could_tell_gets_a_statement_for_each_record)
{
    db_run(db, "CREATE TABLE t (n INTEGER, word TEXT, earlier BIGINT);"
               "CREATE FUNCTION so_far() RETURNS BIGINT STABLE LANGUAGE sql"
               " AS 'SELECT count(*) FROM t';"
               "ALTER TABLE t ALTER earlier SET DEFAULT so_far()");
    write_numbered("t.csv", "n,word\n", "%d,w%d\n", 1, 120);
    assert_done(run_job(db, SQL PLAIN_INSERT, STATS), "120 written");
    assert_rows(db, "SELECT count(*) FROM t WHERE earlier = n - 1", "120\n");
}
