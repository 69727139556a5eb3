/* Parts and their manifest, refusals, and what is left after a failure. */
#include "ranks.h"

#include <unistd.h>
#include <weir/ranks.h>

static void write_input(void)
{
    cr_assert_eq(test_shell("{ echo n; seq 100 399; } > in.csv").status, 0);
}

TestSuite(output, .init = write_input, .timeout = 120);

#define READ "source: {csv: in.csv}\n"
#define COPY READ "target: {csv: out.csv}\n"

static const char *outputs(void)
{
    return test_shell("ls -A | grep -v -e '^in' -e job.yaml | tr '\\n' ' '").out;
}

Test(output, a_json_array_has_its_commas_whichever_ranks_have_rows)
{
    static const char *const filters[] = {"true", "false", "n < 110", "n > 390",
                                          "n < 110 or n > 300"};

    for (size_t i = 0; i < sizeof filters / sizeof *filters; i++)
        assert_as_one_machine(
            test_format(READ "steps: [{filter: '(function(n) return %s end)(tonumber(r.n))'}]\n"
                             "target: {json: out.json}",
                        filters[i]),
            "out.json", 5);
}

Test(output, compressed_parts_join)
{
    cr_assert_eq(run_ranks(READ "target: {csv: new/out.csv.gz}", 3).status, WEIR_OK);
    cr_assert_eq(test_shell("cat new/out.part-*.csv.gz | gunzip | cmp - in.csv").status, 0);
}

Test(output, nothing_is_left_of_an_earlier_run)
{
    cr_assert_eq(run_ranks(COPY, 4).status, WEIR_OK);
    test_write("out.csv", "old\n");
    cr_assert_eq(run_ranks(COPY, 2).status, WEIR_OK);
    cr_assert_str_eq(outputs(), "out.csv.manifest out.part-00000.csv out.part-00001.csv ");
}

Test(output, mode_create_and_inputs_are_safe)
{
    test_write("out.csv", "old\n");
    cr_assert_neq(run_ranks(READ "target: {csv: {path: out.csv, mode: create}}", 2).status,
                  WEIR_OK);
    cr_assert_neq(run_ranks(READ "target: {csv: in.csv}", 2).status, WEIR_OK);
    cr_assert_str_eq(outputs(), "out.csv ");
    cr_assert(test_exists("in.csv"));
}

Test(output, one_failing_rank_fails_all_and_keeps_the_earlier_run)
{
    cr_assert_eq(run_ranks(COPY, 2).status, WEIR_OK);
    outcome result =
        run_ranks(READ "steps: [{check: {pattern: {n: '(?!350).*'}}}, {aggregate: {key: n}}]\n"
                       "target: {csv: out.csv}",
                  3);
    cr_assert_eq(result.status, WEIR_FAILED);
    test_assert_contains(result.message, "in.csv:252: ");
    test_assert_contains(result.message, "(on rank 2)");
    cr_assert_str_eq(outputs(), "out.csv.manifest out.part-00000.csv out.part-00001.csv ");
    cr_assert_str_eq(joined("out.csv"), test_read("in.csv", NULL));
}

/* Rank 1 is interrupted. Rank 0 would never end by itself, and rank 2 soon waits for both. */
static weir_status interrupt_or_linger(weir_context *context, void *self, weir_record **records,
                                       size_t count)
{
    (void)self, (void)records, (void)count;
    if (weir_rank(context) == 1)
        weir_execution_cancel(*(weir_execution **)weir_context_arg(context));
    while (weir_rank(context) == 0 && !weir_context_stopped(context))
        usleep(1000);
    return WEIR_OK;
}

Test(output, an_interrupted_rank_stops_the_others)
{
    static const weir_step_type step = {{.name = "odd", .ranks = WEIR_RANKS_SHARED},
                                        .process = interrupt_or_linger};
    static const weir_step_type *const steps[] = {&step, NULL};
    static const weir_module module = {WEIR_MODULE_VERSION, .steps = steps};
    outcome result = run_trial(COPY "steps: [odd: {}]", 3, (trial){.module = &module});

    cr_assert_eq(result.status, WEIR_CANCELLED, "%s", result.message);
    test_assert_contains(result.message, "(on rank 1)");
    cr_assert_str_eq(outputs(), "");
}

Test(output, validators_and_hooks_see_the_sums)
{
    outcome result = run_ranks(COPY "validate: written == 300\nhooks:\n"
                                    "  on_start: self:count('starts', 1)\n",
                               3);
    cr_assert_eq(result.status, WEIR_OK, "%s", result.message);
    cr_assert_str_eq(result.statistics, "starts=1\n");

    result = run_ranks(READ "target: {csv: no.csv}\nvalidate: written < 200", 3);
    test_assert_contains(result.message, "written = 300");
    cr_assert_not(test_exists("no.csv.manifest") || test_exists("no.part-00001.csv"));
}

Test(output, the_limit_of_rejects_is_for_all_ranks)
{
    const char *job = COPY "steps: [{check: {pattern: {n: '.(?!50).*'}}}]\n"
                           "rejects: {path: rejects.jsonl, limit: %d}";
    outcome result = run_ranks(test_format(job, 2), 3);

    test_assert_contains(result.message, "the limit of 2 allows: 3 on all ranks");
    cr_assert_str_eq(outputs(), "rejects.jsonl ");
    cr_assert_str_eq(test_shell("wc -l < rejects.jsonl").out, "3\n");
    assert_as_one_machine(test_format(job, 3), "out.csv", 3);
}

Test(output, many_rejects_come_in_order)
{
    cr_assert_eq(test_shell("{ echo n; seq 60000; } > in.csv").status, 0);
    assert_as_one_machine(COPY "steps: [{check: {pattern: {n: '.*000'}}}]\nrejects: rejects.jsonl",
                          "out.csv", 2);
}

static weir_status never_called(weir_context *context, weir_record *record, void *arg)
{
    (void)record, (void)arg;
    return weir_context_fail(context, "work was done");
}

Test(output, what_cannot_be_right_is_refused_before_any_work)
{
    static const char *const cases[][2] = {
        {COPY "steps: [{mine: {}, label: own}]", "own (mine) cannot run across ranks"},
        {COPY "steps: [{script: 'function each() end'}]", "per_rank"},
        {COPY "steps: [{workers: 2, script: {key: n, code: 'function each() end'}}]", "per_rank"},
        {COPY "steps: [{aggregate: {key: n}, allow: 'true'}]", "aggregate cannot run across ranks"},
        {COPY "hooks: {on_write: return}", "on_write cannot run across ranks"},
        {COPY "---\nsource: {csv: out.csv}\ntarget: {csv: b.csv}", "in parts; join them"},
        {READ "target: {csv: in2.csv}\n---\nsource: {csv: ./in2.part-*}\ntarget: {csv: b.csv}",
         "in parts; join them"},
        {READ "target: {sqlite: {path: a.db, table: t}}", "sqlite cannot run across ranks"},
        {READ "target: {sql: {dsn: 'dbi:SQLite:dbname=a.db', queries: SELECT 1}}", "one writer"},
        {READ "target: {csv: '-'}", "must name a regular file"},
        {READ "target: {csv: '{n}.csv'}", "{column}"},
        {READ "target: {csv: {path: a.csv, mode: append}}", "no file to append to"},
        {"source: {csv: '-'}\ntarget: {csv: a.csv}", "standard input"},
        {"source: {csv: {path: in.csv, grows: true}}\ntarget: {csv: a.csv}", "grows"},
    };

    test_write("in2.part-00000.csv", "n\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        outcome result =
            run_trial(test_format(READ "target: {csv: first.csv}\n---\n%s", cases[i][0]), 2,
                      (trial){.step = never_called});
        cr_assert_eq(result.status, WEIR_INVALID, "%s: %s", cases[i][0], result.message);
        test_assert_contains(result.message, cases[i][1]);
        cr_assert_str_eq(outputs(), "");
    }
}
