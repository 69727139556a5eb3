/* Exactly once: what a rerun does. */
#include "database.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

TestSuite(resume, .timeout = 120);
TestSuite(kills, .timeout = 1800);

#define SQL_INTO_T "target:\n  sql:\n    dsn: DSN\n    commit_every: 10\n"
#define INSERT "    queries: INSERT INTO t VALUES ($log->{n}, $log->{word})\n"
#define CREATE "    initialize: CREATE TABLE IF NOT EXISTS t (n INTEGER, word TEXT)\n"
#define CSV "source: {csv: t.csv}\n"
#define COUNTS "SELECT count(*), count(DISTINCT n) FROM t"

static const char *const targets[] = {
    SQL_INTO_T CREATE INSERT, "target: {TABLE{table: t, mode: append, commit_every: 10}}\n"};

/* Rows 1 to 40, of which row 26 stops the load unless it is `mended`. */
static void write_input(const char *first_word, bool mended)
{
    write_numbered("t.csv", test_format("n,word\n1,%s\n", first_word), "%d,x\n", 2, 25);
    write_numbered("t.csv", NULL, mended ? "%d,x\n" : "%d,stop\n", 26, 26);
    write_numbered("t.csv", NULL, "%d,x\n", 27, 40);
}

static void stop_halfway(database *db, const char *job)
{
    db_run(db, "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS weir_progress;"
               "CREATE TABLE t (n INTEGER, word TEXT CHECK (word <> 'stop'))");
    write_input("first", false);
    assert_failed(run_job(db, job, STATS), "20 ");
    assert_rows(db, COUNTS, "20|20\n");
}

ON_ALL(resume, after_success)
{
    for (size_t i = 0; i < 2; i++) {
        const char *job = test_format(CSV "%s", targets[i]);

        write_input("first", true);
        assert_done(run_job(db, job, STATS), "40 written");
        assert_done(run_job(db, job, "--threads", "1"), "--again");
        assert_rows(db, COUNTS, "40|40\n");
        assert_done(run_job(db, job, "--again"), "40 written");
        write_input("other", true);
        assert_failed(run_job(db, job, STATS), "still holds many of the 40 records");
        write_numbered("t.csv", "n,word\n", "%d,y\n", 1, 40);
        assert_done(run_job(db, job, STATS), "40 written");
        assert_done(run_job(db, job, "--limit", "5"), "no position");
        assert_rows(db, COUNTS, "125|40\n");
        db_run(db, "DROP TABLE t");
        assert_done(run_job(db, job, STATS), "40 written");
        assert_rows(db, COUNTS, "40|40\n");
        db_run(db, "DROP TABLE t");
    }
}

ON_ALL(resume, after_the_input_was_mended)
{
    for (size_t i = 0; i < 2; i++) {
        const char *job = test_format(CSV "%s", targets[i]);

        stop_halfway(db, job);
        write_input("first", true);
        assert_done(run_job(db, job, STATS), "20 written, 20 skipped");
        assert_rows(db, COUNTS, "40|40\n");

        stop_halfway(db, job);
        write_input("changed", true);
        test_result refusal = assert_failed(run_job(db, job, STATS), "20 records");
        test_assert_contains(refusal.err, "--continue skips that many, --again");
        test_write("t.csv", "n,word\n1,first\n");
        assert_failed(run_job(db, job, STATS), "20 records");
        write_input("changed", true);
        assert_done(run_job(db, job, "--continue"), "20 written");
        assert_rows(db, COUNTS, "40|40\n");
    }
}

ON_ALL(resume, a_step_that_looks_ahead_goes_on_only_with_the_same_input)
{
    static const char *const steps[] = {"sort: n", "unique: {key: n, keep: last}"};

    for (size_t i = 0; i < 2; i++) {
        const char *job = test_format("source: {csv: {path: t.csv, types: {n: integer}}}\n"
                                      "%ssteps: [%s]\n",
                                      targets[1], steps[i]);

        stop_halfway(db, job);
        write_numbered("t.csv", NULL, "%d,again\n", 1, 1);
        assert_failed(run_job(db, job, STATS), "waits for all the input");
        write_input("first", true);
        write_numbered("t.csv", NULL, "%d,moves the others\n", i == 0 ? 0 : 1, i == 0 ? 0 : 1);
        assert_failed(run_job(db, job, "--continue"), "may no longer be the first rows");
        write_input("first", true);
        assert_failed(run_job(db, job, STATS), "waits for all the input");
        assert_rows(db, COUNTS, "20|20\n");
        assert_done(run_job(db, job, "--continue"), "20 written");
        assert_rows(db, COUNTS, "40|40\n");
    }
}

ON_SQLITE(resume, a_sort_that_comes_or_goes_or_turns_round_moves_the_committed_rows)
{
    static const char *const edits[][2] = {
        {"", "sort: n"}, {"sort: n", ""}, {"sort: n", "sort: -n"}};
    const char *job = "source: {csv: {path: t.csv, types: {n: integer}}}\n%ssteps: [%s]\n";

    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        stop_halfway(db, test_format(job, targets[1], edits[i][0]));
        assert_failed(run_job(db, test_format(job, targets[1], edits[i][1]), "--continue"),
                      "may no longer be the first rows");
        assert_rows(db, COUNTS, "20|20\n");
    }
}

ON_ALL(resume, after_the_job_was_changed)
{
    for (size_t i = 0; i < 2; i++) {
        const char *job = test_format(CSV "%s", targets[i]);
        const char *changed = test_format("%ssteps: [filter: r.word == 'x']\n", job);
        const char *stateful = test_format("%ssteps: [filter: r.word == 'x', unique: n]\n", job);

        stop_halfway(db, job);
        assert_done(run_job(db, changed, STATS), "19 written");
        assert_done(run_job(db, job, STATS), "already loaded");
        assert_rows(db, COUNTS, "39|39\n");

        stop_halfway(db, job);
        assert_failed(run_job(db, stateful, STATS), "committed 20 records");
        assert_done(run_job(db, stateful, "--continue"), "19 written");
        assert_rows(db, COUNTS, "39|39\n");

        stop_halfway(db, job);
        assert_done(run_job(db, changed, "--again"), "38 written");
        assert_rows(db, "SELECT count(*), min(finished) FROM weir_progress", "2|1\n");
    }
}

ON_ALL(resume, a_delete_in_initialize_forgets_earlier_loads)
{
    const char *job = "params: {input: t.csv}\nsource: {csv: '${input}'}\n" SQL_INTO_T
                      "    initialize: DELETE FROM t\n" INSERT;

    stop_halfway(db, job);
    write_input("first", true);
    assert_done(run_job(db, job, STATS), "resumed");
    assert_rows(db, COUNTS, "40|40\n");
    test_write("other.csv", "n,word\n1,x\n");
    assert_done(run_job(db, job, "--set", "input=other.csv"), "1 written");
    assert_done(run_job(db, job, STATS), "40 written");
    assert_rows(db, COUNTS, "40|40\n");
}

ON_ALL(resume, without_commit_every_it_still_goes_on)
{
    static const char *const at_once[] = {
        CSV "target:\n  sql:\n    dsn: DSN\n    commit_every: 0\n" CREATE INSERT,
        CSV "target: {TABLE{table: t, mode: append}}\n"};

    for (size_t i = 0; i < 2; i++) {
        stop_halfway(db, test_format(CSV "%s", targets[i]));
        write_input("first", true);
        assert_done(run_job(db, at_once[i], STATS), "20 written, 20 skipped");
        assert_rows(db, COUNTS, "40|40\n");
    }
}

ON_ALL(resume, a_run_that_committed_no_record_is_no_obstacle)
{
    const char *job = CSV SQL_INTO_T CREATE INSERT;
    const char *log = "source: {csv: {path: log.csv, grows: true}}\n" SQL_INTO_T CREATE INSERT;

    write_input("first", true);
    assert_failed(
        run_job(db, CSV SQL_INTO_T CREATE "    queries: INSERT INTO t VALUS (1)\n", STATS),
        "VALUS");
    assert_done(run_job(db, job, STATS), "40 written");

    test_write("log.csv", "");
    assert_done(run_job(db, log, STATS), "0 written");
    test_write("log.csv", "n,word\n41,x\n");
    assert_done(run_job(db, log, STATS), "1 written");
    assert_rows(db, COUNTS, "41|41\n");
}

ON_ALL(resume, a_temporary_table_is_filled_again)
{
    const char *job = CSV SQL_INTO_T "    initialize: [CREATE TEMPORARY TABLE base (n INTEGER),"
                                     " INSERT INTO base VALUES (100)]\n"
                                     "    queries: INSERT INTO t SELECT n + $log->{n}, $log->{word}"
                                     " FROM base\n";

    stop_halfway(db, job);
    write_input("first", true);
    assert_done(run_job(db, job, STATS), "resumed");
    assert_rows(db, COUNTS, "40|40\n");
}

ON_ALL(resume, a_pattern_may_match_other_files)
{
    const char *job = "source: {csv: 't*.csv'}\n" SQL_INTO_T CREATE INSERT;

    stop_halfway(db, job);
    write_input("first", true);
    test_write("t-before.csv", "n,word\n0,x\n");
    assert_done(run_job(db, job, STATS), "21 written");
    assert_done(run_job(db, job, STATS), "already loaded");
    assert_rows(db, COUNTS, "41|41\n");
}

ON_ALL(resume, a_growing_set_may_start_elsewhere)
{
    const char *job = "source: {csv: {path: 'day*.csv', grows: true}}\n" SQL_INTO_T CREATE INSERT;

    test_write("day2.csv", "n,word\n2,x\n");
    assert_done(run_job(db, job, STATS), "1 written");
    test_write("day3.csv", "n,word\n3,x\n");
    assert_done(run_job(db, job, STATS), "1 written");
    test_write("day1.csv", "n,word\n1,x\n");
    assert_done(run_job(db, job, STATS), "1 written");
    cr_assert(unlink("day1.csv") == 0 && unlink("day2.csv") == 0);
    assert_done(run_job(db, job, STATS), "already loaded");
    assert_rows(db, COUNTS, "3|3\n");
}

ON_ALL(resume, a_grown_log)
{
    for (size_t i = 0; i < 3; i++) {
        const char *job =
            test_format("source: {csv: {path: t.csv, grows: true}}\n%s",
                        i < 2 ? targets[i] : "target: {TABLE{table: t, mode: append}}");

        test_write("t.csv", "n,word\n1,x\n2,x\n3,ha");
        assert_done(run_job(db, job, STATS), "2 written");
        assert_done(run_job(db, job, STATS), "0 written");
        write_numbered("t.csv", NULL, "lf\n%d,x\n", 4, 4);
        assert_done(run_job(db, job, STATS), "2 written");
        test_write("t.csv", "n,word\n1,x\n2,edited\n3,half\n4,x\n5,x\n");
        assert_failed(run_job(db, job, STATS), "4 records");
        test_write("t.csv", "n,word\n5,rotated\n");
        assert_done(run_job(db, job, STATS), "1 written");
        assert_rows(db, "SELECT word FROM t ORDER BY n", "x\nx\nhalf\nx\nrotated\n");
        db_run(db, "DROP TABLE t");
    }
}

ON_ALL(resume, last_ids_and_rejects_outlive_a_run)
{
    const char *job =
        test_format(CSV SQL_INTO_T "    initialize:\n"
                                   "      - CREATE TABLE run (id IDENTITY, n INTEGER)\n"
                                   "      - INSERT INTO run (n) VALUES (0)%s (1)\n"
                                   "    queries: INSERT INTO t VALUES (LASTID(run,id), <<< "
                                   "assert(log.word ~= 'stop') and log.n >>>)\n",
                    db->is_mysql ? "\n      - INSERT INTO run (n) VALUES" : ",");

    db_run(db, "CREATE TABLE t (run INTEGER, n INTEGER CHECK (n <> 3 AND n <> 26))");
    write_input("first", false);
    assert_failed(run_job(db, test_format("%srejects: {path: rejects.jsonl}\n", job), STATS),
                  "t.csv:27");
    cr_assert_eq(db_count(db, "t"), 19);
    write_input("first", true);
    for (int i = 0; i < 2; i++) {
        assert_done(run_job(db, test_format("%srejects: {path: rejects.jsonl}\n", job), STATS),
                    i == 0 ? "2 rejected" : "40 skipped");
        cr_assert_str_eq(rejected_lines(), "4 27 ");
    }
    assert_rows(db, "SELECT run, count(*) FROM t GROUP BY run", "2|38\n");
}

ON_ALL(resume, nothing_is_committed_past_the_limit_on_rejects)
{
    static const char *const rejecters[] = {
        "steps:\n- script: function each(self, r) if r.n == '13' or r.n == '26' then "
        "self:reject(r) else return r end end\n",
        "" /* the table's own check */};

    write_input("first", true);
    for (size_t i = 0; i < 4; i++) {
        db_run(db, "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS weir_progress;"
                   "CREATE TABLE t (n INTEGER CHECK (n <> 13 AND n <> 26), word TEXT)");
        const char *job = test_format(CSV "rejects: {path: rejects.jsonl, limit: 1}\n%s%s",
                                      rejecters[i / 2], targets[i % 2]);

        assert_failed(run_job(db, job, STATS), "the limit of 1");
        assert_rows(db, "SELECT count(*) FROM t WHERE n > 26", "0\n");
        cr_assert_str_eq(rejected_lines(), "14 27 ");
    }
}

ON_ALL(resume, runs_at_the_same_time_load_it_once)
{
    test_process runs[3];

    write_numbered("t.csv", "n,word\n", "%d,x\n", 1, 200);
    job_write(db, "job.yaml", CSV SQL_INTO_T CREATE INSERT);
    for (int i = 0; i < 3; i++)
        runs[i] = test_weir_start("run", "job.yaml");
    for (int i = 0; i < 3; i++)
        assert_done(test_wait(runs[i]), "");
    assert_rows(db, COUNTS, "200|200\n");
}

ON_SQLITE(resume, a_pipe_has_no_position)
{
    write_input("first", true);
    job_write(db, "job.yaml", "source: {csv: '-'}\n" SQL_INTO_T CREATE INSERT);
    assert_done(test_shell("cat t.csv | weir run job.yaml"), "no position");
    cr_assert_str_eq(db_tables(db), "t\n");
}

static uint64_t microseconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

/* Some records go round several times, some become two, and both a step and the database reject. */
static const char unruly_steps[] =
    CSV "rejects: {path: rejects.jsonl}\n"
        "steps:\n"
        "  - script: |\n"
        "      function each(self, r)\n"
        "        if #r.word < tonumber(r.n) % 4 then r.word = r.word .. '+'; self:recycle(r)\n"
        "        elseif tonumber(r.n) % 97 == 0 then self:reject(r, 'unlucky')\n"
        "        else self:emit(r); if tonumber(r.n) % 5 == 0 then self:emit(r) end end\n"
        "      end\n"
        "  - script: |\n"
        "      local seen = 0\n"
        "      function each(self, r) seen = seen + 1; r.word = r.word .. seen; return r end\n";

static void start_over(database *db, bool has_old_row)
{
    db_run(db, "DROP TABLE IF EXISTS weir_progress; DELETE FROM t%s",
           has_old_row ? "; INSERT INTO t VALUES (-1, 'old')" : "");
    unlink("rejects.jsonl");
}

static void kill_and_rerun(database *db, const char *target, bool deletes)
{
    const char *wanted = getenv("WEIR_TEST_KILLS"), *all_rows = "SELECT * FROM t ORDER BY n, word";
    long kills = wanted == NULL ? 4 : strtol(wanted, NULL, 10);
    test_random random = {db->kind + 1};

    write_numbered("t.csv", "n,word\n", "%d,x\n", 1, 300);
    job_write(db, "job.yaml", test_format("%s%s", unruly_steps, target));
    db_run(db, "CREATE TABLE t (n INTEGER CHECK (n %% 41 <> 0), word TEXT)");
    start_over(db, deletes);
    uint64_t duration = microseconds_now();
    assert_done(test_weir("run", "job.yaml"), "11 rejected");
    duration = microseconds_now() - duration;
    const char *rows = db_run(db, "%s", all_rows), *rejects = test_read("rejects.jsonl", NULL);

    while (kills > 0) {
        test_result result = {.status = 128 + SIGKILL};

        start_over(db, deletes);
        while (result.status == 128 + SIGKILL) {
            test_process process =
                test_weir_start("run", "job.yaml", "--threads", kills % 2 ? "1" : "3");
            if (kills > 0) {
                usleep((useconds_t)test_random_below(&random, duration));
                kill(process.pid, SIGKILL);
            }
            result = test_wait(process);
            kills -= result.status == 128 + SIGKILL;
        }
        assert_done(result, "");
        assert_rows(db, all_rows, rows);
        cr_assert_str_eq(test_read("rejects.jsonl", NULL), rejects);
        cr_assert_str_eq(db_tables(db), "t\nweir_progress\n");
    }
}

ON_ALL(kills, of_the_sql_target)
{
    kill_and_rerun(db, SQL_INTO_T "    initialize: DELETE FROM t\n" INSERT, true);
}

ON_ALL(kills, of_a_table_load)
{
    kill_and_rerun(db, "target: {TABLE{table: t, commit_every: 10}}\n", false);
}
