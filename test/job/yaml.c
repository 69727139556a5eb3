#include "jobs.h"

TestSuite(yaml, .timeout = 60);

Test(yaml, faults_are_named_with_their_lines)
{
    must_refuse(SOURCE TARGET SOURCE, "job.yaml:3: the key \"source\" is given twice");
    must_refuse(SOURCE "target: {csv: \"a\\0b\"}\n", "job.yaml:2: text in a job cannot hold a NUL");
    must_refuse(SOURCE "target:\n\tcsv: out.csv\n", "job.yaml:3: bad YAML");
    must_refuse(SOURCE "target:\n\tcsv: out.csv\n", "not tabs");
    must_refuse(SOURCE "target: {csv: ${out}}\n", "put quotes around text that has ${name}");
    must_refuse(SOURCE "target: {csv: caf\xe9.csv}\n", "job.yaml:2: bad YAML");
    must_refuse(SOURCE "target: !csv out.csv\n", "job.yaml:2: jobs have no YAML tags");
    must_refuse(SOURCE "[a]: b\n", "job.yaml:2: a key must be text");
    must_refuse("source: {csv: *.csv}\n", "text that starts with *");
    must_refuse(SOURCE "target:\n  csv: -\n", "a lone -");
    must_refuse(SOURCE TARGET "steps: [set: {a: math.max(1, 2)}]\n",
                "3: inside { } a comma ends a value, here after \"math.max(1\"");
    must_refuse("\"id\",\"name\"\n", "`weir load` takes a file of data");
    must_refuse("source: *nothing\n", "the alias *nothing has no anchor");
    must_refuse("# only a comment\n", "the job is empty");
    must_refuse("```yaml\n" SOURCE TARGET "```\n", "remove any ``` lines");
    must_refuse("source:\xc2\xa0\n  csv: in.csv\n" TARGET, "no-break spaces");
    must_refuse(SOURCE TARGET "steps:\n- select:\xc2\xa0name\n", "no-break space");
    must_refuse("- a\n", "must be a map");
}

Test(yaml, cycles_bombs_and_depth_are_refused)
{
    char *bomb = "x-0: &a0 [x, x]\n", *deep = "x", *stacked = "x-0: &a0 x\n";

    for (int i = 1; i < 60; i++)
        bomb = test_format("%sx-%d: &a%d [*a%d, *a%d]\n", bomb, i, i, i - 1, i - 1);
    for (int i = 1; i < 300; i++) {
        deep = test_format("[%s]", deep);
        stacked = test_format("%sx-%d: &a%d [*a%d]\n", stacked, i, i, i - 1);
    }
    must_refuse("steps: &loop [{steps: *loop}]\n", "inside its own anchor");
    must_refuse(bomb, "--max-job-size");
    must_refuse(test_format("x-deep: %s\n", deep), "256 levels");
    must_refuse(stacked, "256 levels");
}

Test(yaml, an_endless_file_is_refused_at_the_size_limit)
{
    weir_job *job = weir_job_create();

    cr_assert_eq(weir_job_read_file(job, "/dev/zero"), WEIR_INVALID);
    test_assert_contains(weir_job_error(job)->message, "16777216 bytes");
    weir_job_destroy(job);
}

Test(yaml, aliases_and_merge_keys_are_expanded)
{
    must_run("x-both: &both {delimiter: ';', path: ignored.csv}\n"
             "x-step: &step {set: {id: r.id .. '0'}}\n" SOURCE "steps: [*step, *step]\n"
             "target: {csv: {<<: *both, path: out.csv}}\n",
             NULL);
    assert_file("out.csv", "id;name\n100;ann\n200;bob\n300;cy\n");
}

Test(yaml, editors_marks_and_line_ends_change_nothing)
{
    static const char plain[] = SOURCE TARGET;
    char wide[2 * sizeof plain] = "\xff\xfe";

    must_run("\xef\xbb\xbf---\r\nsource:\r\n  csv: in.csv\r\nsteps:\r\n\r\ntarget:\r\n"
             "  csv: out.csv  \r\n---\r\n",
             NULL);
    assert_file("out.csv", INPUT);

    for (size_t i = 0; i + 1 < sizeof plain; i++)
        wide[2 + 2 * i] = plain[i];
    weir_job *job = weir_job_create();
    weir_job_read_file(job, test_write_bytes("wide.yaml", wide, sizeof wide));
    cr_assert_eq(run_job(job, NULL).counts.written, 3);
    weir_job_destroy(job);
}

Test(yaml, what_is_printed_reads_back_the_same)
{
    static const char *const texts[] = {"a: b", "#",  " x ", "\t", "*",      "a\nb\n", "\n",
                                        "'\"",  "<<", "é",   "-",  "[a], b", "\x01",   "\r"};

    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        weir_job *job = weir_job_create();
        weir_buffer yaml = {0};
        weir_job_add(job, "params", "text", texts[i], NULL);
        weir_job_add(job, "sources", "csv", "in.csv", NULL);
        weir_job_add(job, "steps", "set/name", "params.text", NULL);
        weir_job_add(job, "targets", "csv", "out.csv", NULL);
        cr_assert_eq(run_job(job, NULL).status, WEIR_OK);
        const char *direct = test_read("out.csv", NULL);

        cr_assert_eq(weir_job_print(job, &yaml, NULL), WEIR_OK);
        must_run(test_format("%.*s", (int)yaml.size, yaml.data), NULL);
        assert_file("out.csv", direct);
        weir_buffer_free(&yaml);
        weir_job_destroy(job);
    }
}
