#include "formats.h"

TestSuite(lines, .timeout = 60);

static test_result read_lines(const char *text, const char *options)
{
    test_write("in", text);
    return run_source("lines", options, "");
}

Test(lines, takes_each_line_whole)
{
    expect_records(read_lines("a b\r\n\n c", ""), "{'line':'a b'}\n{'line':''}\n{'line':' c'}\n");
    expect_failure(read_lines("a\n\xE9\n", ""), "in:2", "`encoding`");
}

Test(lines, splits_by_named_groups)
{
    const char *pattern = "pattern: '^(?<z>\\w+)(:)(?:(?<a>\\d+)|x(?<a>.))?$'";

    expect_records(read_lines("k:007\n\nk:xé\nk:\n", pattern),
                   "{'z':'k','a':'007'}\n{'z':'k','a':'é'}\n{'z':'k','a':null}\n");
    expect_failure(read_lines("k:1\nk\n", pattern), "in:2", "does not match");
    expect_failure(read_lines("", "pattern: '(a'"), "job.yaml:1", "closing parenthesis");
    expect_failure(read_lines("", "pattern: '(a)'"), "job.yaml:1", "no named group");
    expect_failure(read_lines("", "pattern: a, format: common"), "job.yaml:1", "not both");
}

Test(lines, matches_a_long_line)
{
    char *line = repeated("ab", 20000);

    expect_records(read_lines(line, "pattern: '^(?<all>(a|b)*)$'"),
                   test_format("{'all':'%s'}\n", line));
}

Test(lines, reads_access_logs)
{
    const char *start = "::1 - ann lee [17/May/2015:10:05:03 -0700] ";
    const char *who =
        "{'client':'::1','ident':null,'user':'ann lee','time':'2015-05-17T10:05:03-07:00'";
    char *combined = test_format("%s\"GET /a b HTTP/1.1\" 200 - \"-\" \"x \\\"y\\\"\"\n", start);

    expect_records(read_lines(combined, "format: combined"),
                   test_format("%s,'method':'GET','path':'/a b','protocol':'HTTP/1.1','status':200,"
                               "'bytes':null,'referrer':null,'agent':'x \\\\\\'y\\\\\\''}\n",
                               who));
    expect_failure(read_lines(combined, "format: common"), "in:1", "common log format");
    expect_records(read_lines(test_format("%s\"\\x16\\x03\" 400 5\n", start), "format: common"),
                   test_format("%s,'method':null,'path':'\\\\x16\\\\x03','protocol':null,"
                               "'status':400,'bytes':5}\n",
                               who));
    expect_failure(read_lines("a - - [31/Feb/2015:10:05:03 +0000] \"-\" 400 0", "format: common"),
                   "in:1", "time");
}

Test(lines, reads_a_real_log)
{
    test_result result = run_job(test_format("source: {lines: {path: '%s', format: combined}}\n"
                                             "target: {jsonl: out}\nrejects: bad",
                                             test_shared_path("data/apache-access.log")));

    cr_assert_eq(result.status, 0, "%s", result.err);
    cr_assert_str_eq(test_shell("wc -l < out; grep -c '\"bytes\":null' out; wc -l < bad").out,
                     "9999\n669\n1\n");
    test_assert_contains(test_read("bad", NULL), "\"line\":8899");
}

Test(lines, writes_one_column)
{
    test_write("in.csv", "a,b\n1,x y\n2,\"two\nlines\"\n3,\n");
    expect_failure(run_job("source: {csv: in.csv}\ntarget: {lines: out}"), "job.yaml:2",
                   "`column`");
    expect_failure(run_job("source: {csv: in.csv}\ntarget: {lines: {path: out, column: b}}"),
                   "in.csv:3", "line break");
    expect_records(
        run_job("source: {csv: in.csv}\ntarget: {lines: {path: out, column: b}}\nrejects: bad"),
        "x y\n\n");
}
