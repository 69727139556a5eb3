/* Whose cursor an increment goes on from, where it may start, and what cannot lead it astray. */
#include "database.h"

TestSuite(cursors, .timeout = 120);

#define IDS(table) "SELECT group_concat(id) FROM (SELECT id FROM " table " ORDER BY 1)"
#define SECOND_JOB "if this is a second job, give incremental a name"
#define APPEND "{TABLE{table: t, mode: append}}"
#define EAST "[filter: r.region == 'east']"
#define WEST "[filter: r.region == 'west']"

static void add_rows(const char *rows)
{
    const char *sql = test_format("CREATE TABLE IF NOT EXISTS t (id INTEGER PRIMARY KEY, region);"
                                  "INSERT INTO t VALUES %s",
                                  rows);

    assert_done(test_run("sqlite3", "in.db", sql), "");
}

static const char *job_of(const char *name, const char *steps, const char *target)
{
    return test_format("source: {sqlite: {path: in.db, table: t, incremental: {column: id%s%s}}}\n"
                       "steps: %s\ntarget: %s\n",
                       name != NULL ? ", name: " : "", name != NULL ? name : "", steps, target);
}

#define RUN(name, steps, flag) run_job(db, job_of(name, steps, APPEND), flag)

ON_SQLITE(cursors, a_job_with_another_filter_does_not_take_the_cursor)
{
    add_rows("(1, 'east'), (2, 'west')");
    assert_done(RUN(NULL, EAST, "-q"), "");
    assert_failed(RUN(NULL, WEST, "-q"), SECOND_JOB);
    assert_failed(RUN(NULL, "[]", "-q"), SECOND_JOB);
    assert_done(RUN("west", WEST, "-q"), "");
    add_rows("(3, 'east'), (4, 'west'), (5, 'north')");
    assert_done(RUN("west", WEST, "-q"), "");
    assert_done(RUN(NULL, EAST, "-q"), "");
    assert_rows(db, IDS("t"), "1,2,3,4\n");

    add_rows("(6, 'north')");
    assert_failed(RUN(NULL, "[filter: r.region ~= 'west']", "-q"), "if you have edited the job");
    assert_done(RUN(NULL, "[filter: r.region ~= 'west']", "--continue"), "1 written");
    assert_rows(db, IDS("t"), "1,2,3,4,6\n");
}

ON_SQLITE(cursors, a_filter_may_lie_in_a_parameter_a_condition_or_a_statement)
{
    static const char *const jobs[][2] = {
        {"[filter: r.region == params.region]", APPEND},
        {"[set: {region: \"r.region == params.region and 'x' or 'y'\"}, filter: r.region == 'x']",
         APPEND},
        {"[]", "{TABLE{table: t, mode: append}, allow: r.region == params.region}"},
        {"[]", "{sql: {dsn: DSN, queries: \"INSERT INTO t SELECT $log->{id}, 1"
               " WHERE $log->{region} = <<< params.region >>>\"}}"}};

    add_rows("(1, 'east'), (2, 'west')");
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        const char *job =
            test_format("params: {region: east}\n%s", job_of(NULL, jobs[i][0], jobs[i][1]));

        db_run(db, "DROP TABLE IF EXISTS t; CREATE TABLE t (id, region)");
        assert_done(run_job(db, job, "-q"), "");
        assert_failed(run_job(db, job, "--set", "region=west"), SECOND_JOB);
        assert_rows(db, IDS("t"), "1\n");
    }
}

#define RUN_ON(day, job) run_job(db, job, "--set", day)

ON_SQLITE(cursors, a_parameter_that_no_filter_sees_may_differ_each_night)
{
    const char *steps =
        "[set: {day: params.day, twice: r.id * 2}, unique: id, filter: r.twice > 2]";
    const char *job = test_format("%s---\nsource: {sqlite: {path: in.db, table: t}}\n"
                                  "steps: [filter: r.id > params.least]\ntarget: {csv: t.csv}\n",
                                  job_of(NULL, steps, APPEND));

    add_rows("(1, 'east'), (2, 'west')");
    assert_done(run_job(db, job, "--set", "day=1", "--set", "least=1"), "");
    add_rows("(3, 'east')");
    assert_done(run_job(db, job, "--set", "day=2", "--set", "least=2"), "");
    assert_rows(db, "SELECT id, day FROM t", "2|1\n3|2\n");
}

ON_SQLITE(cursors, a_parameter_that_a_filter_may_see_needs_a_name)
{
    static const char *const steps[] = {
        "[set: [{day: params.day}, {late: r.day > 0}], rename: {old: late}, filter: r.old]",
        "[set: {day: params.day}, filter: \"r['d' .. 'ay'] > 0\"]",
        "[set: {day: params.day}, script: 'function each(_, row) return row end']"};

    add_rows("(1, 'east')");
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        db_run(db, "DROP TABLE IF EXISTS t");
        assert_done(RUN_ON("day=1", job_of(NULL, steps[i], APPEND)), "");
        assert_failed(RUN_ON("day=2", job_of(NULL, steps[i], APPEND)), SECOND_JOB);
    }

    const char *named = job_of("nightly", steps[2], APPEND);
    assert_done(run_job(db, named, "--set", "day=2", "--continue"), "");
    add_rows("(2, 'east')");
    assert_done(RUN_ON("day=3", named), "");
    assert_rows(db, "SELECT id, day FROM t", "1|1\n2|3\n");
}

ON_SQLITE(cursors, steps_that_keep_every_row_may_be_edited_in_their_file)
{
    const char *debit = "[filter: r.id > 0, set: {region: \"'debit'\"}]";
    const char *credit = "[filter: r.id > 0, set: {region: \"'credit'\"}]";

    add_rows("(1, 'east')");
    assert_done(RUN(NULL, debit, "-q"), "");
    assert_failed(test_weir("run", job_write(db, "other.yaml", job_of(NULL, credit, APPEND))),
                  SECOND_JOB);
    add_rows("(2, 'east')");
    assert_done(RUN(NULL, credit, "-q"), "");
    assert_done(test_weir("run", job_write(db, "moved.yaml", job_of(NULL, credit, APPEND))), "");
    assert_rows(db, "SELECT * FROM t", "1|debit\n2|credit\n");
}

ON_SQLITE(cursors, the_same_lookup_in_another_job_is_another_filter)
{
    const char *job =
        "source: {csv: %s.csv}\ntarget: {memory: {name: wanted, key: region}}\n---\n%s";
    const char *load = job_of(NULL, "[lookup: {from: wanted, missing: drop}]", APPEND);

    add_rows("(1, 'east'), (2, 'west')");
    test_write("east.csv", "region\neast\n");
    test_write("west.csv", "region\nwest\n");
    for (int night = 0; night < 2; night++)
        assert_done(test_weir("run", job_write(db, "east.yaml", test_format(job, "east", load))),
                    "");
    assert_failed(test_weir("run", job_write(db, "west.yaml", test_format(job, "west", load))),
                  SECOND_JOB);
}

ON_SQLITE(cursors, upserts_with_other_filters_each_get_a_cursor)
{
    const char *upsert = "{TABLE{table: t, mode: upsert, key: id}}";

    add_rows("(1, 'east'), (2, 'west')");
    for (int night = 0; night < 2; night++) {
        assert_done(run_job(db, job_of(NULL, EAST, upsert), STATS), "");
        assert_done(run_job(db, job_of(NULL, WEST, upsert), STATS), "");
        cr_assert_eq(stat_of("stats.json", "read"), night == 0 ? 2 : 0);
    }
    assert_rows(db, IDS("t"), "1,2\n");
}

/* Earlier versions stored an identity of five words, and no count of rows. */
static const char make_old[] = "WITH RECURSIVE cut (n, at) AS (SELECT 0, 0 UNION ALL SELECT n + 1,"
                               " at + instr(substr(memory, at + 1), ' ') FROM cut, weir_progress"
                               " WHERE n < 5 AND entry <> 0) UPDATE weir_progress SET memory ="
                               " substr(memory, 1, (SELECT max(at) - 1 FROM cut)) ||"
                               " substr(memory, instr(memory, char(10))) WHERE entry <> 0;"
                               "UPDATE weir_progress SET reason = NULL";

ON_SQLITE(cursors, a_cursor_that_does_not_name_its_filter_is_found)
{
    add_rows("(1, 'east'), (2, 'west')");
    assert_done(RUN(NULL, EAST, "-q"), "");
    db_run(db, "%s", make_old);
    assert_failed(RUN(NULL, WEST, "-q"), SECOND_JOB);
    assert_failed(RUN("east", EAST, "-q"), "if this is a second job, give --again once");
    add_rows("(3, 'east')");
    assert_done(RUN(NULL, EAST, "-q"), "");
    assert_rows(db, IDS("t"), "1,3\n");

    /* The rows that were not counted do not stand in the way of a second job. */
    assert_done(RUN("west", WEST, "-q"), "");
    assert_rows(db, IDS("t"), "1,2,3\n");
}

ON_SQLITE(cursors, such_a_cursor_is_found_by_a_job_that_differs_each_night)
{
    const char *job = job_of(NULL, "[filter: r.id > 1, set: {day: params.day}]", APPEND);

    add_rows("(1, 'east'), (2, 'west')");
    assert_done(RUN_ON("day=1", job), "");
    db_run(db, "%s", make_old);
    add_rows("(3, 'east')");
    assert_done(RUN_ON("day=2", job), "");
    assert_rows(db, "SELECT id, day FROM t", "2|1\n3|2\n");
}

ON_ALL(cursors, a_first_append_does_not_double_the_rows_of_another_load)
{
#define LOAD(from, ...) test_weir("load", from, db->place, "--table", "t", __VA_ARGS__)
#define FIRST(from, name, flag) \
    LOAD(from, "--mode", "append", "--incremental", "id", "--incremental", name, flag)
    add_rows("(1, 'east')");
    assert_done(FIRST("in.db", "name=east", "-q"), "");
    assert_done(FIRST("in.db", "name=twin", "-q"), "");
    assert_done(LOAD("in.db", "--mode", "append"), "");
    assert_failed(FIRST("in.db", "name=west", "-q"), "holds rows from another load");
    cr_assert_eq(db_count(db, "t"), 3);
}

ON_ALL(cursors, a_copy_that_fills_a_table_anew_ends_its_cursor)
{
    add_rows("(1, 'east')");
    assert_done(FIRST("in.db", "name=east", "-q"), "");
    add_rows("(2, 'east')");
    assert_done(test_weir("copy", "in.db", db->place, "--mode", "replace"), "");
    assert_failed(FIRST("in.db", "name=east", "-q"), "holds rows from another load");

    db_run(db, "DROP TABLE t");
    assert_done(FIRST("in.db", "name=east", "-q"), "");
    db_run(db, "DROP TABLE t");
    assert_done(test_weir("copy", "in.db", db->place), "");
    assert_failed(FIRST("in.db", "name=east", "-q"), "holds rows from another load");
}

ON_SQLITE(cursors, a_copy_that_appends_ends_only_the_cursor_of_an_empty_table)
{
    add_rows("(1, 'east')");
    assert_done(RUN(NULL, "[]", "-q"), "");
    assert_done(test_run("sqlite3", "more.db", "CREATE TABLE t AS SELECT -1 id, 0 region"), "");
    assert_done(test_weir("copy", "more.db", db->place, "--mode", "append"), "");
    assert_done(RUN(NULL, "[]", "-q"), "");

    add_rows("(2, 'east')");
    db_run(db, "DELETE FROM t");
    assert_done(test_weir("copy", "in.db", db->place, "--mode", "append"), "");
    assert_failed(RUN(NULL, "[]", "-q"), "holds rows from another load");
    assert_rows(db, IDS("t"), "1,2\n");
}

ON_SQLITE(cursors, a_filled_table_takes_an_upsert_or_an_answer)
{
    const char *insert = "{sql: {dsn: DSN, queries: 'INSERT %s INTO t (id) VALUES ($log->{id})'}}";

    add_rows("(1, 'east')");
    assert_done(test_weir("copy", "in.db", db->place), "");
    add_rows("(2, 'east')");
    assert_failed(RUN(NULL, "[]", "--continue"), "upsert by a key");
    assert_failed(RUN(NULL, "[]", "--dry-run"), "upsert by a key");
    assert_failed(run_job(db, job_of(NULL, "[]", test_format(insert, "")), "-q"),
                  "upsert by a key");
    cr_assert_str_eq(db_tables(db), "t\n");
    assert_done(run_job(db, job_of(NULL, "[]", test_format(insert, "OR IGNORE")), "-q"), "");
    assert_rows(db, IDS("t"), "1,2\n");

    /* A replace makes weir forget the cursor. */
    assert_done(LOAD("in.db", "--mode", "replace"), "");
    assert_failed(RUN(NULL, "[]", "-q"), "upsert by a key");
    db_run(db, "UPDATE t SET id = -id");
    assert_done(RUN(NULL, "[]", "--again"), "2 written");
    assert_done(RUN(NULL, "[]", "-q"), "");
    assert_rows(db, IDS("t"), "-2,-1,1,2\n");
}

#define PULL(table, ...)                                                                         \
    test_weir("load", db->place, "out.db", "--table", "t", "--to-table", table, "--incremental", \
              "id", "--incremental", "hold_back=false", STATS, __VA_ARGS__)
#define PULL_APPEND(flag) PULL("appended", flag)
#define PULL_UPSERT() PULL("upserted", "--key", "id")

static const char *count_in(const char *table)
{
    return test_run("sqlite3", "out.db",
                    test_format("SELECT count(*), count(DISTINCT id) FROM %s", table))
        .out;
}

ON_SQLITE(cursors, stray_numbers_do_not_move_the_cursor)
{
    db_run(db, "CREATE TABLE t (id); INSERT INTO t VALUES (999999999)");
    assert_done(PULL_APPEND("-q"), "");
    db_run(db, "INSERT INTO t VALUES (1), (2), (5e15), (9223372036854775807)");
    assert_done(PULL_APPEND("-q"), "");
    db_run(db, "INSERT INTO t VALUES (3)");
    assert_done(PULL_APPEND("-q"), "");
    cr_assert_str_eq(count_in("appended"), "6|6\n");
}

ON_SQLITE(cursors, an_upsert_does_not_repeat_the_rows_that_a_gap_makes_it_read_again)
{
    write_numbered("t.csv", "id\n", "%d\n", 5001, 6500);
    assert_done(test_weir("load", "t.csv", db->place), "");
    assert_done(PULL_UPSERT(), "");
    db_run(db, "DELETE FROM t WHERE id BETWEEN 5100 AND 6400; INSERT INTO t VALUES (6501)");
    assert_done(PULL_UPSERT(), "from id 0 on");
    cr_assert_eq(stat_of("stats.json", "read"), 1);
}

ON_ALL(cursors, rows_that_come_behind_a_leap_are_noticed)
{
    write_numbered("t.csv", "id\n1\n", "%d\n", 5000001, 5001200);
    assert_done(test_weir("load", "t.csv", db->place), "");
    assert_done(PULL_APPEND("-q"), "");
    assert_done(PULL_UPSERT(), "");

    /* The sequence may really have moved, and then the cursor goes with it. */
    db_run(db, "INSERT INTO t VALUES (5001201), (999999999)");
    assert_done(PULL("appended", "--mode", "append"), "from id 5000200 on");

    for (int id = 2; id <= 3; id++) {
        db_run(db, "INSERT INTO t VALUES (%d)", id);
        assert_failed(PULL_APPEND("-q"), test_format("leapt from %d to 5000001", id - 1));
        assert_done(PULL_APPEND("--continue"), "");
        assert_done(PULL_UPSERT(), "");
    }
    cr_assert_str_eq(count_in("appended"), "1203|1203\n");
    cr_assert_str_eq(count_in("upserted"), "1205|1205\n");
}
