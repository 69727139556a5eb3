#include "jobs.h"

TestSuite(check, .timeout = 60);

static void assert_rejects(const char *input, const char *rules, const char *reason)
{
    test_result result = run_steps(input, test_format("- check: %s" WITH_REJECTS, rules));

    cr_assert_eq(result.status, 0, "%s", result.err);
    assert_counts(3, 0, 2, 0, 1);
    test_assert_contains(test_read("rejects.jsonl", NULL), reason);
}

Test(check, each_rule_rejects_only_what_breaks_it)
{
    assert_rejects("a,b\n1,x\n\" \",x\n2,\n", "{required: a}", "is required");
    assert_rejects("{\"a\":0}\n{\"b\":1}\n{\"a\":false}\n", "{required: a}", "is required");
    assert_rejects("a,b\n123,x\n,x\n1234,x\n", "{pattern: {a: '\\d{3}|x'}}", "does not match");
    assert_rejects("a,b\n9,x\n10.0,x\n10.01,x\n", "{range: {a: [9, 10]}}", "is above 10");
    assert_rejects("a,b\n9,x\n,x\nten,x\n", "{range: {a: {min: 0}}}", "is not a number");
    assert_rejects("a,b\n2024-01-01,x\n2023-12-31,x\n2025-01-01T10:00:00,x\n",
                   "{range: {a: {min: 2024-01-01}}}", "is below 2024-01-01");
    assert_rejects("a,b\n7,x\n007,x\nx,x\n", "{one_of: {a: [7, x]}}", "is not one of 7, x");
    assert_rejects("{\"a\":7.0}\n{\"a\":2}\n{\"a\":3}\n", "{one_of: {a: [x, 7, 2.0]}}", "3");
    assert_rejects("a,b\n1,1\n2,3\n4,4\n", "r.a == r.b", "r.a == r.b does not hold");
    assert_rejects("a,b\n1,1\n2,2\n4,4\n", "{expression: [r.a == r.b, r.a ~= '4']}", "r.a ~= '4'");
}

Test(check, mistakes)
{
    assert_refused(run_steps("age,b\n1,2\n", "- check: {required: aeg}"), "nearest is \"age\"");
    assert_refused(run_steps("a,b\n1,2\n", "- check: {pattern: {a: '('}}"), "bad pattern");
    assert_refused(run_steps("a,b\n1,2\n", "- check: {range: {a: [x, 2]}}"), "must be numbers");
    assert_refused(run_steps("a,b\n1,2\n", "- check: {range: {a: 5}}"), "a range is");
    assert_refused(run_steps("a,b\n1,2\n", "- check: {one_of: [a]}"), "say which column");
    assert_refused(run_steps("a,b\n1,2\n", "- check: {}"), "needs a rule");
}
