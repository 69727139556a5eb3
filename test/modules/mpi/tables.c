/* Ranks that load a server. */
#include "launcher.h"

#include <signal.h>
#include <unistd.h>

TestSuite(tables, .timeout = 120);

#define CSV "source: {csv: t.csv}\n"
#define COUNTS "SELECT count(*), count(DISTINCT n) FROM t"

static test_result run_job_on(const database *db, int ranks, const char *job)
{
    job_write(db, "job.yaml", job);
    return run_ranks(ranks, "run job.yaml");
}

/* Only the last rank sees what makes `n` a decimal and `code` text, and the column `late`. */
static void load_new_table(database *db, const int *counts)
{
    const char *job = "sources: [{csv: t.csv}, {jsonl: t.jsonl}]\ntarget: {TABLE{table: t}}\n";

    write_numbered("t.csv", "n,code\n", "%d,%d\n", 1, 2999);
    write_numbered("t.csv", NULL, "%d.5,n/a\n", 1, 1);
    test_write("t.jsonl", "{\"late\":true,\"n\":0}\n");
    assert_done(run_job(db, job, STATS), "3,001 written");
    const char *types = db_types(db, "t"), *rows = db_run(db, "SELECT * FROM t ORDER BY n");

    for (; *counts != 0; counts++) {
        db_run(db, "DROP TABLE t");
        assert_done(run_job_on(db, *counts, job), "t.csv:3001");
        cr_assert_str_eq(db_types(db, "t"), types);
        assert_rows(db, "SELECT * FROM t ORDER BY n", rows);
        cr_assert_str_eq(db_tables(db), "t\n");
    }
}

ON_SERVERS(tables, a_new_one_is_that_of_one_machine)
{
    load_new_table(db, db->kind == POSTGRES ? (const int[]){1, 2, 3, 5, 0} : (const int[]){3, 0});
}

ON_POSTGRES(tables, a_large_one_is_streamed_from_every_rank)
{
    write_numbered("t.csv", "n\n", "%d\n", 100001, 320000);
    assert_done(run_job_on(db, 2, CSV "target: {TABLE{table: t, connections: 2}}\n"),
                "220,000 written");
    assert_rows(db, COUNTS, "220000|220000\n");
}

ON_POSTGRES(tables, a_new_one_is_all_or_nothing)
{
    write_numbered("t.csv", "n\n", "%d\n", 1, 900);
    assert_failed(run_job_on(db, 3, CSV "target: {TABLE{table: t}}\nvalidate: written < 900\n"),
                  "written = 900");
    cr_assert_str_eq(db_tables(db), "");
}

ON_SERVERS(tables, an_old_one_is_changed_in_one_transaction)
{
    const char *job = CSV "target: {TABLE{table: t, mode: replace}}\n";

    db_run(db, "CREATE TABLE t (id %s, n INTEGER UNIQUE); INSERT INTO t (n) VALUES (0)",
           db->identity);
    write_numbered("t.csv", "n\n900\n", "%d\n", 1, 900);
    assert_failed(run_job_on(db, 3, job), "table \"t\" is unchanged");
    assert_rows(db, COUNTS, "1|1\n");
    write_numbered("t.csv", "n\n", "%d\n", 1, 900);
    assert_done(run_job_on(db, 3, job), "900 written");
    assert_rows(db, COUNTS, "900|900\n");
    cr_assert_str_eq(db_tables(db), "t\n");
}

/* The test holds the key 850 in a transaction, so the last of three ranks stops there. */
static test_result signal_halfway(database *db, int rank, int signal_number)
{
    database holder = *db;

    database_connect(&holder);
    db_run(&holder, "BEGIN; INSERT INTO t VALUES (850)");
    test_process ranks = start_ranks(3, "run job.yaml");
    /* Earlier on, the ranks may also wait for each other. */
    while (strcmp(db_run(db, "SELECT count(*) FROM t WHERE n = 830"), "1\n") != 0)
        usleep(5000);
    db_await_waiters(db, 1);
    signal_rank(rank, signal_number);
    test_result result = test_wait(ranks);
    database_disconnect(&holder);
    cr_assert_neq(result.status, 0);
    cr_assert(db_count(db, "t") > 0 && db_count(db, "t") < 900);
    return result;
}

static void prepare(database *db, const char *target)
{
    db_run(db, "CREATE TABLE t (n INTEGER); CREATE UNIQUE INDEX held ON t (n); CREATE TABLE starts "
               "(n INTEGER)");
    write_numbered("t.csv", "n\n", "%d\n", 1, 900);
    job_write(db, "job.yaml", test_format(CSV "target: %s\n", target));
}

/* A row that was loaded twice would break the index, and fail the run. */
ON_POSTGRES(tables, a_killed_load_resumes_with_as_many_ranks)
{
    prepare(db, "{TABLE{table: t, commit_every: 10}}");
    signal_halfway(db, 2, SIGKILL);
    assert_failed(run_ranks(2, "run job.yaml"), "partly loaded by 3 ranks, and this run has 2");
    assert_failed(test_weir("run", "job.yaml"), "partly loaded by 3 ranks, and this run has 1");
    write_numbered("t.csv", "n\n", "%d\n", 1, 901);
    assert_failed(run_ranks(3, "run job.yaml"), "input has changed");
    write_numbered("t.csv", "n\n", "%d\n", 1, 900);
    assert_done(run_ranks(3, "run job.yaml"), "rank 2 resumed");
    assert_rows(db, COUNTS, "900|900\n");
    assert_done(run_ranks(3, "run job.yaml"), "already loaded");
}

ON_POSTGRES(tables, no_change_to_a_killed_load_doubles_its_rows)
{
    const char *stepwise =
        "source: {csv: 't*.csv'}\ntarget: {TABLE{table: t, mode: append, commit_every: 10}}\n";
    const char *at_once = "source: {csv: 't*.csv'}\ntarget: {TABLE{table: t, mode: append}}\n";

    prepare(db, "{}");
    job_write(db, "job.yaml", stepwise);
    signal_halfway(db, 2, SIGKILL);
    db_run(db, "DROP INDEX held");
    long committed = db_count(db, "t");

    test_write("t2.csv", "n\n901\n");
    assert_failed(run_job_on(db, 3, stepwise), "input has changed");
    assert_failed(run_job(db, stepwise, STATS), "partly loaded by 3 ranks");
    cr_assert_eq(unlink("t2.csv"), 0);
    assert_failed(run_job_on(db, 2, at_once), "set commit_every again");
    assert_failed(run_job(db, at_once, STATS), "partly loaded by 3 ranks");
    cr_assert_eq(db_count(db, "t"), committed);

    test_write("t2.csv", "n\n901\n");
    job_write(db, "job.yaml", stepwise);
    assert_done(run_ranks(3, "run job.yaml --again"), "901 written");
    assert_rows(db, "SELECT count(*) FROM weir_progress WHERE finished = 0", "0\n");
}

ON_SERVERS(tables, an_interrupted_sql_target_is_initialized_once)
{
    prepare(db, "{sql: {dsn: DSN, commit_every: 10, initialize: INSERT INTO starts VALUES (1), "
                "queries: 'INSERT INTO t VALUES ($log->{n})'}}");
    test_assert_contains(signal_halfway(db, 1, SIGTERM).err, "already delivered");
    assert_done(run_ranks(3, "run job.yaml"), " skipped");
    assert_rows(db, COUNTS, "900|900\n");
    cr_assert_eq(db_count(db, "starts"), 1);

    db_run(db, "DELETE FROM t");
    assert_done(run_ranks(2, "run job.yaml --again"), "900 written");
    cr_assert_eq(db_count(db, "weir_progress"), 2);
}

ON_POSTGRES(tables, any_number_of_ranks_loads_only_new_files)
{
    const char *job =
        "source: {csv: 't*.csv'}\ntarget: {TABLE{table: t, mode: append, commit_every: 100}}\n";

    write_numbered("t.csv", "n\n", "%d\n", 1, 900);
    assert_done(run_job_on(db, 3, job), "900 written");
    write_numbered("t-before.csv", "n\n", "%d\n", 901, 1000);
    assert_done(run_job_on(db, 2, job), "100 written, 900 skipped");
    assert_done(run_job(db, job, STATS), "0 written, 1,000 skipped");
    write_numbered("t.csv", "n\n", "%d\n", 450, 900);
    assert_failed(run_job_on(db, 2, job), "still holds many of the 900 records");
    assert_rows(db, COUNTS, "1000|1000\n");
}

Test(tables, statements_that_depend_on_order_are_refused)
{
    test_write("t.csv", "n\n1\n");
    test_write("job.yaml", CSV
               "target: {sql: {dsn: 'dbi:Pg:dbname=none', queries: 'UPDATE t SET n = $log->{n}'}}");
    assert_refused(run_ranks(2, "run job.yaml"), "per_rank");
}

ON_SERVERS(tables, absent_columns_get_their_defaults_and_sequences_move)
{
    db_run(db, "CREATE TABLE t (id %s, n INTEGER DEFAULT 7)", db->identity);
    write_numbered("t.jsonl", "{}\n{\"id\":2000,\"n\":null}\n", "{\"id\":%d}\n", 3001, 3900);
    assert_done(run_job_on(db, 2, "source: {jsonl: t.jsonl}\ntarget: {TABLE{table: t}}\n"),
                "902 written");
    assert_rows(db, "SELECT count(*), sum(n) FROM t WHERE id > 0", "902|6307\n");
    db_run(db, "INSERT INTO t (n) VALUES (0)");
    assert_rows(db, "SELECT count(*) FROM t WHERE n = 0 AND id > 3900", "1\n");
    if (db->kind != POSTGRES) /* where a number that is given moves the counter at once */
        assert_rows(db, "SELECT count(*) FROM t WHERE n = 7 AND id > 3900", "1\n");
}

ON_POSTGRES(tables, a_new_one_reaches_a_replica)
{
    db_run(db, "CREATE PUBLICATION %1$s FOR TABLES IN SCHEMA %1$s", db->own_name);
    db_run(db, "SELECT pg_create_logical_replication_slot('%s', 'pgoutput', true)", db->own_name);
    write_numbered("t.csv", "n\n", "%d\n", 1, 900);
    assert_done(run_job_on(db, 2, CSV "target: {TABLE{table: t}}\n"), "900 written");
    cr_assert_str_eq(db_tables(db), "t\n");
    cr_assert_str_eq(db_run(db,
                            "SELECT count(*) FILTER (WHERE position('weir_' IN data) > 0),"
                            " count(*) FILTER (WHERE get_byte(data, 0) = ascii('I'))"
                            " FROM pg_logical_slot_get_binary_changes('%1$s', NULL, NULL,"
                            " 'proto_version', '1', 'publication_names', '%1$s')",
                            db->own_name),
                     "0|900\n");
}
