/* Steps that look at all records give the answer of one machine, in its order. */
#include "ranks.h"

#include <stdatomic.h>

static void write_input(void)
{
    test_random random = {3};
    weir_buffer text = {0};

    weir_buffer_printf(&text, "k,g,v,w\n");
    for (int i = 0; i < 600; i++)
        weir_buffer_printf(
            &text, "%d,%c,%d.%s,%s\n", (int)test_random_below(&random, 5 + (uint64_t)i / 4),
            'a' + (int)test_random_below(&random, 4), (int)test_random_below(&random, 90),
            i % 3 ? "5" : "250", i % 5 ? test_format("w%d", i * 7 % 100) : "");
    test_write("in.csv", text.data);
    weir_buffer_free(&text);
}

TestSuite(steps, .init = write_input, .timeout = 120);

static void try_steps(const char *steps)
{
    for (size_t ranks = 2; ranks <= 8; ranks += 3)
        assert_as_one_machine(
            test_format("source: {csv: in.csv}\nsteps:\n%s\ntarget: {csv: out.csv}\n"
                        "rejects: rejects.jsonl\n",
                        steps),
            "out.csv", ranks);
}

Test(steps, aggregate)
{
    try_steps("- aggregate: {key: [k, g], count: n, sum: v, mean: v, min: [v, w], max: w, first: "
              "w, last: w}");
    try_steps("- types: {v: float}\n- aggregate: {key: w, sum: v, count: {ws: w}}\n- aggregate: "
              "{key: ws, max: sum_v}");
}

Test(steps, aggregate_with_no_key_has_one_result)
{
    try_steps("- filter: r.k == '120'\n- aggregate: {count: n, first: v}");
    try_steps("- filter: 'false'\n- aggregate: {count: n, sum: v}");
}

Test(steps, in_the_steps_of_several_targets)
{
    const char *job = "source: {csv: in.csv}\ntargets:\n"
                      "- {csv: a.csv, label: a, steps: [{aggregate: {key: k, sum: v}}]}\n"
                      "- {csv: b.csv, label: b, allow: r.g ~= 'a', steps: [{unique: w}]}\n"
                      "- {csv: c.csv, label: c, steps: [{aggregate: {key: g, max: v}}]}\n";

    assert_as_one_machine(job, "a.csv", 4);
    assert_as_one_machine(job, "b.csv", 3);
    assert_as_one_machine(job, "c.csv", 2);
}

Test(steps, unique)
{
    try_steps("- unique: k");
    try_steps("- unique: {key: [k, g], duplicates: reject}\n- check: {required: w}");
    try_steps("- {unique: k, allow: r.g == 'a'}\n- unique: [w, g]");
    try_steps("- unique: [k, g]\n- aggregate: {key: k, count: n}\n- unique: n");
}

Test(steps, unique_with_another_keep)
{
    try_steps("- unique: {key: k, keep: last, duplicates: reject}");
    try_steps("- unique: {key: [k, g], keep: {max: v}}\n- unique: {key: w, keep: {min: v}}");
}

/* So small a budget makes the ranks spill, and repeat each exchange many times. */
Test(steps, groups_past_the_budget)
{
    try_steps("- aggregate: {key: [k, v], count_distinct: [w, g], last: w}\nmax_memory: 1KiB");
    try_steps("- aggregate: {count_distinct: v}\nmax_memory: 1KiB");
    try_steps("- unique: {}\nmax_memory: 1KiB");
}

Test(steps, the_steps_before_unique_run_once)
{
    try_steps("- script:\n    per_rank: true\n    code: |\n      function each(self, r)\n"
              "        self:count('seen', 1)\n        if r.k == '3' then self:collect('threes', "
              "r.v) end\n"
              "        return r\n      end\n- unique: k");
}

Test(steps, memory_stores_are_whole_on_every_rank)
{
    for (size_t ranks = 2; ranks <= 5; ranks += 3)
        assert_as_one_machine(
            "source: {csv: in.csv}\n"
            "steps: [{script: 'function each(self, r) self:count(\"stored\", 1) return r end'}]\n"
            "target: {memory: {name: firsts, key: k}}\nrejects: rejects.jsonl\n---\n"
            "sources: [{csv: in.csv}, {memory: firsts}]\n"
            "steps: [{lookup: {from: firsts, key: k, take: {first_v: v}}}]\ntarget: {csv: "
            "out.csv}\n",
            "out.csv", ranks);
}

/* Ranks are threads here, so they share the count: only one of them keeps a record. */
static weir_status keep_the_very_first(weir_context *context, weir_record *record, void *arg)
{
    static atomic_flag taken = ATOMIC_FLAG_INIT;

    (void)context, (void)arg;
    if (atomic_flag_test_and_set(&taken))
        weir_record_drop(record);
    return WEIR_OK;
}

Test(steps, stores_that_differ_between_ranks_fail_the_job)
{
    outcome result = run_trial("source: {csv: in.csv}\nsteps: [mine: {}]\ntarget: {memory: all}", 2,
                               (trial){.step = keep_the_very_first});

    test_assert_contains(result.message, "another number of records");
}
