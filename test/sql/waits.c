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
