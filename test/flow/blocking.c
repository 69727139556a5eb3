/* Blocking steps by example. random.c checks them among routes, conditions and several targets. */
#include "blocking_steps.h"
#include "components.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

TestSuite(blocking, .timeout = 120);

static const way holding = HOLDING, holding_late = HOLDING_LATE;
static listing output;

static outcome run_steps(int64_t count, bool rejects, const weir__step_plan *steps,
                         size_t step_count)
{
    numbers input = {.count = count};
    weir__source_plan source = {.use = {"in", .arg = &input}, .type = &numbers_source};
    weir__target_plan target = {.use = {"out", .arg = &output}, .type = &listing_target};

    return run_flow((weir__flow_plan){.settings = {.threads = 3, .rejects = rejects},
                                      .sources = &source,
                                      .source_count = 1,
                                      .steps = {.steps = steps, .step_count = step_count},
                                      .targets = &target,
                                      .target_count = 1});
}

#define RUN(count, rejects, ...)                                \
    run_steps(count, rejects, (weir__step_plan[]){__VA_ARGS__}, \
              sizeof((weir__step_plan[]){__VA_ARGS__}) / sizeof(weir__step_plan))
#define STEP(label, its_type, argument)                          \
    {                                                            \
        .use = {(label), .arg = (argument)}, .type = &(its_type) \
    }

static const char *counts_of(outcome result)
{
    weir_job_counts c = result.counts;

    (void)take_text(&output);
    cr_assert_eq(result.status, WEIR_OK, "%s", result.error.message);
    return test_format("read %d, created %d, written %d, dropped %d (%d aggregated)", (int)c.read,
                       (int)c.created, (int)c.written, (int)c.dropped, (int)c.aggregated);
}

static const char *failure_of(outcome result)
{
    (void)take_text(&output);
    cr_assert_neq(result.status, WEIR_OK);
    cr_assert_not(output.kept);
    return test_format("%s", result.error.message);
}

Test(blocking, results_follow_in_the_order_of_finish)
{
    method by_three = {&holding, .keys = 3};

    cr_assert_eq(RUN(5, false, STEP("s", sorting_step, &by_three)).status, WEIR_OK);
    cr_assert_str_eq(take_text(&output), "6:3 3\n7:1 1\n8:4 4\n9:2 2\n10:5 5\n");
}

Test(blocking, records_that_are_given_back_count_once)
{
    method all = {&holding, 3, .gives_back = true}, ten = all, totals = {&holding, .keys = 3};

    ten.limit = 10;
    totals.limit = 2;
    cr_assert_str_eq(
        counts_of(RUN(500, false, STEP("a", sorting_step, &all), STEP("b", sorting_step, &all))),
        "read 500, created 0, written 500, dropped 0 (0 aggregated)");
    cr_assert_str_eq(counts_of(RUN(500, false, STEP("a", sorting_step, &ten))),
                     "read 500, created 0, written 10, dropped 490 (0 aggregated)");
    cr_assert_str_eq(
        counts_of(RUN(500, false, STEP("a", sorting_step, &ten), STEP("b", sorting_step, &totals))),
        "read 500, created 2, written 2, dropped 500 (10 aggregated)");
    cr_assert_str_eq(counts_of(RUN(0, false, STEP("a", sorting_step, &all))),
                     "read 0, created 0, written 0, dropped 0 (0 aggregated)");
}

static const char *counts_with_two_targets(const weir__step_plan *first,
                                           const weir__step_plan *second, size_t second_count)
{
    numbers input = {.count = 500};
    listing other = {0};
    weir__source_plan source = {.use = {"in", .arg = &input}, .type = &numbers_source};
    weir__target_plan targets[] = {
        {{"a", .arg = &other}, &listing_target, .steps = first, .step_count = first != NULL},
        {{"b", .arg = &output}, &listing_target, .steps = second, .step_count = second_count}};
    outcome result = run_flow((weir__flow_plan){.settings = {.threads = 3, .rejects = true},
                                                .sources = &source,
                                                .source_count = 1,
                                                .targets = targets,
                                                .target_count = 2});

    (void)take_text(&other);
    return counts_of(result);
}

Test(blocking, a_record_counts_once_though_a_target_sorts_it)
{
    static const char once[] = "read 500, created 0, written 500, dropped 0 (0 aggregated)";
    method all = {&holding, 3, .gives_back = true}, ten = all;
    rule thinning = {DROP, .every = 2};

    ten.limit = 10;
    weir__step_plan sort = STEP("s", sorting_step, &all), top = STEP("t", sorting_step, &ten),
                    drop = STEP("d", rule_step, &thinning);
    cr_assert_str_eq(counts_with_two_targets(NULL, &sort, 1), once);
    cr_assert_str_eq(counts_with_two_targets(&sort, NULL, 0), once);
    cr_assert_str_eq(counts_with_two_targets(&sort, &sort, 1), once);
    cr_assert_str_eq(counts_with_two_targets(NULL, (weir__step_plan[]){sort, top}, 2), once);
    cr_assert_str_eq(counts_with_two_targets(NULL, (weir__step_plan[]){sort, drop}, 2), once);
    cr_assert_str_eq(counts_with_two_targets(&drop, &sort, 1), once);
    cr_assert_str_eq(counts_with_two_targets(&sort, &top, 1), once);
    cr_assert_str_eq(counts_with_two_targets(&top, &sort, 1), once);

    /* No count may fall below zero where both targets reject a record. */
    rule refusing = {REJECT, .every = 1};
    weir__step_plan reject = STEP("r", rule_step, &refusing);
    test_assert_contains(counts_with_two_targets(&reject, (weir__step_plan[]){sort, reject}, 2),
                         "written 0, dropped 0");
}

Test(blocking, a_result_keeps_its_own_file_also_through_a_spool)
{
    method by_three = {&holding, 3, .gives_back = true}, whole = {&holding, .keys = 1};

    /* The 41st result is the first record with key 1, and its block starts with key 0. */
    cr_assert_str_eq(failure_of(RUN(120, false, STEP("s", sorting_step, &by_three),
                                    STEP("place", numbering_step, &whole))),
                     "1.txt:1: place: an unlucky place");
}

Test(blocking, the_first_fault_in_input_order_is_named_though_its_record_was_held)
{
    method late = {&holding_late, 1, .start = 10};
    rule later = {REJECT, .every = 100};

    cr_assert_str_eq(failure_of(RUN(500, false, STEP("r", rule_step, &later),
                                    STEP("place", numbering_step, &late))),
                     "numbers.txt:41: place: an unlucky place");
    cr_assert_eq(output.last_written, 40);
}

Test(blocking, a_task_that_fails_ends_the_run)
{
    method failing = {&holding, 3, .fails = true};

    cr_assert_str_eq(failure_of(RUN(500, false, STEP("s", sorting_step, &failing))),
                     "the states do not fit");
}

Test(blocking, a_record_cannot_come_back_to_be_held)
{
    method by_three = {&holding, .keys = 3};
    rule back = {SEND, 7, WEIR_INJECT_AT, .location = "s"};

    cr_assert_not_null(strstr(failure_of(RUN(7, false, STEP("s", sorting_step, &by_three),
                                             STEP("back", routing_rule_step, &back))),
                              "1.txt:7: s: the record was sent back to this step"));
}

Test(blocking, a_spool_that_cannot_be_made_is_named)
{
    method whole = {&holding, .keys = 1};

    setenv("TMPDIR", "/no/such/folder", 1);
    cr_assert_not_null(strstr(failure_of(RUN(30, false, STEP("place", numbering_step, &whole))),
                              "cannot make a temporary file in /no/such/folder"));
}

static weir_status hold_first(weir_context *context, void *self, weir_record **records,
                              size_t count)
{
    (void)context, (void)self, (void)count;
    weir_record_hold(records[0]);
    return WEIR_OK;
}

Test(blocking, a_step_that_lacks_a_call_is_refused)
{
    const weir_step_type holds = {{.name = "odd"}, WEIR_STEP_HOLDS, .process = hold_first},
                         keyed = {{.name = "odd"}, WEIR_STEP_KEYED, .process = hold_first},
                         plain = {{.name = "odd"}, .process = hold_first};

    cr_assert_str_eq(failure_of(RUN(1, false, STEP("s", holds, NULL))),
                     "odd holds its records, but has no absorb");
    cr_assert_str_eq(failure_of(RUN(1, false, STEP("s", keyed, NULL))),
                     "odd is keyed, but has no key");
    cr_assert_str_eq(failure_of(RUN(1, false, STEP("s", plain, NULL))),
                     "numbers.txt:1: s: only a step with `absorb` may hold records");
}
