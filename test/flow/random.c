/* Generated flows must give the same output, rejects and counts for any number of threads, and
 * whether or not the rows pass through the spool, or wait for a blocking step. */
#include "blocking_steps.h"
#include "components.h"
#include "support/support.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(flow_random, .timeout = 300);

enum { FLOWS = 120, MAX_STEPS = 4, MAX_LABELS = 128, MAX_TARGETS = 3 };

typedef struct maker {
    test_random random;
    bool loops; /* routes go backwards; then no step keeps state, as it might stand in a loop */
    const char *labels[MAX_LABELS];
    size_t label_count, serial;
    way way; /* of all the steps that can block */
} maker;

static int64_t below(maker *maker, int64_t limit)
{
    return (int64_t)test_random_below(&maker->random, (uint64_t)limit);
}

static weir__condition make_condition(maker *maker)
{
    int64_t *every = test_keep(malloc(sizeof *every));

    *every = 1 + below(maker, 5);
    return (weir__condition){.test = below(maker, 3) == 0 ? unless_multiple : NULL, .arg = every};
}

/* Steps are made last first, so the labels so far are those of later steps. */
static void make_route(maker *maker, rule *rule, const char *own_label)
{
    static const weir_route backward[] = {WEIR_INJECT, WEIR_RECYCLE, WEIR_INJECT_AT};

    rule->route = WEIR_EJECT;
    if (maker->loops && below(maker, 2) == 0) {
        rule->route = backward[below(maker, 3)];
        rule->location = own_label;
    } else if (maker->label_count > 0 && below(maker, 3) > 0) {
        rule->route = below(maker, 2) ? WEIR_INJECT_AT : WEIR_INJECT_AFTER;
        rule->location = maker->labels[below(maker, (int64_t)maker->label_count)];
    }
}

static const weir__step_plan *make_steps(maker *maker, int depth, size_t *count);

static weir__step_plan make_step(maker *maker, int depth)
{
    static const action actions[] = {CHANGE, DROP, REJECT, COPY, MOVE, SEND, SEND, COUNT, COUNT};
    static const size_t batch_sizes[] = {0, 0, 1, 7, 64, 5000};
    weir__step_plan step = {.use.label = test_format("s%zu", maker->serial++)};

    step.allow = make_condition(maker);
    step.disabled = below(maker, 12) == 0;
    step.batch_size = batch_sizes[below(maker, 6)];
    if (depth < 2 && below(maker, 4) == 0) {
        step.steps = make_steps(maker, depth + 1, &step.step_count);
    } else if (!maker->loops && below(maker, 3) == 0) {
        method *made = test_keep(malloc(sizeof *made));
        *made = (method){&maker->way, .keys = 1 + below(maker, KEYS)};
        made->start = below(maker, 150);
        step.use.arg = made;
        step.type = below(maker, 4) == 0 ? &sorting_step : &numbering_step;
    } else {
        rule *made = test_keep(calloc(1, sizeof *made));
        made->action = actions[below(maker, maker->loops ? 7 : 9)];
        made->every = made->action == COUNT ? 1 : 2 + below(maker, 9);
        made->at_finish = below(maker, 6) == 0 ? below(maker, 50) : 0;
        if (made->action == SEND)
            make_route(maker, made, step.use.label);
        step.use.arg = made;
        step.type = made->action == SEND    ? &routing_rule_step
                    : made->action == COUNT ? &ordered_rule_step
                                            : &rule_step;
    }
    maker->labels[maker->label_count++] = step.use.label;
    return step;
}

static const weir__step_plan *make_steps(maker *maker, int depth, size_t *count)
{
    weir__step_plan *steps = test_keep(calloc(MAX_STEPS, sizeof *steps));

    *count = (size_t)below(maker, MAX_STEPS + 1);
    for (size_t i = *count; i-- > 0;)
        steps[i] = make_step(maker, depth);
    return steps;
}

static const char *run_once(weir__flow_plan plan, listing *listings, int threads, unsigned needs)
{
    plan.settings = (weir_settings){.threads = threads, .rejects = true};
    listings[0].needs = needs;

    outcome result = run_flow(plan);
    weir_job_counts c = result.counts;
    cr_assert_eq(result.status, WEIR_OK, "%s", result.error.message);
    cr_assert_eq(c.read + c.created, c.written + c.dropped + c.rejected);
    cr_assert_eq(c.read, (uint64_t)((numbers *)plan.sources[0].use.arg)->count * plan.source_count);
    return test_format("%d %d %d %d\n%s\n%s\n%s\n%s", (int)c.created, (int)c.written,
                       (int)c.dropped, (int)c.rejected, result.rejects, take_text(&listings[0]),
                       take_text(&listings[1]), take_text(&listings[2]));
}

static void try_flow(uint64_t seed)
{
    maker maker = {.random = {seed}, .loops = seed % 2};
    numbers input = {.count = below(&maker, 700)};
    weir__source_plan sources[] = {{.use = {"a", .arg = &input}, .type = &numbers_source},
                                   {.use = {"b", .arg = &input}, .type = &numbers_source}};
    listing listings[MAX_TARGETS] = {0};
    weir__target_plan targets[MAX_TARGETS];
    weir__flow_plan plan = {.sources = sources, .targets = targets};

    plan.source_count = 1 + (size_t)below(&maker, 2);
    plan.target_count = 1 + (size_t)below(&maker, MAX_TARGETS);
    plan.steps.steps = make_steps(&maker, 0, &plan.steps.step_count);
    for (size_t i = 0; i < plan.target_count; i++) {
        maker.label_count = 0;
        targets[i] = (weir__target_plan){.use = {test_format("t%zu", i), .arg = &listings[i]},
                                         .type = &listing_target,
                                         .allow = make_condition(&maker)};
        targets[i].steps = make_steps(&maker, 1, &targets[i].step_count);
    }

    const char *wanted = run_once(plan, listings, WEIR_INLINE, 0);
    cr_assert_str_eq(run_once(plan, listings, 1, 0), wanted, "seed %d, 1 thread", (int)seed);
    cr_assert_str_eq(run_once(plan, listings, 7, 0), wanted, "seed %d, 7 threads", (int)seed);
    cr_assert_str_eq(run_once(plan, listings, 2, WEIR_NEEDS_SURVEY), wanted, "seed %d, spooled",
                     (int)seed);
    for (maker.way = HOLDING; !maker.loops && maker.way <= HOLDING_LATE; maker.way++) {
        static const int threads[] = {WEIR_INLINE, 2, 5};
        unsigned needs = below(&maker, 3) == 0 ? WEIR_NEEDS_SURVEY : 0;
        cr_assert_str_eq(run_once(plan, listings, threads[below(&maker, 3)], needs), wanted,
                         "seed %d, way %d", (int)seed, maker.way);
    }
}

Test(flow_random, results_do_not_depend_on_threads)
{
    const char *more = getenv("WEIR_TEST_SEEDS");
    uint64_t count = more != NULL ? strtoull(more, NULL, 10) : FLOWS;

    for (uint64_t seed = 1; seed <= count; seed++)
        try_flow(seed);
}
