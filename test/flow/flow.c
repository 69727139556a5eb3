#include "components.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(flow, .timeout = 120);

#define STEP(name, kind, ...)                                                            \
    {                                                                                    \
        .use = {.label = (name), .arg = &(rule){.action = __VA_ARGS__}}, .type = &(kind) \
    }
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static outcome run(numbers *source, const weir__step_plan *steps, size_t step_count,
                   listing *target, weir_settings settings)
{
    return run_flow((weir__flow_plan){
        .settings = settings,
        .sources = &(weir__source_plan){.use.arg = source, .type = &numbers_source},
        .source_count = 1,
        .steps = {.steps = steps, .step_count = step_count},
        .targets = &(weir__target_plan){.use.arg = target, .type = &listing_target},
        .target_count = 1});
}

static void assert_counts(outcome result, const char *wanted)
{
    const weir_job_counts *c = &result.counts;

    cr_assert_eq(result.status, WEIR_OK, "%s", result.error.message);
    cr_assert_str_eq(test_format("read %d created %d written %d dropped %d rejected %d",
                                 (int)c->read, (int)c->created, (int)c->written, (int)c->dropped,
                                 (int)c->rejected),
                     wanted);
}

Test(flow, copies_stand_behind_their_original)
{
    weir__step_plan steps[] = {STEP("copy", rule_step, COPY, 2), STEP("drop", rule_step, DROP, 4),
                               STEP("move", rule_step, MOVE, 1)};
    listing target = {0};

    assert_counts(run(&(numbers){.count = 4}, steps, 3, &target, (weir_settings){0}),
                  "read 4 created 4 written 6 dropped 2 rejected 0");
    cr_assert_str_eq(take_text(&target),
                     "1:1 1 t1\n2:2 2 t2\n2:2 2 t2\n2:2 3 t2\n3:3 3 t3\n4:4 5 t4\n");
}

Test(flow, an_ordered_step_sees_input_order_after_records_overtook_each_other)
{
    weir__step_plan steps[] = {STEP("back", routing_rule_step, SEND, 5, WEIR_RECYCLE),
                               STEP("slow", rule_step, MOVE, 1),
                               STEP("place", ordered_rule_step, COUNT, 1)};
    listing target = {0};
    weir_buffer wanted = {0};

    steps[1].allow = (weir__condition){.test = unless_multiple, .arg = &(int64_t){3}};
    steps[1].batch_size = 1000;
    for (int n = 1; n <= 5000; n++)
        weir_buffer_printf(&wanted, "%d:%d %d t%d%s %d\n", n, n, n, n, n % 5 == 0 ? " 4" : "", n);
    assert_counts(run(&(numbers){.count = 5000}, steps, 3, &target, (weir_settings){.threads = 4}),
                  "read 5000 created 0 written 5000 dropped 0 rejected 0");
    cr_assert_str_eq(take_text(&target), test_keep(wanted.data));
}

Test(flow, the_first_bad_record_in_input_order_stops_it_and_earlier_ones_are_delivered)
{
    weir__step_plan steps[] = {STEP("picky", rule_step, REJECT, 3)};
    listing target = {0};
    outcome result =
        run(&(numbers){.count = 900, .bad = 4}, steps, 1, &target, (weir_settings){.threads = 4});

    cr_assert_str_eq(result.error.message, "numbers.txt:3: picky: a multiple of 3");
    cr_assert_str_eq(take_text(&target), "1:1 1 t1\n2:2 2 t2\n");
    cr_assert(target.closed && !target.kept);
}

Test(flow, a_bad_record_is_named_before_a_later_fault_of_the_source)
{
    listing target = {0};
    numbers source = {.count = 900, .bad = 100, .fails_at = 101};

    cr_assert_str_eq(run(&source, NULL, 0, &target, (weir_settings){0}).error.message,
                     "numbers.txt:100: unreadable");
    source.bad = 0;
    cr_assert_str_eq(run(&source, NULL, 0, &target, (weir_settings){0}).error.message,
                     "the disk is on fire");
    take_text(&target);
}

Test(flow, a_target_may_refuse_records_at_any_point)
{
    listing target = {.refuses_in_encode = 3, .refuses_in_write = 2, .refuses_late = 1};
    outcome result =
        run(&(numbers){.count = 99, .bad = 4}, NULL, 0, &target, (weir_settings){.rejects = true});

    assert_counts(result, "read 99 created 0 written 95 dropped 0 rejected 4");
    cr_assert_str_eq(result.rejects, "2 listing cannot write\n3 listing cannot encode\n"
                                     "4 numbers unreadable\n1 listing too late\n");
    take_text(&target);

    target = (listing){.refuses_in_encode = 2};
    result = run(&(numbers){.count = 99}, NULL, 0, &target, (weir_settings){0});
    cr_assert_str_eq(result.error.message, "numbers.txt:2: listing: cannot encode");
    cr_assert_str_eq(take_text(&target), "1:1 1 t1\n");
}

Test(flow, one_reject_past_the_limit_fails_it)
{
    weir__step_plan steps[] = {STEP("picky", rule_step, REJECT, 10)};
    weir_settings settings = {.rejects = true, .max_rejects = 3};
    listing target = {0};

    cr_assert_eq(run(&(numbers){.count = 39}, steps, 1, &target, settings).status, WEIR_OK);
    outcome result = run(&(numbers){.count = 40}, steps, 1, &target, settings);
    test_assert_contains(result.error.message, "limit of 3");
    test_assert_contains(result.error.message, "numbers.txt:40");
    take_text(&target);
}

Test(flow, a_late_reject_counts_with_those_of_the_block_in_hand)
{
    listing target = {.refuses_late = 1, .late_at = 40};
    outcome result = run(&(numbers){.count = 99, .bad = 39}, NULL, 0, &target,
                         (weir_settings){.rejects = true, .max_rejects = 1});

    test_assert_contains(result.error.message, "limit of 1");
    cr_assert_eq(target.last_written, 38, "it may have committed up to %d",
                 (int)target.last_written);
    take_text(&target);
}

enum { WIDE = 20000, TABLE = WEIR_NEEDS_TABLE | WEIR_NEEDS_SURVEY };

Test(flow, sparse_rows_come_in_slices_and_are_the_same_rows)
{
    weir__step_plan steps[] = {STEP("copy", rule_step, COPY, 3), STEP("drop", rule_step, DROP, 5)};
    weir_settings settings = {.rejects = true};

    for (size_t step_count = 0; step_count <= 2; step_count += 2) {
        listing narrow = {.needs = TABLE,
                          .refuses_in_encode = 47,
                          .refuses_in_write = 44,
                          .refuses_late = 2,
                          .late_at = 30};
        listing wide = narrow;
        numbers source = {.count = 100, .bad = 50, .is_file = true};
        outcome wanted = run(&source, steps, step_count, &narrow, settings);

        source.wide = WIDE;
        outcome result = run(&source, steps, step_count, &wide, settings);
        cr_assert_eq(result.status, WEIR_OK, "%s", result.error.message);
        cr_assert_leq(wide.most_cells, 5 * WIDE);
        cr_assert_eq(wide.inputs, 100);
        cr_assert_eq(wide.surveyed, narrow.surveyed);
        cr_assert_str_eq(take_text(&wide), take_text(&narrow));
        cr_assert_str_eq(result.rejects, wanted.rejects);
        cr_assert_arr_eq(&result.counts, &wanted.counts, sizeof result.counts);
    }
}

Test(flow, a_reject_in_a_slice_stops_it_just_there)
{
    numbers source = {.count = 100, .wide = WIDE};
    listing target = {.needs = TABLE, .refuses_in_encode = 43};
    outcome result = run(&source, NULL, 0, &target, (weir_settings){0});

    cr_assert_str_eq(result.error.message, "numbers.txt:43: listing: cannot encode");
    cr_assert(target.last_written == 42 && target.inputs == 42 && result.counts.written == 42);
    cr_assert_null(strstr(take_text(&target), "t44"));

    source.bad = 60;
    result = run(&source, NULL, 0, &target, (weir_settings){.rejects = true, .max_rejects = 1});
    test_assert_contains(result.error.message, "limit of 1");
    cr_assert_lt(target.last_written, 43);
    take_text(&target);
}

Test(flow, a_limit_hides_later_faults)
{
    listing target = {0};

    assert_counts(run(&(numbers){.count = 900, .bad = 41}, NULL, 0, &target,
                      (weir_settings){.limited = true, .limit = 40}),
                  "read 40 created 0 written 40 dropped 0 rejected 0");
    take_text(&target);
}

Test(flow, a_dry_run_opens_no_target)
{
    listing target = {0};

    assert_counts(run(&(numbers){.count = 50}, NULL, 0, &target, (weir_settings){.dry_run = true}),
                  "read 50 created 0 written 50 dropped 0 rejected 0");
    cr_assert(!target.closed && target.text.size == 0);
}

Test(flow, a_survey_rereads_a_file_only_if_there_are_no_steps)
{
    weir__step_plan steps[] = {STEP("move", rule_step, MOVE, 2)};

    for (unsigned variant = 0; variant < 4; variant++) {
        numbers source = {.count = 500, .is_file = variant & 1};
        listing target = {.needs = WEIR_NEEDS_SURVEY};

        assert_counts(run(&source, steps, variant / 2, &target, (weir_settings){0}),
                      "read 500 created 0 written 500 dropped 0 rejected 0");
        cr_assert_eq(source.opened, variant == 1 ? 2 : 1);
        cr_assert_eq(target.surveyed, 500);
        test_assert_contains(take_text(&target), "\n499:499 499 t499\n500:500 500 t500\n");
    }
}

enum { GUESSING = WEIR_NEEDS_SURVEY | WEIR_MAY_GUESS, LONG = WEIR_SAMPLE_RECORDS + 20000 };

Test(flow, a_source_that_is_read_again_counts_once)
{
    for (unsigned variant = 0; variant < 3; variant++) {
        numbers source = {.count = LONG, .is_file = true, .counts = variant == 2 ? LONG : 1};
        listing target = {.needs = variant == 0 ? WEIR_NEEDS_SURVEY : GUESSING};
        outcome result = run(&source, NULL, 0, &target, (weir_settings){.threads = 2});

        cr_assert(result.status == WEIR_OK && result.counts.written == LONG);
        cr_assert_eq(result.counted, (uint64_t)(LONG - source.counts + 1), "variant %u", variant);
        take_text(&target);
    }
}

Test(flow, dropped_records_are_no_part_of_a_sample)
{
    numbers source = {.count = LONG, .is_file = true, .blank = LONG - 5};
    listing target = {.needs = GUESSING};

    cr_assert_eq(run(&source, NULL, 0, &target, (weir_settings){.threads = 2}).status, WEIR_OK);
    cr_assert_eq(target.surveyed_at_begin, 5);
    take_text(&target);
}

Test(flow, a_reject_in_a_slice_ends_a_guess)
{
    numbers source = {.count = LONG, .is_file = true, .wide = WIDE};
    listing target = {.needs = GUESSING, .refuses_in_encode = 2};
    weir_target_type type = listing_target;

    type.survey = NULL; /* which would have every row spread out */
    outcome result = run_flow((weir__flow_plan){
        .settings.threads = 2,
        .sources = &(weir__source_plan){.use.arg = &source, .type = &numbers_source},
        .source_count = 1,
        .targets = &(weir__target_plan){.use.arg = &target, .type = &type},
        .target_count = 1});

    cr_assert_str_eq(result.error.message, "numbers.txt:2: listing: cannot encode");
    cr_assert_eq(target.opened, 2);
    take_text(&target);
}

Test(flow, with_no_steps_only_a_window_of_blocks_is_read_ahead)
{
    numbers source = {.count = LONG};
    listing target = {.refuses_in_write = 1, .nap = 0.1};

    cr_assert_eq(run(&source, NULL, 0, &target, (weir_settings){.threads = 8}).status, WEIR_FAILED);
    cr_assert_leq(source.made, (4 + 3 * 8) * 37);
    take_text(&target);
}

Test(flow, a_table_takes_in_columns_as_they_come_up_to_a_limit)
{
    numbers source = {.count = 300, .ragged = true};
    listing target = {.needs = WEIR_NEEDS_SURVEY};

    cr_assert_eq(run(&source, NULL, 0, &target, (weir_settings){0}).status, WEIR_OK);
    cr_assert_eq(target.columns_at_begin, 302);
    take_text(&target);

    target.needs = WEIR_NEEDS_TABLE;
    outcome result = run(&source, NULL, 0, &target, (weir_settings){.max_columns = 100});
    test_assert_contains(result.error.message, "numbers.txt:99:");
    test_assert_contains(result.error.message, "max_columns");
    take_text(&target);
}

Test(flow, more_lists_of_columns_than_the_catalog_holds_survive_the_spool)
{
    weir__step_plan steps[] = {STEP("late", rule_step, DROP, 1)};
    listing target = {.needs = WEIR_NEEDS_SURVEY};

    steps[0].allow = (weir__condition){.test = unless_multiple, .arg = &(int64_t){70000}};
    assert_counts(
        run(&(numbers){.count = 70000, .ragged = true}, steps, 1, &target, (weir_settings){0}),
        "read 70000 created 0 written 1 dropped 69999 rejected 0");
    cr_assert_str_eq(take_text(&target), "70000:70000 70000 t70000 true\n");
}

Test(flow, mistakes_are_named)
{
    struct {
        weir__step_plan step;
        const char *message;
    } cases[] = {
        {STEP("a", rule_step, DROP, 1, .needs = "txet"), "the nearest is \"text\""},
        {STEP("a", routing_rule_step, DROP, 1, .needs = "txet"), "the nearest is \"text\""},
        {STEP("again", routing_rule_step, SEND, 1, WEIR_INJECT_AT, "agian"),
         "nearest is \"again\""},
        {STEP("a", routing_rule_step, SEND, 1, WEIR_INJECT_AFTER, "(job)"), "there is no step"},
        {STEP("a", rule_step, SEND, 1, WEIR_EJECT), "WEIR_STEP_ROUTES"},
        {STEP("a", routing_rule_step, SEND_FOREVER, 7, WEIR_INJECT),
         "numbers.txt:7: a: the record"},
        {STEP("a", rule_step, FAIL, 9), "numbers.txt:9: a: no good"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        listing target = {0};
        outcome result =
            run(&(numbers){.count = 9}, &cases[i].step, 1, &target, (weir_settings){0});

        cr_assert_neq(result.status, WEIR_OK);
        test_assert_contains(result.error.message, cases[i].message);
        cr_assert(!target.kept);
    }
}

Test(flow, a_column_that_a_backward_route_brings_is_no_mistake)
{
    weir__step_plan steps[] = {STEP("first", rule_step, MOVE, 1, .needs = "trips"),
                               STEP("back", routing_rule_step, SEND, 2, WEIR_INJECT_AT, "first")};
    listing target = {0};

    assert_counts(run(&(numbers){.count = 2}, steps, 2, &target, (weir_settings){0}),
                  "read 2 created 0 written 2 dropped 0 rejected 0");
    cr_assert_str_eq(take_text(&target), "1:1 1 t1\n2:2 2 t2 4\n");
}
