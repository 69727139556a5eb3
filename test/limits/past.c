/* Input with no end meets a limit, which is named, before it meets the cap on memory. */
#include "capped.h"

TestSuite(past, .timeout = 300);

#define ENDLESS(text) "yes '" text "' | tr -d '\\n'"
#define LOAD(format) " | weir load - out.csv --from " format

Test(past, the_size_of_a_record)
{
    expect_refusal(400, "(printf 'a,b\\n1,\"'; yes)" LOAD("csv"), "max_record");
    expect_refusal(400, "cat /dev/zero | tr '\\0' a" LOAD("csv"), "max_record");
    expect_refusal(400, "(printf '{\"a\":\"'; " ENDLESS("long text") ")" LOAD("jsonl"),
                   "max_record");
    expect_refusal(400, "(printf '[{\"a\":['; yes 1234567,)" LOAD("json"), "max_record");
    expect_refusal(400, ENDLESS("long text") LOAD("lines"), "max_record");
    expect_refusal(400, "yes" LOAD("document"), "max_record");
}

Test(past, the_number_of_columns)
{
    expect_refusal(400, "head -c 20000000 /dev/zero | tr '\\0' , | sed s/^/a/" LOAD("csv"),
                   "max_columns");
    expect_refusal(200, "seq -f '\"%g\":1' -s, 99999 | sed 's/.*/{&}/'" LOAD("jsonl"),
                   "max_columns");
    expect_refusal(200, "seq -f '{\"%g\":1}' 99999" LOAD("jsonl"), "max_columns");
}

Test(past, the_depth_of_a_value)
{
    const char *deep = "yes '{\"a\":[' | head -n 200000 | tr -d '\\n'; echo 1; "
                       "yes ']}' | head -n 200000";

    cr_assert_eq(test_shell(test_format("(%s) | tr -d '\\n' >deep", deep)).status, 0);
    expect_refusal(200, "cat deep" LOAD("jsonl"), "max_depth");
    expect_refusal(200, "(echo [; cat deep; echo ])" LOAD("json"), "max_depth");
}

Test(past, the_size_of_a_job_file)
{
    const char *bomb = "x-0: &a0 [text, text]\n";

    for (int i = 1; i < 40; i++)
        bomb = test_format("%sx-%d: &a%d [*a%d, *a%d]\n", bomb, i, i, i - 1, i - 1);
    test_write("bomb.yaml", bomb);
    expect_refusal(200, "weir run bomb.yaml", "max-job-size");
    expect_refusal(200, "yes '# comment' | weir run -", "max-job-size");
    expect_refusal(200, "yes [ | head -n 100000 | weir run -", "256");
}

static const char *endless_job(const char *rest)
{
    test_write("job.yaml", test_format("source: {csv: '-'}\nmax_memory: 32MiB\n"
                                       "max_script_memory: 32MiB\n%s",
                                       rest));
    return "seq -f '%0200.0f' 1e15 | sed '1s/.*/n/' | weir run job.yaml";
}

#define INTO_CSV "\ntarget: {csv: out.csv}"

Test(past, the_copies_of_one_record)
{
    static const char *const bodies[] = {
        "while true do self:emit(r) end",
        "for i = 1, 5000 do self:recycle(r) end",
    };

    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++)
        expect_refusal(300,
                       endless_job(test_format(
                           "steps:\n- script: function each(self, r) %s end" INTO_CSV, bodies[i])),
                       "33554432 bytes of memory; raise max_memory");
}

Test(past, the_memory_of_a_script)
{
    static const char *const bodies[] = {
        "all[#all + 1] = r.n",
        "all[#all + 1] = r",
        "local s = r.n while true do s = s .. s end",
        "r.n = ('x'):rep(2^30) return r",
    };

    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++)
        expect_refusal(
            300,
            endless_job(test_format(
                "steps:\n- script: |\n    local all = {} function each(self, r) %s end" INTO_CSV,
                bodies[i])),
            "33554432 bytes of memory; raise max_script_memory");
}
