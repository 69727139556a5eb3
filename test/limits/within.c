/* Just within each limit, a job works in memory that is in step with its size. */
#include "capped.h"

TestSuite(within, .timeout = 300);

static void write_wide(void)
{
    cr_assert_eq(
        test_shell("(seq -f 'Col %g' -s, 32000; seq -s, 32000; seq -s, 2 32001) >in.csv").status,
        0);
}

/* `steps` goes through sh, where `each FORMAT` lists all the columns. */
static const char *wide_job(const char *steps)
{
    return test_format("each() { seq 32000 | sed \"s/.*/$1/\" | paste -sd,; }\n"
                       "weir run - <<END\n"
                       "source: {csv: in.csv}\n"
                       "target: {memory: {name: wide, key: col_1}}\n"
                       "---\n"
                       "source: {csv: in.csv}\n"
                       "target: {csv: '-'}\n"
                       "steps: [%s]\n"
                       "END",
                       steps);
}

Test(within, a_step_may_name_every_column_in_another_spelling)
{
    write_wide();
    expect_output(300,
                  wide_job("types: {$(each 'col_&: integer')}, rename: {$(each 'n&: COL_&')}, "
                           "select: [$(each 'N&')], drop: [$(each 'n&' | cut -d, -f2-31999)]"),
                  "N1,N32000\n1,32000\n2,32001\n");
}

Test(within, a_lookup_may_take_every_column)
{
    write_wide();
    expect_output(300, wide_job("select: col_1, lookup: wide, select: [col_2, col_32000]"),
                  "col_2,col_32000\n2,32000\n3,32001\n");
}

Test(within, a_script_may_add_thousands_of_columns_one_by_one)
{
    test_write("job.yaml", "source: {csv: '-'}\ntarget: {csv: '-'}\nsteps:\n"
                           "- script: |\n"
                           "    function each(self, r)\n"
                           "      for i = 1, 3000 do r['c' .. i] = i end\n"
                           "      self:emit(r) self:emit(r)\n"
                           "    end\n"
                           "- set: {d: r.c3000 + 1, e: r.C2999}\n"
                           "- select: [n, c1, d, e]");
    expect_output(300, "(echo n; yes 7 | head -n 20) | weir run job.yaml | uniq",
                  "n,c1,d,e\n7,1,3001,2999\n");
}

Test(within, a_loose_name_that_fits_two_of_many_columns_is_refused)
{
    cr_assert_eq(test_shell("(seq -s, 99 | sed 's/$/,a b,A B/'; seq -s, 101) >in.csv").status, 0);
    test_write("job.yaml", "source: {csv: in.csv}\nsteps: [select: a_b]\ntarget: {csv: out.csv}");
    expect_refusal(200, "weir run job.yaml", "could be \"a b\" or \"A B\"");
    expect_output(200, "sed 's/a_b/A B/; s,out.csv,/dev/stdout,' job.yaml | weir run -",
                  "A B\n101\n");
}

Test(within, the_size_of_a_record)
{
    expect_output(
        700,
        "(echo a,b; printf 1,; head -c 60M /dev/zero | tr '\\0' x; echo) >in.csv\n"
        "weir load in.csv - --to jsonl | weir load - - --from jsonl --to csv | cmp - in.csv",
        "");
}

Test(within, the_depth_of_a_value)
{
    expect_output(200,
                  "deep=$(printf '[%.0s' $(seq 250))$(printf ']%.0s' $(seq 250))\n"
                  "yes \"{\\\"a\\\":$deep}\" | head -n 1000 >in.jsonl\n"
                  "weir load in.jsonl - --to jsonl | cmp - in.jsonl",
                  "");
}

Test(within, a_step_may_multiply_records)
{
    test_write("job.yaml",
               "source: {csv: '-'}\ntarget: {csv: '-'}\nsteps:\n"
               "- script: function each(self, r) for i = 1, 1000 do self:emit(r) end end");
    expect_output(500, "(echo n; seq 1000) | weir run job.yaml | wc -l", "1000001\n");
}

/* Short records come first, so that blocks have grown large by the time that the table is wide. */
Test(within, each_record_may_have_a_few_of_many_columns)
{
    cr_assert_eq(test_shell("(yes '{\"k0\":1}' | head -n 6000; seq 6000 | "
                            "awk '{ printf \"{\\\"k%d\\\":%d}\\n\", $1 % 1500, $1 }') >in.jsonl")
                     .status,
                 0);
    expect_output(100, "weir load in.jsonl - --to csv | tr -d , | sed -n '$=;$p'", "12001\n6000\n");
    expect_output(100, "cat in.jsonl | weir load - out.db --from jsonl --table t", "");
}

Test(within, a_large_batch_may_fill_slowly)
{
    test_write("job.yaml",
               "source: {csv: '-'}\ntarget: {csv: '-'}\nsteps:\n"
               "- {allow: \"r.n:sub(-5) == '00000'\", batch_size: 100000, set: {n: '0'}}");
    expect_output(200, "(echo n; seq 2000000) | weir run job.yaml | grep -cx 0", "20\n");
}
