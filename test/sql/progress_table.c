/* weir_progress itself: what earlier versions stored there, and its manners on a shared server. */
#include "database.h"

#include <stdlib.h>
#include <string.h>

TestSuite(progress_table, .timeout = 120);

#define TARGET \
    "target: {sql: {dsn: DSN, commit_every: 2, queries: 'INSERT INTO t VALUES ($log->{n})'}}\n"
#define FILES "source: {csv: '*.csv'}\n"
#define LOG "source: {csv: {path: 'app.log*', grows: true}}\n"

#define assert_loaded(db, rows) assert_rows(db, "SELECT n FROM t ORDER BY n", rows)
#define assert_migrated(db) assert_rows(db, "SELECT DISTINCT version FROM weir_progress", "2\n")
#define run(db, job, part) assert_done(run_job(db, job, STATS), part)
#define stop(db, job, part) assert_failed(run_job(db, job, STATS), part)

static const char *stored(const char *name)
{
    return test_read(test_source_path(test_format("test/sql/%s", name)), NULL);
}

/* The stored rows were written by the weir that fixed their format, and must never be changed. */
static void restore(database *db, const char *name)
{
    db_run(db, "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS weir_progress");
    db_run(db, "%s", stored("version_1/stored.sql"));
    db_run(db, "DROP TABLE t; DELETE FROM weir_progress");
    db_run(db, "%s", stored(name));
    db_run(db, "UPDATE weir_progress SET paths = replace(paths, 'FOLDER', '%s')",
           (char *)test_keep(realpath(".", NULL)));
}

ON_ALL(progress_table, an_unfinished_load_of_version_1_resumes)
{
    const char *job = stored("version_1/job.yaml");

    test_write("t.csv", stored("version_1/input.csv"));
    db_run(db, "%s", stored("version_1/stored.sql"));
    db_run(db, "UPDATE weir_progress SET paths = '%s\n' WHERE entry = 0",
           (char *)test_keep(realpath("t.csv", NULL)));
    test_write("t.csv", "n\n1\n9\n2\n3\n4\n5\n");
    stop(db, job, "since an earlier version of weir committed 4 records");
    test_write("t.csv", test_format("%s6\n7\n8\n", stored("version_1/input.csv")));
    stop(db, test_format("%svalidate: written > 100\n", job), "written");
    assert_migrated(db);
    run(db, job, "resumed");
    assert_loaded(db, "1\n2\n3\n4\n5\n6\n7\n8\n");
    cr_assert_str_eq(rejected_lines(), "4 ");

    db_run(db, "UPDATE weir_progress SET version = 3");
    stop(db, job, "version 3");
}

ON_ALL(progress_table, a_finished_load_of_version_1_is_known)
{
    test_write("a.csv", "n\n1\n2\n");
    test_write("b.csv", "n\n3\n");
    restore(db, "version_1/finished.sql");
    test_write("0.csv", "n\n4\n");
    run(db, FILES TARGET, "1 written, 3 skipped");
    assert_migrated(db);
    assert_loaded(db, "1\n2\n3\n4\n");

    restore(db, "version_1/finished.sql");
    cr_assert_eq(test_shell("rm a.csv").status, 0);
    stop(db, FILES TARGET, "some have since changed or gone");
    assert_done(run_job(db, FILES TARGET, "--continue"), "1 written");
    assert_loaded(db, "1\n2\n3\n4\n");
}

ON_ALL(progress_table, a_log_of_version_1_is_followed_through_a_rotation)
{
    restore(db, "version_1/log.sql");
    test_write("app.log.1", "n\n1\n2\n3\n44\n");
    test_write("app.log", "n\n5\n");
    run(db, LOG TARGET, "2 written, 3 skipped");
    run(db, LOG TARGET, "already loaded");
    assert_migrated(db);
    assert_loaded(db, "1\n2\n3\n5\n44\n");
}

ON_ALL(progress_table, several_logs_of_version_1_are_never_skipped_by_a_count_that_has_shifted)
{
    restore(db, "version_1/logs.sql");
    test_write("app.log.1", "n\n1\n2\n");
    test_write("app.log.2", "n\n3\n4\n5\n");
    run(db, LOG TARGET, "1 written, 4 skipped");

    restore(db, "version_1/logs.sql");
    test_write("app.log.1", "n\n1\n2\n6\n");
    stop(db, LOG TARGET, "delete the rows of these logs");
    assert_failed(run_job(db, LOG TARGET, "--continue"), "delete the rows of these logs");
    db_run(db, "UPDATE t SET n = 0 WHERE n = 1; DELETE FROM t WHERE n > 0");
    assert_done(run_job(db, LOG TARGET, "--again"), "6 written");
    run(db, LOG TARGET, "already loaded");
    assert_migrated(db);
    assert_loaded(db, "0\n1\n2\n3\n4\n5\n6\n");
}

ON_ALL(progress_table, totals_of_version_1_go_on)
{
    const char *job = FILES "steps: [aggregate: {key: n}]\n" TARGET;

    restore(db, "version_1/totals.sql");
    test_write("a.csv", "n\n1\n2\n1\n");
    test_write("b.csv", "n\n3\n4\n5\n");
    test_write("c.csv", "n\n1\n");
    stop(db, job, "may no longer be the first rows");
    assert_failed(run_job(db, job, "--continue"), "may no longer be the first rows");
    cr_assert_eq(test_shell("rm c.csv").status, 0);
    run(db, job, "3 written");
    assert_migrated(db);
    assert_loaded(db, "1\n2\n3\n4\n5\n");
}

ON_ALL(progress_table, a_stored_version_2_is_read)
{
    restore(db, "version_2/stored.sql");
    test_write("a.csv", "n\n2\n1\n");
    test_write("b.csv", "n\n3\n2\n4\n5\n6\n7\n");
    test_write("app.log.1", "n\n10\n11\n12\n");
    stop(db, FILES TARGET, "still holds many of the 2 records");
    test_write("a.csv", "n\n1\n2\n");
    run(db, FILES "rejects: rejects.jsonl\n" TARGET, "2 written, 5 skipped, 1 rejected");
    cr_assert_str_eq(rejected_lines(), "3 ");
    run(db, LOG TARGET, "1 written, 2 skipped");
    assert_loaded(db, "1\n2\n3\n4\n5\n6\n7\n10\n11\n12\n");
}

ON_ALL(progress_table, a_stored_filter_of_version_2_is_read)
{
    restore(db, "version_2/filtered.sql");
    test_write("c.csv", "n\n1050\n1051\n1052\n");
    stop(db, FILES TARGET, "still holds many of the 100 records");
    test_write("c.csv", "n\n1\n2\n3\n");
    run(db, FILES TARGET, "3 written");
    assert_loaded(db, "1\n2\n3\n1001\n");
}

static database as_new_role(database *db, const char *name)
{
    database other = *db;
    const char *role = test_format("%s_%s", db->own_name, name);

    db_run(db,
           "CREATE ROLE %1$s LOGIN PASSWORD 'other'; GRANT USAGE ON SCHEMA %2$s TO %1$s;"
           " CREATE TABLE %3$s (n INTEGER); GRANT INSERT ON %3$s TO %1$s",
           role, db->own_name, name);
    other.place = other.dsn = test_format("postgresql://%s:other%s", role, strchr(db->place, '@'));
    other.option = test_format("url: '%s'", other.place);
    return other;
}

ON_POSTGRES(progress_table, roles_share_the_entries_of_tables_that_they_may_write)
{
    const char *job = FILES "target: {TABLE{table: %s, mode: append, once: true}}\n";
    database ann = as_new_role(db, "a"), bob = as_new_role(db, "b");

    test_write("in.csv", "n\n1\n");
    db_run(db, "GRANT CREATE ON SCHEMA %1$s TO %1$s_a", db->own_name);
    run(&ann, test_format(job, "a"), "1 written");
    assert_rows(db, "SELECT relrowsecurity FROM pg_class WHERE oid = 'weir_progress'::regclass",
                "f\n");
    run(&bob, test_format(job, "b"), "1 written");
    run(&bob, test_format(job, "b"), "already loaded");
    cr_assert_str_eq(
        db_run(db, "SET ROLE %s_b; SELECT DISTINCT targets FROM weir_progress", db->own_name),
        "b\n\n");
    db_run(db, "RESET ROLE; GRANT INSERT ON a TO %s_b", db->own_name);
    run(&bob, test_format(job, "a"), "already loaded");
}

static void call_helper(database *db, const database *caller, const char *call, const char *refusal)
{
    const char *name =
        db_run(db,
               "SELECT min(proname) FROM pg_proc WHERE pronamespace = '%s'::regnamespace"
               " AND pg_get_userbyid(proowner) = current_user",
               db->own_name);
    const char *statement = test_format(call, db->own_name, (int)strlen(name) - 1, name);

    stop(caller,
         test_format(FILES "target: {sql: {dsn: DSN, resume: false, queries: '%s'}}", statement),
         refusal);
}

ON_POSTGRES(progress_table, its_functions_give_other_roles_no_more_than_a_load_needs)
{
    const char *job = FILES "target: {TABLE{table: %s, mode: append, once: true}}\n";
    database ann = as_new_role(db, "a"), reader = as_new_role(db, "b");

    test_write("in.csv", "n\n1\n");
    db_run(db,
           "REVOKE INSERT ON b FROM %1$s_b; ALTER DEFAULT PRIVILEGES IN SCHEMA %1$s"
           " GRANT EXECUTE ON FUNCTIONS TO %1$s_a",
           db->own_name);
    run(db, test_format(job, "t"), "1 written");
    call_helper(db, &reader, "SELECT %s.%.*s(true)", "may write to no table");
    run(&ann, test_format(job, "a"), "1 written");
    assert_rows(
        db,
        test_format("SELECT has_table_privilege('%s_b', 'weir_progress', 'SELECT')", db->own_name),
        "f\n");

    db_run(db,
           "DROP TABLE weir_progress; GRANT CREATE ON SCHEMA %1$s TO %1$s_a;"
           " SET ROLE %1$s_a; CREATE TABLE weir_progress (n INTEGER); RESET ROLE",
           db->own_name);
    call_helper(db, &ann, "SELECT %s.%.*s(false)", "serves only a table that");
    call_helper(
        db, &ann,
        "DO $$ BEGIN CREATE TRIGGER mine BEFORE INSERT ON weir_progress FOR EACH ROW EXECUTE"
        " FUNCTION %s.%.*s_copy(); INSERT INTO weir_progress VALUES (2); END $$",
        "serves only a table that");
}

/* A crash empties an unlogged table, and runs no trigger. */
static void crash(database *db)
{
    db_run(db, "SET session_replication_role = replica; TRUNCATE weir_progress;"
               " RESET session_replication_role");
}

ON_POSTGRES(progress_table, it_stays_out_of_publications_and_outlives_a_crash)
{
    db_run(db, "CREATE TABLE t (n INTEGER CHECK (n <> 0))");
    test_write("a.csv", "n\n1\n");
    run(db, FILES TARGET, "1 written");
    db_run(db, "CREATE PUBLICATION %1$s FOR TABLES IN SCHEMA %1$s", db->own_name);
    test_write("b.csv", "n\n2\n3\n0\n");
    stop(db, FILES TARGET, "2 records");
    cr_assert_str_eq(db_run(db, "SELECT tablename FROM pg_publication_tables WHERE pubname = '%s'",
                            db->own_name),
                     "t\n");

    crash(db);
    test_write("b.csv", "n\n2\n3\n4\n");
    run(db, FILES TARGET, "1 written, 3 skipped");
    crash(db);
    run(db, FILES TARGET, "already loaded");
    assert_loaded(db, "1\n2\n3\n4\n");

    db_run(db, "TRUNCATE weir_progress");
    run(db, FILES TARGET, "4 written");
    db_run(db, "DROP TABLE weir_progress");
    run(db, FILES TARGET, "4 written");
    db_run(db, "DROP PUBLICATION %s", db->own_name);
}
