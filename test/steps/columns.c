/* filter, set, select, drop and rename. */
#include "jobs.h"

TestSuite(columns, .timeout = 60);

static const char people[] = "id,First Name,city\n1,Ann,Oslo\n2,Bo,Rome\n";

Test(columns, filter_counts_what_it_drops)
{
    assert_output(run_steps(people, "- filter: r.city == 'Rome'"),
                  "{'id':'2','First Name':'Bo','city':'Rome'}\n");
    assert_counts(2, 0, 1, 1, 0);
}

Test(columns, set_replaces_in_place_adds_at_the_end_and_sees_earlier_results)
{
    assert_output(run_steps("a,b\nx,y\n", "- set: {c: r.a .. r.b, a: upper(r.c), d: r.a}"),
                  "{'a':'XY','b':'y','c':'xy','d':'XY'}\n");
    assert_refused(run_steps("a,b\nx,y\n", "- set: {c: r.d, d: r.a}"), "no column \"d\"");
    assert_refused(run_steps("a,b\nx,y\n", "- set: r.a"), "set takes a map");
}

Test(columns, select_orders_renames_and_finds_other_spellings)
{
    assert_output(run_steps(people, "- select: [first_name, {key: id}]"),
                  "{'first_name':'Ann','key':'1'}\n{'first_name':'Bo','key':'2'}\n");
    assert_output(run_steps("{\"a\":1}\n{\"b\":2,\"a\":3}\n", "- select: [b, a]"),
                  "{'a':1}\n{'b':2,'a':3}\n");
    assert_refused(run_steps(people, "- select: [id, citty]"),
                   "job.yaml:4: there is no column \"citty\"; the nearest is \"city\"");
    assert_refused(run_steps(people, "- select: [id, id]"), "named twice");
    assert_refused(run_steps(people, "- select: []"), "at least one");
}

Test(columns, drop_removes_what_a_record_has)
{
    assert_output(run_steps(people, "- drop: [city, first name]"), "{'id':'1'}\n{'id':'2'}\n");
    assert_output(run_steps("{\"a\":1}\n{\"b\":2,\"a\":3}\n", "- drop: b"), "{'a':1}\n{'a':3}\n");
    assert_refused(run_steps(people, "- drop: city\n- filter: r.city"), "job.yaml:5");
}

Test(columns, rename_keeps_places_and_takes_several_spellings)
{
    assert_output(run_steps("a,b\n1,2\n", "- rename: {a: b, b: a}"), "{'b':'1','a':'2'}\n");
    assert_output(run_steps("{\"plz\":1}\n{\"Post Code\":2}\n{\"zip\":3}\n{\"x\":4}\n",
                            "- rename: {zip: [post_code, plz]}"),
                  "{'zip':1}\n{'zip':2}\n{'zip':3}\n{'x':4}\n");
}

Test(columns, rename_joins_sources_that_spell_a_column_differently)
{
    test_write("a.csv", "plz,n\n1,a\n");
    test_write("b.csv", "postcode,n\n2,b\n");
    assert_output(run_job("sources: [{csv: a.csv}, {csv: b.csv}]\n"
                          "steps: [{rename: {zip: [postcode, plz]}}]\ntarget: {csv: '-'}\n"),
                  "zip,n\n1,a\n2,b\n");
}

Test(columns, rename_never_loses_a_column)
{
    assert_refused(run_steps(people, "- rename: {id: city}"), "\"id\" already");
    assert_refused(run_steps(people, "- rename: {x: id, y: id}"), "renamed twice");
    assert_refused(run_steps(people, "- rename: {city: town}"), "{town: city}");
    assert_refused(run_steps(people, "- rename: {town: [citty, place]}"), "nearest is \"city\"");
    assert_failed(run_steps("{\"a\":1,\"b\":2}\n", "- rename: {c: [a, b]}"),
                  "both \"a\" and \"b\"");
    assert_failed(run_steps("{\"a\":1,\"b\":2}\n", "- rename: {b: a}"), "\"b\" already");
}

Test(columns, ever_new_columns_are_reshaped_too)
{
    test_result result = run_job("source:\n  script: |\n    function read(self)\n"
                                 "      for i = 1, 70000 do self:emit{n = i, ['c' .. i] = i} end\n"
                                 "    end\n"
                                 "steps:\n- rename: {m: n}\n- select: m\n- aggregate: {sum: m}\n"
                                 "target: {csv: '-'}\n");
    assert_output(result, "sum_m\n2450035000\n");
}
