#include "advice.h"

TestSuite(json_shapes, .timeout = 120);

static void expect_json(const char *text, const char *flags, const char *records)
{
    test_write("in.json", json(text));
    expect_file_read("in.json", flags, json(records));
}

Test(json_shapes, asks_about_an_array_of_rows)
{
    const char *table = "[['a', 'b\\u00e4', 'a'],\n ['x,]', 1.50, [1, {}]], [null, true, '']]";

    expect_json(table, "--shape table",
                "{'a':'x,]','bä':1.50,'a_2':[1,{}]}\n{'a':null,'bä':true,'a_2':''}\n");
    expect_json("[[1,2],[3]]", "--shape rows", "{'column_1':1,'column_2':2}\n{'column_1':3}\n");
    expect_json(test_format("[['n']%s]", repeated(",[7]", 200000)), "--shape table",
                repeated("{'n':7}\n", 200000));
}

Test(json_shapes, asks_about_an_object_of_records)
{
    const char *keyed = "{'a1': {'n': 1}, 'a\\'2' : {'n': 2, 'key': 'k'}, 'a3': {'n': 3}}";

    expect_json(keyed, "--shape keyed",
                "{'key':'a1','n':1}\n{'key':'a\\'2','n':2,'key_2':'k'}\n{'key':'a3','n':3}\n");
    expect_json("{'a':{'n':1},'b':{'n':2}}", "--records-at /", "{'a':{'n':1},'b':{'n':2}}\n");
    expect_json("{'user':{'id':1},'shop':{'town':'Ulm'}}", "",
                "{'user':{'id':1},'shop':{'town':'Ulm'}}\n");
    expect_json("{'n':1,'my items':[{'a':1}]}", "--records-at '/my items'", "{'a':1}\n");
}

Test(json_shapes, reads_each_page_by_its_own_names)
{
    test_write("in", json("{'v':[['a'],[1]]} {'v':[['b'],[2]]} {'v':[]}"));
    expect_records(run_source("json", "shape: table, records_at: v", ""), "{'a':1}\n{'b':2}\n");
    test_write("in", json("{'v':{'x':{}}}"));
    expect_records(run_source("json", "shape: keyed, records_at: v", ""), "{'key':'x'}\n");
}

Test(json_shapes, rejects_a_record_of_another_shape)
{
    const char *cases[][3] = {
        {"table", "[['a','b'],\n[1]]", "1 items, not 2"},
        {"table", "[['a'],\n{'a':1}]", "not a well-formed array"},
        {"rows", "[[1],\n[1,]]", "not a well-formed array"},
        {"rows", "[[1],\n[nul]]", "not valid JSON"},
        {"keyed", "{'a':{},\n'b':5}", "not a well-formed object"},
        {"keyed", "\n[]", "an object of records"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        test_write("in", json(cases[i][1]));
        expect_failure(run_source("json", test_format("shape: %s", cases[i][0]), ""),
                       "in:2:", cases[i][2]);
    }
    test_write("in", json("[['\\u0000'],[1]]"));
    expect_failure(run_source("json", "shape: table", ""), "in:", "array of names");
}
