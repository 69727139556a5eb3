/* The second night: what a rerun makes of files that have come, gone, moved or changed. */
#include "database.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(reruns, .timeout = 120);

#define ONCE "target: {TABLE{table: t, mode: append, once: true}}\n"
#define STEPS "target: {TABLE{table: t, mode: append, commit_every: 2}}\n"
#define INSERTS(more) "{sql: {dsn: DSN, queries: 'INSERT INTO t VALUES ($log->{a})'" more "}}"
#define FOLDER "source: {csv: 'in/*.csv'}\n"
#define TYPED "source: {csv: {path: in.csv, types: {a: integer}}}\nrejects: rejects.jsonl\n"
#define LOGS "source: {lines: {path: 'app.log*', grows: true}}\n"

#define assert_loaded(db, rows) assert_rows(db, "SELECT a FROM t ORDER BY a", rows)
#define run(db, job, part) assert_done(run_job(db, job, STATS), part)
#define stop(db, job, part) assert_failed(run_job(db, job, STATS), part)

static void shell(const char *line)
{
    cr_assert_eq(test_shell(line).status, 0, "%s", line);
}

ON_ALL(reruns, files_may_be_added_archived_and_sort_first)
{
    static const char *const jobs[] = {FOLDER ONCE, FOLDER STEPS};

    for (size_t i = 0; i < 2; i++) {
        shell("mkdir -p in; printf 'a\\n1\\n2\\n' >in/m.csv");
        run(db, jobs[i], "2 written");
        test_write("in/n.csv", "a\n3\n");
        run(db, jobs[i], "1 read, 1 written, 2 skipped");
        cr_assert_eq(stat_of("stats.json", "skipped"), 2);
        shell("rm in/m.csv; printf 'a\\n4\\n' >in/a.csv");
        run(db, jobs[i], "1 of 2 files was already loaded");
        run(db, jobs[i], "already loaded, so nothing was written");
        shell("rm in/*");
        run(db, jobs[i], "there is no input");
        assert_loaded(db, "1\n2\n3\n4\n");
        db_run(db, "DROP TABLE t");
    }
}

ON_ALL(reruns, a_pattern_that_never_matched_is_a_mistake_unless_the_job_says_once)
{
    stop(db, FOLDER STEPS, "in/*.csv: no file matches");
    run(db, FOLDER ONCE, "there is no input");
    cr_assert_str_eq(db_tables(db), "");
}

ON_ALL(reruns, a_file_is_known_by_its_last_name_and_content)
{
    const char *both = "source: {csv: '*/*.csv'}\n" ONCE;

    shell("mkdir in; printf 'a\\n1\\n' >in/x.csv");
    run(db, FOLDER ONCE, "1 written");
    shell("mv in moved");
    run(db, both, "already loaded");
    shell("mkdir copied; cp moved/x.csv copied; rm -r moved");
    run(db, both, "already loaded");
    shell("cp copied/x.csv copied/y.csv; cp -r copied twin; rm twin/y.csv");
    run(db, both, "2 written, 1 skipped");
    run(db, both, "already loaded");
    assert_loaded(db, "1\n1\n1\n");
}

ON_SQLITE(reruns, new_content_is_found_behind_the_old_size_and_time)
{
    test_write("in.csv", "a\n1\n");
    shell("touch -d 2020-01-01 in.csv");
    run(db, TYPED ONCE, "1 written");
    test_write("in.csv", "a\n2\n");
    shell("touch -d 2020-01-01 in.csv");
    run(db, TYPED ONCE, "1 written");
    test_write("in.csv", "a\n1\n");
    run(db, TYPED ONCE, "already loaded");
}

ON_ALL(reruns, a_mended_file_is_refused_and_its_rejects_are_loaded_apart)
{
    test_write("in.csv", "a\n1\ntwo\n3\n4\n");
    run(db, TYPED STEPS, "1 rejected");
    test_write("in.csv", "\"a\"\r\n\"1\"\r\n\"2\"\r\n\"3\"\r\n\"4\"\r\n");
    stop(db, TYPED STEPS, "To load only mended rejects");
    test_write("mended.csv", "a\n2\n");
    run(db, "source: {csv: mended.csv}\nrejects: rejects.jsonl\n" STEPS, "1 written");
    assert_done(run_job(db, TYPED STEPS, "--continue"), "0 written, 4 skipped");
    run(db, TYPED STEPS, "already loaded");
    assert_loaded(db, "1\n2\n3\n4\n");
    cr_assert_str_eq(rejected_lines(), "3 ");
}

ON_SQLITE(reruns, an_edit_is_told_from_an_export_in_every_format)
{
    static const char *const formats[] = {"csv", "csv.gz", "jsonl", "json", "xml", "xlsx"};

    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const char *name = test_format("export.%s", formats[i]);
        static const struct {
            int first, status;
            const char *part;
        } nights[] = {{1, 0, "200 written"},
                      {1, 0, "already loaded"},
                      {101, 1, "still holds many"},
                      {200, 0, "200 written"}};

        for (size_t night = 0; night < 4; night++) {
            write_numbered("rows.csv", "a,b\n", "%d,same\n", nights[night].first,
                           nights[night].first + 199);
            if (night != 1)
                assert_done(test_weir("load", "rows.csv", name, "--mode", "replace"), "");
            assert_status_at(
                test_weir("load", name, db->place, "--table", "t", "--mode", "append", "--once"),
                nights[night].status, nights[night].part, __FILE__, __LINE__);
        }
        db_run(db, "DROP TABLE t");
    }
}

ON_ALL(reruns, new_content_under_the_old_name_keeps_the_old_rejects)
{
    test_write("in.csv", "a\n1\nmonday\n2\n");
    run(db, TYPED STEPS, "1 rejected");
    test_write("in.csv", "a\n3\n4\n5\ntuesday\n");
    run(db, TYPED STEPS, "1 rejected");
    assert_done(run_job(db, TYPED STEPS, "--again"), "1 rejected");
    db_run(db, "DELETE FROM t");
    for (int night = 6; night < 8; night++) {
        write_numbered("in.csv", "a\n", "%d\n", night, night);
        run(db, TYPED STEPS, "1 written");
    }
    cr_assert_str_eq(rejected_lines(), "3 5 ");
}

ON_SQLITE(reruns, rejects_of_content_that_was_never_committed_are_replaced)
{
    const char *job = "source: {csv: {path: in.csv, types: {a: integer}}}\n"
                      "rejects: {path: rejects.jsonl, limit: 1}\n" ONCE;

    test_write("in.csv", "a\nx\ny\n");
    stop(db, job, "the limit of 1");
    test_write("in.csv", "a\n1\ny\n");
    run(db, job, "1 rejected");
    cr_assert_str_eq(rejected_lines(), "3 ");
}

ON_SQLITE(reruns, a_mended_reject_that_is_skipped_keeps_its_line)
{
    const char *job = "source: {csv: {path: in.csv, types: {a: integer}}}\n"
                      "rejects: {path: rejects.jsonl, limit: 1}\n" STEPS;

    db_run(db, "CREATE TABLE t (a INTEGER CHECK (a <> 0))");
    test_write("in.csv", "a\n1\nx\n3\n0\n");
    stop(db, job, "the limit of 1");
    test_write("in.csv", "a\n1\n2\n3\n4\n");
    stop(db, job, "within the 3 records");
    assert_done(run_job(db, job, "--continue"), "1 written");
    test_assert_contains(rejected_lines(), "3 ");
}

ON_SQLITE(reruns, without_positions_only_the_rejects_of_other_files_stay)
{
    const char *job = "source: {csv: {path: %s, types: {a: integer}}}\nrejects: rejects.jsonl\n"
                      "target: {TABLE{table: t, mode: append}}\n";

    test_write("one.csv", "a\nx\n1\n");
    test_write("two.csv", "a\n2\ny\n");
    run(db, test_format(job, "one.csv"), "1 rejected");
    run(db, test_format(job, "two.csv"), "1 rejected");
    run(db, test_format(job, "two.csv"), "1 rejected");
    cr_assert_str_eq(rejected_lines(), "2 3 ");

    test_write("rejects.jsonl", "{\"file\":\"notes\",\"line\":1}\n");
    stop(db, test_format(job, "one.csv"), "rejects.jsonl is not a rejects file");
    cr_assert_str_eq(test_read("rejects.jsonl", NULL), "{\"file\":\"notes\",\"line\":1}\n");
}

/* It leaves the first four records of in/m.csv committed. */
static void stop_in_file(database *db, const char *job)
{
    db_run(db, "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS weir_progress;"
               "CREATE TABLE t (a INTEGER CHECK (a <> 0))");
    shell("rm -rf in; mkdir in; printf 'a\\n1\\n2\\n3\\n4\\n0\\n' >in/m.csv");
    stop(db, job, "4 records");
}

ON_ALL(reruns, a_moved_and_mended_file_resumes)
{
    stop_in_file(db, FOLDER STEPS);
    shell("mv in new; printf 'a\\n1\\n2\\n3\\n4\\n5\\n' >new/m.csv");
    run(db, "source: {csv: new/m.csv}\n" STEPS, "1 written, 4 skipped");
    assert_loaded(db, "1\n2\n3\n4\n5\n");
}

ON_ALL(reruns, the_rest_of_a_replaced_file_is_not_given_up_in_silence)
{
    stop_in_file(db, FOLDER STEPS);
    test_write("in/m.csv", "a\n7\n8\n");
    stop(db, FOLDER STEPS, "put the old content back");
    assert_done(run_job(db, FOLDER STEPS, "--continue"), "2 written");
    test_write("in/m.csv", "a\n9\n");
    run(db, FOLDER STEPS, "1 written");

    stop_in_file(db, FOLDER STEPS);
    shell("rm in/m.csv");
    run(db, FOLDER STEPS, "only its first 4 records were loaded");
}

ON_ALL(reruns, a_step_with_state_resumes_only_on_the_same_course)
{
    const char *job = FOLDER "steps: [unique: a]\n" STEPS;

    stop_in_file(db, job);
    shell("printf 'a\\n1\\n2\\n3\\n4\\n1\\n5\\n' >in/m.csv; printf 'a\\n2\\n6\\n' >in/a.csv");
    stop(db, job, "a step keeps state");
    shell("mv in/a.csv in/z.csv");
    run(db, job, "2 written");
    assert_loaded(db, "1\n2\n3\n4\n5\n6\n");
}

ON_ALL(reruns, a_rotated_log_gives_each_line_once)
{
    const char *job = LOGS "target: {TABLE{table: t, mode: append}}\n";

    test_write("app.log", "a\nb\nc");
    run(db, job, "2 written");
    shell("printf 'c\\nd' >>app.log; gzip <app.log >app.log.1.gz; printf 'e\\nf' >app.log;"
          "touch -d 2020-01-01 app.log.1.gz; : >app.log.2; touch -d 2019-01-01 app.log.2");
    run(db, job, "3 written");
    shell("printf 'f\\n' >>app.log; gzip -d <app.log.1.gz >app.log.1;"
          "touch -d 2020-01-01 app.log.1");
    run(db, job, "1 written");
    run(db, job, "already loaded");
    assert_rows(db, "SELECT line FROM t ORDER BY line", "a\nb\ncc\nd\ne\nff\n");

    shell("cp app.log app.log.0; echo g >>app.log; echo h >>app.log.0");
    stop(db, job, "and so does another input");
}

ON_SQLITE(reruns, a_last_line_that_was_loaded_may_not_grow)
{
    const char *job = LOGS "target: {TABLE{table: t, mode: append}}\n";

    shell("printf 'a\\nb' >app.log; touch -d 2020-01-01 app.log; echo c >app.log.z");
    run(db, job, "3 written");
    shell("echo more >>app.log");
    stop(db, job, "within the 2 records");
}

ON_SQLITE(reruns, unique_sees_a_whole_log_and_totals_only_its_new_lines)
{
    const char *unique = LOGS "steps: [unique: line]\n" ONCE;
    const char *totals = LOGS "steps: [aggregate: {count: a}]\n" ONCE;

    test_write("app.log", "x\ny\n");
    run(db, unique, "2 written");
    test_write("app.log", "x\ny\nx\nz\n");
    run(db, unique, "1 written, 2 skipped, 1 dropped");
    db_run(db, "DROP TABLE t");
    run(db, totals, "1 written");
    run(db, totals, "0 written");
    test_write("app.log", "x\ny\nx\nz\nw\n");
    run(db, totals, "1 written");
    assert_loaded(db, "1\n4\n");
}

ON_ALL(reruns, a_table_that_is_gone_or_empty_is_filled_again)
{
    const char *job = "source: {csv: in.csv}\ntarget: " INSERTS("") "\n";

    test_write("in.csv", "a\n1\n2\n");
    db_run(db, "CREATE TABLE t (a INTEGER)");
    run(db, job, "2 written");
    db_run(db, "DROP TABLE t; CREATE TABLE t (a INTEGER)");
    run(db, job, "2 written");
    assert_loaded(db, "1\n2\n");
}

ON_ALL(reruns, a_landing_table_may_be_drained)
{
    shell("mkdir in; printf 'a\\n1\\n' >in/1.csv; printf 'a\\n9\\n' >other.csv");
    run(db, FOLDER ONCE, "1 written");
    db_run(db, "DELETE FROM t");
    run(db, FOLDER ONCE, "others may have drained it; --again");
    run(db, "source: {csv: other.csv}\ntarget: {TABLE{table: t, mode: append}}\n", "1 written");
    test_write("in/2.csv", "a\n2\n");
    run(db, FOLDER ONCE, "1 written");
    assert_loaded(db, "2\n9\n");
}

ON_SQLITE(reruns, a_table_that_never_keeps_a_row_was_not_emptied)
{
    db_run(db, "CREATE TABLE t (a); CREATE TABLE kept (a); CREATE TRIGGER away AFTER INSERT ON t"
               " BEGIN INSERT INTO kept VALUES (new.a); DELETE FROM t; END");
    test_write("in.csv", "a\n1\n");
    run(db, TYPED STEPS, "1 written");
    run(db, TYPED STEPS, "already loaded");
    cr_assert_eq(db_count(db, "kept"), 1);
}

ON_ALL(reruns, other_tables_than_before_are_a_question)
{
    const char *two = "source: {csv: in.csv}\ntarget: {sql: {dsn: DSN, queries: ["
                      "'INSERT INTO t VALUES ($log->{a})', 'INSERT INTO u VALUES ($log->{a})']}}\n";

    db_run(db, "CREATE TABLE t (a INTEGER); CREATE TABLE u (a INTEGER)");
    test_write("in.csv", "a\n1\n");
    run(db, two, "1 written");
    stop(db, "source: {csv: in.csv}\ntarget: " INSERTS("") "\n", "some of the same tables");
    db_run(db, "DELETE FROM u");
    stop(db, two, "table \"u\" is empty and others are not");
    assert_loaded(db, "1\n");
}

ON_SQLITE(reruns, to_update_by_a_file_is_not_to_insert_from_it)
{
    const char *update = TYPED "target: {sql: {dsn: DSN, queries: UPDATE t SET a = a + 1}}\n";

    test_write("in.csv", "a\n1\n");
    run(db, TYPED ONCE, "1 written");
    run(db, update, "1 written");
    run(db, update, "already loaded");
    stop(db, TYPED "target: {sql: {dsn: DSN, queries: UPDATE t SET a = 1 + a}}\n",
         "other statements");
    run(db, TYPED ONCE, "already loaded");
    assert_loaded(db, "2\n");
}

ON_ALL(reruns, a_load_that_cannot_double_rows_runs_again)
{
    static const char *const targets[] = {
        INSERTS(", initialize: DELETE FROM t"),
        "{TABLE{table: t, mode: upsert, key: k, commit_every: 5}, steps: [set: {k: '1'}]}",
        "{TABLE{table: t, mode: replace, once: true}}"};

    test_write("in.csv", "k\n1\n");
    for (size_t i = 0; i < 3; i++) {
        const char *job = test_format(
            "source: {csv: rates.csv}\ntarget: {memory: {name: rates, key: k}}\n---\n"
            "source: {csv: in.csv}\nsteps: [lookup: {from: rates, key: k}]\ntarget: %s\n",
            targets[i]);

        db_run(db, "DROP TABLE IF EXISTS t; CREATE TABLE t (a INTEGER%s)",
               i > 0 ? ", k INTEGER" : "");
        for (int rate = 1; rate <= 2; rate++) {
            write_numbered("rates.csv", "k,a\n", "1,%d\n", rate, rate);
            run(db, job, "1 written");
        }
        assert_loaded(db, "2\n");
    }
}

ON_SQLITE(reruns, an_initialize_that_deletes_some_rows_is_no_refresh)
{
    const char *job = FOLDER "target: " INSERTS(", initialize: DELETE FROM t WHERE a = 1") "\n";

    db_run(db, "CREATE TABLE t (a INTEGER)");
    shell("mkdir in; printf 'a\\n1\\n2\\n' >in/1.csv");
    run(db, job, "2 written");
    run(db, job, "already loaded");
    test_write("in/2.csv", "a\n3\n");
    stop(db, job, "initialize may delete");
    assert_loaded(db, "1\n2\n");
}

ON_ALL(reruns, appending_targets_skip_and_replacing_ones_get_all)
{
    const char *job = FOLDER "targets:\n- TABLE{table: t, mode: append, commit_every: 2}\n"
                             "- lines: {path: audit.txt, mode: append}\n- csv: all.csv\n";

    stop_in_file(db, job);
    test_write("in/m.csv", "a\n1\n2\n3\n4\n5\n");
    run(db, job, "resumed");
    test_write("in/n.csv", "a\n6\n");
    run(db, job, "");
    run(db, job, "already loaded");
    assert_loaded(db, "1\n2\n3\n4\n5\n6\n");
    cr_assert_str_eq(test_read("audit.txt", NULL), "1\n2\n3\n4\n5\n6\n");
    cr_assert_str_eq(test_read("all.csv", NULL), "a\n1\n2\n3\n4\n5\n6\n");
    shell("rm in/*");
    stop(db, job, "no file matches");
}

ON_SQLITE(reruns, a_file_that_is_read_for_a_replaced_target_repeats_no_reject_or_total)
{
    const char *job =
        "source: {csv: {path: 'in/*.csv', types: {a: integer}}}\nrejects: rejects.jsonl\n%s"
        "targets: [TABLE{table: t, mode: append, once: true}, csv: all.csv]\n";

    shell("mkdir in; printf 'a\\n1\\nx\\n' >in/1.csv");
    run(db, test_format(job, ""), "1 rejected");
    run(db, test_format(job, ""), "1 rejected");
    cr_assert_str_eq(rejected_lines(), "3 ");
    test_write("in/2.csv", "a\n2\n");
    stop(db, test_format(job, "steps: [aggregate: {count: a}]\n"), "would count it twice");
}

ON_ALL(reruns, each_target_and_document_has_its_own_positions)
{
    const char *first = "sources: [{csv: a.csv}, {jsonl: b.jsonl}]\ntargets:\n"
                        "- TABLE{table: t, mode: append, once: true}\n";
    const char *job = test_format("%s- TABLE{table: u, mode: append, once: true}\n---\n"
                                  "source: {csv: a.csv}\nsteps: [set: {a: '7'}]\n" ONCE,
                                  first);

    test_write("a.csv", "a\n1\n");
    test_write("b.jsonl", "{\"a\":2}\n");
    run(db, first, "2 written");
    run(db, job, "");
    run(db, job, "already loaded");
    assert_loaded(db, "1\n2\n7\n");
    cr_assert_eq(db_count(db, "u"), 2);
}

ON_SQLITE(reruns, each_part_of_a_file_is_an_input)
{
    const char *job = "source: {json: {path: in.json, records_at: /%s}}\n" ONCE;

    test_write("in.json", "{\"x\":[{\"a\":1}],\"y\":[{\"a\":2}]}");
    for (int i = 0; i < 4; i++)
        run(db, test_format(job, i % 2 ? "y" : "x"), i < 2 ? "1 written" : "already loaded");
}

ON_ALL(reruns, with_no_position_the_sql_target_is_one_transaction)
{
    const char *query = "source: {sqlite: {path: s.db, query: SELECT a FROM s}}\ntarget: %s\n";

    write_numbered("s.csv", "a\n", "%d\n", 1, 1500);
    assert_done(test_weir("load", "s.csv", "s.db"), "");
    db_run(db, "CREATE TABLE t (a INTEGER CHECK (a <> 1400))");
    stop(db, test_format(query, INSERTS("")), "");
    cr_assert_eq(db_count(db, "t"), 0);
    stop(db, test_format(query, INSERTS(", once: true")), "`once` needs a position");
    stop(db, test_format(query, INSERTS(", commit_every: 1000")),
         "(1000 records were already delivered); they are committed, and a rerun repeats them");
    job_write(db, "job.yaml", "source: {csv: '-'}\ntarget: " INSERTS("") "\n");
    assert_failed(test_shell("cat s.csv | weir run job.yaml"), "a rerun repeats them");
}

/* The shell's count of bytes read takes in those of the children that it has waited for. */
static long bytes_read_by_rerun(void)
{
    test_result result = test_shell("weir run job.yaml && grep rchar /proc/$$/io");

    assert_done(result, "already loaded");
    return strtol(result.out + strlen("rchar:"), NULL, 10);
}

ON_SQLITE(reruns, loaded_files_are_not_read_through)
{
    enum { FILES = 4, LINES = 40, LINE_SIZE = 100000 };

    shell("mkdir in");
    for (int i = 0; i < FILES; i++)
        write_numbered(test_format("in/%d.txt", i), "", "%100000d\n", 1, LINES);
    run(db, "source: {lines: '*/*.txt'}\nsteps: [set: {line: '1'}]\n" ONCE, "160 written");
    cr_assert_lt(bytes_read_by_rerun(), LINES * LINE_SIZE);
    shell("mv in moved");
    cr_assert_lt(bytes_read_by_rerun(), LINES * LINE_SIZE);
    shell("touch moved/*");
    cr_assert_gt(bytes_read_by_rerun(), FILES * LINES * LINE_SIZE);
    cr_assert_lt(bytes_read_by_rerun(), LINES * LINE_SIZE);
}

ON_SQLITE(reruns, a_commit_writes_only_the_entries_that_moved)
{
    shell("mkdir in; printf 'a\\n0\\n' >in/0.csv");
    run(db, FOLDER STEPS, "1 written");
    db_run(
        db,
        "CREATE TABLE writes (n);"
        "CREATE TRIGGER i AFTER INSERT ON weir_progress BEGIN INSERT INTO writes VALUES (1); END;"
        "CREATE TRIGGER u AFTER UPDATE ON weir_progress BEGIN INSERT INTO writes VALUES (1); END");
    for (int i = 1; i <= 60; i++)
        write_numbered(test_format("in/%d.csv", i), "a\n", "%d\n", i, i);
    run(db, FOLDER STEPS, "60 written");
    cr_assert_leq(db_count(db, "writes"), 4 * 60);
}

ON_SQLITE(reruns, a_file_is_known_however_it_is_compressed)
{
    const char *job = "source: {csv: 'in/*'}\n" ONCE;

    shell("mkdir in; printf 'a\\n1\\n2\\n' >in/x.csv");
    run(db, job, "2 written");
    shell("gzip in/x.csv");
    run(db, job, "already loaded");
    shell("printf 'a\\n1\\n2\\n' | gzip -1 >in/x.csv.gz");
    run(db, job, "already loaded");
    shell("rm in/x.csv.gz; printf 'a\\n2\\n3\\n' >in/x.csv");
    stop(db, job, "If it is a new export, give it another name");
    shell("mv in/x.csv in/y.csv");
    run(db, job, "2 written");
    assert_loaded(db, "1\n2\n2\n3\n");
}

ON_SQLITE(reruns, select_keeps_no_state)
{
    const char *job = FOLDER "steps: [select: [a]]\n" STEPS;

    db_run(db, "CREATE TABLE t (a INTEGER CHECK (a > 0))");
    shell("mkdir in; printf 'a\\n1\\n2\\n3\\n4\\n0\\n' >in/m.csv");
    stop(db, job, "already delivered");
    shell("sed -i s/0/5/ in/m.csv; printf 'a\\n6\\n' >in/a.csv");
    run(db, job, "resumed after");
    assert_loaded(db, "1\n2\n3\n4\n5\n6\n");
}

ON_SQLITE(reruns, a_table_that_never_had_rows_is_not_said_to_be_drained)
{
    shell("mkdir in; echo a >in/m.csv");
    run(db, FOLDER ONCE, "0 written");
    test_write("in/n.csv", "a\n1\n");
    cr_assert_null(strstr(run(db, FOLDER ONCE, "1 written").err, "drained"));
}

ON_SQLITE(reruns, a_copy_has_not_moved_while_its_original_is_in_place)
{
    const char *job = "source: {csv: %s/x.csv}\n" ONCE;

    shell("mkdir a; printf 'a\\n1\\n' >a/x.csv; cp -r a b; cp -r a c");
    run(db, test_format(job, "a"), "1 written");
    run(db, test_format(job, "b"), "1 written");
    shell("touch -d 2020-01-01 a/x.csv");
    run(db, test_format(job, "c"), "1 written");
    shell("mkdir d; cp b/x.csv d; printf 'a\\n2\\n' >b/x.csv");
    run(db, test_format(job, "d"), "already loaded");
    run(db, test_format(job, "a"), "already loaded");
    assert_loaded(db, "1\n1\n1\n");
}

ON_SQLITE(reruns, old_records_are_seen_in_an_export_of_another_shape)
{
    static const char *const shapes[][2] = {{"a,b,c\n", "%d,n%d,x\n"},
                                            {"a,b,c,d\n", "%d,n%d,x,y%d\n"},
                                            {"c,a,b\n", "x,%d,n%d\n"},
                                            {"a,c,b\n", "%d,x%d,n%d\n"},
                                            {"a;b\n", "%d;n%d\n"},
                                            {"a\tb\r\n", "%d\tn%d\r\n"},
                                            {"a;b;c\n", "\"%d\";\"n%d\";x\n"}};
    const char *job = "source: {csv: in.csv}\nsteps: [select: [a, b]]\n" ONCE;

    write_numbered("in.csv", "a,b\n", "%d,n%d\n", 1, 300);
    run(db, job, "300 written");
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        write_numbered("in.csv", shapes[i][0], shapes[i][1], 1, 300);
        stop(db, job, "still holds many");
    }
    write_numbered("in.csv", "a,b,c\n", "%d,n%d,x\n", 1, 5);
    write_numbered("in.csv", NULL, "%d,other%d,x\n", 6, 300);
    run(db, job, "300 written");
}

ON_SQLITE(reruns, of_small_loaded_files_only_the_header_is_read)
{
    enum { FILES = 40, LINES = 20, LINE_SIZE = 1000 };
    const char *job = FOLDER "steps: [select: [a]]\n" ONCE;

    shell("mkdir in; printf 'a,b\\n0,x\\n' >in/0.csv");
    run(db, job, "1 written");

    long for_one = bytes_read_by_rerun();
    for (int i = 1; i <= FILES; i++)
        write_numbered(test_format("in/%d.csv", i), "a,b\n", "%d,%01000d\n", 1, LINES);
    run(db, job, "800 written");
    cr_assert_lt(bytes_read_by_rerun() - for_one, FILES * LINES * LINE_SIZE / 4);
}

ON_ALL(reruns, a_file_that_is_cut_to_a_few_old_records_is_a_question)
{
    static const char *const cuts[] = {"NR <= 41", "NR == 1 || NR > 19970", "NR % 500 == 1"};

    write_numbered("all.csv", "a\n", "%d\n", 1, 20000);
    shell("mkdir in; cp all.csv in/m.csv; head -n 101 all.csv >in/n.csv");
    run(db, FOLDER ONCE, "written");
    for (size_t i = 0; i < sizeof cuts / sizeof *cuts; i++) {
        shell(test_format("awk '%s' all.csv >in/m.csv", cuts[i]));
        stop(db, FOLDER ONCE, "still holds many");
    }
    write_numbered("in/m.csv", "a\n", "%d\n", 19998, 20037);
    run(db, FOLDER ONCE, "40 written");
    for (int i = 1; i <= 5; i++) {
        write_numbered("in/n.csv", "a\n", "%d\n", i, i);
        stop(db, FOLDER ONCE, "still holds many");
    }
}

/* The file that it is killed in takes many thousand commits. A reject reaches the journal before
 * its commit, and counts only once that is made, which the row after it shows. */
static void kill_when_journal_has(database *db, const char *part, int times)
{
    test_process process = test_weir_start("run", "job.yaml");
    const char *count =
        test_format("test $(grep -c '%s' out/.rejects.jsonl.journal) = %d", part, times);

    while (test_shell(count).status != 0 || db_run(db, "SELECT a FROM t WHERE a = 10")[0] == '\0')
        usleep(1000);
    kill(process.pid, SIGKILL);
    cr_assert_eq(test_wait(process).status, 128 + SIGKILL);
}

ON_ALL(reruns, the_rejects_of_a_killed_run_outlive_its_files)
{
    const char *job = "source: {csv: {path: 'in/*.csv', types: {a: integer}}}\n"
                      "rejects: out/rejects.jsonl\n" STEPS;

    db_run(db, "CREATE TABLE t (a INTEGER CHECK (a <> 0))");
    shell("mkdir in; printf 'a\\n1\\nx\\n0\\n2\\n3\\n4\\n5\\n' >in/1.csv");
    write_numbered("in/2.csv", "a\n6\n7\n8\n9\ny\n", "%d\n", 10, 300000);
    job_write(db, "job.yaml", job);
    for (int kills = 1; kills <= 2; kills++)
        kill_when_journal_has(db, "\"raw\":\"y\"", kills);
    shell("printf '{\"file\":\"in/1.csv\",\"li' >>out/.rejects.jsonl.journal;"
          "rm in/*; printf 'a\\nz\\n' >in/3.csv");
    for (int night = 0; night < 2; night++) {
        run(db, job, "");
        shell("cp out/rejects.jsonl .");
        cr_assert_str_eq(rejected_lines(), "3 4 6 2 ");
        cr_assert_not(test_exists("out/.rejects.jsonl.journal"));
    }
}
