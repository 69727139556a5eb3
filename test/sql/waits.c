/* What a load costs and shows when its database refuses rows or keeps it waiting. */
#include "database.h"

#include <string.h>
#include <unistd.h>

TestSuite(waits, .timeout = 120);

/* `debug` shortens the ten seconds. */
ON_ALL(waits, a_long_wait_for_a_lock_is_shown)
{
    db_run(db, "CREATE TABLE t (k INTEGER PRIMARY KEY)");
    db_run(db, "BEGIN; INSERT INTO t VALUES (1)");
    test_write("t.csv", "k\n1\n");
    test_process process = test_weir_start(
        "run",
        job_write(db, "job.yaml", "source: {csv: t.csv}\ntarget: {TABLE{table: t, debug: 1}}"));

    while (strstr(test_read(process.err_path, NULL), "still waiting") == NULL) {
        cr_assert_null(strstr(test_read(process.err_path, NULL), " read, "), "it ended first");
        usleep(5000);
    }
    db_run(db, "ROLLBACK");
    assert_done(test_wait(process), "1 written");
}

/* A sequence is not rolled back, so it counts how often the server was given each row. */
ON_POSTGRES(waits, a_refused_row_is_sent_about_once)
{
    const int gaps[] = {1, 2, 100};

    write_numbered("t.csv", "k\n", "%d\n", 1, 600);
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++) {
        db_run(db, "DROP TABLE IF EXISTS t; CREATE TABLE t (n serial, k int CHECK (k %% %d <> 0))",
               gaps[i]);
        assert_done(run_job(db,
                            "source: {csv: t.csv}\ntarget: {TABLE{table: t}}\n"
                            "rejects: rejects.jsonl\n",
                            STATS),
                    test_format("%d rejected", 600 / gaps[i]));
        cr_assert_eq(db_count(db, "t"), 600 - 600 / gaps[i]);
        assert_rows(db, test_format("SELECT last_value < %d FROM t_n_seq", i < 2 ? 650 : 2400),
                    "t\n");
    }
}

ON_ALL(waits, refusals_in_any_pattern_cost_only_their_own_rows)
{
    test_random random = {7};
    const char *lines = "";
    long kept = 0;

    db_run(db, "CREATE TABLE t (k INTEGER CHECK (k > 0))");
    test_write("t.csv", "k\n");
    for (int line = 2, run = 0; run < 40; run++) {
        int length = 1 + (int)test_random_below(&random, 1U << test_random_below(&random, 8));
        int refused = 1 + (int)test_random_below(&random, 4);

        write_numbered("t.csv", NULL, "%d\n", line, line + length - 1);
        write_numbered("t.csv", NULL, "-%d\n", 1, refused);
        kept += length;
        for (line += length; refused > 0; refused--)
            lines = test_format("%s%d ", lines, line++);
    }
    assert_done(run_job(db,
                        "source: {csv: t.csv}\ntarget: {TABLE{table: t}}\nrejects: rejects.jsonl\n",
                        STATS),
                "");
    cr_assert_str_eq(rejected_lines(), lines);
    assert_rows(db, "SELECT count(*), count(DISTINCT k) FROM t",
                test_format("%ld|%ld\n", kept, kept));
}

/* Both jobs queue for both tables behind a first one, which waits for the test's row. */
ON_SERVERS(waits, jobs_may_list_the_same_tables_in_opposite_orders)
{
    const char *job = "source: {csv: %s}\ntargets:\n"
                      "- {TABLE{table: %s, mode: upsert, key: k, missing: delete, debug: 1}}\n"
                      "- {TABLE{table: %s, mode: upsert, key: k, missing: delete}}\n";
    static const char *const orders[][2] = {{"a", "b"}, {"a", "b"}, {"b", "a"}};
    test_process runs[3];

    db_run(db, "CREATE TABLE a (k INTEGER PRIMARY KEY); CREATE TABLE b (k INTEGER PRIMARY KEY)");
    db_run(db, "BEGIN; INSERT INTO a VALUES (0)");
    for (int i = 0; i < 3; i++) {
        const char *input = write_numbered(test_format("%d.csv", i), "k\n", "%d\n", i, i);
        runs[i] =
            test_weir_start("run", job_write(db, test_format("%d.yaml", i),
                                             test_format(job, input, orders[i][0], orders[i][1])));
        const char *sign = i == 0 ? "still waiting" : "waiting for another";
        while (strstr(test_read(runs[i].err_path, NULL), sign) == NULL)
            usleep(5000);
    }
    db_run(db, "ROLLBACK");
    for (int i = 0; i < 3; i++)
        assert_done(test_wait(runs[i]), "1 written");
    assert_rows(db, "SELECT k FROM a JOIN b USING (k)", "2\n");
}
