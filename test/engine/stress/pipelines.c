#include "pipelines.h"

#include "mix.h"
#include "shake.h"
#include "trial.h"

#include <stdlib.h>

/* A plan, and its trials by role. */
typedef struct {
    plan plan;
    trial subject, reference, keyless;
} experiment;

static void compare(const trial *trial, tally *seen, tally *expected)
{
    trial_require(trial, seen->count == expected->count && seen->sum == expected->sum,
                  "other items than inline");
    trial_require(trial,
                  !trial->plan->straight ||
                      memcmp(seen->sequences, expected->sequences, sizeof seen->sequences) == 0,
                  "another order than inline");
}

static void compare_keys(trial *subject, trial *expected, size_t node)
{
    for (size_t key = 0; key < subject->plan->nodes[node].keys; key++)
        compare(subject, &subject->nodes[node].seen_by_key[key],
                &expected->nodes[node].seen_by_key[key]);
}

/* Inline mode splits batches with the same code, so the first keyed process is also compared with
 * one that has no key, and so sees each key's items in the order of their arrival. */
static void compare_with_keyless(experiment *experiment)
{
    const plan *plan = &experiment->plan;
    size_t first = 0;

    while (first < plan->node_count && plan->nodes[first].keys == 0)
        first++;
    if (!plan->steady || first == plan->node_count)
        return;
    trial_run(&experiment->keyless);
    compare_keys(&experiment->subject, &experiment->keyless, first);
}

static void judge(experiment *experiment)
{
    trial *subject = &experiment->subject, *reference = &experiment->reference;

    if (experiment->plan.meddling >= MEDDLE_SWITCHES)
        return;
    trial_run(reference);
    for (size_t i = 0; i < experiment->plan.node_count; i++) {
        compare(subject, &subject->nodes[i].seen, &reference->nodes[i].seen);
        compare_keys(subject, reference, i);
    }
    for (size_t i = 0; i < MOST_TARGETS; i++)
        compare(subject, &subject->results[i], &reference->results[i]);
    compare_with_keyless(experiment);
}

static experiment *set_up(uint64_t seed)
{
    experiment *made = calloc(1, sizeof *made);

    if (made == NULL)
        abort();
    plan_make(&made->plan, seed);
    made->subject.plan = made->reference.plan = made->keyless.plan = &made->plan;
    made->reference.role = ROLE_REFERENCE;
    made->keyless.role = ROLE_KEYLESS;
    return made;
}

static weir_status emit_until_stopped(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)arg;
    while (weir_emit(self, items, count) == WEIR_OK)
        continue;
    return WEIR_OK;
}

static weir_status discard(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)self, (void)items, (void)count, (void)arg;
    return WEIR_OK;
}

/*
 * Its one call sends until it is destroyed. Mostly it waits, as nobody takes its output. At times
 * its items are discarded instead, so that it would keep an executor's only thread busy for ever.
 */
static weir_instance *start_endless_pipeline(const trial *subject)
{
    bool is_busy = subject->plan->threads == 1 && subject->plan->seed % 3 == 0;
    const weir_segment shape = {
        .batch_size = 1,
        WEIR_CHILDREN({.handler = emit_until_stopped}, {.handler = discard, .disabled = !is_busy})};
    const weir_options options = {.executor = subject->executor, .output_limit = 1};
    weir_instance *root = weir_init(&shape, &options, NULL);

    trial_require(subject, root != NULL && weir_enqueue(root, &subject, 1) == WEIR_OK,
                  "cannot start the endless pipeline");
    return root;
}

static void *run_subject(void *arg)
{
    trial_run(&((experiment *)arg)->subject);
    return NULL;
}

/* The neighbour is another random pipeline, which may fail, be cancelled or end first. */
static void run_on_shared_threads(experiment *own, experiment *neighbour)
{
    weir_executor *executor = weir_executor_create(own->plan.threads);

    trial_require(&own->subject, executor != NULL, "cannot start an executor");
    own->subject.executor = neighbour->subject.executor = executor;
    weir_instance *endless = start_endless_pipeline(&own->subject);
    pthread_t thread = trial_start_thread(&own->subject, run_subject, neighbour);
    trial_run(&own->subject);
    pthread_join(thread, NULL);
    weir_executor_destroy(executor);
    weir_destroy(endless);
}

void try_pipeline(uint64_t seed)
{
    experiment *own = set_up(seed);
    experiment *neighbour = own->plan.shares_threads ? set_up(mix(seed)) : NULL;

    shake_reset(seed, own->plan.shake_one_in);
    if (neighbour != NULL)
        run_on_shared_threads(own, neighbour);
    else
        trial_run(&own->subject);

    shake_reset(seed, 0);
    judge(own);
    if (neighbour != NULL)
        judge(neighbour);
    free(neighbour);
    free(own);
}
