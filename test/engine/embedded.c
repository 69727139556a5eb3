/* What the engine does by default inside a larger program. */
#include "numbers.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(embedded, .timeout = 120);

static _Atomic uint64_t handled, stop;

HANDLER(slow)
{
    usleep(1000);
    handled += count;
    return weir_forward(self, count);
}

/* A slower machine only makes the queues shorter. */
Test(embedded, queues_in_front_of_a_slow_process_stay_short)
{
    const weir_segment shape = {
        .batch_size = 1,
        WEIR_CHILDREN({.handler = pass}, {.handler = pass}, {.handler = pass}, {.handler = pass},
                      {.handler = pass}, {.handler = pass}, {.handler = pass}, {.handler = slow})};
    weir_instance *root = start(&shape, 2);

    feed(root, 0, 600);
    cr_assert_gt(handled, 200);
    weir_destroy(root);
}

static void *keep_feeding(void *root)
{
    for (uint64_t item = 1000; !stop; item += 2)
        if (item % 4 == 0)
            weir_enqueue(root, &item, 1);
        else
            weir_try_enqueue(root, &item, 1);
    return NULL;
}

/* Keeps only the items below 1000. If it has an `arg`, it first sends each round once. */
HANDLER(keep_early)
{
    usleep(200);
    if (arg != NULL && *NUMBERS % 2 == 0)
        return weir_inject(self, &(uint64_t){*NUMBERS + 1}, 1);
    return weir_forward(self, *NUMBERS < 1000);
}

Test(embedded, a_flush_is_not_starved_by_another_producer)
{
    for (int variant = 0; variant < 3; variant++) {
        const weir_segment shape = {WEIR_CHILDREN({.handler = keep_early,
                                                   .arg = variant == 1 ? "cycle" : NULL,
                                                   .batch_size = 1,
                                                   .workers = 2,
                                                   .unordered = variant == 2},
                                                  {.handler = pass})};
        weir_instance *root = start(&shape, 2);
        pthread_t feeder;

        stop = 0;
        cr_assert_eq(pthread_create(&feeder, NULL, keep_feeding, root), 0);
        for (uint64_t i = 0; i < 10; i++) {
            feed(root, 2 * i, 1);
            cr_assert(weir_flush(root) == WEIR_OK && weir_ready(root) == i + 1);
        }
        stop = 1;
        pthread_join(feeder, NULL);
        weir_destroy(root);
    }
}

HANDLER(send_many)
{
    handled += count;
    return weir_emit(self, (uint64_t[16]){0}, 16);
}

HANDLER(consume_slowly)
{
    usleep(50);
    return WEIR_OK;
}

/* One thread waits to hand results over in order, and the others keep leaving it more. */
Test(embedded, a_flush_is_not_starved_by_results_that_wait_for_room)
{
    const weir_segment shape = {
        .batch_size = 1,
        WEIR_CHILDREN({.handler = send_many, .workers = 3, .blocking = true, .queue_limit = 3},
                      {.handler = consume_slowly, .queue_limit = 16})};
    weir_instance *root = start(&shape, 1);
    pthread_t feeder;

    cr_assert_eq(pthread_create(&feeder, NULL, keep_feeding, root), 0);
    for (int i = 0; i < 3; i++) {
        await_count(&handled, handled + 20);
        cr_assert_eq(weir_flush(root), WEIR_OK);
    }
    stop = 1;
    pthread_join(feeder, NULL);
    weir_destroy(root);
}

HANDLER(fail_whole_batch)
{
    weir_forward(self, count);
    weir_fail_batch(self, "number %d", (int)*NUMBERS);
    weir_fail_batch(self, "again");
    return weir_forward(self, count);
}

Test(embedded, one_call_fails_and_drops_the_batch)
{
    for (EACH_MODE(threads)) {
        weir_instance *root =
            start(&(weir_segment){.handler = fail_whole_batch, .batch_size = 3}, threads);

        feed(root, 5, 3);
        cr_assert(weir_flush(root) == WEIR_FAILED && weir_ready(root) == 0);
        expect_stop(root, WEIR_FAILED, "items 1 to 3: number 5");
        cr_assert_eq(dropped, 3);
    }
}

HANDLER(describe_thread)
{
    char name[16];
    sigset_t mask;

    pthread_getname_np(pthread_self(), name, sizeof name);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    note("%s:%d%d", name, sigismember(&mask, SIGTERM), sigismember(&mask, SIGSEGV));
    return weir_forward(self, count);
}

Test(embedded, threads_have_names_and_block_asynchronous_signals)
{
    const weir_segment shape = {WEIR_CHILDREN(
        {.handler = describe_thread}, WEIR_PROCESS("fetch", describe_thread, .blocking = true))};
    weir_instance *root = start(&shape, 1);
    sigset_t mask;

    feed(root, 0, 1);
    expect_in_order(root, 1);
    cr_assert_str_eq(take_notes(), "weir-1:10 weir-fetch:10");
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    cr_assert_not(sigismember(&mask, SIGTERM));
}

static bool is_refused_in_child(weir_instance *root, weir_executor *executor)
{
    uint64_t item = 0;

    weir_cancel(root);
    bool refused =
        weir_enqueue(root, &item, 1) == WEIR_INVALID && dropped == 1 &&
        weir_flush(root) == WEIR_INVALID && weir_finish(root) == WEIR_INVALID &&
        weir_end_input(root) == WEIR_INVALID && weir_try_enqueue(root, &item, 1) == 0 &&
        weir_dequeue_wait(root, &item, 1, -1) == 0 && weir_fd(root) < 0 && weir_is_finished(root) &&
        strstr(weir_last_error(root)->message, "fork") != NULL &&
        !weir_init(&(weir_segment){.handler = pass}, &(weir_options){.executor = executor}, NULL);
    weir_destroy(root);
    weir_executor_destroy(executor);
    return refused;
}

Test(embedded, a_forked_child_is_told)
{
    weir_executor *executor = weir_executor_create(1);
    weir_instance *root = start(&(weir_segment){.handler = pass}, 2);
    int status = -1;

    feed(root, 0, 1);
    weir_flush(root);
    usleep(20000); /* No new thread may be inside a sanitizer's allocator at the fork. */
    pid_t child = fork();
    if (child == 0) {
        const char *verdict = is_refused_in_child(root, executor) ? "true" : "false";
        execlp(verdict, verdict, NULL); /* An exit would have the sanitizers miss the threads. */
        _exit(2);
    }
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    expect_in_order(root, 1);
    weir_executor_destroy(executor);
}

Test(embedded, the_version_macros_agree)
{
    cr_assert_str_eq(weir_version(), test_format("%d.%d.%d", WEIR_VERSION / 10000,
                                                 WEIR_VERSION_MINOR, WEIR_VERSION_PATCH));
}
