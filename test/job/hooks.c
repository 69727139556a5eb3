#include "jobs.h"

#include <string.h>

TestSuite(hooks, .timeout = 60);

static const weir_job_options with_stats = {.stats_path = "stats.json"};

#define HOOKS                                      \
    "hooks:\n"                                     \
    "  on_start: self:collect('calls', 'start')\n" \
    "  on_loading: self:count('loading')\n"        \
    "  on_loaded: self:count('loaded')\n"          \
    "  on_write: self:collect('calls', r.name)\n"  \
    "  on_error: self:collect('calls', 'error')\n" \
    "  on_end: self:collect('calls', tostring(ok) .. written)\n"

Test(hooks, lua_hooks_run_in_order_and_validators_see_their_counters)
{
    must_run(SOURCE TARGET HOOKS "validate: [loading == 3, counters.loaded == read]\n",
             &with_stats);
    test_assert_contains(test_read("stats.json", NULL),
                         "\"calls\": [\"start\", \"ann\", \"bob\", \"cy\", \"true3\"]");
}

Test(hooks, one_validator_refuses_every_target_and_statistics_are_still_written)
{
    outcome result =
        run_yaml(SOURCE "targets:\n  - csv: a.csv\n"
                        "  - {csv: b.csv, allow: r.id == '1', validate: written > 1}\n" HOOKS,
                 &with_stats);

    cr_assert_eq(result.status, WEIR_FAILED);
    test_assert_contains(result.message, "job.yaml:4: validate refused the output: written > 1 is "
                                         "false, with written = 1");
    cr_assert_not(test_exists("a.csv") || test_exists("b.csv"));
    const char *stats = test_read("stats.json", NULL);
    test_assert_contains(stats, "\"status\": \"failed\"");
    test_assert_contains(stats, "\"error\", \"false3\"]");
    cr_assert_null(strstr(stats, "\"kept\": true"));
}

Test(hooks, a_failure_says_what_was_kept_before_it)
{
    test_assert_contains(run_yaml(SOURCE TARGET "hooks: {on_end: error('late')}\n", NULL).message,
                         "(the output was already kept)");
    test_assert_contains(
        run_yaml(SOURCE TARGET "---\n" SOURCE TARGET "validate: 'false'\n", NULL).message,
        "(the output up to document 1 was already kept)");
}

Test(hooks, a_missing_input_is_a_failed_run_with_statistics)
{
    cr_assert_neq(run_yaml("source: {csv: absent.csv}\n" TARGET, &with_stats).status, WEIR_INVALID);
    test_assert_contains(test_read("stats.json", NULL), "absent.csv");
}

Test(hooks, a_list_keeps_its_first_entries_and_counts_the_rest)
{
    must_run(SOURCE TARGET HOOKS "max_list: 2\n", &with_stats);
    test_assert_contains(test_read("stats.json", NULL), "\"calls\": [\"start\", \"ann\"]");
    test_assert_contains(test_read("stats.json", NULL), "\"calls\": 5");
}

Test(hooks, a_misspelt_column_or_count_is_refused_before_the_run)
{
    must_refuse(SOURCE TARGET "hooks: {on_write: print(r.nmae)}\n",
                "job.yaml:3: there is no column \"nmae\"; the nearest is \"name\"");
    must_refuse(SOURCE TARGET "validate: writen > 0\n", "job.yaml:3: unknown count \"writen\"");
    must_refuse(SOURCE TARGET HOOKS "validate: lodaing > 0\n", "\"loading\"");
}

Test(hooks, a_hook_may_name_a_column_that_only_one_target_gets)
{
    must_run(SOURCE "targets: [csv: a.csv, {csv: b.csv, steps: [set: {x: 1}]}]\n"
                    "hooks: {on_write: if r.x then self:count('x') end}\nvalidate: x == 3\n",
             NULL);
}

Test(hooks, a_counter_that_never_counted_is_zero)
{
    must_run(SOURCE TARGET "hooks: {on_error: self:count('errors')}\nvalidate: errors == 0\n",
             NULL);
}

Test(hooks, only_a_call_names_a_counter)
{
    must_refuse(SOURCE TARGET "hooks: {on_error: \"print(1) -- self:count('errors')\"}\n"
                              "validate: errors == 0\n",
                "unknown count \"errors\"");
    must_run(SOURCE TARGET "hooks: {on_error: 'self : count [[errors]]'}\nvalidate: errors == 0\n",
             NULL);
}

Test(hooks, each_source_and_target_validates_its_own_counts)
{
    test_write("none.csv", "id,name\n");
    must_run("sources: [{csv: in.csv, validate: read == 3}, {csv: in.csv, validate: read == 3}]\n"
             "targets:\n  - {sqlite: {path: a.db, table: t}, validate: inserted == 6 and rejected "
             "== 0}\n"
             "  - {csv: b.csv, steps: [check: r.id ~= '1'], validate: rejected == 2}\n"
             "rejects: r.jsonl\nvalidate: read == 6 and written == 4 and rejected == 2\n",
             NULL);
    test_assert_contains(
        run_yaml("sources: [csv: in.csv, {csv: none.csv, validate: read > 0}]\n" TARGET, NULL)
            .message,
        "read > 0 is false, with read = 0");
}

static weir_status on_start(weir_context *context, void *calls)
{
    (void)context;
    weir_buffer_printf(calls, "start ");
    return WEIR_OK;
}

static weir_status on_write(weir_context *context, const weir_record *record, void *calls)
{
    (void)context;
    weir_buffer_printf(calls, "wrote:%d ", (int)weir_record_origin(record).line);
    return WEIR_OK;
}

static weir_status on_reject(weir_context *context, const weir_rejection *rejection, void *calls)
{
    (void)context;
    weir_buffer_printf(calls, "%s:%s ", rejection->segment, rejection->reason);
    return WEIR_OK;
}

static weir_status validate(weir_context *context, const weir_job_counts *counts, void *calls)
{
    (void)calls;
    return weir_context_fail(context, "%d rejected", (int)counts->rejected);
}

static weir_status on_end(weir_context *context, const weir_error *failure, void *calls)
{
    (void)context;
    weir_buffer_printf(calls, "end:%s", failure->message);
    return WEIR_OK;
}

Test(hooks, the_callers_hooks_see_the_whole_run_and_may_refuse_it)
{
    weir_job *job = weir_job_create();
    weir_buffer calls = {0};

    weir_job_read_text(job, SOURCE TARGET "rejects: {limit: 5}\nsteps:\n  - script: |\n"
                                          "      function each(self, r)\n"
                                          "        if r.id == '1' then return r end\n"
                                          "        if r.id == '3' then self:reject(r, 'no') end\n"
                                          "      end\n");
    weir_job_set_hooks(job, &(weir_job_hooks){.on_start = on_start,
                                              .on_write = on_write,
                                              .on_reject = on_reject,
                                              .validate = validate,
                                              .on_end = on_end});
    cr_assert_eq(run_job(job, &(weir_job_options){.arg = &calls}).status, WEIR_FAILED);
    cr_assert_eq(strstr(calls.data, "start "), calls.data);
    test_assert_contains(calls.data, " wrote:2 ");
    test_assert_contains(calls.data, " script:no ");
    test_assert_contains(calls.data, " end:1 rejected");
    cr_assert_not(test_exists("out.csv"));
    weir_buffer_free(&calls);
    weir_job_destroy(job);
}
