/* What a source declares reaches a new table, and values keep their meaning on the way. */
#include "column_samples.h"

#include <stdlib.h>

TestSuite(declared, .timeout = 120);

static const char *export_as(const char *place, const char *format, const char *query)
{
    return assert_done(test_weir("load", place, "-", "--to", format, "--query", query), "").out;
}

static test_result copy(const database *from, const database *to, const char *query)
{
    return test_weir("load", from->place, to->place, "--table", "b", "--query", query, STATS);
}

/* Each column's whole type, and whether it may be null. */
static const char *columns_of(database *db, const char *table)
{
    if (db->kind == SQLITE)
        return db_run(db, "SELECT type || iif(\"notnull\", '!', '') FROM pragma_table_info('%s')",
                      table);
    if (db->kind == POSTGRES)
        return db_run(
            db,
            "SELECT format_type(atttypid, atttypmod) || CASE WHEN attnotnull THEN '!' ELSE '' END"
            " FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0 ORDER BY attnum",
            table);
    return db_run(
        db,
        "SELECT CONCAT(column_type, IF(is_nullable = 'NO', '!', '')) FROM "
        "information_schema.columns"
        " WHERE table_schema = DATABASE() AND table_name = '%s' ORDER BY ordinal_position",
        table);
}

ON_ALL(declared, every_type_reaches_a_new_table_even_with_no_rows)
{
    const char *columns = "id INTEGER NOT NULL";

    if (db->kind == POSTGRES)
        db_run(db, "CREATE TYPE mood AS ENUM ('glad'); CREATE TYPE pair AS (n int, s text)");
    for (int i = 0; column_samples(db)[i].type != NULL; i++)
        columns = test_format("%s, c%d %s", columns, i, column_samples(db)[i].type);
    db_run(db, "CREATE TABLE a (%s)", columns);
    assert_done(copy(db, db, "SELECT * FROM a"), "new table");
    cr_assert_str_eq(columns_of(db, "b"), columns_of(db, "a"));
}

ON_ALL(declared, another_database_gets_the_nearest_types)
{
    static const char *const tables[] = {"id INTEGER NOT NULL, amount NUMERIC(10,2), day DATE, at "
                                         "DATETIME, word VARCHAR(5), ok BOOLEAN",
                                         "id int NOT NULL, amount numeric(10,2), day date, at "
                                         "timestamptz(3), word varchar(5), doc jsonb",
                                         "id INT UNSIGNED NOT NULL, amount DECIMAL(10,2), day "
                                         "DATE, at TIMESTAMP(3) NULL, word CHAR(5), doc JSON"};
    static const char *const expected[][3] = {
        {NULL, "bigint!\nnumeric(10,2)\ndate\ntimestamp without time zone\ntext\nboolean\n",
         "bigint(20)!\ndecimal(10,2)\ndate\ndatetime(6)\nlongtext\ntinyint(1)\n"},
        {"INTEGER!\nREAL(10,2)\nTEXT\nTEXT\nTEXT\nTEXT\n", NULL,
         "int(11)!\ndecimal(10,2)\ndate\ntimestamp(3)\nvarchar(5)\nlongtext\n"},
        {"INTEGER!\nREAL(10,2)\nTEXT\nTEXT\nTEXT\nTEXT\n",
         "bigint!\nnumeric(10,2)\ndate\ntimestamp(3) with time zone\ncharacter(5)\njson\n", NULL}};

    db_run(db, "CREATE TABLE a (%s)", tables[db->kind]);
    for (database_kind kind = SQLITE; kind <= MARIADB; kind++) {
        if (kind == db->kind)
            continue;
        database other = database_open(kind);
        assert_done(copy(db, &other, "SELECT * FROM a"), "new table");
        cr_expect_str_eq(columns_of(&other, "b"), expected[db->kind][kind]);
        database_disconnect(&other);
    }
}

ON_ALL(declared, a_column_that_the_query_may_leave_empty_may_be_null)
{
    static const char *const queries[] = {
        "SELECT y.n FROM a x LEFT JOIN a y ON y.n = 0", "SELECT n FROM v",
        "SELECT n FROM a UNION ALL SELECT NULL", "SELECT (SELECT n FROM a WHERE n = 0) AS n"};

    db_run(db, "CREATE TABLE a (n INTEGER NOT NULL); INSERT INTO a VALUES (1);"
               "CREATE VIEW v AS SELECT y.n FROM a x LEFT JOIN a y ON y.n = 0");
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        assert_done(copy(db, db, queries[i]), "");
        assert_rows(db, "SELECT count(*) FROM b WHERE n IS NULL", "1\n");
        db_run(db, "DROP TABLE b");
    }
}

ON_POSTGRES(declared, only_steps_that_leave_a_column_alone_keep_its_type)
{
    static const char *const cases[][2] = {
        {"rename: {k: n}, filter: 'true', select: [{word: s}, k]",
         "character varying(3)!\nsmallint!\n"},
        {"set: {n: r.n * 100000}", "bigint\ncharacter varying(3)!\n"},
        {"types: {n: text}", "text\ncharacter varying(3)!\n"},
        {"script: \"function each(self, r) r.s = r.s .. 'long' self:emit(r) end\"",
         "smallint!\ntext\n"},
        {"script: \"function each(self, r) r[r.s] = 1 self:emit(r) end\"",
         "bigint\ntext\nbigint\n"},
        {"aggregate: {key: s, sum: n}", "character varying(3)!\nbigint\n"},
    };

    db_run(db, "CREATE TABLE a (n smallint NOT NULL, s varchar(3) NOT NULL); INSERT INTO a VALUES "
               "(1, 'x')");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *job = test_format(
            "source: {TABLE{query: 'TABLE a'}}\nsteps: [%s]\ntarget: {TABLE{table: b}}\n",
            cases[i][0]);
        assert_done(run_job(db, job, STATS), "1 written");
        cr_expect_str_eq(columns_of(db, "b"), cases[i][1], "%s gave %s", cases[i][0],
                         columns_of(db, "b"));
        db_run(db, "DROP TABLE b");
    }
}

ON_POSTGRES(declared, sources_that_disagree_declare_nothing)
{
    db_run(db, "CREATE TABLE a (n smallint NOT NULL, s varchar(1) NOT NULL); INSERT INTO a VALUES "
               "(1, 'x')");
    assert_done(
        run_job(db,
                "sources: [{TABLE{query: 'TABLE a'}}, {TABLE{query: 'SELECT 100000 AS n'}}]\n"
                "target: {TABLE{table: b}}\n",
                STATS),
        "2 written");
    cr_assert_str_eq(columns_of(db, "b"), "bigint\ncharacter varying(1)\n");
}

ON_POSTGRES(declared, a_type_that_the_target_lacks_becomes_text)
{
    const char *elsewhere = test_format("%s_2", db->place);

    db_run(db, "CREATE SCHEMA %s_2; CREATE TYPE mood AS ENUM ('glad')", db->own_name);
    assert_done(test_weir("load", db->place, elsewhere, "--table", "b", "--query",
                          "SELECT 'glad'::mood AS m, ROW(1, 2) AS r"),
                "m text, r text");
    assert_rows(db, test_format("TABLE %s_2.b", db->own_name), "glad|(1,2)\n");
}

ON_MARIADB_AND_MYSQL(declared, a_subquery_does_not_borrow_a_tables_types)
{
    db_run(db, "CREATE TABLE a (p DECIMAL(5,2), q DECIMAL(9,4), s CHAR(1), t VARCHAR(9));"
               "INSERT INTO a VALUES (1.25, 1.2345, 'a', 'long ')");
    assert_done(copy(db, db, "SELECT * FROM (SELECT q AS p, t AS s, p * 1.1 AS q FROM a) a"), "");
    assert_rows(db, "SELECT * FROM b", "1.2345|long |1.375\n");
}

ON_POSTGRES(declared, many_columns_of_limited_text_fit_a_row_of_mariadb)
{
    database other = database_open(MARIADB);
    const char *query = "SELECT 1 AS id";

    for (int i = 0; i < 100; i++)
        query = test_format("%s, 'a'::varchar(255) AS c%d", query, i);
    assert_done(copy(db, &other, query), "1 written");
    assert_rows(&other, "SELECT c0, c99 FROM b", "a|a\n");
    database_disconnect(&other);
}

ON_ALL(declared, a_copy_is_unchanged_for_an_upsert)
{
    const column_sample *samples = column_samples(db);
    const char *columns = "id INTEGER PRIMARY KEY", *rows = "", *place = place_with_summer_time(db);
    int id = 0;

    if (db->kind == POSTGRES)
        db_run(db, "CREATE TYPE mood AS ENUM ('glad', '007'); CREATE TYPE pair AS (n int, s text)");
    for (int i = 0; samples[i].type != NULL; i++) {
        columns = test_format("%s, c%d %s", columns, i, samples[i].type);
        for (const char *const *value = samples[i].values; *value != NULL; value++)
            rows = test_format("%sINSERT INTO a (id, c%d) VALUES (%d, %s);", rows, i, ++id, *value);
    }
    db_run(
        db,
        "CREATE TABLE a (%s); BEGIN; %s COMMIT; CREATE TABLE b (%s); INSERT INTO b SELECT * FROM a",
        columns, rows, columns);
    assert_done(test_weir("load", place, place, "--table", "b", "--query", "SELECT * FROM a",
                          "--mode", "upsert", "--key", "id"),
                test_format("%d unchanged", id));
}

ON_POSTGRES(declared, a_query_reads_in_one_style_but_runs_in_the_sessions_zone)
{
    const char *place =
        test_format("%s%%20-cIntervalStyle%%3Dsql_standard", place_with_summer_time(db));

    cr_assert_str_eq(
        export_as(place, "csv",
                  "SELECT '-1 day -2 hours'::interval AS i, t, t::date AS day, ARRAY[t] AS list,"
                  " '0001-01-01 00:00+01'::timestamptz AS old FROM (SELECT '2024-06-01 "
                  "23:00Z'::timestamptz t) s"),
        "i,t,day,list,old\n-1 days -02:00:00,2024-06-01T23:00:00Z,2024-06-02,"
        "\"{\"\"2024-06-01 23:00:00+00\"\"}\",0001-12-31 23:00:00+00 BC\n");
}

ON_MARIADB_AND_MYSQL(declared, a_timestamp_is_a_moment_and_the_clock_is_left_alone)
{
    const char *place = place_with_summer_time(db);
    const char *moments = "v\n2024-01-01T12:00:00Z\n2024-03-31T00:59:59Z\n2024-03-31T01:00:00Z\n"
                          "2024-10-27T00:30:00Z\n2024-10-27T01:30:00Z\n2024-10-27T02:30:00Z\n";

    db_run(db, "CREATE TABLE t (v TIMESTAMP NULL, at DATETIME DEFAULT NOW(), stamp TIMESTAMP "
               "DEFAULT NOW())");
    assert_done(test_weir("load", test_write("t.csv", moments), place), "6 written");
    cr_assert_str_eq(export_as(place, "csv", "SELECT v FROM t ORDER BY v"), moments);
    assert_rows(db, "SELECT DISTINCT TIMESTAMPDIFF(MINUTE, stamp, at) FROM t", "60\n");
    assert_done(test_weir("load", "t.csv", place, "--mode", "upsert", "--key", "v"), "6 unchanged");

    /* A time with no offset is the session's, as it is for INSERT. */
    test_write("t.csv",
               "v\n2024-06-01 12:00:00\n2024-06-01T12:00:00+05:00\n1969-12-31T23:30:00Z\n");
    assert_done(test_weir("load", "t.csv", place, "--mode", "replace", "--rejects", "rejects.jsonl",
                          "--max-rejects", "1"),
                "");
    assert_rows(db, "SELECT v FROM t ORDER BY v", "2024-06-01 07:00:00\n2024-06-01 10:00:00\n");
}

ON_MARIADB_AND_MYSQL(declared, a_moment_in_the_repeated_hour_moves_no_other_time)
{
    const char *place = place_with_summer_time(db);
    const char *job = test_format(
        "source: {csv: {path: t.csv, types: {moment: timestamp}}}\nrejects: {path: rejects.jsonl}\n"
        "target: {sql: {dsn: '%s',\n"
        "  queries: 'INSERT INTO t (moment, plain) VALUES ($log->{moment}, $log->{plain})'}}\n",
        place);

    db_run(db, "CREATE TABLE t (moment TIMESTAMP NULL, plain TIMESTAMP NULL, wall DATETIME)");
    test_write("t.csv", "moment,plain,wall\n"
                        "2024-10-27T01:30:00Z,2024-06-01 12:00:00,2024-06-01 12:00:00\n"
                        "2024-10-27T01:31:00Z,2024-10-27 02:30:00,\n"
                        "2024-10-27T01:32:00Z,2024-10-27 03:00:00,\n"
                        "2024-10-27T01:33:00Z,2024-03-31 02:30:00,\n");
    assert_done(test_weir("load", "t.csv", place, "--rejects", "rejects.jsonl"), "does not exist");
    assert_rows(db, "SELECT * FROM t ORDER BY moment",
                "2024-10-27 01:30:00|2024-06-01 10:00:00|2024-06-01 12:00:00\n"
                "2024-10-27 01:31:00|2024-10-27 00:30:00|NULL\n"
                "2024-10-27 01:32:00|2024-10-27 02:00:00|NULL\n");

    db_run(db, "DELETE FROM t");
    assert_done(run_job(db, job, STATS), "an hour off");
    assert_rows(db, "SELECT * FROM t", "2024-10-27 01:32:00|2024-10-27 02:00:00|NULL\n");
}

ON_ALL(declared, a_statement_stores_empty_text_only_in_a_text_column)
{
    const char *job =
        "source: {csv: t.csv}\ntarget:\n  sql:\n    dsn: DSN\n    queries:\n"
        "      - |\n"
        "        INSERT INTO a VALUES (coalesce($log->{id}, 0), $log->{s}, $log->{n})\n"
        "        SKIP-CONDITION: SELECT 1 FROM a WHERE s = $log->{s}\n"
        "      - INSERT INTO b (n, S, id) VALUES ($log->{s}, $log->{s}, $log->{id})\n"
        "      - UPDATE c SET n = $log->{n}, s = $log->{n} WHERE id = $log->{id}\n";

    db_run(db, "CREATE TABLE a (id INT, s TEXT, n INT); CREATE TABLE b (id INT, s TEXT, n INT);"
               "CREATE TABLE c (id INT, s TEXT, n INT); INSERT INTO c VALUES (1, 'x', 1)");
    test_write("t.csv", "id,s,n\n1,\"\",\"\"\n2,,5\n3,\"\",6\n");
    assert_done(run_job(db, job, STATS), "3 written");
    assert_rows(db, "SELECT * FROM a ORDER BY id", "1||NULL\n2|NULL|5\n");
    assert_rows(db, "SELECT * FROM b ORDER BY id", "1||NULL\n2|NULL|NULL\n3||NULL\n");
    assert_rows(db, "SELECT * FROM c", "1||NULL\n");
}

ON_MARIADB_AND_MYSQL(declared, a_statement_gets_a_moment_too)
{
    db_run(db, "CREATE TABLE t (v TIMESTAMP NULL)");
    test_write("t.csv", "v\n2024-06-01T12:00:00Z\n");
    assert_done(run_job(db,
                        "source: {csv: {path: t.csv, types: {v: timestamp}}}\n"
                        "target: {sql: {dsn: DSN, initialize: \"SET time_zone = '-03:00'\",\n"
                        "  queries: 'INSERT INTO t VALUES ($log->{v})'}}\n",
                        STATS),
                "");
    assert_rows(db, "SELECT v FROM t", "2024-06-01 12:00:00\n");
}

ON_ALL(declared, times_in_utc_come_back_as_that)
{
    const char *csv = "v\n1900-01-01T00:00:00Z\n2024-06-01T12:00:00Z\n",
               *place = place_with_summer_time(db);

    assert_done(test_weir("load", test_write("t.csv", csv), place), "");
    cr_assert_str_eq(export_as(place, "csv", "SELECT v FROM t ORDER BY v"), csv);
}

ON_ALL(declared, empty_text_and_null_stay_apart_through_csv)
{
    db_run(db, "CREATE TABLE a (id INT, s TEXT, n INT); CREATE TABLE b (id INT, s TEXT, n INT);"
               "INSERT INTO a VALUES (1, '', NULL), (2, NULL, 5)");
    const char *csv = export_as(db->place, "csv", "SELECT * FROM a ORDER BY id");

    cr_assert_str_eq(csv, "id,s,n\n1,\"\",\n2,,5\n");
    test_write("b.csv", test_format("%s\"3\",\"x\",\"\"\n", csv));
    assert_done(test_weir("load", "b.csv", db->place), "");
    assert_done(test_weir("load", "b.csv", db->place, "--table", "c"), "");
    assert_rows(db, "SELECT * FROM b ORDER BY id", "1||NULL\n2|NULL|5\n3|x|NULL\n");
    assert_rows(db, "SELECT id, s, n + 1 FROM c ORDER BY id", "1||NULL\n2|NULL|6\n3|x|NULL\n");
}

ON_ALL(declared, a_column_of_bytes_takes_no_other_text)
{
    static const char *const spellings[][2] = {
        {"v=bytes", "AP8="}, {"v=bytes", "\\x00FF"}, {"v=base64", "AP8="}, {"v=bytes:hex", "00ff"}};

    db_run(db, "CREATE TABLE t (v %s)", db->kind == POSTGRES ? "bytea" : "BLOB");
    test_write("t.csv", "v\n\\x00ff\nAP8=\n\\x0\n\\xzz\n12\n");
    assert_done(test_weir("load", "t.csv", db->place, "--rejects", "rejects.jsonl"), "`types`");
    cr_assert_str_eq(rejected_lines(), "3 4 5 6 ");
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        assert_done(test_weir("load", test_write("t.csv", test_format("v\n%s\n", spellings[i][1])),
                              db->place, "--mode", "append", "--type", spellings[i][0]),
                    "1 written");
    cr_assert_str_eq(export_as(db->place, "csv", "SELECT DISTINCT v FROM t"), "v\n\\x00ff\n");
}

ON_SERVERS(declared, money_in_sqlite_stays_exact)
{
    database file = database_open(SQLITE);

    db_run(&file, "CREATE TABLE s (total NUMERIC(10,2)); INSERT INTO s VALUES (0.1), (0.2)");
    assert_done(copy(&file, db, "SELECT * FROM s"), "");
    assert_rows(db, "SELECT sum(total) FROM b", "0.30\n");
    database_disconnect(&file);
}

ON_SERVERS(declared, what_sqlite_declares_gives_way_to_what_it_holds)
{
    database file = database_open(SQLITE);

    db_run(&file, "CREATE TABLE s (n INTEGER, p NUMERIC(3,1), at DATETIME, ok BOOLEAN);"
                  "INSERT INTO s VALUES ('none', 1234.56, 1700000000, 2)");
    assert_done(copy(&file, db, "SELECT * FROM s"), "");
    assert_rows(db, "SELECT * FROM b", "none|1234.56|1700000000|2\n");
    database_disconnect(&file);
}

ON_SQLITE(declared, fixed_decimals_come_back)
{
    const char *csv = "v,w\n250.00,1.0\n401.10,2.5\n";

    assert_done(test_weir("load", test_write("t.csv", csv), db->place), "");
    cr_assert_str_eq(export_as(db->place, "csv", "SELECT * FROM t"), csv);
    assert_rows(db, "SELECT max(v) / 4 > 100, min(v) / 4 FROM t", "1|62.5\n");
    assert_done(test_weir("load", test_write("t.csv", "v\n0.125\n"), db->place, "--mode", "append"),
                "");
    cr_assert_str_eq(export_as(db->place, "csv", "SELECT v FROM t WHERE v < 1"), "v\n0.125\n");
}

ON_SQLITE(declared, any_value_copies_whatever_its_column_says)
{
    db_run(db,
           "CREATE TABLE a (n INTEGER, s TEXT, x BLOB, odd \"PRIMARY \"\"KEY\");"
           "INSERT INTO a VALUES ('', x'61', '\\x00', 1), (1.5, '', 7, 1), (x'00', 'a', 0.5, 'b');"
           "CREATE TABLE strict (v ANY) STRICT; INSERT INTO strict VALUES ('007'), (7), (7.5), "
           "(x'07')");
    assert_done(copy(db, db, "SELECT * FROM a"), "3 written");
    assert_rows(db, "SELECT count(*) FROM (SELECT * FROM a INTERSECT SELECT * FROM b)", "3\n");
    cr_assert_str_eq(columns_of(db, "b"), columns_of(db, "a"));

    db_run(db, "DROP TABLE b; CREATE TABLE b (v ANY) STRICT");
    assert_done(copy(db, db, "SELECT * FROM strict"), "4 written");
    assert_done(test_weir("load", test_write("b.csv", "v\n1.10\n"), db->place, "--mode", "append"),
                "");
    assert_rows(db, "SELECT quote(v) FROM b", "'007'\n7\n7.5\nX'07'\n'1.10'\n");

    /* A union is declared as its first part is. */
    db_run(db, "DROP TABLE b");
    assert_failed(copy(db, db, "SELECT n FROM a UNION ALL SELECT '007'"), "007");
}

ON_ALL(declared, numbers_that_differ_only_in_zeros_stay_apart)
{
    test_write("t.csv", "k,l,v,price\n1.1,1,a,10\n1.10,1.0,b,2.25\n1.2,2,c,1.5\n");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "k"), "t.csv:3");
    assert_rows(db, "SELECT k FROM t WHERE price * 4 > 1 AND l < 3 ORDER BY v", "1.1\n1.10\n1.2\n");
    assert_done(
        test_weir("load", "t.csv", db->place, "--table", "u", "--mode", "upsert", "--key", "l"),
        "");
    assert_rows(db, "SELECT l FROM u ORDER BY v", "1\n1.0\n2\n");
}

ON_SERVERS(declared, prices_are_numbers_unless_one_is_written_in_two_ways)
{
    const char *const threads[] = {"1", "4"};

    write_numbered("t.csv", "n,price,late,many\n0,5.5,1.10,0.10\n0,12,7,7\n", "%d,7.50,2.5,%d.5\n",
                   1, 12000);
    write_numbered("t.csv", NULL, "%d,0.125,1.1,0.1\n", 0, 0);
    for (size_t i = 0; i < 2; i++) {
        assert_done(test_weir("load", "t.csv", db->place, "--threads", threads[i]), "");
        cr_assert_str_eq(db_types(db, "t"), db->kind == POSTGRES
                                                ? "bigint\nnumeric\ntext\ntext\n"
                                                : "bigint\ndecimal\nlongtext\nlongtext\n");
        db_run(db, "DROP TABLE t");
    }
}

ON_SERVERS(declared, a_json_string_stays_a_string)
{
    const char *lines = "{\"k\":1,\"v\":\"123\"}\n{\"k\":2,\"v\":123}\n{\"k\":3,\"v\":\"\"}\n"
                        "{\"k\":4,\"v\":{\"a\":[true,\"b c\"]}}\n{\"k\":5,\"v\":\"[1]\"}\n";

    db_run(db, "CREATE TABLE t (k INT, v %s)", db->kind == POSTGRES ? "jsonb" : "JSON");
    assert_done(test_weir("load", test_write("t.jsonl", lines), db->place), "");
    cr_assert_str_eq(export_as(db->place, "jsonl", "SELECT * FROM t ORDER BY k"), lines);
    test_write("t.jsonl", "{\"k\":6,\"v\":\"[1]\"}\n");
    assert_done(test_weir("load", "t.jsonl", db->place, "--mode", "append", "--type", "v=json"),
                "");
    assert_rows(db, "SELECT v FROM t WHERE k > 4 ORDER BY k", "\"[1]\"\n[1]\n");
}

ON_POSTGRES(declared, steps_see_inside_a_json_column)
{
    db_run(db, "CREATE TABLE t (k int, v json); INSERT INTO t VALUES"
               " (1, ' [ {\"a\" : 1} , \"b\" ] '), (2, '\"c\"'), (3, 'null'), (4, ' 2.50')");
    assert_done(run_job(db,
                        "source: {TABLE{query: 'TABLE t'}}\n"
                        "steps: [explode: v, set: {w: \"type(r.v) == 'table' and r.v.a or r.v\"}]\n"
                        "target: {jsonl: out.jsonl}\n",
                        STATS),
                "");
    cr_assert_str_eq(test_read("out.jsonl", NULL),
                     "{\"k\":1,\"v\":{\"a\":1},\"w\":1}\n{\"k\":1,\"v\":\"b\",\"w\":\"b\"}\n"
                     "{\"k\":2,\"v\":\"c\",\"w\":\"c\"}\n{\"k\":3,\"v\":null,\"w\":null}\n"
                     "{\"k\":4,\"v\":2.50,\"w\":2.50}\n");
}

ON_POSTGRES(declared, no_key_space_or_digit_is_dropped)
{
    db_run(db, "CREATE TABLE t (doc jsonb, word char(3), at point)");
    test_write(
        "t.csv",
        "doc,word,at\n"
        "\"{\"\"a\"\":{\"\"a\"\":1},\"\"b\"\":[{\"\"a\"\":1},{\"\"a\"\":2}]}\",a,\"(0.1,2)\"\n"
        ",\"b  \",\n"
        "\"[{\"\"a\"\":1, \"\"\\u0061\"\":2}]\",,\n"
        ",\"a \",\n"
        ",,\"(0.12345678901234567890,2)\"\n"
        "{,,\n");
    assert_done(test_weir("load", "t.csv", db->place, "--rejects", "rejects.jsonl"),
                "repeats a key");
    cr_assert_str_eq(rejected_lines(), "4 5 6 7 ");
    cr_assert_str_eq(export_as(db->place, "csv", "SELECT word FROM t ORDER BY 1"), "word\na\nb\n");
}
