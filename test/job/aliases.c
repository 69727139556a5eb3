#include "jobs.h"

TestSuite(aliases, .timeout = 60);

static const char *after(const char *step)
{
    must_run(test_format(SOURCE TARGET "rejects: r.jsonl\nsteps:\n  - %s\n", step), NULL);
    return test_read("out.csv", NULL);
}

Test(aliases, a_check_may_go_by_rule_or_by_column)
{
    static const char *const steps[] = {
        "check: {range: {id: [2, ~]}, one_of: {name: [ann, bob]}}",
        "check: {id: {required: true, min: 2, max: 2}}",
        "check: {column: name, pattern: 'b.*'}",
        "check: [{column: id, min: 2}, {name: {one_of: [ann, bob]}}]",
        "check: [{column: id, range: [2, 3]}, {column: id, range: [1, 2]}]",
    };

    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        cr_assert_str_eq(after(steps[i]), "id,name\n2,bob\n", "%s", steps[i]);
}

Test(aliases, set_may_be_a_list)
{
    cr_assert_str_eq(after("set: [{name: r.id * 2}, {name: r.name + 1}]"),
                     "id,name\n1,3\n2,5\n3,7\n");
}

Test(aliases, an_aggregate_may_name_its_results_first)
{
    cr_assert_str_eq(after("aggregate: {n: {count: '*'}, total: {sum: id}, mid: {mean: id}}"),
                     "n,total,mid\n3,6,2\n");
}

Test(aliases, common_words_stand_for_types)
{
    cr_assert_str_eq(after("types: {id: int, name: string}"), INPUT);
}

Test(aliases, mistakes_are_still_named)
{
    must_refuse(SOURCE TARGET "steps: [check: {patern: {name: x}}]\n", "nearest is \"pattern\"");
    must_refuse(SOURCE TARGET "steps: [check: {nmae: {required: true}}]\n", "nearest is \"name\"");
    must_refuse(SOURCE TARGET "steps: [check: {range: [1, 2]}]\n", "say which column");

    must_refuse(SOURCE TARGET "steps: [aggregate: [key: id, key: name]]\n", "key is given twice");
    must_refuse(SOURCE TARGET "steps: [script: function each(r) end]\n", "first parameter");
}

Test(aliases, a_source_may_be_a_body_and_a_hook_a_nameless_function)
{
    must_run("source: {script: 'for n = 1, 2 do self:emit{n = n} end'}\n" TARGET
             "hooks: {on_write: 'function(self, r) self:count(\"sum\", r.n) end'}\n"
             "validate: sum == 3 and counts.read == 2\n",
             NULL);
    assert_file("out.csv", "n\n1\n2\n");
}

Test(aliases, a_copy_made_with_pairs_keeps_the_order_of_columns)
{
    test_write("in.csv", "z,m\n1,2\n");
    cr_assert_str_eq(after("script: function each(self, r) local c = {} for k, v in pairs(r) do "
                           "c[k] = v end c.a = 3 return c end"),
                     "z,m,a\n1,2,3\n");
}

Test(aliases, a_sum_may_have_any_number_of_terms)
{
    const char *sum = "r.id * 0.5";

    for (int i = 0; i < 300; i++)
        sum = test_format("%s + r.id * 2 - 1", sum);
    cr_assert_str_eq(after(test_format("set: {name: %s}", sum)),
                     "id,name\n1,300.5\n2,901\n3,1501.5\n");
}

Test(aliases, a_date_has_a_short_format_keys_a_table_and_has_the_methods_of_text)
{
    test_write("in.csv", "d\n02.01.2024\n02.01.2024\n03.02.2024\n");
    cr_assert_str_eq(after("types: {d: 'date:%d.%m.%Y'}\n"
                           "  - script: local seen = {} function each(self, r) if not seen[r.d] "
                           "then seen[r.d] = true return {month = r.d:sub(1, 7)} end end"),
                     "month\n2024-01\n2024-02\n");
}
