/* Columns that a record lacks, and what else an upsert must tell apart. */
#include "database.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(upserts, .timeout = 120);

#define UPSERT(input, key) test_weir("load", input, db->place, "--mode", "upsert", "--key", key)
#define ALL_ROWS "SELECT * FROM t ORDER BY 1"

ON_ALL(upserts, leave_the_columns_that_a_record_lacks)
{
    db_run(db, "CREATE TABLE t (k INTEGER PRIMARY KEY, a TEXT, b VARCHAR(9) DEFAULT 'usual');"
               "INSERT INTO t VALUES (1, 'A', 'B'), (2, 'A', 'B'), (3, 'A', 'B'), (4, 'A', 'B')");
    test_write("t.jsonl", "{\"k\":1,\"a\":\"new\"}\n{\"k\":2,\"b\":\"new\"}\n{\"k\":3,\"a\":null}\n"
                          "{\"k\":4}\n{\"k\":5}\n{\"b\":null,\"k\":6}\n{\"k\":5,\"a\":\"late\"}\n");
    assert_done(UPSERT("t.jsonl", "k"), "2 inserted, 4 updated, 1 unchanged");
    assert_rows(db, ALL_ROWS, "1|new|B\n2|A|new\n3|NULL|B\n4|A|B\n5|late|usual\n6|NULL|NULL\n");
}

ON_ALL(upserts, a_column_that_no_record_had_overwrites_nothing)
{
    db_run(db, "CREATE TABLE t (id INTEGER PRIMARY KEY, city TEXT, n INTEGER);"
               "INSERT INTO t VALUES (1, 'Bonn', 1), (2, 'Ulm', 1)");
    test_write("t.jsonl", "{\"id\":1,\"city\":\"Kiel\"}\n{\"id\":2,\"n\":2}\n");

    test_result result = run_job(db,
                                 "source: {jsonl: t.jsonl}\nsteps: [select: [id, n, city: ctiy]]\n"
                                 "target: {TABLE{table: t, mode: upsert, key: id}}",
                                 STATS);
    assert_done(result, "no record had column \"ctiy\"; the nearest is \"city\"");
    cr_assert_null(strstr(result.err, "column \"n\""), "%s", result.err);
    assert_rows(db, ALL_ROWS, "1|Bonn|1\n2|Ulm|2\n");
}

ON_ALL(upserts, a_script_changes_only_what_it_sets)
{
    db_run(db, "CREATE TABLE t (k INTEGER PRIMARY KEY, note TEXT);"
               "INSERT INTO t VALUES (1, 'old'), (2, 'old')");
    test_write("t.csv", "k\n1\n2\n");
    assert_done(run_job(db,
                        "source: {csv: t.csv}\n"
                        "steps:\n- script: |\n    function each(self, r)\n"
                        "      if r.k == '2' then r.note = 'new' end\n      self:emit(r)\n    end\n"
                        "target: {TABLE{table: t, mode: upsert, key: k}}",
                        STATS),
                "");
    assert_rows(db, ALL_ROWS, "1|old\n2|new\n");
}

ON_ALL(upserts, an_insert_gives_a_missing_column_its_default)
{
    db_run(db, "CREATE TABLE t (id %s, a INTEGER DEFAULT 7, b VARCHAR(9) NOT NULL DEFAULT 'usual')",
           db->identity);
    test_write("t.jsonl", "{\"a\":1}\n{\"b\":\"x\"}\n{}\n{\"a\":null,\"b\":\"y\"}\n");
    write_numbered("t.jsonl", NULL, "{\"a\":%d,\"b\":\"full\"}\n", 5, 104);
    write_numbered("t.jsonl", NULL, "{\"id\":%d}\n", 200, 200);
    assert_done(test_weir("load", "t.jsonl", db->place, "--mode", "append"), "105 written");
    assert_rows(db, "SELECT * FROM t WHERE a <> id OR a IS NULL OR id < 6 ORDER BY id",
                "1|1|usual\n2|7|x\n3|7|usual\n4|NULL|y\n5|5|full\n200|7|usual\n");
}

ON_POSTGRES(upserts, rows_that_are_staged_get_their_defaults_too)
{
    db_run(db, "CREATE DOMAIN word AS text DEFAULT 'usual';"
               "CREATE TABLE t (k int PRIMARY KEY DEFAULT 1, a word, n int GENERATED ALWAYS AS "
               "IDENTITY); INSERT INTO t VALUES (1, 'old');"
               "CREATE TABLE child (k int REFERENCES t); INSERT INTO child VALUES (1)");
    test_write("t.jsonl", "{\"k\":1}\n{\"k\":2,\"a\":null,\"n\":9}\n");
    assert_done(test_weir("load", "t.jsonl", db->place, "--mode", "replace"), "");
    assert_rows(db, ALL_ROWS, "1|usual|2\n2|NULL|9\n");
    test_write("t.jsonl", "{\"k\":2}\n{\"a\":\"stranger\"}\n");
    assert_failed(test_weir("load", "t.jsonl", db->place, "--mode", "replace"), "t.jsonl:2");
}

/* There are more sets of columns than keep their statements. */
ON_ALL(upserts, records_of_every_shape_are_inserted_and_updated)
{
    enum { WIDTH = 9, SHAPES = 1 << WIDTH };
    const char *columns = "", *sum = "0";

    for (int i = 0; i < WIDTH; i++) {
        columns = test_format("%s, c%d INTEGER DEFAULT 0", columns, i);
        sum = test_format("%s + c%d * %d", sum, i, 1 << i);
    }
    db_run(db, "CREATE TABLE t (k INTEGER PRIMARY KEY%s)", columns);
    for (int night = 0; night < 2; night++) {
        FILE *file = fopen(test_path("t.jsonl"), "w");

        cr_assert_not_null(file);
        for (int k = 0; k < SHAPES; k++) {
            fprintf(file, "{\"k\":%d", k);
            for (int i = 0; i < WIDTH; i++) {
                if ((k >> i & 1) != night)
                    fprintf(file, ",\"c%d\":1", i);
            }
            fputs("}\n", file);
        }
        cr_assert_eq(fclose(file), 0);
        assert_done(UPSERT("t.jsonl", "k"), night == 0 ? "512 inserted" : "511 updated");
        cr_assert_str_eq(
            db_run(db, "SELECT count(*) FROM t WHERE %s = %s", sum, night ? "511" : "k"), "512\n");
    }
}

static const char *caseless_text(database *db)
{
    if (db->kind != POSTGRES)
        return db->kind == SQLITE ? "TEXT COLLATE NOCASE" : "VARCHAR(9) COLLATE utf8mb4_general_ci";
    db_run(db, "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2',"
               " deterministic = false)");
    return "text COLLATE caseless";
}

ON_ALL(upserts, values_are_compared_exactly)
{
    const char *text = caseless_text(db);

    db_run(db,
           "CREATE TABLE t (k %s PRIMARY KEY, v %s); INSERT INTO t VALUES ('a', 'x'), ('b', 'x')",
           text, text);
    assert_done(UPSERT(test_write("t.csv", "k,v\na,X\nb,x\n"), "k"), "1 updated, 1 unchanged");
    assert_rows(db, ALL_ROWS, "a|X\nb|x\n");
    assert_done(UPSERT(test_write("t.csv", "k,v\nA,X\nb,x\nc,1\nC,2\n"), "k"),
                "1 inserted, 2 updated, 1 unchanged");
    assert_rows(db, ALL_ROWS, "A|X\nb|x\nC|2\n");
}

ON_POSTGRES(upserts, numbers_that_are_equal_may_still_differ)
{
    db_run(db, "CREATE TABLE t (k int PRIMARY KEY, free numeric, fixed numeric(5,2));"
               "INSERT INTO t VALUES (1, 1.1, 1.5), (2, 1.1, 1.5)");
    assert_done(UPSERT(test_write("t.csv", "k,free,fixed\n1,1.10,1.5\n2,1.1,1.5\n"), "k"),
                "1 updated, 1 unchanged");
    assert_rows(db, ALL_ROWS, "1|1.10|1.50\n2|1.1|1.50\n");
}

ON_ALL(upserts, a_new_table_has_the_key_as_its_primary_key)
{
    test_write("t.csv", test_format("a,b,c,v\n1,x,%0200d,1\n2,x,y,2\n", 0));
    for (int night = 0; night < 2; night++)
        assert_done(run_job(db,
                            "source: {csv: t.csv}\n"
                            "target: {TABLE{table: t, mode: upsert, key: [c, A, b]}}",
                            STATS),
                    night == 0 ? "2 inserted" : "2 unchanged");
    if (db->kind == SQLITE)
        assert_rows(db, "SELECT name FROM pragma_table_info('t') WHERE pk ORDER BY pk",
                    "c\na\nb\n");
    else
        cr_assert_str_eq(db_run(db,
                                "SELECT constraint_type, column_name"
                                " FROM information_schema.table_constraints"
                                " JOIN information_schema.key_column_usage"
                                " USING (table_schema, constraint_name)"
                                " WHERE table_schema = '%s' ORDER BY ordinal_position",
                                db->own_name),
                         "PRIMARY KEY|c\nPRIMARY KEY|a\nPRIMARY KEY|b\n");
}

ON_SQLITE(upserts, long_keys_may_differ_only_at_their_ends);
ON_POSTGRES(upserts, long_keys_may_differ_only_at_their_ends);
ON_MARIADB(upserts, long_keys_may_differ_only_at_their_ends)
{
    write_numbered("t.csv", "k,v\n", "x%01000d,1\n", 1, 3);
    assert_done(UPSERT("t.csv", "k"), "3 inserted");
    assert_done(UPSERT("t.csv", "k"), "3 unchanged");
}

ON_ALL(upserts, a_key_may_repeat_often_and_each_record_is_judged)
{
    db_run(db, "CREATE TABLE t (k INTEGER PRIMARY KEY, v INTEGER CHECK (v <> 777), w INTEGER)");
    test_write("t.jsonl", "{\"k\":1,\"v\":0}\n{\"k\":1,\"w\":5}\n");
    write_numbered("t.jsonl", NULL, "{\"k\":1,\"v\":%d}\n{\"k\":2,\"w\":%d}\n{\"k\":1,\"v\":%d}\n",
                   1, 1000);
    assert_done(test_weir("load", "t.jsonl", db->place, "--mode", "upsert", "--key", "k",
                          "--rejects", "rejects.jsonl"),
                "2 inserted, 1,999 updated, 999 unchanged");
    cr_assert_str_eq(rejected_lines(), "2331 2333 ");
    assert_rows(db, ALL_ROWS, "1|1000|5\n2|NULL|1000\n");
}

/* Each update steps over the versions that its transaction has left of the row. If it left one for
 * each record, they would fill many pages, and each lookup would fetch a block for each. */
ON_POSTGRES(upserts, a_key_that_repeats_costs_no_more_each_time)
{
    enum { RECORDS = 6000, MOST_BLOCKS_EACH = 8 };
    const char *blocks =
        "SELECT heap_blks_hit FROM pg_statio_user_tables WHERE relid = 't'::regclass";

    db_run(db, "CREATE TABLE t (k int PRIMARY KEY, v int)");
    assert_done(UPSERT(write_numbered("t.csv", "k,v\n", "1,%d\n", 1, RECORDS), "k"),
                "5,999 updated");
    /* The server publishes its counts once the session has ended. */
    while (strtol(db_run(db, "%s", blocks), NULL, 10) < RECORDS)
        usleep(5000);
    cr_assert_lt(strtol(db_run(db, "%s", blocks), NULL, 10), MOST_BLOCKS_EACH * RECORDS, "%s",
                 db_run(db, "%s", blocks));
    assert_rows(db, ALL_ROWS, "1|6000\n");
}

ON_ALL(upserts, a_table_may_be_as_wide_as_its_database_allows)
{
    int last = db->kind == SQLITE ? 1999 : 949;

    write_numbered("t.csv", "k", ",c%d", 1, last);
    for (int first = 1; first <= 2; first++) {
        write_numbered("t.csv", NULL, "\n1", 1, 1);
        write_numbered("t.csv", NULL, ",%d", first, first + last - 1);
    }
    assert_done(UPSERT("t.csv", "k"), "1 inserted, 1 updated");
    cr_assert_str_eq(db_run(db, "SELECT c1, c%d - %d FROM t", last, last), "2|1\n");
}

/* Enough rows go as arrays. The same records, a few at a time, go one by one. */
ON_POSTGRES(upserts, many_rows_end_as_they_would_one_by_one)
{
    static const char *const keys[][2] = {{"int", "%d"},
                                          {"bigint", "%d000"},
                                          {"varchar(9)", "k%d"},
                                          {"char(9)", "k%d"},
                                          {"numeric", "%d.0"},
                                          {"inet", "10.0.0.%d"},
                                          {"text COLLATE loose", "K%d"}};
    static const char *const rests[] = {
        "1.10,0,2024-01-01T00:00:00Z,\"a\"\"\\b\",\"{1,2}\",\\x00,\"{\"\"a\"\": 1}\"",
        "1.1,0,2024-01-01T00:00:00Z,\"a\"\"\\b\",\"{1,2}\",\\x00,\"{\"\"a\"\": 1}\"",
        "1.1,-0,2024-01-01T00:00:00Z,\"a\"\"\\b\",\"{1,2}\",\\x00,\"{\"\"a\"\": 1}\"",
        "NaN,1e-7,infinity,NULL,{NULL},\\x,null",
        ",,2024-01-01 00:00:00,\"\",,,",
        "7,,,refused,,,"};
    test_random random = {20240229};

    db_run(db, "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic "
               "= false)");
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
        db_run(
            db,
            "DROP TABLE IF EXISTS t, slow; CREATE TABLE t (k %s PRIMARY KEY, n numeric, f float8,"
            " at timestamptz, s text CHECK (s <> 'refused'), list int[], b bytea, j jsonb);"
            "CREATE TABLE slow (LIKE t INCLUDING ALL)",
            keys[k][0]);
        for (int night = 0; night < 3; night++) {
            const char *csv = "k,n,f,at,s,list,b,j\n";
            for (int row = 0; row < 120; row++) {
                bool is_respelled = night == 2 && strchr(keys[k][1], 'K') && row % 7 == 0;
                const char *key = test_format(is_respelled ? "k%d" : keys[k][1],
                                              1 + (int)test_random_below(&random, 150));
                csv = test_format("%s%s,%s\n", csv, key,
                                  rests[night == 1 && row == 60
                                            ? 5
                                            : test_random_below(&random, night == 0 ? 3 : 5)]);
            }
            test_write("t.csv", csv);
            const char *counts[2];
            for (int is_slow = 0; is_slow < 2; is_slow++) {
                assert_done(test_weir("load", "t.csv", db->place, "--table", is_slow ? "slow" : "t",
                                      "--mode", "upsert", "--key", "k", "--commit-every",
                                      is_slow ? "15" : "0", "--rejects", "rejects.jsonl", STATS),
                            "");
                counts[is_slow] = test_format("%ld %ld %ld", stat_of("stats.json", "inserted"),
                                              stat_of("stats.json", "updated"),
                                              stat_of("stats.json", "rejected"));
            }
            cr_assert_str_eq(counts[0], counts[1], "%s: %s and %s", keys[k][0], counts[0],
                             counts[1]);
            cr_assert_str_eq(db_run(db, "SELECT * FROM t ORDER BY k"),
                             db_run(db, "SELECT * FROM slow ORDER BY k"));
        }
    }
}

/* There a length counts bytes, so weir takes the last value for short enough. */
ON_POSTGRES(upserts, no_text_is_cut_in_a_database_without_an_encoding)
{
    database plain = *db;

    db_run(db, "CREATE DATABASE %s ENCODING SQL_ASCII TEMPLATE template0", db->own_name);
    plain.place = test_format("%.*s%s?options=-csearch_path%%3D%s",
                              (int)(strrchr(db->place, '/') + 1 - db->place), db->place,
                              db->own_name, db->own_name);
    database_connect(&plain);
    db_run(&plain, "CREATE TABLE t (k char(3) PRIMARY KEY, v varchar(4));"
                   "INSERT INTO t SELECT n, 'old' FROM generate_series(1, 40) n");
    write_numbered("t.csv", "k,v\n", "%d,new\n", 1, 39);
    write_numbered("t.csv", NULL, "%d,ééé\n", 40, 40);
    assert_done(test_weir("load", "t.csv", plain.place, "--mode", "upsert", "--key", "k",
                          "--rejects", "rejects.jsonl"),
                "39 updated");
    assert_rows(&plain, "SELECT v FROM t WHERE k = '40'", "old\n");
    database_disconnect(&plain);
}
