#include "command.h"

TestSuite(run, .init = write_people, .timeout = 60);

#define JOB                                        \
    "params: {out: out.csv}\n"                     \
    "source: {csv: people.csv}\n"                  \
    "steps:\n"                                     \
    "  - label: '<b>\"x\" & \\n'\n"                \
    "    allow: r.id < '2'\n"                      \
    "    steps: [{set: {name: upper(r.name)}}]\n"  \
    "  - {label: off, drop: id, enabled: false}\n" \
    "target: {csv: '${out}'}\n"

Test(run, check_and_graph_write_nothing_and_run_replaces)
{
    test_write("job.yaml", JOB);
    assert_prints("weir check job.yaml && weir graph job.yaml > /dev/null && ls",
                  "job.yaml\npeople.csv\n");
    test_write("a=b.csv", "old");
    assert_says(0, "weir run - --set out=a=b.csv < job.yaml", "2 read, 2 written in ");
    assert_prints("cat a=b.csv", "id,name\n1,ANN\n2,bob\n");
    assert_says(2, "weir check job.yaml --set otu=x", "the nearest is");
    assert_says(2, "weir run absent.yaml", "cannot read the job file absent.yaml");
    assert_says(2, "weir run job.yaml --max-job-size 10", "--max-job-size");
}

Test(run, check_needs_no_input_and_leaves_standard_input_alone)
{
    test_write("job.yaml", "sources: [{csv: absent.csv}, {csv: '-'}]\ntarget: {csv: out.csv}\n");
    assert_prints("echo a,b | (weir check job.yaml && cat)", "a,b\n");
    assert_says(0, "weir check job.yaml", "absent.csv is not there");
}

Test(run, the_summary_tells_documents_apart)
{
    test_write("job.yaml", JOB "---\nsource: {csv: out.csv}\ntarget: {csv: '-'}\n");
    assert_says(0, "weir run job.yaml",
                "document 1, out.csv: 2 written\n  document 2, standard output: 2 written");
}

Test(run, labels_stay_text_in_every_drawing)
{
    test_write("job.yaml", JOB);
    assert_prints("weir graph job.yaml", "source csv: people.csv\n"
                                         "  - <b>\"x\" & \\n  [if r.id < '2']\n"
                                         "    - set: name\n"
                                         "  - off (drop): id  [disabled]\n"
                                         "target csv: out.csv\n");
    test_assert_contains(expect(0, "weir graph job.yaml --format dot").out,
                         "label=\"<b>\\\"x\\\" &amp; \\\\n\\nif r.id < '2'\";");
    const char *mermaid = expect(0, "weir graph job.yaml --format mermaid").out;
    test_assert_contains(mermaid, "[\"#60;b#62;#34;x#34; #38; #92;n<br>if r.id #60; '2'\"]");
    test_assert_contains(mermaid, "n1 --> n3;\n  n3 --> n4;\n  n4 --> n5;\n");
}

Test(run, stages_are_named_after_the_step_or_target_that_they_work_for)
{
    test_write("in.csv", "n\n2\n1\n");
    test_write("job.yaml", "source: {csv: in.csv}\n"
                           "steps:\n"
                           "  - script: {key: n, code: 'function each(self, r) return r end'}\n"
                           "target:\n"
                           "  - {jsonl: a.jsonl, label: plain}\n"
                           "  - {jsonl: b.jsonl, label: sorted, steps: [sort: n]}\n");
    test_assert_contains(expect(0, "weir run job.yaml --stats s.json").err, "2 read, 2 written");

    static const char *const paths[] = {"\"script (keys)\"", "\"plain (collect)\"",
                                        "\"sorted (collect)\"", "\"sorted/sort (finish)\"",
                                        "\"sorted/sort (results)\""};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        test_assert_contains(test_read("s.json", NULL), paths[i]);
}

Test(run, statistics_and_trace_are_json_and_the_report_keeps_text_as_text)
{
    test_write("job.yaml", JOB "rejects: r.jsonl\n");
    test_write("people.csv", PEOPLE "<script>alert(1)</script>\n");
    expect(0, "weir run job.yaml --stats s.json --trace t.json --report r.html");
    test_assert_contains(test_read("t.json", NULL), "\"csv (read)\"");
    cr_assert_null(strstr(test_read("t.json", NULL), "(job)"));
    assert_prints("weir load s.json - --to csv --records-at targets | cut -d, -f1,4-",
                  "label,kept,written,rejected\ncsv,true,2,0\n");
    assert_prints("weir load s.json - --to csv --records-at segments | grep ,set, | cut -d, -f6,7",
                  "1,1\n");
    test_assert_contains(expect(0, "weir load t.json - --to csv --records-at traceEvents").out,
                         "/set");

    test_assert_contains(test_read("s.json", NULL),
                         "\\\\n\", \"document\": 1, \"pass\": 1, \"skipped\": 1}");

    const char *page = test_read("r.html", NULL);
    test_assert_contains(page, "&#60;script&#62;alert(1)");
    test_assert_contains(page, "&#60;b&#62;&#34;x&#34; &#38;");
    cr_assert_null(strstr(page, "<script"));
    cr_assert_null(strstr(page, "src="));
}

Test(run, a_load_that_learns_its_types_has_figures_for_both_passes)
{
    assert_prints("weir load people.csv x.db --stats s.json && "
                  "weir load s.json - --to csv --records-at segments | grep write | cut -d, -f1,4",
                  "sqlite (write),1\nsqlite (write),2\n");
}

Test(run, a_side_file_that_cannot_be_written_costs_no_work)
{
    assert_says(1, "weir load people.csv out.csv --stats people.csv/s.json", "s.json");
    cr_assert_not(test_exists("out.csv"));
}

Test(run, bench_prints_each_setting_and_the_best)
{
    test_write("job.yaml", JOB);
    assert_prints(
        "weir bench job.yaml --threads 1,2 --batch-sizes 5 --repeat 1 | cut -c1-5 | uniq -c"
        " | tr -s ' '",
        " 1 threa\n 2 \n 1 best:\n");
    cr_assert_not(test_exists("out.csv"));
    assert_says(2, "weir bench job.yaml --threads 0", "--threads takes numbers");
}

Test(run, a_slow_step_is_named_as_the_bottleneck)
{
    write_people();
    test_write("job.yaml", "source: {csv: people.csv}\ntarget: {csv: '-'}\nsteps:\n"
                           "  - label: slow\n    script: function each(self, r) "
                           "local t = os.clock() while os.clock() < t + 0.15 do end end\n");
    assert_says(0, "weir run job.yaml", "bottleneck: slow");
}
