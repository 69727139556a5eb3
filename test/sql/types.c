/* No value is changed on its way into a table, or out of one. */
#include "database.h"

#include <stdlib.h>

TestSuite(types, .timeout = 120);

#define COPY_OUT(query) "source: {TABLE{query: '" query "'}}\ntarget: {csv: {path: out.csv}}\n"

ON_ALL(types, hard_values_come_back_unchanged)
{
    const char *csv = "n,text,big,wide,zip\n"
                      "1,\\.,9223372036854775807,123456789012345678901234.567891,007\n"
                      "2,\"a \"\"b\"\", 'c'\",-9223372036854775808,-0.000001,98E743\n"
                      "3,😀 é ,9007199254740993,1.100000,NA\n"
                      "4,\"\\N\t\\\n\\.\r\nx\",0,,1e5\n"
                      "5,'); DROP TABLE t; --,,0.500000, 12\n";

    assert_done(test_weir("load", test_write("t.csv", csv), db->place), "5 written");
    assert_done(run_job(db, COPY_OUT("SELECT * FROM t ORDER BY n"), STATS), "");
    cr_assert_str_eq(test_read("out.csv", NULL), csv);
    assert_rows(db, "SELECT big - 1 FROM t WHERE n = 3", "9007199254740992\n");
    assert_rows(db, "SELECT n FROM t WHERE wide IS NULL OR big IS NULL ORDER BY n", "4\n5\n");
}

ON_ALL(types, hostile_names_stay_names)
{
    const char *csv =
        "select,\"a\"\"b\",c`d,\"e); DROP TABLE x; --\",$1 ? %s,Größe,[f],g\\\n1,2,3,4,5,6,7,8\n";
    const char *name = "it's \"a\".`table`";
    const char *table = db->kind == SQLITE ? name : test_format("%s.%s", db->own_name, name);

    test_write("t.csv", csv);
    assert_done(test_weir("load", "t.csv", db->place, "--table", table), "");
    assert_done(test_weir("load", "t.csv", db->place, "--table", table, "--mode", "upsert", "--key",
                          "a\"b"),
                "1 unchanged");
    db_run(db, "ALTER TABLE \"it's \"\"a\"\".`table`\" RENAME TO t");
    assert_done(run_job(db, COPY_OUT("SELECT * FROM t"), STATS), "");
    cr_assert_str_eq(test_read("out.csv", NULL), csv);
}

ON_ALL(types, come_from_the_values)
{
    static const char *const expected[] = {
        "integer\nreal(21,2)\nreal\ntext\ntext\ntext\ntext\ntext\ntext\ntext\ntext\n",
        "bigint\nnumeric\nnumeric\ntext\nnumeric\ndate\ntimestamp without time zone\n"
        "timestamp with time zone\ntext\ntext\ntext\n",
        "bigint\ndecimal\ndecimal\nlongtext\ndecimal\ndate\ndatetime\ndatetime\nlongtext\nlongtext"
        "\n"
        "longtext\n"};

    test_write("t.csv", "a,price,lone,version,huge,day,local,utc,offset,mixed,nothing\n"
                        "1,4.50,1.0,1.10,9223372036854775809,2024-02-29,2024-01-01 10:00:00.123456,"
                        "1969-12-31T23:59:59Z,2024-01-01T10:00:00+01:00,2024-01-01,\n"
                        "-2,3.25,2.75,1.1,1,0001-01-01,2024-01-01T10:00:01,"
                        "2024-01-01T10:00:00Z,2024-01-01T10:00:00+01:00,2024-01-01T10:00:00,\n");
    assert_done(test_weir("load", "t.csv", db->place), "new table \"t\"");
    cr_assert_str_eq(db_types(db, "t"), expected[db->kind]);
    test_assert_contains(db_run(db, "SELECT huge, day, \"local\", utc FROM t WHERE a = 1"),
                         "9223372036854775809|2024-02-29|2024-01-01 10:00:00.123456|1969-12-31");
}

ON_ALL(types, the_last_row_counts_too)
{
    write_numbered("t.csv", "n\n", "%d\n", 1, db->kind == SQLITE ? 300000 : 30000);
    write_numbered("t.csv", NULL, "00%d\n", 7, 7);
    assert_done(test_weir("load", "t.csv", db->place),
                db->kind == SQLITE ? "t.csv:300002" : "t.csv:30002");
    assert_rows(db, "SELECT n FROM t WHERE n IN ('007', '7') ORDER BY n", "007\n7\n");
}

ON_ALL(types, can_be_asked_for)
{
    test_write(
        "t.csv",
        "a,b,c,d,e\n007,12,1e2,yes,2024-01-01T10:00:00+01:00\n8,,2.5,no,2024-06-01T10:00:00Z\n");
    assert_done(test_weir("load", "t.csv", db->place, "--type", "a=integer", "--type", "b=text",
                          "--type", "c=float", "--type", "d=boolean", "--type", "e=timestamp"),
                "");
    assert_rows(db,
                "SELECT a, b FROM t WHERE d AND c = 100 UNION ALL SELECT a, b FROM t WHERE NOT d "
                "AND c = 2.5",
                "7|12\n8|NULL\n");
    test_assert_contains(db_types(db, "t"), "text\n");
    assert_rows(db, "SELECT e FROM t WHERE a = 7",
                db->kind == POSTGRES ? "2024-01-01 09:00:00+00\n" : "2024-01-01T10:00:00+01:00\n");
}

ON_ALL(types, json_keys_may_come_and_go)
{
    test_write("t.jsonl",
               "{\"a\":1,\"s\":\"12\"}\n{\"a\":2,\"b\":[1,{\"c\":null}],\"s\":\"\",\"e\":1.5e3}\n");
    assert_done(test_weir("load", "t.jsonl", db->place), "");
    assert_rows(db, "SELECT a, s, b FROM t ORDER BY a", "1|12|NULL\n2||[1,{\"c\":null}]\n");
    assert_rows(db, "SELECT a FROM t WHERE e = 1500", "2\n");
}

ON_ALL(types, an_existing_column_changes_no_value)
{
    db_run(db, "CREATE TABLE t (n INTEGER, price DECIMAL(30,2), word VARCHAR(3), at %s, ratio %s)",
           db->kind == POSTGRES ? "timestamp(0)" : "DATETIME",
           db->kind == MARIADB ? "FLOAT" : "REAL");
    test_write("t.csv", "N,price,word,at,ratio\n"
                        "12.0,1.500,äöü,2024-01-01T10:00:00Z,0.1\n"
                        "007,,,,\n1.5,,,,\n1e5,,,,\nabc,,,,\n9223372036854775808,,,,\n"
                        "7,0.12345678901234567891,,,\n"
                        "8,1.234,,,\n"
                        "9,,\"abc  \",,\n"
                        "10,,,2024-01-01T10:00:00+01:00,\n"
                        "11,,,2024-01-01T10:00:00.5,\n"
                        "13,,,,0.123456789\n"
                        "3000000000,,,,\n");
    assert_failed(test_weir("load", "t.csv", db->place), "t.csv:3");
    cr_assert_eq(db_count(db, "t"), 0);
    assert_done(test_weir("load", "t.csv", db->place, "--rejects", "rejects.jsonl"), "");
    /* SQLite keeps the later ones as they are, whatever a column's type says. */
    cr_assert_str_eq(rejected_lines(),
                     db->kind == SQLITE ? "3 4 5 6 7 8 " : "3 4 5 6 7 8 9 10 11 12 13 14 ");
    assert_rows(db, "SELECT word, ratio FROM t WHERE n = 12 AND price = 1.5", "äöü|0.1\n");
}

ON_SERVERS(types, a_time_is_not_rounded)
{
    db_run(db, "CREATE TABLE t (at TIME(1))");
    test_write("t.csv", "at\n10:00:00.50\n10:00:00.55\n10:00:01\n");
    assert_done(test_weir("load", "t.csv", db->place, "--rejects", "rejects.jsonl"), "rounded");
    cr_assert_str_eq(rejected_lines(), "3 ");
}

ON_POSTGRES(types, nor_are_money_intervals_and_arrays)
{
    db_run(db, "CREATE TABLE t (m money, i interval(0), a numeric(5,2)[])");
    test_write("t.csv", "m,i,a\n1.25,00:00:01,\"{1.25,100}\"\n1.255,,\n,00:00:01.5,\n,,{1.255}\n");
    assert_done(test_weir("load", "t.csv", db->place, "--rejects", "rejects.jsonl"), "rounded");
    cr_assert_str_eq(rejected_lines(), "3 4 5 ");
}

ON_MARIADB_AND_MYSQL(types, a_number_is_no_member_and_gets_no_century)
{
    db_run(db, "CREATE TABLE t (word ENUM('a','b2'), grade ENUM('5','1'), born YEAR)");
    test_write("t.csv", "word,grade,born\nb2,1,1924\n2,,\n,,24\n");
    assert_done(test_weir("load", "t.csv", db->place, "--rejects", "rejects.jsonl"), "");
    cr_assert_str_eq(rejected_lines(), "3 4 ");
    assert_rows(db, "SELECT * FROM t", "b2|1|1924\n");
}

/* Of the values, as JSON, the column must keep the first `kept` and reject the rest. */
typedef struct trial {
    const char *type, *cause;
    int kept;
    const char *values[8];
} trial;

static void try_columns(database *db, const trial *trials, size_t count)
{
    for (const trial *each = trials; each < trials + count; each++) {
        const char *input = "", *rejected = "";

        for (int i = 0; each->values[i] != NULL; i++) {
            input = test_format("%s{\"v\":%s}\n", input, each->values[i]);
            rejected = i < each->kept ? "" : test_format("%s%d ", rejected, i + 1);
        }
        db_run(db, "DROP TABLE IF EXISTS t; CREATE TABLE t (v %s)", each->type);
        assert_done(test_weir("load", test_write("t.jsonl", input), db->place, "--rejects",
                              "rejects.jsonl"),
                    each->cause);
        cr_assert_str_eq(rejected_lines(), rejected, "%s rejected %s", each->type,
                         rejected_lines());
    }
}

#define Q(text) "\"" text "\""

ON_MARIADB_AND_MYSQL(types, no_column_bends_a_value_to_its_liking)
{
    static const trial trials[] = {
        {"ENUM('a','é','5')",
         "exactly one of",
         3,
         {Q("a"), Q("é"), "5", Q("A"), Q("e"), Q("1"), Q("a ")}},
        {"ENUM('it''s','b\\\\c','x\\ny','p,q)','')",
         "exactly one of",
         5,
         {Q("it's"), Q("b\\\\c"), Q("x\\ny"), Q("p,q)"), Q(""), Q("IT'S")}},
        {"ENUM('😀','😁') COLLATE utf8mb4_bin", "exactly one of", 2, {Q("😀"), Q("😁"), Q("a")}},
        {"ENUM('a','😀') COLLATE utf8mb4_general_ci", "exactly one of", 1, {Q("a"), Q("😁")}},
        {"SET('a','b','c')",
         "spelling and order",
         3,
         {Q("a,c"), Q("b"), Q(""), Q("c,a"), Q("a,a"), Q("A"), Q("a,")}},
        {"BINARY(3)", "padded", 1, {Q("\\\\x616263"), Q("\\\\x61"), Q("")}},
        {"CHAR(3)", "trailing spaces", 1, {Q(" a"), Q("a ")}},
        {"BIT(64)", "out of range", 1, {"5", "-1"}},
        {"TIME", "not a time", 3, {Q("10:30"), Q("103000"), Q("-01:00:00"), Q("1030"), "10"}},
        {"TIME(1)", "not a time", 1, {Q("103000.5"), Q("1030.5")}},
        {"TIMESTAMP NOT NULL", "present time", 1, {Q("2024-01-01T00:00:00"), "null"}},
    };

    try_columns(db, trials, sizeof trials / sizeof *trials);
}

ON_POSTGRES(types, nor_does_one_here)
{
    const trial trials[] = {
        {"\"char\"", "one byte", 2, {Q("a"), Q(""), Q("ab"), Q("é"), "12"}},
        {"name", "too long", 1, {test_format(Q("%063d"), 0), test_format(Q("é%062d"), 0)}},
        {"time",
         "follows the time",
         4,
         {Q("10:00"), Q("10:00:00.5Z"), Q("10:00 PM"), Q("103000"), Q("10:00:00+02"),
          Q("2024-01-01 10:00"), Q("now")}},
        {"timetz", "not a time", 1, {Q("10:00+02"), Q("2024-01-01 10:00+02"), Q("10:30.5")}},
        {"interval day",
         "finer units",
         4,
         {Q("3"), Q("1 year 2 mons -3 days"), Q("P2W"), Q("1 day 00:00:00"), Q("1 day 10:00"),
          Q("1.5 days"), Q("3 hours")}},
        {"interval year",
         "finer units",
         2,
         {Q("-1 years"), Q("1-0"), Q("1 year 6 months"), Q("1-6")}},
        {"interval hour to minute",
         "finer units",
         3,
         {Q("10:30:00"), Q("1.5 hours"), Q("PT1H5M"), Q("10:30:01"), Q("10:30.5"),
          Q("1.01 hours")}},
        {"interval year to month",
         "finer units",
         3,
         {Q("P1Y2M"), Q("1.5 years"), Q("14"), Q("PT2M"), Q("1.5 months")}},
        {"interval",
         "rounded",
         4,
         {Q("1.25 years"), Q("1.01 days"), Q("1.5 ms"), Q("-1-2 3 4:05:06.7"), Q("1.01 years"),
          Q("P0.1Y"), Q(".5 us")}},
        {"time", "follows the time", 2, {Q("10:00:00 UTC"), Q("T10:00"), Q("10:00 UTC+2")}},
        {"real[]",
         "rounded",
         2,
         {Q("{0.1,1e-05,NaN,-Infinity,NULL}"), Q("{3.4028235e+38,1e-45,-0,0e0}"),
          Q("{0.123456789}"), Q("{1,16777217}")}},
        {"float8[]",
         "rounded",
         1,
         {Q("{0.30000000000000004,5e-324,9.999999999999999e+22}"), Q("{9007199254740993}")}},
        {"int[]", "plain number", 2, {Q("{ 0, -20,+3}"), Q("[0:1]={1,2}"), Q("{1,007}")}},
        {"int8range", "plain number", 2, {Q("[0,5)"), Q("empty"), Q("[-01,5)")}},
        {"numeric(5,2)[]", "exponent", 1, {Q("{0.50,NaN}"), Q("{1e-3}")}},
        {"money", "decimal mark", 2, {Q("$1,000.50"), "1.5", Q("1,5"), Q("-")}},
        {"oid", "below zero", 1, {"7", "-1", Q("007")}},
        {"varchar(3)[]",
         "too long",
         2,
         {Q("{abc , \\\"a \\\",NULL}"), Q("[0:0]={a}"), Q("{a,\\\"abc \\\"}")}},
        {"varchar(2)[]", "too long", 1, {Q("{\\\"\\\\\\\\ \\\"}"), Q("{\\\"\\\\\\\\a \\\"}")}},
        {"\"char\"[]", "one byte", 1, {Q("{{a},{b}}"), Q("{a,bc}")}},
        {"date[]",
         "time of day",
         1,
         {Q("{2024-01-01,infinity}"), Q("{\\\"2024-01-01 10:00:00\\\"}"), Q("{01/02/2024}")}},
        {"tsrange",
         "lose an offset",
         2,
         {Q("[\\\"2024-01-01 10:00:00\\\",)"), Q("empty"), Q("[2024-01-01T10:00:00+02:00,)"),
          Q("(,2024-01-01T10:00:00.1234567]")}},
        {"tstzrange[]",
         "ISO 8601",
         1,
         {Q("{\\\"[\\\\\\\"2024-01-01 10:00:00+02\\\\\\\",)\\\"}"), Q("{\\\"[now,)\\\"}")}},
    };

    try_columns(db, trials, sizeof trials / sizeof *trials);
}

ON_POSTGRES(types, true_stays_true_and_empty_stays_empty)
{
    db_run(db, "CREATE TABLE t (doc jsonb, flag bit(1), bytes bytea)");
    test_write("t.jsonl", "{\"doc\":true,\"flag\":true,\"bytes\":\"\"}\n");
    assert_done(test_weir("load", "t.jsonl", db->place), "");
    assert_rows(db, "TABLE t", "true|1|\\x\n");
}

ON_MARIADB_AND_MYSQL(types, a_zero_is_no_request_for_a_number_and_a_float_is_not_rounded)
{
    db_run(db, "CREATE TABLE t (id %s, v DOUBLE(5,2))", db->identity);
    test_write("t.csv", "id\n0\n8\n");
    assert_done(run_job(db,
                        "source: {csv: t.csv}\nsteps: [set: {v: 1.25 + tonumber(r.id) / 1000}]\n"
                        "target: {TABLE{table: t}}\nrejects: {path: rejects.jsonl}\n",
                        STATS),
                "1.258\" would be rounded");
    assert_rows(db, "SELECT * FROM t", "0|1.25\n");
}

ON_SERVERS(types, seven_decimals_of_a_second_are_text)
{
    test_write("t.csv", "at\n2024-01-01T10:00:00.1234560\n");
    assert_done(test_weir("load", "t.csv", db->place), "");
    assert_rows(db, "SELECT at FROM t", "2024-01-01T10:00:00.1234560\n");
}

ON_SQLITE(types, a_table_may_have_hundreds_of_text_columns);
ON_POSTGRES(types, a_table_may_have_hundreds_of_text_columns);
ON_MARIADB(types, a_table_may_have_hundreds_of_text_columns)
{
    write_numbered("t.csv", "c0", ",c%d", 1, 500);
    write_numbered("t.csv", NULL, "\nv%d", 0, 0);
    write_numbered("t.csv", NULL, ",v%d", 1, 500);
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "c0"), "");
    assert_rows(db, "SELECT c500 FROM t", "v500\n");
}

ON_SQLITE(types, affinity_changes_no_value)
{
    db_run(db, "CREATE TABLE t (s STRING, d DATE, plain)");
    test_write("t.csv",
               "s,d,plain\nabc,2024-01-01,00123\n00123,,\n1.10,,\n1e5,,\n, 5,\n12,1.5,1.10\n");
    assert_done(test_weir("load", "t.csv", db->place, "--rejects", "rejects.jsonl"), "");
    cr_assert_str_eq(rejected_lines(), "3 4 5 6 ");
    assert_rows(db, "SELECT * FROM t", "abc|2024-01-01|00123\n12|1.5|1.10\n");
}

ON_ALL(types, names_that_differ_in_case_keep_both_values)
{
    test_write("t.csv", "a,A\n1,2\n");
    assert_done(test_weir("load", "t.csv", db->place), db->kind == POSTGRES ? "" : "\"A_2\"");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "append"), "");
    assert_rows(db, "SELECT * FROM t", "1|2\n1|2\n");
}

ON_ALL(types, a_repeated_name_in_a_query_takes_no_other_columns_name)
{
    const char *job = "source: {TABLE{query: 'SELECT 1 AS a, 2 AS a, 3 AS a_2'}}\n"
                      "target: {csv: out.csv}\n";

    db_run(db, "CREATE TABLE t (n INTEGER)");
    assert_done(run_job(db, job, STATS), "");
    cr_assert_str_eq(test_read("out.csv", NULL), "a,a_3,a_2\n1,2,3\n");
}

ON_POSTGRES(types, long_names_are_not_cut)
{
    test_write("t.csv", test_format("a%064d\n1\n", 0));
    assert_failed(test_weir("load", "t.csv", db->place), "63 bytes");
    assert_refused(test_weir("load", "t.csv", db->place, "--table", test_format("t%064d", 0)),
                   "63 bytes");
    cr_assert_str_eq(db_tables(db), "");
}

/* One column that weir cannot encode sends the same rows by the text path. */
ON_POSTGRES(types, binary_and_text_copy_agree)
{
    test_random random = {7};
    const char *csv = "s,i,b,n,f,d,yes,day,at,utc,word,bytes,doc,dom\n"
                      "-32768,-2147483648,0,0,0,0,true,1999-12-31,1900-01-01T00:00:00.000001,1999-"
                      "12-31T23:00:00.5-02:00,\\.,\\x,{},5\n";

    for (int i = 0; i < 300; i++) {
        int scale = i % 18 + 1, number = (int)test_random_below(&random, 30000) - 15000;
        uint64_t power = 1;
        for (int digit = 0; digit < scale; digit++)
            power *= 10;
        uint64_t digits = test_random_next(&random) >> (1 + test_random_below(&random, 63));
        csv = test_format("%s%d,%d,%d,%s%ju.%0*ju,%d.25,%d.1,f,%d-03-01,%d-02-28T01:02:03,2024-01-"
                          "01T00:00:00Z,x\ty,\\xc3,[1],1\n",
                          csv, number, number, number, i % 2 ? "-" : "",
                          (uintmax_t)((digits | 1U) / power), scale,
                          (uintmax_t)((digits | 1U) % power), number, number, 1900 + i, 1900 + i);
    }
    test_write("a.csv", csv);
    db_run(
        db,
        "CREATE DOMAIN positive AS integer CHECK (VALUE > 0);"
        "CREATE TABLE a (s smallint, i integer, b bigint, n numeric, f real, d float8, yes boolean,"
        " day date, at timestamp, utc timestamptz, word varchar(9), bytes bytea, doc json, dom "
        "positive);"
        "CREATE TABLE b (LIKE a, other uuid)");
    assert_done(test_weir("load", "a.csv", db->place), "301 written");
    assert_done(
        run_job(db, "source: {csv: a.csv}\nsteps: [set: {other: 'nil'}]\ntarget: {TABLE{table: b}}",
                STATS),
        "");
    db_run(db, "ALTER TABLE b DROP other");
    cr_assert_str_eq(db_run(db, "TABLE a"), db_run(db, "TABLE b"));
}

ON_POSTGRES(types, the_server_reads_what_weir_does_not_know)
{
    db_run(db, "CREATE TABLE t (k integer, list integer[], doc jsonb, at timestamptz)");
    test_write("t.csv", "k,list,doc,at\n1,\"{1,2}\",\"{\"\"a\"\":1}\",2024-01-01 12:00:00\n");
    setenv("PGTZ", "Asia/Tokyo", 1);
    assert_done(test_weir("load", "t.csv", db->place), "");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "k"),
                "1 unchanged");
    assert_rows(db, "TABLE t", "1|{1,2}|{\"a\": 1}|2024-01-01 03:00:00+00\n");
}

ON_MARIADB_AND_MYSQL(types, keys_that_only_look_alike_stay_apart)
{
    test_write("t.csv", "k,n\na,1\nA,2\ná,3\n\"a \",4\n😀,5\n😁,6\n");
    assert_done(test_weir("load", "t.csv", db->place, "--mode", "upsert", "--key", "k"),
                "6 inserted");
    assert_rows(db, "SELECT n FROM t WHERE k = 'a'", "1\n");
}

ON_MARIADB_AND_MYSQL(types, a_row_beyond_the_packet_limit_is_rejected_alone)
{
    test_write("t.csv", test_format("n,text\n1,a\n2,x%0*d\n3,c\n", 17 << 20, 0));
    db_run(db, "SET GLOBAL max_allowed_packet = 16 << 20"); /* as MariaDB has it */
    assert_done(test_weir("load", "t.csv", db->place, "--rejects", "rejects.jsonl", STATS),
                "max_allowed_packet");
    assert_rows(db, "SELECT n FROM t", "1\n3\n");
    cr_assert_eq(stat_of("stats.json", "retries"), 0);
}

ON_MARIADB_AND_MYSQL(types, a_float_comes_out_with_all_its_digits)
{
    const char *csv = "f\n0.1\n1.2345678\n16777216\n";

    db_run(db, "CREATE TABLE t (f FLOAT)");
    assert_done(test_weir("load", test_write("t.csv", csv), db->place), "3 written");
    assert_done(run_job(db, COPY_OUT("SELECT f FROM t ORDER BY f"), STATS), "");
    cr_assert_str_eq(test_read("out.csv", NULL), csv, "%s", test_read("out.csv", NULL));
}

ON_ALL(types, a_query_keeps_them)
{
    static const char *const bytes[] = {"x'00ff'", "'\\x00ff'", "x'00ff'"};

    db_run(db,
           "CREATE TABLE t (n BIGINT, f DOUBLE PRECISION, s TEXT, e TEXT, z TEXT, b %s);"
           "INSERT INTO t VALUES (-9007199254740993, 0.30000000000000004, '12', '', NULL, %s)",
           db->kind == POSTGRES ? "bytea" : "BLOB", bytes[db->kind]);
    const char *job =
        "source: {TABLE{query: 'SELECT * FROM t'}}\ntarget: {TABLE{table: u}}\n---\n"
        "source: {TABLE{query: 'SELECT u.*, n FROM u'}}\ntarget: {jsonl: out.jsonl}\n";
    assert_done(run_job(db, job, STATS), "");
    cr_assert_str_eq(
        test_read("out.jsonl", NULL),
        "{\"n\":-9007199254740993,\"f\":0.30000000000000004,\"s\":\"12\",\"e\":\"\",\"z\":null,"
        "\"b\":\"AP8=\",\"n_2\":-9007199254740993}\n");
}
