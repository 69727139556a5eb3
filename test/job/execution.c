#include "jobs.h"

#include <pthread.h>
#include <string.h>

TestSuite(execution, .timeout = 60);

typedef struct runner {
    const weir_job *job;
    weir_execution *execution;
    int64_t next, last, total;
    weir_status status;
    uint64_t seen;
} runner;

static weir_status count_up(weir_context *context, weir_block *block, bool *end, void *arg)
{
    runner *run = arg;
    const weir_columns *columns = weir_context_columns(context, &(weir_name){"n", 1}, 1);

    while (run->next < run->last && !weir_block_is_full(block))
        weir_block_add(block, columns, 0, NULL, 0)->values[0] = weir_value_integer(++run->next);
    *end = run->next == run->last;
    return WEIR_OK;
}

static weir_status negate(weir_context *context, weir_record *record, void *arg)
{
    (void)arg;
    weir_context_count(context, "seen", 1);
    record->values[0].integer *= -1;
    return WEIR_OK;
}

static weir_status add_up(weir_context *context, weir_record *record, void *arg)
{
    (void)context;
    ((runner *)arg)->total += record->values[0].integer;
    return WEIR_OK;
}

static weir_job *make_job(void)
{
    weir_job *job = weir_job_create();

    weir_job_define_source(job, "count_up", count_up, NULL);
    weir_job_define_step(job, "negate", negate, NULL);
    weir_job_define_target(job, "add_up", add_up, NULL);
    weir_job_add(job, "sources", "", "count_up", NULL);
    weir_job_add(job, "steps", "label", "even", "filter", "r.n % 2 == 0", NULL);
    weir_job_add(job, "steps", "negate", "", "workers", "all", NULL);
    weir_job_add(job, "targets", "", "add_up", NULL);
    return job;
}

static void *run_once(void *arg)
{
    runner *run = arg;
    weir_execution *execution = weir_execution_create(run->job, &(weir_job_options){.arg = run});

    run->status = weir_execution_run(execution, NULL);
    if (run->status == WEIR_OK)
        run->seen = weir_stats_counter(weir_execution_stats(execution), "seen");
    weir_execution_destroy(execution);
    return NULL;
}

Test(execution, one_job_runs_on_several_threads_at_once_and_again)
{
    enum { RUNNERS = 4 };
    weir_job *job = make_job();

    for (int round = 0; round < 2; round++) {
        runner runs[RUNNERS];
        pthread_t threads[RUNNERS];
        for (int i = 0; i < RUNNERS; i++) {
            runs[i] = (runner){job, .last = 2000 * (i + 1)};
            cr_assert_eq(pthread_create(&threads[i], NULL, run_once, &runs[i]), 0);
        }
        for (int i = 0; i < RUNNERS; i++)
            pthread_join(threads[i], NULL);
        for (int i = 0; i < RUNNERS; i++) {
            int64_t half = runs[i].last / 2;
            cr_assert_eq(runs[i].status, WEIR_OK);
            cr_assert_eq(runs[i].total, -half * (half + 1));
            cr_assert_eq(runs[i].seen, (uint64_t)half);
        }
    }
    weir_job_destroy(job);
}

Test(execution, segments_and_targets_are_read_back)
{
    weir_job *job = make_job();
    runner run = {.last = 10};
    weir_execution *execution = weir_execution_create(job, &(weir_job_options){.arg = &run});
    weir_segment_result segment;
    weir_target_result target;
    size_t at = 0;

    cr_assert_eq(weir_execution_run(execution, NULL), WEIR_OK);
    while (weir_execution_segment(execution, at, &segment) && strcmp(segment.path, "even") != 0)
        at++;
    cr_assert_str_eq(segment.path, "even");
    cr_assert(segment.figures.items_in == 10 && segment.figures.items_out == 5);
    cr_assert(weir_execution_target(execution, 0, &target));
    cr_assert_str_eq(target.label, "add_up");
    cr_assert(target.kept && target.tallies[0].value == 5);
    cr_assert_not(weir_execution_target(execution, 1, &target));
    cr_assert_eq(weir_execution_run(execution, NULL), WEIR_INVALID);
    weir_execution_destroy(execution);
    weir_job_destroy(job);
}

static void *cancel_once_it_reads(void *execution)
{
    while (weir_execution_progress(execution).counts.read == 0)
        sched_yield();
    weir_execution_cancel(execution);
    return NULL;
}

Test(execution, another_thread_watches_and_cancels_an_endless_run)
{
    weir_job *job = make_job();
    runner run = {.last = INT64_MAX};
    weir_execution *execution = weir_execution_create(job, &(weir_job_options){.arg = &run});
    pthread_t watcher;

    weir_job_add(job, "targets", "jsonl", test_path("out.jsonl"), NULL);
    cr_assert_eq(pthread_create(&watcher, NULL, cancel_once_it_reads, execution), 0);
    weir_status status = weir_execution_run(execution, NULL);
    pthread_join(watcher, NULL);
    cr_assert_eq(status, WEIR_CANCELLED);
    cr_assert_not(test_exists("out.jsonl"));
    weir_execution_destroy(execution);

    execution = weir_execution_create(job, &(weir_job_options){.arg = &run});
    weir_execution_cancel(execution);
    cr_assert_eq(weir_execution_run(execution, NULL), WEIR_CANCELLED);
    weir_execution_destroy(execution);
    weir_job_destroy(job);
}

Test(execution, calls_add_to_a_job_from_text)
{
    weir_job *job = weir_job_create();

    weir_job_read_text(job, SOURCE TARGET "steps:\n");
    weir_job_add(job, "sources", "csv/path", "in.csv", "csv/trim", "true", NULL);
    weir_job_add(job, "steps", "select", "name", "select", "id", NULL);
    weir_job_add(job, "", "validate", "read == 6", NULL);
    outcome result = run_job(job, NULL);
    cr_assert_eq(result.status, WEIR_OK, "%s", result.message);
    assert_file("out.csv", "name,id\nann,1\nbob,2\ncy,3\nann,1\nbob,2\ncy,3\n");
    weir_job_destroy(job);
}

Test(execution, the_first_failure_of_set_up_is_the_runs)
{
    weir_job *job = weir_job_create();
    weir_error error;

    cr_assert_eq(weir_job_define_step(job, "filter", negate, NULL), WEIR_INVALID);
    weir_job_read_file(job, "absent.yaml");
    cr_assert_eq(weir_job_run(job, NULL, &error), WEIR_INVALID);
    cr_assert_str_eq(error.message, "there is already a step named \"filter\"");
    weir_job_destroy(job);

    cr_assert_eq(weir_job_read_text(NULL, ""), WEIR_NO_MEMORY);
    cr_assert_eq(weir_job_run(NULL, NULL, &error), WEIR_NO_MEMORY);
}

static bool count_trial(const weir_trial *trial, void *fastest)
{
    if (trial->seconds < ((weir_trial *)fastest)->seconds)
        ((weir_trial *)fastest)->seconds = trial->seconds;
    ((weir_trial *)fastest)->records += trial->records;
    return true;
}

Test(execution, a_benchmark_tries_each_pair_and_writes_nothing)
{
    weir_job *job = weir_job_create();
    weir_trial seen = {.seconds = 1e9}, best;
    weir_sweep sweep = {(const int[]){1, 3, 0}, (const size_t[]){1, 50, 0}, 1, count_trial, &seen};

    test_write("in.csv", INPUT);
    weir_job_read_text(job, SOURCE TARGET);
    cr_assert_eq(weir_job_bench(job, NULL, &sweep, &best, NULL), WEIR_OK);
    cr_assert_eq(seen.records, 4 * 3);
    cr_assert_eq(best.seconds, seen.seconds);
    cr_assert_not(test_exists("out.csv"));
    weir_job_destroy(job);
}
