/* On a random table, a load of random records leaves what a statement for each record leaves.
 *
 * The table is made twice. In its definition, @ stands for the prefix that tells the two apart. */
#include "users.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(against_insert, .timeout = 240);

enum { SEEDS = 10, RECORDS = 160, KEYS = 400, COLUMNS = 3, ABSENT = -2, NULL_VALUE = -1 };

static const char *const column_names[COLUMNS] = {"k", "a", "b"};

#define PG_TRIGGER(name, when, body)                                                             \
    "CREATE FUNCTION @" name "() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " body "; END $$;" \
    "CREATE TRIGGER " name " " when " ON @t FOR EACH ROW EXECUTE FUNCTION @" name "()"
#define LOG(what) "INSERT INTO @log (what, k, seen) SELECT '" what "', new.k, count(*) FROM @t"

/* Each is in about a third of the tables. */
static const char *const *const features[] = {
    [SQLITE] =
        (const char *const[]){
            "CREATE TRIGGER @added AFTER INSERT ON @t BEGIN " LOG("added") "; END",
            "CREATE TRIGGER @changed AFTER UPDATE OF b ON @t WHEN old.b IS NOT new.b BEGIN " LOG(
                "changed") "; END",
            "CREATE TRIGGER @skip BEFORE INSERT ON @t WHEN new.a = 3 BEGIN SELECT RAISE(IGNORE); "
            "END",
            "CREATE TRIGGER @veto BEFORE INSERT ON @t WHEN new.b = 4"
            " BEGIN SELECT RAISE(ABORT, 'no'); END",
            "CREATE UNIQUE INDEX @once ON @log (k) WHERE what = 'tag';"
            "CREATE TRIGGER @tag AFTER INSERT ON @t"
            " BEGIN INSERT OR IGNORE INTO @log (what, k) VALUES (\"tag\", new.a); END",
            NULL},
    [POSTGRES] =
        (const char *const[]){
            PG_TRIGGER("added", "AFTER INSERT", LOG("added") "; RETURN NULL"),
            PG_TRIGGER(
                "changed", "AFTER UPDATE OF b",
                "IF old.b IS DISTINCT FROM new.b THEN " LOG("changed") "; END IF; RETURN NULL"),
            PG_TRIGGER("skip", "BEFORE INSERT",
                       "IF new.a = 3 THEN RETURN NULL; END IF; " LOG("before") "; RETURN new"),
            "CREATE RULE also AS ON INSERT TO @t WHERE new.a < 20 DO ALSO"
            " INSERT INTO @log (what, k) VALUES ('rule', new.k)",
            "CREATE RULE instead AS ON INSERT TO @t WHERE new.b = 4 DO INSTEAD"
            " INSERT INTO @log (what, k) VALUES ('instead', new.k)",
            "ALTER TABLE @t ENABLE ROW LEVEL SECURITY;"
            "CREATE POLICY p ON @t USING (true) WITH CHECK (a IS DISTINCT FROM 5)",
            "CREATE FUNCTION @rows() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM "
            "@t';"
            "ALTER TABLE @t ALTER b SET DEFAULT @rows()",
            NULL},
    [MARIADB] = (const char *const[]){
        "CREATE TRIGGER @added AFTER INSERT ON @t FOR EACH ROW " LOG("added"),
        "CREATE TRIGGER @changed AFTER UPDATE ON @t FOR EACH ROW"
        " IF NOT old.b <=> new.b THEN " LOG("changed") "; END IF",
        "CREATE TRIGGER @veto BEFORE INSERT ON @t FOR EACH ROW"
        " IF new.b = 4 THEN SIGNAL SQLSTATE '45000'; ELSE SET new.a = new.a + 1; END IF",
        "ALTER TABLE @t ALTER b SET DEFAULT (k + 1)", NULL}};

typedef struct trial {
    database *db;
    test_random random;
    bool is_upsert;
    const char *target; /* the table, or a view of it */
} trial;

static bool one_in(trial *self, uint64_t odds)
{
    return test_random_below(&self->random, odds) == 0;
}

static const char *maybe(trial *self, const char *text)
{
    return one_in(self, 3) ? text : "";
}

static const char *with_prefix(const char *text, const char *prefix)
{
    const char *at = strchr(text, '@');

    return at == NULL ? text
                      : test_format("%.*s%s%s", (int)(at - text), text, prefix,
                                    with_prefix(at + 1, prefix));
}

static const char *define_table(trial *self)
{
    database *db = self->db;
    bool is_split = db->kind != SQLITE && one_in(self, 4);
    const char *sql =
        test_format("CREATE TABLE @log (id %s, what TEXT, k INTEGER, seen INTEGER);"
                    "CREATE TABLE @t (k INTEGER NOT NULL%s",
                    db->identity, self->is_upsert ? " UNIQUE" : maybe(self, " UNIQUE"));

    sql = test_format("%s, a INTEGER%s", sql, one_in(self, 2) ? " DEFAULT 7" : "");
    sql = test_format("%s%s", sql, maybe(self, " CHECK (a <> 9)"));
    sql = test_format("%s, b INTEGER%s", sql, maybe(self, " NOT NULL"));
    sql = test_format("%s%s", sql, one_in(self, 2) ? " DEFAULT 8" : "");
    if (!is_split) {
        sql = test_format("%s, id %s%s", sql, db->identity, maybe(self, ", UNIQUE (a, b)"));
        return test_format("%s%s)", sql, maybe(self, ", FOREIGN KEY (a) REFERENCES parent (id)"));
    }
    return test_format(
        "%s) PARTITION BY RANGE (k)%s", sql,
        db->kind == MARIADB
            ? " (PARTITION low VALUES LESS THAN (50), PARTITION high VALUES LESS THAN (380))"
            : "; CREATE TABLE @low PARTITION OF @t FOR VALUES FROM (0) TO (50);"
              "CREATE TABLE @high PARTITION OF @t FOR VALUES FROM (50) TO (380)");
}

static const char *define(trial *self)
{
    const char *sql = define_table(self);

    for (const char *const *feature = features[self->db->kind]; *feature != NULL; feature++) {
        if (one_in(self, 3))
            sql = test_format("%s; %s", sql, *feature);
    }
    if (self->db->kind == SQLITE || strstr(sql, "DO INSTEAD") != NULL || !one_in(self, 4))
        return sql;
    self->target = "v";
    return test_format(
        "%s; CREATE VIEW @v AS SELECT k, a, b FROM @t WHERE k <> 11 WITH CHECK OPTION", sql);
}

static bool succeeds(database *db, const char *sql)
{
    if (db->kind == SQLITE)
        return sqlite3_exec(db->connection, sql, NULL, NULL, NULL) == SQLITE_OK;
    if (db->kind == MARIADB)
        return mysql_query(db->connection, sql) == 0;

    PGresult *result = PQexec(db->connection, sql);
    bool done = PQresultStatus(result) == PGRES_COMMAND_OK;
    PQclear(result);
    return done;
}

static const char *literal(int value)
{
    return value == NULL_VALUE ? "null" : test_format("%d", value);
}

static bool apply_plainly(trial *self, const char *table, const int *values)
{
    const char *names = "k", *list = literal(values[0]), *changes = "";

    for (int i = 1; i < COLUMNS; i++) {
        if (values[i] == ABSENT)
            continue;
        names = test_format("%s, %s", names, column_names[i]);
        list = test_format("%s, %s", list, literal(values[i]));
        changes = test_format("%s, %s = %s", changes, column_names[i], literal(values[i]));
    }
    if (!self->is_upsert || *db_run(self->db, "SELECT 1 FROM %s WHERE k = %d", table, *values) == 0)
        return succeeds(self->db,
                        test_format("INSERT INTO %s (%s) VALUES (%s)", table, names, list));
    return *changes == '\0' || succeeds(self->db, test_format("UPDATE %s SET %s WHERE k = %d",
                                                              table, changes + 1, *values));
}

/* Writes the records, and applies them to `table`. Gives the lines of those that it refused. */
static const char *make_records(trial *self, const char *table)
{
    FILE *file = fopen(test_path("t.jsonl"), "w");
    uint64_t keys = one_in(self, 3) ? 4 : KEYS, dense = test_random_below(&self->random, RECORDS);
    const char *refused = "";

    cr_assert_not_null(file);
    for (uint64_t line = 1; line <= RECORDS; line++) {
        int values[COLUMNS] = {(int)test_random_below(&self->random, keys)};
        bool is_full = line >= dense && line < dense + RECORDS / 2;

        fprintf(file, "{\"k\":%d", values[0]);
        for (int i = 1; i < COLUMNS; i++) {
            values[i] = !is_full && one_in(self, 3) ? ABSENT
                        : one_in(self, 30)          ? NULL_VALUE
                                                    : (int)test_random_below(&self->random, 40);
            if (values[i] != ABSENT)
                fprintf(file, ",\"%s\":%s", column_names[i], literal(values[i]));
        }
        fputs("}\n", file);
        if (!apply_plainly(self, table, values))
            refused = test_format("%s%ju ", refused, (uintmax_t)line);
    }
    cr_assert_eq(fclose(file), 0);
    return refused;
}

/* Refused rows use up ids, so only their order counts. */
static const char *contents(database *db, const char *prefix, bool has_ids)
{
    return test_format(
        "%s--\n%s",
        db_run(db, "SELECT k, a, b FROM %st ORDER BY %s", prefix, has_ids ? "id" : "k, a, b"),
        db_run(db, "SELECT what, k, seen FROM %slog ORDER BY id", prefix));
}

static void run_trial(database *db, uint64_t seed)
{
    trial self = {db, {seed}, seed % 2 == 1, "t"};
    const char *sql = define(&self), *loaded = test_format("load%ju_", (uintmax_t)seed);
    const char *plain = test_format("plain%ju_", (uintmax_t)seed);

    db_run(db, "%s", with_prefix(sql, loaded));
    db_run(db, "%s", with_prefix(sql, plain));
    /* No policy binds a superuser, but one binds an owner if it is forced. */
    if (strstr(sql, "POLICY") != NULL)
        db_run(db,
               "ALTER TABLE %st FORCE ROW LEVEL SECURITY; ALTER TABLE %st FORCE ROW LEVEL SECURITY",
               loaded, plain);

    const char *refused = make_records(&self, test_format("%s%s", plain, self.target));
    const char *job = test_format("source: {jsonl: t.jsonl}\nrejects: rejects.jsonl\n"
                                  "target: {TABLE{table: %s%s, mode: %s, commit_every: %d}}",
                                  loaded, self.target, self.is_upsert ? "upsert, key: k" : "append",
                                  one_in(&self, 3) ? 70 : 0);
    test_write("rejects.jsonl", "");
    test_result result = run_job(db, job, STATS);

    bool has_ids = strstr(sql, "PARTITION") == NULL;
    cr_assert_eq(result.status, 0, "seed %ju: %s\n%s", (uintmax_t)seed, sql, result.err);
    cr_assert_str_eq(test_exists("rejects.jsonl") ? rejected_lines() : "", refused, "seed %ju: %s",
                     (uintmax_t)seed, sql);
    cr_assert_str_eq(contents(db, loaded, has_ids), contents(db, plain, has_ids), "seed %ju: %s",
                     (uintmax_t)seed, sql);
}

ON_ALL(against_insert, a_load_leaves_what_plain_statements_would)
{
    const char *more = getenv("WEIR_TEST_SEEDS");
    uint64_t seeds = more == NULL ? SEEDS : strtoull(more, NULL, 10);

    if (db->kind == POSTGRES) {
        db->option = test_format("url: '%s'",
                                 db_add_user(db, test_format("ALL ON SCHEMA %s", db->own_name)));
        db_run(db, "SET ROLE %s", db->own_name);
    }
    if (db->kind == SQLITE)
        db_run(db, "PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF");
    db_run(db, "CREATE TABLE parent (id INTEGER PRIMARY KEY)");
    for (int id = 0; id < 38; id++)
        db_run(db, "INSERT INTO parent VALUES (%d)", id);
    for (uint64_t seed = 1; seed <= seeds; seed++)
        run_trial(db, seed);
}
