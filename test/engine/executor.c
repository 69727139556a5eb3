/* Pipelines that share one pool. */
#include "numbers.h"

#include <errno.h>
#include <unistd.h>

TestSuite(executor, .timeout = 120);

static _Atomic uint64_t threads_seen;

HANDLER(count_threads)
{
    static _Thread_local bool is_counted;

    threads_seen += !is_counted;
    is_counted = true;
    return weir_forward(self, count);
}

Test(executor, many_pipelines_share_its_threads_even_while_they_wait)
{
    enum { PIPELINES = 150 };
    weir_executor *executor = weir_executor_create(2);
    const weir_segment shape = {.handler = count_threads, .batch_size = 1, .queue_limit = 10};
    weir_instance *roots[PIPELINES];
    uint64_t item = 0;

    for (size_t i = 0; i < PIPELINES; i++) {
        roots[i] = start_with(&shape, (weir_options){.executor = executor, .output_limit = 2});
        feed(roots[i], 0, 10);
    }
    weir_executor_destroy(executor); /* The pipelines keep it alive. */
    weir_cancel(roots[0]);
    cr_assert_eq(weir_thread_count(roots[0]), 2);
    for (size_t i = PIPELINES - 1; i > 0; i--) {
        for (uint64_t wanted = 0; wanted < 10; wanted++)
            cr_assert(weir_dequeue_wait(roots[i], &item, 1, -1) == 1 && item == wanted);
        weir_destroy(roots[i]);
    }
    weir_destroy(roots[0]);
    cr_assert_leq(threads_seen, 2);
}

HANDLER(flood)
{
    while (weir_emit(self, items, count) == WEIR_OK)
        continue;
    return WEIR_OK;
}

HANDLER(spin_for_ever)
{
    return weir_recycle(self, items, count);
}

Test(executor, a_pipeline_that_waits_or_never_ends_holds_up_no_other)
{
    weir_executor *executor = weir_executor_create(1);
    const weir_options options = {.executor = executor, .output_limit = 1000};

    for (int round = 0; round < 3; round++) {
        weir_instance *waiting =
            start_with(&(weir_segment){.handler = flood, .batch_size = 1}, options);
        weir_instance *endless =
            start_with(&(weir_segment){.handler = spin_for_ever, .batch_size = 1}, options);
        weir_instance *other =
            start_with(&(weir_segment){.handler = pass, .linger_ms = 1}, options);

        feed(waiting, 0, 1);
        await_output(waiting, 1000);
        feed(endless, 0, 1);
        feed(other, 0, 900);
        await_output(other, 900);
        expect_in_order(other, 900);
        weir_destroy(waiting);
        weir_destroy(endless);
    }
    weir_executor_destroy(executor);
}

HANDLER(discard)
{
    return WEIR_OK;
}

Test(executor, a_handler_that_keeps_its_thread_gives_way)
{
    weir_executor *executor = weir_executor_create(1);
    const weir_options options = {.executor = executor};
    const weir_segment shape = {.batch_size = 1,
                                WEIR_CHILDREN({.handler = flood}, {.handler = discard})};
    weir_instance *greedy = start_with(&shape, options),
                  *other = start_with(&(weir_segment){.handler = pass}, options);

    feed(greedy, 0, 1);
    while (weir_figures_of(weir_child(greedy, 1)).items_in == 0)
        usleep(100);
    feed(other, 0, 900);
    expect_in_order(other, 900);
    weir_destroy(greedy);
    weir_executor_destroy(executor);
}

HANDLER(enqueue_elsewhere)
{
    return weir_enqueue(arg, items, count);
}

Test(executor, a_handler_may_wait_for_another_pipeline_on_the_same_thread)
{
    weir_executor *executor = weir_executor_create(1);
    const weir_options options = {.executor = executor};
    weir_instance *second =
        start_with(&(weir_segment){.handler = pass, .batch_size = 5, .queue_limit = 5}, options);
    weir_instance *first =
        start_with(&(weir_segment){.handler = enqueue_elsewhere, .arg = second}, options);

    feed(first, 0, 1000);
    expect_in_order(first, 0);
    expect_in_order(second, 1000);
    weir_executor_destroy(executor);
}

HOOK(beat_once)
{
    return weir_emit(self, &(uint64_t){1}, 1);
}

Test(executor, each_pipeline_keeps_its_own_timers)
{
    weir_executor *executor = weir_executor_create(0);
    weir_instance *roots[3];

    for (unsigned i = 0; i < 3; i++) {
        const weir_segment shape = {
            .handler = pass, .tick_ms = i == 0 ? 1000000 : i, .on_tick = beat_once};
        roots[i] = start_with(&shape, (weir_options){.executor = executor});
        weir_flush(roots[i]);
    }
    await_output(roots[1], 5);
    await_output(roots[2], 5);
    cr_assert_eq(weir_ready(roots[0]), 0);
    for (size_t i = 0; i < 3; i++)
        weir_destroy(roots[i]);
    weir_executor_destroy(executor);
}

Test(executor, a_wrong_size_is_refused)
{
    cr_assert(weir_executor_create(-1) == NULL && errno == EINVAL);
    cr_assert_null(weir_executor_create(WEIR_MAX_THREADS + 1));
    weir_executor_destroy(NULL);
}
