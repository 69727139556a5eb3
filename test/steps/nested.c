/* Flattening, and paths wherever a column is named. */
#include "jobs.h"

TestSuite(nested, .timeout = 60);

#define PEOPLE                                                                    \
    "{'id':1,'at':{'city':'K\\u00f6ln','zip':'01','geo':{'lat':1.50}},'n':[1]}\n" \
    "{'id':2,'at':{'zip':'2','city':'Bonn'}}\n"

static test_result run(const char *input, const char *steps)
{
    return run_steps(quoted(input), steps);
}

Test(nested, flatten_keeps_order_digits_and_what_has_no_members)
{
    const char *flat = "{'id':1,'at.city':'Köln','at.zip':'01','at.geo.lat':1.50,'n':[1]}\n"
                       "{'id':2,'at.zip':'2','at.city':'Bonn'}\n";

    assert_output(run(PEOPLE, "- flatten: {}"), flat);
    assert_output(run(PEOPLE, "- flatten: true"), flat);
    assert_output(test_weir("load", "in.jsonl", "-", "--to", "jsonl", "--flatten"), flat);
    assert_output(run("{'a':{},'b':null,'c':{'d':{},'':[{}]}}\n", "- flatten: {}"),
                  "{'a':{},'b':null,'c.d':{},'c.':[{}]}\n");
    assert_output(
        run("{'a':{'b':{'c':1}},'d':{'e':2}}\n", "- flatten: {columns: a, separator: _, depth: 1}"),
        "{'a_b':{'c':1},'d':{'e':2}}\n");
    assert_output(run("{'a':{'b':{'c':1},'d':2}}\n", "- flatten: a.b"),
                  "{'a':{'d':2},'a.b.c':1}\n");
    assert_output(run("{'a':null}\n{'a':{},'b':null}\n", "- flatten: a"), "{}\n{'b':null}\n");
    assert_refused(run("a\n1\n", "- flatten: {separator: ''}"), "separator is empty");
    assert_refused(run("a\n1\n", "- flatten: {}\n- select: b"), "no column \"b\"");
}

Test(nested, names_that_collide_lose_no_value)
{
    assert_output(
        run("{'a':{'b':1,'b':2,'c':{'d':3},'c.d':4},'a.b':5,'a.b_2':6}\n", "- flatten: {}"),
        "{'a.b_3':1,'a.b_4':2,'a.c.d':3,'a.c.d_2':4,'a.b':5,'a.b_2':6}\n");
    test_assert_contains(statistics(), "keptwith_2");
}

Test(nested, flatten_rejects_what_passes_a_limit)
{
    assert_failed(run("{'a':{'b':1,'c':2,'d':3}}\n", "- flatten: {}\nmax_columns: 2"),
                  "max_columns raises");
    assert_failed(run("{'a':{'\\u0000':1}}\n", "- flatten: {}"), "a column's name cannot");
    assert_failed(
        run(test_format("{'%0900d':{'a':1,'b':2,'c':3}}\n", 0), "- flatten: {}\nmax_record: 2000"),
        "max_record raises");
}

Test(nested, a_flattened_string_stays_text_in_a_table)
{
    test_write("in.jsonl", quoted("{'a':{'s':'12','n':12,'d':'31.01.2024','e':''}}\n"));
    assert_output(test_shell("weir load in.jsonl a.db --flatten --type a.d=date:%d.%m.%Y && "
                             "weir load a.db - --to jsonl --query 'SELECT * FROM \"in\"'"),
                  "{'a.s':'12','a.n':12,'a.d':'2024-01-31','a.e':''}\n");
}

Test(nested, a_path_is_selected_renamed_dropped_and_converted)
{
    assert_output(run(PEOPLE, "- select: [at.city, {lat: at.geo.lat}, at.no]"),
                  "{'at.city':'Köln','lat':1.50}\n{'at.city':'Bonn'}\n");
    assert_output(run("{'a':{'b':1}}\n{'a':null}\n{'a':3}\n", "- select: [a, a.b]"),
                  "{'a':{'b':1},'a.b':1}\n{'a':null,'a.b':null}\n{'a':3}\n");
    assert_output(run(PEOPLE, "- drop: [n, at.geo.lat, at.zip]\n- rename: {city: at.city}"),
                  "{'id':1,'at':{'geo':{}},'city':'Köln'}\n{'id':2,'at':{},'city':'Bonn'}\n");
    assert_output(run("{'a':{'b':'07','c':1}}\n{'a':null}\n", "- types: {a.b: integer}"),
                  "{'a':{'b':7,'c':1}}\n{'a':null}\n");
    assert_failed(run(PEOPLE, "- types: {at.city: integer}"), "column \"at.city\"");
    assert_output(run("{'a':{'s':1,'t':0,'s':2}}\n", "- drop: a.s"), "{'a':{'t':0}}\n");
}

Test(nested, a_name_with_a_dot_wins)
{
    assert_output(run("{'a':{'b':1},'a.b':2}\n", "- select: a.b"), "{'a.b':2}\n");
    assert_output(run("{'a':{'b':1},'a.b':2}\n", "- drop: a.b"), "{'a':{'b':1}}\n");
    assert_output(run("{'a':{'b':{'c':1},'b.c':2}}\n{'a.b':{'c':3}}\n", "- select: a.b.c"),
                  "{'a.b.c':2}\n{'a.b.c':3}\n");
}

Test(nested, a_path_is_checked_keyed_and_computed_with)
{
    const char *sales = "{'o':{'k':'a','n':1}}\n{'o':{'k':'b','n':2}}\n{'o':{'n':3,'k':'a'}}\n";

    assert_output(run(sales, "- aggregate: {key: o.k, sum: {n: o.n}}"),
                  "{'o.k':'a','n':4}\n{'o.k':'b','n':2}\n");
    assert_output(run(sales, "- unique: o.k\n- select: o.n"), "{'o.n':1}\n{'o.n':2}\n");
    assert_failed(run(sales, "- check: {range: {o.n: [1, 2]}}"), "in.jsonl:3");
    assert_output(run(sales, "- filter: r['o.n'] > 1\n- set: {k: \"return r['o.k']\"}\n- drop: o"),
                  "{'k':'b'}\n{'k':'a'}\n");
    assert_output(run_job("source: {jsonl: in.jsonl}\ntarget: {jsonl: 'by/{o.k}.jsonl'}"), "");
    cr_expect_str_eq(test_read("by/b.jsonl", NULL), quoted("{'o':{'k':'b','n':2}}\n"));
}

Test(nested, a_lookup_takes_paths_on_both_sides)
{
    test_write("people.jsonl", quoted(PEOPLE));
    test_write("in.jsonl", quoted("{'to':{'zip':'01'}}\n"));
    assert_output(run_job("source: {jsonl: people.jsonl}\n"
                          "target: {memory: {name: people, key: at.zip}}\n---\n"
                          "source: {jsonl: in.jsonl}\ntarget: {jsonl: '-'}\n"
                          "steps: [lookup: {from: people, key: to.zip, take: {city: at.city}}]"),
                  "{'to':{'zip':'01'},'city':'Köln'}\n");
}

Test(nested, a_path_leads_into_a_json_column_of_a_table)
{
    const char *csv = "id,doc\n1,\"{ \"\"a\"\" : [1, 2] , \"\"b\"\" : 3 }\"\n";

    assert_refused(run(csv, "- select: doc.b"), "give it the type json");
    assert_output(run(csv, "- types: {doc: json}\n- select: [id, doc.b]"),
                  "{'id':'1','doc.b':3}\n");
    assert_output(run(csv, "- types: {doc: json}\n- explode: doc.a\n- drop: id"),
                  "{'doc':{'b':3},'doc.a':1}\n{'doc':{'b':3},'doc.a':2}\n");
    assert_output(run(csv, "- types: {doc: json}\n- flatten: {}"),
                  "{'id':'1','doc.a':[1,2],'doc.b':3}\n");
}

Test(nested, explode_makes_columns_of_objects)
{
    const char *orders = "{'l':[{'a':1,'b':{'c':2}},{'d':3},4],'o':{'p':1}}\n{'l':[],'o':2}\n";

    assert_output(run(orders, "- explode: {column: l, flatten: true}"),
                  "{'l.a':1,'l.b.c':2,'o':{'p':1}}\n{'l.d':3,'o':{'p':1}}\n{'l':4,'o':{'p':1}}\n"
                  "{'o':2}\n");
    assert_output(run(orders, "- explode: l\n- select: l.d"), "{}\n{'l.d':3}\n{}\n{'l.d':null}\n");
    assert_output(run("{'o':{'l':[{'a':1},{'a':2}]}}\n",
                      "- explode: {column: o.l, into: x, flatten: true}\n- drop: o"),
                  "{'x.a':1}\n{'x.a':2}\n");
}
