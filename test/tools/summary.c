/* What an operator reads: the summary, its advice, and the log in JSON. */
#include "command.h"

TestSuite(summary, .timeout = 60);

Test(summary, targets_go_by_their_tables_files_and_own_labels)
{
    write_people();
    test_write("job.yaml", "source: {csv: people.csv}\ntargets:\n"
                           "  - sqlite: {path: a.db, table: first}\n"
                           "  - sqlite: {path: a.db, table: second}\n"
                           "  - csv: copy.csv\n  - jsonl: '-'\n"
                           "  - {label: archive, csv: other.csv}\n");
    test_assert_contains(expect(0, "weir run job.yaml --dry-run").err, "copy.csv: 2 would be");
    test_assert_contains(expect(0, "weir run job.yaml").err,
                         "  table \"first\": 2 written\n  table \"second\": 2 written\n"
                         "  copy.csv: 2 written\n  standard output: 2 written\n"
                         "  archive: 2 written\n");
}

Test(summary, so_do_errors_and_notes)
{
    test_write("in.csv", "n\n1\n2\n");
    test_write("job.yaml", "source: {csv: in.csv}\ntargets:\n"
                           "  - sqlite: {path: a.db, table: first, mode: append}\n"
                           "  - sqlite: {path: a.db, table: second, mode: append}\n");
    expect(0, "sqlite3 a.db 'CREATE TABLE second (n INTEGER CHECK (n < 2))'");
    assert_says(1, "weir run job.yaml", "in.csv:3: table \"second\": ");
    assert_says(0, "echo 'rejects: bad.jsonl' | cat - job.yaml | weir run -",
                "first reject: in.csv:3: table \"second\": ");
    test_assert_contains(test_read("bad.jsonl", NULL), "\"segment\":\"sqlite_2\"");
    assert_says(1, "echo '    steps: [check: {one_of: {n: [2]}}]' | cat job.yaml - | weir run -",
                "in.csv:2: table \"second\"/check: ");
}

Test(summary, a_quiet_run_shows_only_what_the_job_prints)
{
    write_people();
    test_write("job.yaml", "source: {csv: people.csv}\ntarget: {csv: '-'}\n"
                           "hooks: {on_start: print('hello')}\n");
    const char *shown = expect(0, "weir run job.yaml -q").err;
    cr_assert_not_null(strstr(shown, "hello"));
    cr_expect_str_eq(strstr(shown, "hello"), "hello\n");
}

Test(summary, aggregated_records_are_not_called_dropped)
{
    test_write("in.csv", "k\na\nb\na\nx\n");
    test_write("job.yaml",
               "source: {csv: in.csv}\ntarget: {csv: '-'}\nsteps:\n"
               "  - filter: r.k ~= 'x'\n  - aggregate: {key: k, count: n}\n  - sort: n\n");
    assert_says(0, "weir run job.yaml", "4 read, 3 aggregated, 2 created, 2 written, 1 dropped in");
}

Test(summary, one_table_is_not_called_tables)
{
    assert_says(0, "sqlite3 a.db 'CREATE TABLE t (n)'; weir copy a.db b.db", ": 1 table\n");
}

Test(summary, a_wide_table_is_listed_in_full)
{
    expect(0, "(seq -s, -f 'a_long_column_name_%g' 300; seq -s, 300) >wide.csv");
    assert_says(0, "weir load wide.csv wide.db", ", a_long_column_name_300 INTEGER\n");
}

/* Runs a job that sleeps or spins for a while, and gives the summary's last line. */
static const char *bottleneck_of(const char *job, const char *line)
{
    test_write("job.yaml", job);
    const char *found = strstr(expect(0, line).err, "bottleneck: ");
    cr_assert_not_null(found);
    return found;
}

#define SPIN "local t = os.clock() while os.clock() < t + 0.15 do end"

Test(summary, advice_fits_the_job)
{
    write_people();
    test_assert_contains(
        bottleneck_of("source: {csv: people.csv}\ntarget: {csv: '-'}\nhooks:\n  on_write: " SPIN,
                      "weir run job.yaml"),
        "; the hooks on records");
    test_assert_contains(
        bottleneck_of("source: {csv: people.csv}\ntargets:\n- csv: out.csv\n  steps:\n"
                      "  - script: function each(self, r) " SPIN " end\n",
                      "weir run job.yaml"),
        "bottleneck: out.csv/script, busy");
    test_assert_contains(bottleneck_of("source: {csv: people.csv}\ntarget: {csv: '-'}\nsteps:\n"
                                       "  - script: function each(self, r) " SPIN " end\n",
                                       "weir run job.yaml --threads 2"),
                         "workers: all");
    test_assert_contains(bottleneck_of("source: {csv: people.csv}\ntarget:\n"
                                       "  script: function each(self, r) " SPIN " end\n",
                                       "weir run job.yaml"),
                         "of the time\n");
}

Test(summary, the_json_log_is_json_whatever_happens)
{
    test_write("in.csv", "id,\"na\033me\"\n1,a\nx,b\n");
    test_write("check.py", "import datetime, json, sys\n"
                           "for line in map(json.loads, open('log')):\n"
                           "    datetime.datetime.strptime(line['time'], '%Y-%m-%dT%H:%M:%S.%fZ')\n"
                           "    print(line['level'], line.get('written'), line['message'])\n");
    expect(0, "weir load in.csv a.db --log json --type id=integer --rejects bad.csv 2>log");
    expect(1, "weir load in.csv a.csv --log=json --type id=integer 2>>log");
    expect(2, "weir load --nonsense --log json postgresql://me:secret@127.0.0.1/x 2>>log");
    const char *lines = expect(0, "python3 check.py").out;
    test_assert_contains(lines, "info 1 2 read, 1 written, 1 rejected in");
    test_assert_contains(lines, "info None new table \"in\": id INTEGER, na\\x1bme TEXT\n");
    test_assert_contains(lines, "error None in.csv:3");
    test_assert_contains(lines, "error None load has no flag --nonsense");
}
