/* Wherever the cuts fall, the ranks read each record once, with its true line. */
#include "ranks.h"

TestSuite(input, .timeout = 120);

/* Rejects show each record's file, line and text. */
#define SHOWING_LINES(source)                                                                 \
    source "\nsteps: [{check: {pattern: {a: '^[^x]*$'}}}]\ntarget: {csv: out.csv}\nrejects: " \
           "rejects.jsonl\n"

static const char *pick(test_random *random, const char *const *choices, size_t count)
{
    return choices[test_random_below(random, count)];
}

#define PICK(random, ...)                            \
    pick(random, (const char *const[]){__VA_ARGS__}, \
         sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

static const char *awkward_field(test_random *random, const char *delimiter)
{
    const char *inside = "";

    if (test_random_below(random, 2) == 0)
        return PICK(random, "1", "x", "", "5\" x", "a\"\"b", "it\"s");
    for (uint64_t left = test_random_below(random, 8); left > 0; left--)
        inside = test_format("%s%s", inside,
                             PICK(random, "\n", "\n", "\r\n", "\r", "\"\"", "x", "7", delimiter));
    return test_format("\"%s\"%s", inside, PICK(random, "", "", "", "", "", "z\""));
}

static const char *awkward_csv(test_random *random, const char *delimiter)
{
    const char *text = test_format("%sa%s\"b\nc\"\n", PICK(random, "", "\xEF\xBB\xBF"), delimiter);

    for (uint64_t left = test_random_below(random, 25); left > 0; left--)
        text = test_format("%s%s%s%s%s", text, awkward_field(random, delimiter), delimiter,
                           awkward_field(random, delimiter),
                           PICK(random, "\n", "\n", "\r\n", "\r", "\n\n", "\r\r"));
    return test_format("%s%s", text, PICK(random, "", "", "x,last"));
}

Test(input, csv_with_stray_quotes_and_quoted_line_breaks)
{
    test_random random = {8};

    for (int i = 0; i < 40; i++) {
        const char *delimiter = PICK(&random, ",", ",", "||");
        test_write("in.csv", awkward_csv(&random, delimiter));
        assert_as_one_machine(
            test_format(SHOWING_LINES("source: {csv: {path: in.csv, delimiter: '%s', "
                                      "header_row: 1, as_is: true}}"),
                        delimiter),
            "out.csv", 2 + test_random_below(&random, MAX_RANKS - 1));
    }
}

Test(input, a_field_that_spans_several_shares)
{
    cr_assert_eq(
        test_shell("{ echo a,b; echo x,0; echo '1,\"'; seq 150000 | sed 's/$/,x/'; echo '\"'; "
                   "echo x,2; echo 3,3; } > in.csv")
            .status,
        0);
    assert_as_one_machine(SHOWING_LINES("source: {csv: in.csv}"), "out.csv", 5);
}

Test(input, a_quote_that_never_closes_is_named_by_its_line)
{
    test_write("in.csv", "a,b\n1,2\n3,4\n5,6\n7,\"never\n1,1\n2,2\n3,3\n4,4\n5,5\n");
    outcome result = run_ranks("source: {csv: in.csv}\ntarget: {csv: out.csv}", 6);
    test_assert_contains(result.message, "in.csv:5: a quote opens and never closes");
}

Test(input, titles_skip_and_until)
{
    test_write("in.csv", "Report \"one\n\na,b\n1,2\nx,3\n4,5\nx,6\nTotal,9\nx,7\nx,8\nx,9\n");
    assert_as_one_machine(SHOWING_LINES("source: {csv: in.csv}"), "out.csv", 9);
    assert_as_one_machine(SHOWING_LINES("source: {csv: {path: in.csv, skip: 2}}"), "out.csv", 9);
    assert_as_one_machine(SHOWING_LINES("source: {csv: {path: in.csv, until: ^Total}}"), "out.csv",
                          9);
}

Test(input, several_files_and_sources_of_which_some_cannot_be_cut)
{
    cr_assert_eq(
        test_shell("rows() { echo a,b; seq $1 $2 | sed 's/.*/&,é/; 0~7s/^/x/'; }; "
                   "rows 1 90 > 1.csv; : > 2.csv; rows 91 900 | gzip > 3.csv; rows 1 0 > 4.csv; "
                   "rows 901 999 > 5.csv; rows 1 70 | iconv -t utf-16 > wide.txt; "
                   "seq 80 | sed 's/.*/{\"a\":\"&\",\"k&\":1}/; 0~9s/:\"/:\"x/' > l.jsonl; "
                   "{ echo '['; sed 's/$/,/' l.jsonl; echo '{\"a\":\"x\"}]'; } > array.jsonl")
            .status,
        0);
    for (size_t ranks = 2; ranks < MAX_RANKS; ranks += 3)
        assert_as_one_machine(
            SHOWING_LINES("sources:\n- csv: '?.csv'\n- csv: {path: wide.txt, encoding: utf-16}\n"
                          "- jsonl: [l.jsonl, array.jsonl]\n"
                          "- script: 'function read(self) self:emit({a = \"made\"}) end'"),
            "out.csv", ranks);
}

Test(input, logs)
{
    test_write("in.log", "one 1\r\nx 2\n\nno\nx 5\nsix\r 6\nx 7");
    for (size_t ranks = 2; ranks < 9; ranks += 2)
        assert_as_one_machine(
            SHOWING_LINES("source: {lines: {path: in.log, pattern: '(?<a>.*) (?<n>\\d)'}}"),
            "out.csv", ranks);
}

Test(input, is_shared_evenly)
{
    cr_assert_eq(test_shell("{ echo a; seq 1001 4000; } > in.csv").status, 0);
    cr_assert_eq(run_ranks("source: {csv: in.csv}\ntarget: {jsonl: out.jsonl}", 3).status, WEIR_OK);
    cr_assert_str_eq(test_shell("wc -l out.part-* | awk '$1 >= 999 && $1 <= 1001' | wc -l").out,
                     "3\n");
}

Test(input, a_limit_takes_the_first_records)
{
    test_write("in.csv", "a\n1\n2\n3\n4\n5\n6\n");
    outcome result = run_trial("source: {csv: in.csv}\ntarget: {csv: out.csv}", 3,
                               (trial){.options = {.limited = true, .limit = 4}});
    cr_assert_eq(result.status, WEIR_OK, "%s", result.message);
    cr_assert_str_eq(joined("out.csv"), "a\n1\n2\n3\n4\n");
}
