/* What a copy makes of each database's own features, and what it says that it left behind. */
#include "copy_support.h"
#include "users.h"

#include <string.h>

static void assert_lists(test_result result, const char *const *parts)
{
    for (; *parts != NULL; parts++)
        test_assert_contains(result.err, test_format("not carried: %s", *parts));
}

#define assert_left(result, ...) assert_lists(result, (const char *const[]){__VA_ARGS__, NULL})

/* A database of its own, whose address sets no search path. */
static void use_whole_database(database *db)
{
    db_run(db, "CREATE DATABASE %s", db->own_name);
    database_disconnect(db);
    db->place = test_format("%.*s%s", (int)(strstr(db->place, "postgres?") - db->place), db->place,
                            db->own_name);
    database_connect(db);
}

FOR_MORE(copy_schemas, features, postgres, sqlite)
FOR_MORE(copy_schemas, features, postgres, mysql)
FOR_PAIR(copy_schemas, features, postgres, postgres)
ON_PAIR(copy_schemas, features, postgres, mariadb)
{
    use_whole_database(from);
    if (to->kind == POSTGRES)
        use_whole_database(to);
    db_run(
        from, "%s",
        "CREATE SCHEMA sales; CREATE TYPE mood AS ENUM ('sad', 'it''s ok');"
        "CREATE TYPE pair AS (a int, b int); CREATE DOMAIN age AS int DEFAULT 18 NOT NULL;"
        "CREATE SEQUENCE tickets START 500; CREATE SEQUENCE spare;"
        "CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';"
        "CREATE TABLE people (id int GENERATED ALWAYS AS IDENTITY (INCREMENT 5) PRIMARY KEY,"
        " feels mood DEFAULT 'sad', moods mood[], place pair, years age, name text COLLATE \"C\","
        " ticket text DEFAULT 'T' || nextval('tickets'), lucky int DEFAULT twice(4),"
        " photo bytea DEFAULT '\\x41', seen timestamptz DEFAULT now(), day date DEFAULT"
        " CURRENT_DATE, at time DEFAULT LOCALTIME, ok boolean DEFAULT true,"
        " since timestamptz DEFAULT '2020-01-01 02:00+02',"
        " next_year int GENERATED ALWAYS AS (years + 1) STORED);"
        "CREATE UNIQUE INDEX one_name ON people (lower(name)) WHERE ok;"
        "CREATE INDEX doubled ON people (twice(years)); CREATE INDEX by_name ON people (name);"
        "CREATE TABLE sales.orders (id int, person int REFERENCES people DEFERRABLE,"
        " PRIMARY KEY (id)) PARTITION BY RANGE (id); CREATE INDEX by_name ON sales.orders (person);"
        "CREATE TABLE sales.low PARTITION OF sales.orders FOR VALUES FROM (0) TO (10);"
        "CREATE TABLE sales.high PARTITION OF sales.orders DEFAULT;"
        "CREATE TABLE animal (n int); CREATE TABLE cat () INHERITS (animal);"
        "ALTER TABLE cat ENABLE ROW LEVEL SECURITY; CREATE POLICY mine ON cat USING (n > 5);"
        "CREATE TRIGGER quiet BEFORE UPDATE ON animal FOR EACH ROW"
        " EXECUTE FUNCTION suppress_redundant_updates_trigger();"
        "INSERT INTO people (name, moods, place) VALUES ('Ada', '{sad}', (1, 2));"
        "INSERT INTO sales.orders VALUES (1, 1), (50, 1);"
        "INSERT INTO animal VALUES (1); INSERT INTO cat VALUES (2)");

    test_result result = assert_done(copy_all(from, to), "5 written");
    assert_left(result, "partition sales.orders.high, sales.orders.low", "policy cat.mine",
                "inheritance cat.animal", "trigger animal.quiet", "routine twice",
                "domain people.age", "default people.lucky", "index people.doubled");
    assert_rows(to, "SELECT feels, moods, place, years, ticket, lucky, next_year FROM people",
                "sad|{sad}|(1,2)|18|T500|8|19\n");
    assert_rows(to, "SELECT animal.n, cat.n FROM animal, cat", "1|2\n");
    cr_assert_eq(db_count(to, to->kind == POSTGRES ? "sales.orders" : "sales_orders"), 2);

    db_run(to, "INSERT INTO people (name) VALUES ('Grace')");
    assert_rows(
        to,
        "SELECT id, feels, years FROM people WHERE name = 'Grace' AND ok AND photo IS NOT NULL"
        " AND seen > since AND day > '2021-01-01' AND at IS NOT NULL",
        "6|sad|18\n");
    if (to->kind != POSTGRES) {
        assert_left(result, "unique index people.one_name", "schema sales.orders is sales_orders",
                    "formula of a generated column people.next_year", "sequence spare");
        return;
    }
    assert_rows(to, "SELECT ticket, next_year, pg_typeof(moods) FROM people WHERE id = 6",
                "T501|19|mood[]\n");
    cr_assert(db_refuses(to, "INSERT INTO people (name) VALUES ('ADA')"));

    db_run(from, "SELECT setval('tickets', 900)");
    assert_done(copy_with(from, to, "--mode", "replace", "--verify"), "");
    assert_rows(to, "SELECT nextval('tickets'), nextval('spare')", "901|1\n");
}

ON_PAIR(copy_schemas, extensions, postgres, postgres)
{
    use_whole_database(from);
    use_whole_database(to);
    db_run(from, "CREATE EXTENSION citext; CREATE SCHEMA tools; CREATE EXTENSION tsm_system_rows;"
                 "CREATE EXTENSION pg_trgm SCHEMA tools; CREATE DOMAIN email AS citext;"
                 "CREATE TABLE t (mail email UNIQUE, others citext[], name text);"
                 "CREATE INDEX near ON t USING gin (name tools.gin_trgm_ops);"
                 "INSERT INTO t VALUES ('Ada@x', '{A}', 'Ada')");

    /* This user may install nothing. */
    const char *user = db_add_user(to, test_format("CREATE ON SCHEMA %s", to->own_name));
    assert_left(assert_done(test_weir("copy", from->place, user, "--verify"), ""),
                "extension citext, pg_trgm, tsm_system_rows", "index t.near");
    db_run(to, "DROP TABLE %s.t", to->own_name);

    assert_left(assert_done(copy_all(from, to), ""), "extension tsm_system_rows\n");
    cr_assert(db_refuses(to, "INSERT INTO t VALUES ('ADA@X')"));
    assert_rows(to, "SELECT mail, 'near'::regclass FROM t WHERE 'a' = ANY (others)",
                "Ada@x|near\n");
}

FOR_MORE(copy_schemas, own_features, mysql, sqlite)
FOR_MORE(copy_schemas, own_features, mysql, mariadb)
FOR_MORE(copy_schemas, own_features, mysql, mysql)
FOR_MORE(copy_schemas, own_features, mariadb, postgres)
FOR_MORE(copy_schemas, own_features, mariadb, mysql)
FOR_PAIR(copy_schemas, own_features, mariadb, sqlite)
FOR_PAIR(copy_schemas, own_features, mariadb, mariadb)
ON_PAIR(copy_schemas, own_features, mysql, postgres)
{
    db_run(from, "%s",
           "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';"
           "CREATE TABLE t (id INT AUTO_INCREMENT, name VARCHAR(40) DEFAULT 'a\\\\b', body TEXT,"
           " flag BIT(1) DEFAULT b'1', id2 INT DEFAULT (1 + 3), half INT AS (id2 DIV 2),"
           " changed TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP,"
           " KEY same (id), UNIQUE KEY start (name(5)), KEY (body(10)), FULLTEXT words (body));"
           "CREATE TABLE u (n INT, KEY same (n)) ENGINE = MyISAM;"
           "CREATE TABLE p (n INT PRIMARY KEY) PARTITION BY HASH (n) PARTITIONS 2;"
           "CREATE TRIGGER plus BEFORE INSERT ON u FOR EACH ROW SET NEW.n = NEW.n + 1;"
           "INSERT INTO t (id, name, body) VALUES (0, 'zero', 'text'); INSERT INTO u VALUES (1);"
           "INSERT INTO p VALUES (1), (2)");

    test_result result = assert_done(copy_all(from, to), "4 written");
    assert_left(result, "engine u.MyISAM", "trigger u.plus", "partition p.p0, p.p1");
    /* There, only a primary key can number itself. */
    if (to->kind == SQLITE)
        assert_left(result, "sequence t.id");
    db_run(to, "INSERT INTO t (id, body) VALUES (%s, 'more')",
           to->kind == SQLITE ? "1" : "DEFAULT");
    assert_rows(to, "SELECT id, half FROM t WHERE name = 'zero'", "0|2\n");
    assert_rows(to, "SELECT name, flag + 0 FROM t WHERE body = 'more'", "a\\b|1\n");
    if (to->kind != MARIADB) {
        assert_left(result, "index t.words", "ON UPDATE t.changed", "default t.id2",
                    "collation utf8mb4");
        return;
    }
    assert_rows(to, "SELECT id FROM t WHERE MATCH (body) AGAINST ('text')", "0\n");
    cr_assert(db_refuses(to, "INSERT INTO t (name) VALUES ('a\\\\b')"));
    if (from->is_mysql == to->is_mysql)
        assert_rows(to, "SELECT half FROM t WHERE body = 'more'", "2\n");
}

FOR_MORE(copy_schemas, loose_columns, sqlite, mysql)
FOR_PAIR(copy_schemas, loose_columns, sqlite, sqlite)
FOR_PAIR(copy_schemas, loose_columns, sqlite, postgres)
ON_PAIR(copy_schemas, loose_columns, sqlite, mariadb)
{
    db_run(from, "%s",
           "CREATE TABLE Words (word TEXT PRIMARY KEY COLLATE NOCASE, -- CHECK (no)\n"
           " mixed, raw, wide, [a b] TEXT DEFAULT \"quoted\" CHECK ([a b] <> ')'), big TEXT UNIQUE,"
           " made TEXT DEFAULT CURRENT_TIMESTAMP, dice INT DEFAULT (abs(random()) % 6),"
           " size INT AS (length(word))) WITHOUT ROWID;"
           "CREATE TABLE uses (word REFERENCES WORDS DEFERRABLE INITIALLY DEFERRED,"
           " lost REFERENCES gone, /* ' */ n INT UNIQUE ON CONFLICT IGNORE);"
           "CREATE INDEX some ON uses (n) WHERE n > 0; CREATE VIRTUAL TABLE search USING fts5(a);"
           "INSERT INTO Words (word, mixed, raw, wide) VALUES ('a', 1, x'41', 9007199254740993),"
           " ('b', 'two', 'B', 0.5); INSERT INTO uses (word) VALUES ('a')");

    test_result result = assert_done(copy_with(from, to, "--lowercase", "--verify"), "3 written");
    assert_left(result, "check Words.([a b] <> ')')\n", "virtual table search",
                "foreign key uses.lost (to gone)", "ON CONFLICT uses.IGNORE");
    assert_rows(to, "SELECT mixed, \"a b\", size FROM words ORDER BY word",
                "1|quoted|1\ntwo|quoted|1\n");
    assert_rows(to, "SELECT word FROM words WHERE wide > 9007199254740992 AND raw IS NOT NULL",
                "a\n");
    db_run(to, "INSERT INTO words (word) VALUES ('c')");
    assert_rows(to, "SELECT \"a b\" FROM words WHERE word = 'c' AND made > '2021'", "quoted\n");
    cr_assert(db_refuses(to, "INSERT INTO uses (word) VALUES ('z')"));
    if (to->kind != MARIADB)
        db_run(to, "BEGIN; INSERT INTO uses (word) VALUES ('z'); INSERT INTO words (word) VALUES "
                   "('z'); COMMIT");
    if (to->kind == SQLITE)
        cr_assert(db_refuses(to, "INSERT INTO words (word) VALUES ('A')"));
    else
        assert_left(result, "collation Words.\"NOCASE\"", "index uses.some",
                    "type Words.mixed (copied as text), Words.raw (copied as bytes");
}

ON_PAIR(copy_schemas, long_text_in_keys, postgres, mariadb)
{
    db_run(
        from,
        "CREATE TABLE t (a text, b bytea, url text UNIQUE, note text, PRIMARY KEY (a, b));"
        "CREATE INDEX ON t (note, a);"
        "CREATE TABLE u (a text, b bytea, FOREIGN KEY (a, b) REFERENCES t);"
        "INSERT INTO t VALUES ('é', 'b', repeat('x', 900), repeat('y', 900)), ('e', 'b', '', '');"
        "INSERT INTO u VALUES ('e', 'b')");
    assert_left(assert_done(copy_all(from, to), ""), "length t.a (a key holds up to 384)");
    assert_rows(to, "SELECT max(length(url)), max(length(note)), count(*) FROM t", "900|900|2\n");
    cr_assert(db_refuses(to, "INSERT INTO u VALUES ('E', 'b')"));
}

ON_PAIR(copy_schemas, names, postgres, sqlite)
{
    db_run(from, "CREATE TABLE a (n int); CREATE TABLE \"A\" (n int); CREATE TABLE log_1 (n int);"
                 "CREATE TABLE log_2 (n int, \"N\" int); CREATE TABLE weir_progress (n int)");
    assert_failed(copy_all(from, to), "as another table would");
    assert_failed(copy_with(from, to, "--exclude", "A"), "two of its columns would both be");
    assert_failed(copy_with(from, to, "--exclude", "log_3"), "the nearest is \"log_1\"");
    assert_failed(copy_with(from, to, "--tables", "weir_progress"), "no table to copy");
    assert_rows(to, "SELECT count(*) FROM sqlite_schema", "0\n");
    assert_left(
        assert_done(copy_with(from, to, "--tables", test_format("%s.a,log_*", from->own_name),
                              "--exclude", "log_2"),
                    ""),
        "table A, log_2, weir_progress");
    cr_assert_str_eq(db_tables(to), "a\nlog_1\n");
}

ON_PAIR(copy_schemas, long_names, sqlite, postgres)
{
    const char *name = test_format("%062dé", 0);

    db_run(from,
           "CREATE TABLE \"%1$s\" (n); CREATE TABLE t (a INT, b INT); CREATE TABLE v (n);"
           "CREATE INDEX \"%1$s1\" ON t (a); CREATE INDEX \"%1$s2\" ON t (b)",
           name);
    db_run(to, "CREATE VIEW v AS SELECT 1");
    assert_failed(copy_all(from, to), "longer than the 63 bytes");
    assert_failed(copy_with(from, to, "--tables", "v"), "not a table");
    assert_done(copy_with(from, to, "--tables", "t"), "");
    assert_rows(to, "SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass", "2\n");
    db_run(to, "ALTER TABLE t RENAME TO \"T\"");
    assert_failed(copy_with(from, to, "--tables", "t"), "only in letter case");
}

ON_PAIR(copy_schemas, a_renamed_table_keeps_its_sequence, postgres, postgres)
{
    db_run(from, "CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t VALUES (DEFAULT), (7)");
    db_run(to, "CREATE TABLE t (id serial PRIMARY KEY); ALTER TABLE t RENAME TO old");
    assert_left(assert_done(copy_all(from, to), ""),
                "sequence t_id_seq (the target's own is used)");
    assert_rows(to, "INSERT INTO t DEFAULT VALUES RETURNING id", "8\n");
}

ON_PAIR(copy_schemas, a_table_that_weir_loaded, postgres, sqlite)
{
    test_write("t.csv", "id\n1\n2\n");
    assert_done(test_weir("load", "t.csv", from->place, "--commit-every", "1"), "");

    test_result result = assert_done(copy_all(from, to), "2 written");
    assert_left(result, "table weir_progress");
    cr_assert_null(strstr(result.err, "routine"));
    cr_assert_str_eq(db_tables(to), "t\n");
}

ON_PAIR(copy_schemas, hidden_rows, postgres, sqlite)
{
    db_run(from, "CREATE TABLE t (n int); INSERT INTO t VALUES (1), (9);"
                 "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (n > 5)");
    assert_failed(test_weir("copy", db_add_user(from, "SELECT ON t"), to->place),
                  "row-level security");
    assert_rows(to, "SELECT count(*) FROM sqlite_schema", "0\n");
}

ON_PAIR(copy_schemas, a_user_who_lacks_rights, sqlite, mariadb)
{
    const char *url = db_add_user(to, test_format("SELECT, INSERT, CREATE ON %s.*", to->own_name));

    db_run(from, "CREATE TABLE t (n INTEGER)");
    assert_failed(test_weir("copy", from->place, url), "could not be dropped");
    assert_done(copy_all(from, to), "");
    cr_assert_str_eq(db_tables(to), "t\n");
    assert_failed(test_weir("copy", from->place, url), "refuses CREATE TEMPORARY TABLE");
}

/* MariaDB's catalog shows such a user no actions of foreign keys, and no triggers. */
FOR_PAIR(copy_schemas, a_user_who_only_reads, postgres, sqlite)
FOR_PAIR(copy_schemas, a_user_who_only_reads, mysql, sqlite)
ON_PAIR(copy_schemas, a_user_who_only_reads, mariadb, sqlite)
{
    db_run(
        from,
        "CREATE TABLE p (id INTEGER PRIMARY KEY); CREATE TABLE c (p INTEGER,"
        " CONSTRAINT \" ON UPDATE CASCADE\" FOREIGN KEY (p) REFERENCES p (id) ON DELETE SET NULL)");

    const char *url =
        db_add_user(from, from->kind == POSTGRES ? "SELECT ON p, c"
                                                 : test_format("SELECT ON %s.*", from->own_name));
    assert_done(test_weir("copy", url, to->place),
                from->kind == POSTGRES ? "grants" : "any triggers");
    assert_rows(to, "SELECT on_update, on_delete FROM pragma_foreign_key_list('c')",
                "NO ACTION|SET NULL\n");
}
