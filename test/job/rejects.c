#include "jobs.h"

#include <string.h>
#include <unistd.h>

TestSuite(rejects, .timeout = 60);

#define TYPED "source: {csv: {path: bad.csv, types: {id: integer}}}\n"

static void write_bad_input(void)
{
    test_write("bad.csv", "id,name\n1,ann\nx,\"b,b\"\n3,cy\ny,di\n5,\xff\n");
}

Test(rejects, each_bad_record_is_one_line_in_input_order, .init = write_bad_input)
{
    must_run(TYPED TARGET "rejects: r.jsonl\n", NULL);
    weir_job_counts counts = must_run(TYPED TARGET "rejects: r.jsonl\n", NULL);
    const char *lines = test_read("r.jsonl", NULL);

    cr_assert(counts.read == 5 && counts.written == 2 && counts.rejected == 3);
    cr_assert_eq(strstr(lines, "{\"file\":\"bad.csv\",\"line\":3,\"segment\":\"csv\",\"reason\":"),
                 lines, "%s", lines);
    test_assert_contains(lines, "\"raw\":\"x,\\\"b,b\\\"\"}\n{\"file\":\"bad.csv\",\"line\":5,");
    test_assert_contains(lines, "\"raw_base64\":\"NSz/\"}\n");

    must_run(SOURCE TARGET "rejects: r.jsonl\n", NULL);
    assert_file("r.jsonl", lines);
    test_write("bad.csv", INPUT);
    must_run("source: {csv: bad.csv}\n" TARGET "rejects: r.jsonl\n", NULL);
    assert_file("r.jsonl", "");
}

Test(rejects, passing_the_limit_keeps_the_rejects_and_no_target, .init = write_bad_input)
{
    must_run(TYPED "target: {csv: enough.csv}\nrejects: {path: r.jsonl, limit: 3}\n", NULL);
    unlink("r.jsonl");
    outcome result = run_yaml(TYPED TARGET "rejects: {path: r.jsonl, limit: 1}\n", NULL);

    cr_assert_eq(result.status, WEIR_FAILED);
    test_assert_contains(result.message, "limit");
    cr_assert_not(test_exists("out.csv"));
    test_assert_contains(test_read("r.jsonl", NULL), "\"line\":5");
}

Test(rejects, a_run_that_fails_with_none_and_a_dry_run_leave_the_file, .init = write_bad_input)
{
    const char *earlier = "{\"file\":\"in.csv\",\"line\":2,\"segment\":\"\",\"reason\":\"\"}\n";

    test_write("r.jsonl", earlier);
    cr_assert_eq(run_yaml(SOURCE TARGET "rejects: r.jsonl\nvalidate: 'false'\n", NULL).status,
                 WEIR_FAILED);
    weir_job_options dry = {.dry_run = true};
    cr_assert_eq(must_run(TYPED TARGET "rejects: r.jsonl\n", &dry).rejected, 3);
    assert_file("r.jsonl", earlier);
    cr_assert_not(test_exists("out.csv"));
}

Test(rejects, documents_that_name_one_file_share_it, .init = write_bad_input)
{
    must_run(TYPED TARGET "rejects: r.jsonl\n", NULL);
    const char *once = test_read("r.jsonl", NULL);

    must_run(TYPED TARGET "rejects: r.jsonl\n---\n" TYPED TARGET "rejects: ./r.jsonl\n", NULL);
    assert_file("r.jsonl", test_format("%s%s", once, once));
}

Test(rejects, a_record_that_was_never_text_is_shown_as_json)
{
    must_run("source: {script: 'function read(self) self:emit({n = 1}) end'}\n"
             "steps: [{script: 'function each(self, r) self:reject(r, \"no\") end'}]\n" TARGET
             "rejects: r.jsonl\n",
             &(weir_job_options){.limited = true, .limit = 1});
    test_assert_contains(test_read("r.jsonl", NULL), "\"raw\":\"{\\\"n\\\":1}\"");
}

Test(rejects, no_side_file_takes_the_place_of_another_of_the_jobs)
{
    cr_assert_eq(link(test_write("in.csv", INPUT), "alias.csv"), 0);
    must_refuse(SOURCE TARGET "rejects: alias.csv\n", "3: the rejects file, alias.csv, is also an");
    must_refuse("source: {csv: 'i*.csv'}\n" TARGET "rejects: in.csv\n", "also an input");
    must_refuse(SOURCE TARGET "rejects: ./out.csv\n", "also a target");
    must_refuse(SOURCE "target: {sql: {dsn: 'dbi:SQLite:dbname=a.db', queries: SELECT 1}}\n"
                       "rejects: a.db\n",
                "also a target");
    must_refuse(SOURCE TARGET "rejects: job.yaml\n", "also the job file");
    must_refuse(SOURCE "target: {csv: job.yaml}\n", "the job file itself");

    const weir_job_options clashes[] = {{.stats_path = "in.csv"},
                                        {.report_path = "out.csv"},
                                        {.trace_path = "r.jsonl"},
                                        {.stats_path = "a", .trace_path = "./a"}};
    for (size_t i = 0; i < sizeof clashes / sizeof *clashes; i++)
        test_assert_contains(run_yaml(SOURCE TARGET "rejects: r.jsonl\n", &clashes[i]).message,
                             "is also");
    assert_file("in.csv", INPUT);
}
