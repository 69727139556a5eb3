#include "formats.h"

#include <weir/json.h>

TestSuite(json, .timeout = 120);

static test_result read_as(const char *format, const char *text, const char *options)
{
    test_write("in", json(text));
    return run_source(format, options, "");
}

static void expect_from_both(const char *text, const char *expected)
{
    expect_records(read_as("jsonl", text, ""), expected);
    expect_records(read_as("json", text, ""), expected);
}

Test(json, encodes_as_each_value_would_be)
{
    static const char *const pieces[] = {"a", "b", "c", " ", "é", "\x7f", "\"", "\\", "\n", "\x1f"};
    weir_name names[] = {{"a \"long\" name of a column", 25}, {"", 0}};
    weir_columns columns = {names, 2, 7};
    void *encoder;
    weir_buffer text = {0}, got = {0}, wanted = {0};
    test_random random = {5};

    cr_assert_eq(weir_json_encoder_open(NULL, NULL, &encoder), WEIR_OK);
    for (int round = 0; round < 20000; round++) {
        text.size = got.size = wanted.size = 0;
        uint64_t length = test_random_below(&random, 50), odd = test_random_below(&random, 60);
        for (uint64_t i = 0; i < length; i++)
            weir_buffer_printf(&text, "%s", pieces[test_random_below(&random, i == odd ? 10 : 6)]);
        /* Of just that size, so that a sanitizer sees any read past it. */
        char *exact = strndup(text.size > 0 ? text.data : "", text.size);
        weir_value values[] = {weir_value_text(exact, text.size), weir_value_integer(round)};

        weir_json_encode(encoder, &columns, values, '\n', &got);
        weir_buffer_printf(&wanted, "{\"a \\\"long\\\" name of a column\":");
        weir_value_to_json(&values[0], &wanted);
        weir_buffer_printf(&wanted, ",\"\":%d}\n", round);
        cr_assert(got.size == wanted.size && memcmp(got.data, wanted.data, got.size) == 0);
        free(exact);
    }
    weir_json_encoder_close(NULL, encoder);
    weir_buffer_free(&text);
    weir_buffer_free(&got);
    weir_buffer_free(&wanted);
}

Test(json, writes_an_array_and_every_known_column)
{
    test_write("a.csv", "x\n1\n");
    test_write("b.csv", "y\n2\n");
    test_write("c.csv", "x\n");
    expect_records(run_job("source: {csv: [a.csv, b.csv]}\ntarget: {json: out}"),
                   "[\n{'x':'1','y':null},\n{'x':null,'y':'2'}\n]\n");
    expect_records(run_job("source: {csv: c.csv}\ntarget: {json: out}"), "[\n]\n");
}

Test(json, keeps_every_digit)
{
    const char *numbers = "{'a':12345678901234567890123,'b':1e5,'c':1.10,'d':-0,'e':1E-400,"
                          "'f':9007199254740993,'g':[1.0,1e999,-0.0]}\n";

    expect_from_both(numbers, numbers);
}

Test(json, keeps_nesting_and_keys_that_come_and_go)
{
    expect_from_both("{ 'a' : { 'b' : [ 1 , { 'c' : 'x ] y' } ] } , 'd' : [ ] }\n{}\n"
                     "{'d':null,'e':true,'':false}",
                     "{'a':{'b':[1,{'c':'x ] y'}]},'d':[]}\n{}\n{'d':null,'e':true,'':false}\n");
    expect_from_both("{'\\u00e9\\'':'\\ud83d\\ude00\\n\\/\\\\','b':'\\u0000'}",
                     "{'é\\'':'😀\\n/\\\\','b':'\\u0000'}\n");
    expect_from_both("{'a':1,'a':2,'a_2':3}", "{'a':1,'a_3':2,'a_2':3}\n");
}

Test(json, reads_either_shape_as_either_format)
{
    const char *shapes[] = {
        "{'a':1}\n{'a':2}",
        "\xEF\xBB\xBF\r\n{'a':1}\r\n  \r\n {'a':2} \r\n",
        "{'a':1}\r{'a':2}\r",
        "[{'a':1},{'a':2}]",
        "\n[\n  {\n    'a': 1\n  },\n  {\n    'a': 2\n  }\n]\n",
        "{\n  'a': 1\n}\n{\n  'a': 2\n}\n",
        "[{'a':1}]\n[]\n[{'a':2}]\n",
    };

    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        expect_from_both(shapes[i], "{'a':1}\n{'a':2}\n");
    expect_records(read_as("jsonl", "", ""), "");
    expect_failure(read_as("json", "", ""), "in:1", "empty");
    expect_from_both("[ ]", "");
}

Test(json, names_the_line_and_cause_of_a_fault)
{
    const char *cases[][2] = {
        {"{'a':1", "not closed"},
        {"{'a':{'b':1}", "not valid JSON"},
        {"{'a':'x}", "not closed"},
        {"{'a':1,}", "after the last"},
        {"{'a':1}}", "more follows"},
        {"{'a':1}{'a':2}", "more follows"},
        {"{'a' 1}", "out of place"},
        {"{'a':'b':1}", "out of place"},
        {"{a:1}", "out of place"},
        {"{'a':[1,]}", "after the last"},
        {"{'a':[1 2]}", "out of place"},
        {"{'a':[1}}", "out of place"},
        {"{'a':}", "expected a value"},
        {"{'a':NaN}", "write null"},
        {"// a", "comments"},
        {"{'a':truex}", "a value"},
        {"{'a':01}", "number"},
        {"{'a':[1.]}", "number"},
        {"{'a':-}", "number"},
        {"{'a':1e+}", "number"},
        {"{'a':'\\ud83d'}", "surrogate"},
        {"{'a':['\\ude00']}", "surrogate"},
        {"{'\\ud83d\\u0041':1}", "surrogate"},
        {"{'a':'\\q'}", "escape"},
        {"{'a':'\t'}", "control"},
        {"{'a':'\xE9'}", "`encoding`"},
        {"{'\\u0000':1}", "key"},
        {"[1,2]", "an array"},
        {"null", "must be a JSON object"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_failure(read_as("jsonl", test_format("{}\n\n%s\n{}\n", cases[i][0]), ""), "in:3",
                       cases[i][1]);
}

Test(json, goes_on_after_a_broken_line)
{
    test_write("in", json("{'a':1\n{'a':2}\n7\n{'a':4}\n"));
    expect_records(run_source("jsonl", "", "rejects: bad"), "{'a':2}\n{'a':4}\n");
    test_assert_contains(test_read("bad", NULL), json("'raw':'{\\'a\\':1'"));
    test_assert_contains(test_read("bad", NULL), json("'line':3"));
}

Test(json, refuses_a_broken_array)
{
    expect_failure(read_as("json", "[{'a':1},\n{'a':2}", ""), "in:2", "the file ends");
    expect_failure(read_as("json", "[{'a':1},\n{'a':", ""), "in:2", "the file ends");
    expect_failure(read_as("json", "[{'a':1}\n{'a':2}]", ""), "in:2", "expected a comma");
    expect_failure(read_as("json", "[{'a':1},\n]", ""), "in:2", "after the last");
    expect_failure(read_as("json", "[{'a':1}]\n]", ""), "in:2", "expected an array");
    expect_failure(read_as("json", "[{\n'a':'x\n}]", ""), "in:2", "string is not closed");
    expect_failure(read_as("json", "[{\n'a':\n x}]", ""), "in:1", "(line 3)");
}

Test(json, finds_records_inside_an_envelope)
{
    const char *text = "{'items':[0],'meta':{'n':[1,'}']},'d':{'it\\u0065ms':[{'a':1}],'x':null}}";
    const char *paths[] = {"/d/items", "d.items", "'$.d.items[*]'"};

    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        expect_records(read_as("json", text, test_format("records_at: %s", paths[i])), "{'a':1}\n");
    expect_records(read_as("json", "[0,{'a/b':[{}]}]", "records_at: /1/a~1b"), "{}\n");
    expect_records(read_as("json", "{'d':[{}]}", "records_at: /"), "{'d':[{}]}\n");
    expect_failure(read_as("json", text, ""), "in", "`records_at`");
    expect_failure(read_as("json", text, "records_at: d.item"), "no array", "items");
    expect_failure(read_as("json", text, "records_at: meta"), "in:1", "expected an array");
    expect_failure(read_as("json", "{'d':[],\n'x':tru}", "records_at: d"), "in:2", "well-formed");
    expect_failure(read_as("jsonl", "{'d':[]}\n{'error':1}", "records_at: d"), "in", "no array");
}

Test(json, knows_lines_across_blocks)
{
    char *many = repeated(" {\n  'text': 'a \\' ] \\\\',\n  'list': [1, 2]\n },\n", 30000);

    expect_records(
        read_as("json", test_format("[\n%s{}]", many), ""),
        test_format("%s{}\n", repeated("{'text':'a \\' ] \\\\','list':[1,2]}\n", 30000)));
    expect_failure(read_as("json", test_format("[\n%s{'a':x}]", many), ""), "in:120002", "a value");
}

Test(json, refuses_what_is_past_a_limit_by_name)
{
    char *deep = test_format("{'a':%s%s}\n", repeated("[", 300), repeated("]", 300));

    expect_failure(read_as("jsonl", deep, ""), "in:1", "max_depth");
    expect_records(run_source("jsonl", "", "max_depth: 301"), deep);
    expect_failure(read_as("json", repeated("[", 100000), "records_at: /x"), "in:1", "max_depth");

    test_write("in", json(test_format("[{},\n{'a':'%s','b':2}]", repeated("x", 2000))));
    expect_failure(run_source("json", "", "max_record: 1KiB"), "in:2", "max_record");
    expect_failure(run_source("json", "", "max_columns: 1"), "in:2", "max_columns");
}

Test(json, round_trips_a_real_file)
{
    const char *path = test_shared_path("data/nginx-status.jsonl");

    cr_assert_eq(test_weir("load", path, "a.json").status, 0);
    cr_assert_eq(test_weir("load", "a.json", "b.jsonl").status, 0);
    cr_assert_str_eq(test_read("b.jsonl", NULL), test_read(path, NULL));
}
