#include "jobs.h"

TestSuite(types, .timeout = 60);

static test_result read_with(const char *input, const char *options)
{
    test_write("in.csv", input);
    return run_job(
        test_format("source: {csv: {path: in.csv, %s}}\ntarget: {jsonl: '-'}\n", options));
}

Test(types, converts_each_type_and_takes_empty_as_null)
{
    assert_output(run_steps("i,d,f,b,day\n 12.0 ,4.50,1e3,yes,31.12.2015\n,,,,1.1.2000\n",
                            "- types: {i: integer, d: decimal, f: float, b: boolean,\n"
                            "          day: {type: date, format: '%d.%m.%Y'}}\n"
                            "- set: {f: r.f and r.f + 0.5}"),
                  "{'i':12,'d':4.50,'f':1000.5,'b':true,'day':'2015-12-31'}\n"
                  "{'i':null,'d':null,'f':null,'b':null,'day':'2000-01-01'}\n");
}

Test(types, a_bad_value_is_rejected_by_column_and_value)
{
    assert_failed(read_with("n,m\n1,a\nx,b\n", "types: {n: integer}"),
                  "column \"n\": \"x\" is not an integer");
    assert_output(run_steps("n,m\n1,a\nx,b\n", "- types: {n: integer}" WITH_REJECTS),
                  "{'n':1,'m':'a'}\n");
    assert_counts(2, 0, 1, 0, 1);
    test_assert_contains(test_read("rejects.jsonl", NULL), "\"line\":3");
}

Test(types, marks_and_nulls)
{
    assert_output(
        read_with("n;t;u\n1.234,50;-;1.5\n - ;x;?\n",
                  "decimal_mark: ',', thousands_mark: '.', nulls: '-', types: {n: decimal, "
                  "u: {type: decimal, decimal_mark: '.', nulls: '?'}}"),
        "{'n':1234.50,'t':null,'u':1.5}\n{'n':null,'t':'x','u':null}\n");
}

Test(types, trim_and_origin_columns)
{
    assert_output(read_with("a,b\n x ,y\n\nz, NA\n",
                            "trim: true, nulls: [NA], file_column: f, line_column: l"),
                  "{'a':'x','b':'y','f':'in.csv','l':2}\n{'a':'z','b':null,'f':'in.csv','l':4}\n");
    assert_refused(read_with("a,b\n1,2\n", "line_column: b"), "\"b\" already");
}

Test(types, mistakes)
{
    assert_refused(read_with("n,m\n1,2\n", "types: {n: integr}"), "nearest is \"integer\"");
    assert_refused(read_with("price,m\n1,2\n", "types: {prize: decimal}"), "nearest is \"price\"");
    assert_refused(read_with("n,m\n1,2\n", "types: {n: {type: date, fromat: x}}"), "format");
    assert_refused(read_with("n,m\n1,2\n", "types: [n]"), "types takes a map");
}

static test_result run_on_german(const char *steps)
{
    test_write("in.csv", "n;m\n1.000;x\n2,5;y\n");
    return run_job(
        test_format("source: {csv: {path: in.csv, decimal_mark: ',', thousands_mark: .}}\n"
                    "target: {jsonl: '-'}\nsteps:\n- select: n\n%s\n",
                    steps));
}

Test(types, later_steps_read_numbers_with_the_marks_of_the_source)
{
    assert_output(run_on_german("- types: {n: decimal}"), "{'n':1000}\n{'n':2.5}\n");
    assert_output(run_on_german("- aggregate: {sum: n, max: n}\n- types: {max_n: integer}"),
                  "{'sum_n':1002.5,'max_n':1000}\n");
    assert_failed(run_on_german("- check: {range: {n: [1, 2.5]}}"), "\"1.000\" is above 2.5");
    assert_output(
        run_on_german("- filter: r.n ~= '2,5'\n- types: {n: {type: decimal, decimal_mark: .}}"),
        "{'n':1.000}\n");
}

Test(types, text_that_a_step_made_is_not_read_with_the_marks_of_the_source)
{
    const char *const makers[] = {
        "set: {n: '\"1.125\"'}",
        "set: {m: '\"1.125\"'}\n- select: {n: m}",
        "script: function each(self, r) r.n = '1.125' return r end",
        "script: function each(self, r) r[lower('N')] = '1.125' return r end",
    };

    for (size_t i = 0; i < sizeof makers / sizeof *makers; i++) {
        assert_output(run_on_german(test_format("- %s\n- types: {n: decimal}", makers[i])),
                      "{'n':1.125}\n{'n':1.125}\n");
        assert_output(run_on_german(test_format("- %s\n- check: {range: {n: [1, 2]}}\n"
                                                "- aggregate: {sum: n}",
                                                makers[i])),
                      "{'sum_n':2.250}\n");
    }
}
