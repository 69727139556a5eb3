#include "command.h"

TestSuite(help, .timeout = 60);

Test(help, it_comes_from_the_tables)
{
    test_assert_contains(expect(0, "weir --help").out, "  explode ");
    test_assert_contains(expect(0, "weir help csv").out, "csv (target)");
    test_assert_contains(expect(0, "weir help csv").out, "decimal_mark:");
    test_assert_contains(expect(0, "weir help job").out, "(default: 64MiB)");
    test_assert_contains(expect(0, "weir load -h").out, "--print-job");
    test_assert_contains(expect(0, "weir help check").out, "weir check JOB");
    test_assert_contains(expect(0, "weir help check").out, "check (step)");
    assert_says(2, "weir help fliter", "the nearest is");
    cr_assert_eq(strncmp(expect(0, "weir --version").out, "weir 0.", 7), 0);
    assert_says(1, "weir help > /dev/full", "No space");
}

Test(help, manual_pages_and_schema)
{
    test_assert_contains(expect(0, "weir help --format man").out, "\\fB\\-\\-dry\\-run\\fR");
    test_assert_contains(expect(0, "weir help --format job-man").out, ".SS \"lookup (step)");
    test_assert_contains(expect(0, "weir help --format schema --output s.json && "
                                   "weir load s.json - --to jsonl --records-at /")
                             .out,
                         "\"decimal_mark\":{\"description\"");
}

static const char *completed(const char *words, int at)
{
    test_write("try", test_format("source ./weir.bash; COMP_WORDS=(%s); COMP_CWORD=%d; _weir; "
                                  "echo \"${COMPREPLY[*]}\"",
                                  words, at));
    return expect(0, "weir help --format bash > weir.bash && bash try").out;
}

Test(help, bash_completes_commands_flags_and_values)
{
    cr_assert_str_eq(completed("weir gr", 1), "graph\n");
    cr_assert_str_eq(completed("weir load a --enc", 3), "--encoding\n");
    cr_assert_str_eq(completed("weir graph --format m", 3), "mermaid\n");
    cr_assert_str_eq(completed("weir load --mode = u", 4), "upsert\n");
    cr_assert_str_eq(completed("weir help expl", 2), "explode\n");
    cr_assert_str_eq(completed("weir run jo", 2), "\n");
}
