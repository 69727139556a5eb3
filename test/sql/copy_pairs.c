/* One schema along every pair of databases. What arrives is checked by plain SQL. */
#include "copy_support.h"

#include <string.h>

#define ODD "\"Order \"\"Lines\"\"; é%s`\""

static void make_shop(database *db)
{
    const char *id = db->kind == SQLITE     ? "INTEGER PRIMARY KEY AUTOINCREMENT"
                     : db->kind == POSTGRES ? "serial PRIMARY KEY"
                                            : "BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY";
    const char *ref = db->kind == MARIADB ? "BIGINT UNSIGNED" : "INTEGER";
    const char *manager = "FOREIGN KEY (manager) REFERENCES staff (id)";

    db_run(db, "CREATE TABLE store (id %s, manager %s NOT NULL, code %s NOT NULL UNIQUE%s)", id,
           ref, db->key_text, db->kind == SQLITE ? test_format(", %s", manager) : "");
    db_run(db,
           "CREATE TABLE staff (id %1$s, store %2$s NOT NULL, boss %2$s,"
           " name VARCHAR(20) NOT NULL DEFAULT 'it''s me', pay DECIMAL(8,2) DEFAULT -1.5,"
           " hired %3$s DEFAULT CURRENT_TIMESTAMP, CONSTRAINT fair CHECK (pay < 1000),"
           " FOREIGN KEY (store) REFERENCES store (id),"
           " FOREIGN KEY (boss) REFERENCES staff (id) ON DELETE SET NULL);"
           "CREATE TABLE %4$s (\"select\" %2$s NOT NULL, \"A b\" INTEGER NOT NULL, \"?\" TEXT,"
           " PRIMARY KEY (\"select\", \"A b\"),"
           " FOREIGN KEY (\"select\") REFERENCES staff (id) ON DELETE CASCADE);"
           "CREATE TABLE empty_one (n INTEGER);"
           "CREATE INDEX by_name ON staff (name, pay DESC);"
           "CREATE VIEW payroll AS SELECT name FROM staff;"
           "INSERT INTO store VALUES (1, 2, 'a'), (2, 1, 'A'), (3, 1, 'a ');"
           "INSERT INTO staff VALUES (2, 1, NULL, 'Grace', 7.25, '2020-02-29 10:00:00');"
           "INSERT INTO staff VALUES (1, 2, 2, 'Ada', NULL, NULL), (3, 3, 1, '', 0.25, NULL);"
           "INSERT INTO staff (id, store) VALUES (9, 1); DELETE FROM staff WHERE id = 9;"
           "INSERT INTO %4$s VALUES (3, 1, 'x'), (3, 2, NULL), (1, 1, '')",
           id, ref, db->kind == POSTGRES ? "timestamp" : "DATETIME", ODD);
    if (db->kind != SQLITE)
        db_run(db, "ALTER TABLE store ADD %s", manager);
    if (db->kind == POSTGRES)
        db_run(db, "SELECT setval('staff_id_seq', 9)");
}

static const char *indexes_of_staff(database *db)
{
    return db_run(
        db, "%s",
        db->kind == SQLITE ? "SELECT name FROM pragma_index_list('staff')"
        : db->kind == POSTGRES
            ? "SELECT indexrelid::regclass FROM pg_index WHERE indrelid = 'staff'::regclass"
            : "SHOW INDEX FROM staff");
}

static void assert_shop(database *db)
{
    assert_rows(db, "SELECT * FROM store ORDER BY id", "1|2|a\n2|1|A\n3|1|a \n");
    assert_rows(db, "SELECT id, store, boss, name, pay FROM staff ORDER BY id",
                "1|2|2|Ada|NULL\n2|1|NULL|Grace|7.25\n3|3|1||0.25\n");
    assert_rows(db, "SELECT * FROM " ODD " ORDER BY 1, 2", "1|1|\n3|1|x\n3|2|NULL\n");
    assert_rows(db, "SELECT count(*) FROM empty_one", "0\n");
}

FOR_MORE(copy_pairs, keys_work_afterwards, sqlite, mysql)
FOR_MORE(copy_pairs, keys_work_afterwards, postgres, postgres)
FOR_MORE(copy_pairs, keys_work_afterwards, postgres, mariadb)
FOR_MORE(copy_pairs, keys_work_afterwards, mariadb, postgres)
FOR_MORE(copy_pairs, keys_work_afterwards, mariadb, mysql)
FOR_MORE(copy_pairs, keys_work_afterwards, mysql, sqlite)
FOR_MORE(copy_pairs, keys_work_afterwards, mysql, mariadb)
FOR_MORE(copy_pairs, keys_work_afterwards, mysql, mysql)
FOR_PAIR(copy_pairs, keys_work_afterwards, sqlite, sqlite)
FOR_PAIR(copy_pairs, keys_work_afterwards, sqlite, postgres)
FOR_PAIR(copy_pairs, keys_work_afterwards, sqlite, mariadb)
FOR_PAIR(copy_pairs, keys_work_afterwards, postgres, sqlite)
FOR_PAIR(copy_pairs, keys_work_afterwards, postgres, mysql)
FOR_PAIR(copy_pairs, keys_work_afterwards, mariadb, sqlite)
FOR_PAIR(copy_pairs, keys_work_afterwards, mariadb, mariadb)
ON_PAIR(copy_pairs, keys_work_afterwards, mysql, postgres)
{
    make_shop(from);

    test_result result = assert_done(copy_all(from, to), "9 read, 9 written");
    test_assert_contains(result.err, "not carried: view payroll");
    test_assert_contains(result.err, "not carried: check staff.fair");
    assert_shop(to);
    test_assert_contains(indexes_of_staff(to), "by_name");

    /* The id 9 was handed out once. */
    db_run(
        to,
        "INSERT INTO staff (store) VALUES (1); INSERT INTO store (manager, code) VALUES (1, 'b')");
    assert_rows(to, "SELECT id, name FROM staff WHERE pay = -1.5 AND hired IS NOT NULL",
                "10|it's me\n");
    assert_rows(to, "SELECT id FROM store WHERE code = 'b'", "4\n");
    cr_assert(db_refuses(to, "INSERT INTO store VALUES (1, 1, 'new')"));
    cr_assert(db_refuses(to, "INSERT INTO store VALUES (7, 1, 'A')"));
    cr_assert(db_refuses(to, "INSERT INTO store VALUES (7, 1, NULL)"));
    cr_assert(db_refuses(to, "INSERT INTO store VALUES (7, 77, 'new')"));
    cr_assert(db_refuses(to, "UPDATE staff SET store = 77"));
    cr_assert(db_refuses(to, "UPDATE staff SET boss = 77"));
    cr_assert(db_refuses(to, "INSERT INTO " ODD " VALUES (3, 2, 'again')"));
    db_run(to, "UPDATE staff SET boss = 3 WHERE id = 1; DELETE FROM staff WHERE id = 3");
    assert_rows(to, "SELECT boss FROM staff WHERE id = 1", "NULL\n");
    assert_rows(to, "SELECT count(*) FROM " ODD, "1\n");
}

FOR_MORE(copy_pairs, second_night, mariadb, postgres)
FOR_MORE(copy_pairs, second_night, postgres, mysql)
FOR_PAIR(copy_pairs, second_night, sqlite, sqlite)
FOR_PAIR(copy_pairs, second_night, postgres, postgres)
ON_PAIR(copy_pairs, second_night, postgres, mariadb)
{
    make_shop(from);
    assert_done(copy_all(from, to), "");
    db_run(to,
           "CREATE TABLE visits (store %s, FOREIGN KEY (store) REFERENCES store (id)"
           " ON DELETE CASCADE); INSERT INTO visits VALUES (3)",
           "INTEGER");
    db_run(from, "UPDATE staff SET name = 'Lady Ada' WHERE id = 1;"
                 "INSERT INTO staff (id, store) VALUES (20, 1); CREATE TABLE fresh (n INTEGER)");

    assert_failed(copy_all(from, to), "already holds rows");
    assert_failed(copy_with(from, to, "--mode", "append"), "");
    assert_shop(to);
    cr_assert_null(strstr(db_tables(to), "fresh"));
    cr_assert_null(strstr(db_tables(to), "weir"));

    db_run(to, "INSERT INTO staff (id, store) VALUES (15, 1)");
    assert_done(copy_with(from, to, "--mode", "upsert", "--exclude", "empty_one", "--verify"), "");
    assert_rows(to, "SELECT id, name FROM staff WHERE id IN (1, 15, 20) ORDER BY id",
                "1|Lady Ada\n15|it's me\n20|it's me\n");
    assert_done(copy_with(from, to, "--mode", "replace", "--verify"), "keep their own");
    assert_rows(to, "SELECT id FROM staff ORDER BY id", "1\n2\n3\n20\n");
    assert_rows(to, "SELECT store FROM visits", "3\n");
    db_run(to, "INSERT INTO staff (store) VALUES (1)");
    assert_rows(to, "SELECT count(*) FROM staff WHERE id > 20", "1\n");

    /* A table that is not copied still refers to a row that the source has lost. */
    db_run(from,
           "DELETE FROM "
           "%s"
           "; DELETE FROM staff WHERE id = 3; DELETE FROM store WHERE id = 3",
           ODD);
    assert_failed(copy_with(from, to, "--mode", "replace"), "a row of \"visits\" has store = 3");
    assert_rows(to, "SELECT count(*) FROM store, visits", "3\n");

    /* Two rows trade a unique value. */
    db_run(to, "DROP TABLE visits");
    db_run(from,
           "UPDATE store SET code = 'x' WHERE id = 1; UPDATE store SET code = 'a' WHERE id = 2;"
           "UPDATE store SET code = 'A' WHERE id = 1");
    assert_done(copy_with(from, to, "--mode", "replace", "--verify"), "");
    assert_rows(to, "SELECT id, code FROM store ORDER BY id", "1|A\n2|a\n");
}

typedef struct sample {
    const char *type, *literal;
    const char *shown[MARIADB + 1]; /* by another kind of database; the first stands for the rest */
} sample;

static const sample sqlite_samples[] = {
    {"INTEGER", "-9223372036854775808", {"-9223372036854775808"}},
    {"REAL", "0.1", {"0.1"}},
    {"NUMERIC(10,2)", "4.5", {"4.50"}},
    {"NUMERIC(10,2)", "4.125", {"4.125"}},
    {"NUMERIC", "12", {"12"}},
    {"BOOLEAN", "1", {"1", "t"}},
    {"BOOLEAN", "2", {"2"}},
    {"DATE", "'2024-02-29'", {"2024-02-29"}},
    {"DATE", "'soon'", {"soon"}},
    {"DATETIME", "'2024-02-29T10:00:00.123456'", {"2024-02-29 10:00:00.123456"}},
    {"DATETIME", "'2024-02-29 10:00:00+02:00'", {"2024-02-29 10:00:00+02:00"}},
    {"TIMESTAMP", "1700000000", {"1700000000"}},
    {"VARCHAR(3)", "'longer 😀'", {"longer 😀"}},
    {"VARCHAR(3)", "'ééé'", {"ééé"}},
    {"INTEGER", "''", {""}},
    {"INTEGER", "1.5", {"1.5"}},
    {"BLOB", "x'41'", {"A", "\\x41"}},
    {"", "'007'", {"007"}},
    {0},
};

static const sample postgres_samples[] = {
    {"smallint", "-32768", {"-32768"}},
    {"bigint", "9223372036854775807", {"9223372036854775807"}},
    {"numeric(10,2)", "4.25", {"4.25"}},
    {"numeric", "12345678901234567890.123456789", {"12345678901234567890.123456789"}},
    {"numeric(40,0)", "12", {"12"}},
    {"numeric(20,2)", "12.25", {"12.25"}},
    {"numeric", "'NaN'", {"NaN"}},
    {"real", "0.1", {"0.1"}},
    {"double precision", "0.25", {"0.25"}},
    {"boolean", "true", {"1"}},
    {"char(4)", "'ab'", {"ab"}},
    {"text", "E'a\\\\b\\t😀'", {"a\\b\t😀"}},
    {"bytea", "'\\x41'", {"A"}},
    {"date", "'0001-01-01'", {"0001-01-01"}},
    {"time(0)", "'23:59:59'", {"23:59:59"}},
    {"time(3)", "'10:00:00.5'", {"10:00:00.5", NULL, "10:00:00.500"}},
    {"timetz", "'10:00+02'", {"10:00:00+02"}},
    {"timestamp(0)", "'2024-02-29 10:00'", {"2024-02-29T10:00:00", NULL, "2024-02-29 10:00:00"}},
    {"timestamptz(0)",
     "'1900-01-01 10:00+02'",
     {"1900-01-01T08:00:00Z", NULL, "1900-01-01 08:00:00"}},
    {"interval", "'1 mon 2 hours'", {"1 mon 02:00:00"}},
    {"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"}},
    {"json", "'{\"a\": [1, null]}'", {"{\"a\": [1, null]}"}},
    {"jsonb", "'\"x\"'", {"\"x\""}},
    {"int[]", "'{1,NULL}'", {"{1,NULL}"}},
    {"inet", "'::1'", {"::1"}},
    {"bit(3)", "'101'", {"101"}},
    {"point", "'(1,2)'", {"(1,2)"}},
    {"int4range", "'[1,5)'", {"[1,5)"}},
    {"tsvector", "'a b'", {"'a' 'b'"}},
    {"xml", "'<a/>'", {"<a/>"}},
    {"money", "1.5", {"$1.50"}},
    {0},
};

static const sample mariadb_samples[] = {
    {"TINYINT UNSIGNED", "255", {"255"}},
    {"MEDIUMINT", "-8388608", {"-8388608"}},
    {"INT UNSIGNED", "4294967295", {"4294967295"}},
    {"BIGINT UNSIGNED", "18446744073709551615", {"18446744073709551615"}},
    {"BIGINT UNSIGNED", "7", {"7"}},
    {"DECIMAL(40,10)",
     "123456789012345678901234567890.0123456789",
     {"123456789012345678901234567890.0123456789"}},
    {"FLOAT", "0.1", {"0.1"}},
    {"DOUBLE", "0.25", {"0.25"}},
    {"BIT(7)", "65", {"65"}},
    {"BOOLEAN", "2", {"2"}},
    {"YEAR", "2024", {"2024"}},
    {"DATE", "'2024-02-29'", {"2024-02-29"}},
    {"TIME(2)", "'10:00:00.25'", {"10:00:00.25"}},
    {"DATETIME(3)",
     "'2024-02-29 10:00:00.125'",
     {"2024-02-29T10:00:00.125", "2024-02-29 10:00:00.125"}},
    {"TIMESTAMP NULL", "'2024-02-29 10:00:00'", {"2024-02-29T10:00:00Z", "2024-02-29 10:00:00+00"}},
    {"CHAR(4)", "'abcd'", {"abcd"}},
    {"VARCHAR(9) CHARACTER SET latin1", "'é'", {"é"}},
    {"MEDIUMTEXT", "'😀'", {"😀"}},
    {"BINARY(1)", "x'41'", {"A", "\\x41"}},
    {"BLOB", "''", {"", "\\x"}},
    {"ENUM('a','b c')", "'b c'", {"b c"}},
    {"SET('a','b')", "'a,b'", {"a,b"}},
    {"JSON", "'{\"a\": [1, null]}'", {"{\"a\": [1, null]}"}},
    {0},
};

FOR_MORE(copy_pairs, every_type, sqlite, sqlite)
FOR_MORE(copy_pairs, every_type, sqlite, mysql)
FOR_MORE(copy_pairs, every_type, postgres, mysql)
FOR_MORE(copy_pairs, every_type, mariadb, sqlite)
FOR_MORE(copy_pairs, every_type, mariadb, mariadb)
FOR_MORE(copy_pairs, every_type, mysql, postgres)
FOR_MORE(copy_pairs, every_type, mysql, mariadb)
FOR_MORE(copy_pairs, every_type, mysql, mysql)
FOR_PAIR(copy_pairs, every_type, sqlite, postgres)
FOR_PAIR(copy_pairs, every_type, sqlite, mariadb)
FOR_PAIR(copy_pairs, every_type, postgres, sqlite)
FOR_PAIR(copy_pairs, every_type, postgres, postgres)
FOR_PAIR(copy_pairs, every_type, postgres, mariadb)
FOR_PAIR(copy_pairs, every_type, mariadb, postgres)
FOR_PAIR(copy_pairs, every_type, mariadb, mysql)
ON_PAIR(copy_pairs, every_type, mysql, sqlite)
{
    const sample *samples = from->kind == SQLITE     ? sqlite_samples
                            : from->kind == POSTGRES ? postgres_samples
                                                     : mariadb_samples;
    const char *columns = "", *values = "", *expected = "1", *nulls = "2";

    for (const sample *each = samples; each->type != NULL; each++) {
        const char *shown = each->shown[to->kind] != NULL ? each->shown[to->kind] : each->shown[0];

        columns = test_format("%s, c%td %s", columns, each - samples, each->type);
        values = test_format("%s, %s", values, each->literal);
        expected = test_format("%s|%s", expected, shown);
        nulls = test_format("%s|NULL", nulls);
    }
    db_run(from,
           "CREATE TABLE t (id INTEGER%s); INSERT INTO t VALUES (1%s);"
           "INSERT INTO t (id) VALUES (2)",
           columns, values);
    assert_done(copy_all(from, to), "verified");
    assert_done(copy_with(from, to, "--mode", "replace", "--verify"), "verified");
    assert_rows(to, "SELECT * FROM t ORDER BY id",
                from->kind == to->kind ? db_run(from, "SELECT * FROM t ORDER BY id")
                                       : test_format("%s\n%s\n", expected, nulls));
    if (strcmp(from->name, to->name) == 0)
        cr_assert_str_eq(db_types(to, "t"), db_types(from, "t"));
}
