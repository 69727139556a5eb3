/* A load changes no table but its own, and makes none by a slip. */
#include "users.h"

#include <string.h>

TestSuite(reach, .timeout = 120);

#define LOAD(options) "source: {csv: t.csv}\ntarget: {TABLE{table: t, " options "}}\n"
#define REPLACE LOAD("mode: replace")
#define MIRROR LOAD("mode: upsert, key: a, missing: delete")

/* Both would remove row 1 of t. */
static void assert_both_refuse(database *db, const char *reason)
{
    test_write("t.csv", "a\n2\n");
    assert_failed(run_job(db, REPLACE, STATS), reason);
    assert_failed(run_job(db, MIRROR, STATS), reason);
}

static void make_parent(database *db)
{
    db_run(db, "CREATE TABLE t (a INTEGER PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)");
}

static void make_child(database *db, const char *name, const char *parent, const char *action)
{
    db_run(db,
           "CREATE TABLE %s (a INTEGER, FOREIGN KEY (a) REFERENCES %s (a) ON DELETE %s);"
           "INSERT INTO %s VALUES (1)",
           name, parent, action, name);
}

ON_ALL(reach, replace_takes_no_rejects_unless_given_a_limit)
{
    make_parent(db);
    test_write("t.csv", "a\nx\ny\n9\n");
    assert_failed(run_job(db, REPLACE "rejects: bad.jsonl", STATS), "--max-rejects");
    assert_rows(db, "SELECT a FROM t ORDER BY a", "1\n2\n3\n");
    assert_done(run_job(db, REPLACE "rejects: {path: bad.jsonl, limit: 2}", STATS), "2 rejected");
    assert_rows(db, "SELECT a FROM t", "9\n");
}

ON_ALL(reach, missing_rows_are_deleted_only_if_nothing_follows_them)
{
    make_parent(db);
    make_child(db, "child", "t", "SET NULL");
    assert_both_refuse(db, "rows of \"child\"");
    test_write("t.csv", "a\n1\n");
    assert_done(run_job(db, MIRROR, STATS), "2 deleted");
    assert_rows(db, "SELECT a FROM child", "1\n");
}

ON_ALL(reach, a_row_that_stays_does_not_follow_its_parent)
{
    db_run(db, "CREATE TABLE t (a INTEGER PRIMARY KEY, up INTEGER,"
               " FOREIGN KEY (up) REFERENCES t (a) ON DELETE CASCADE);"
               "INSERT INTO t VALUES (1, NULL), (2, 1), (3, NULL)");
    test_write("t.csv", "a\n2\n");
    assert_failed(run_job(db, MIRROR, STATS), "rows of \"t\"");
    test_write("t.csv", "a\n3\n");
    assert_done(run_job(db, MIRROR, STATS), "");
    assert_done(run_job(db, REPLACE, STATS), "");
    assert_rows(db, "SELECT a FROM t", "3\n");
}

ON_ALL(reach, a_child_that_is_loaded_too_may_follow)
{
    const char *job = "source: {csv: t.csv}\n"
                      "targets: [{TABLE{table: t, %1$s}}, {TABLE{table: child, %1$s}}]";
    const char *modes[] = {"mode: upsert, key: a, missing: delete", "mode: replace"};

    make_parent(db);
    make_child(db, "child", "t", "CASCADE");
    for (int i = 0; i < 2; i++) {
        write_numbered("t.csv", "a\n", "%d\n", 7 + i, 7 + i);
        assert_done(run_job(db, test_format(job, modes[i]), STATS), "");
        assert_rows(db, "SELECT * FROM t JOIN child USING (a)", i == 0 ? "7\n" : "8\n");
    }
}

ON_ALL(reach, no_rows_are_removed_through_a_view)
{
    db_run(db, "CREATE TABLE base (a INTEGER); INSERT INTO base VALUES (1);"
               "CREATE VIEW t AS SELECT a FROM base");
    assert_both_refuse(db, "it is a view");
    cr_assert_eq(db_count(db, "base"), 1);
}

ON_SERVERS(reach, a_namesake_in_another_schema_is_another_table)
{
    const char *other = test_format("%s_2.t", db->own_name);

    make_parent(db);
    db_run(db, "CREATE SCHEMA %s_2", db->own_name);
    make_child(db, other, test_format("%s.t", db->own_name), "CASCADE");
    assert_both_refuse(db, "through a foreign key");
    cr_assert_eq(db_count(db, other), 1);
}

ON_SERVERS(reach, children_that_the_user_cannot_see_are_spared)
{
    make_parent(db);
    database guest = *db;
    guest.option = test_format("url: '%s'", db_add_user(db, "ALL ON t"));
    if (db->kind == MARIADB)
        db_run(db, "GRANT CREATE TEMPORARY TABLES ON %1$s.* TO %1$s", db->own_name);

    test_write("t.csv", "a\n1\n");
    assert_done(run_job(&guest, REPLACE, STATS), "");
    assert_done(run_job(&guest, MIRROR, STATS), "");
    for (int i = 0; i < 2; i++) {
        make_child(db, "child", "t", i == 0 ? "CASCADE" : "SET NULL");
        assert_both_refuse(&guest, db->kind == POSTGRES ? "child" : "could change another table");
        assert_rows(db, "SELECT a FROM child", "1\n");
        db_run(db, "DROP TABLE child");
    }
}

ON_POSTGRES(reach, tables_that_inherit_are_spared)
{
    db_run(db, "CREATE TABLE t (a int); CREATE TABLE archive () INHERITS (t);"
               "INSERT INTO archive VALUES (1)");
    assert_both_refuse(db, "\"archive\" inherits from it");
    cr_assert_eq(db_count(db, "archive"), 1);
}

ON_POSTGRES(reach, a_rule_for_delete_is_refused)
{
    make_parent(db);
    db_run(db, "CREATE TABLE other (a int); CREATE RULE r AS ON DELETE TO t DO DELETE FROM other");
    assert_both_refuse(db, "a rule for DELETE");
}

ON_POSTGRES(reach, keys_are_found_above_and_below_a_partition)
{
    db_run(db, "CREATE TABLE whole (a int PRIMARY KEY) PARTITION BY RANGE (a);"
               "CREATE TABLE t PARTITION OF whole FOR VALUES FROM (0) TO (9) PARTITION BY HASH (a);"
               "CREATE TABLE part PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0)");
    for (int i = 0; i < 2; i++) {
        test_write("t.csv", "a\n1\n");
        assert_done(run_job(db, REPLACE, STATS), "");
        make_child(db, "child", i == 0 ? "whole" : "part", "CASCADE");
        assert_both_refuse(db, "rows of \"child\"");
        cr_assert_eq(db_count(db, "child"), 1);
        db_run(db, "DROP TABLE child");
    }
}

ON_MARIADB_AND_MYSQL(reach, a_view_over_myisam_is_myisam)
{
    db_run(db, "CREATE TABLE base (a INTEGER) ENGINE = MyISAM;"
               "CREATE VIEW middle AS SELECT a FROM base; CREATE VIEW t AS SELECT a FROM middle");
    const char *url = db_add_user(db, "INSERT ON t");

    test_write("t.csv", "a\n1\n");
    assert_failed(test_weir("load", "t.csv", db->place), "\"base\" uses MyISAM");
    assert_failed(test_weir("load", "t.csv", url, "--mode", "append"), "behind the view");
    cr_assert_eq(db_count(db, "base"), 0);
    db_run(db, "ALTER TABLE base ENGINE = InnoDB");
    assert_done(test_weir("load", "t.csv", url, "--mode", "append"), "1 written");
    cr_assert_eq(db_count(db, "base"), 1);
}

ON_ALL(reach, a_name_in_another_letter_case_makes_no_twin)
{
    db_run(db, "CREATE TABLE sales (a INTEGER)");

    test_result result = test_weir("load", test_write("Sales.csv", "a\n1\n"), db->place);
    if (db->kind == SQLITE)
        assert_done(result, "1 written");
    else
        assert_failed(result, "but there is \"sales\"");
    cr_assert_str_eq(db_tables(db), "sales\n");
}

ON_SERVERS(reach, a_schema_that_is_missing_makes_no_table)
{
    test_write("raw.sales.csv", "a\n1\n");
    assert_failed(test_weir("load", "raw.sales.csv", db->place), "no schema \"raw\"");
    cr_assert_str_eq(db_tables(db), "");
    assert_done(test_weir("load", "raw.sales.csv", db->place, "--table",
                          test_format("%s.raw.sales", db->own_name)),
                "");
    assert_done(test_weir("load", "raw.sales.csv", db->place, "--mode", "append"), "");
    cr_assert_eq(db_count(db, "\"raw.sales\""), 2);
}
