/* The promises of docs/threads.md. */
#include "numbers.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

TestSuite(threads, .timeout = 120);

HANDLER(uneven)
{
    if (*NUMBERS % 61 == 0)
        usleep(200);
    weir_emit(self, items, count / 2);
    return weir_emit(self, NUMBERS + count / 2, count - count / 2);
}

Test(threads, order_holds_and_batches_are_full)
{
    for (EACH_MODE(threads)) {
        tally seen = {0};
        const weir_segment shape = {
            WEIR_CHILDREN({.handler = uneven, .workers = WEIR_ALL_WORKERS, .batch_size = 37},
                          {.handler = uneven, .workers = 3, .batch_size = 1001},
                          {.handler = pass, .workers = WEIR_ALL_WORKERS, .blocking = true},
                          {.handler = sink, .arg = &seen, .batch_size = 64})};
        weir_instance *root = start(&shape, threads);

        feed(root, 0, 100001);
        cr_assert_eq(weir_flush(root), WEIR_OK);
        cr_assert(seen.seen == 100001 && seen.out_of_order == 0);
        cr_assert(threads == WEIR_INLINE || seen.short_calls == 1);
        weir_destroy(root);
    }
}

HANDLER(explode)
{
    uint64_t out[1000], next = *NUMBERS * 400000;
    weir_status status = WEIR_OK;

    for (int round = 0; round < 400 && status == WEIR_OK; round++) {
        for (size_t i = 0; i < 1000; i++)
            out[i] = next++;
        status = weir_emit(self, out, 1000);
    }
    return status;
}

HANDLER(slow_sink)
{
    if (((tally *)arg)->calls % 256 == 0)
        usleep(1000);
    return sink(self, items, count, arg);
}

Test(threads, a_fan_out_waits_for_its_turn_and_for_room)
{
    for (int variant = 0; variant < 4; variant++) {
        tally seen = {0};
        const weir_segment shape = {WEIR_CHILDREN(
            {.handler = explode, .batch_size = 1, .workers = 4, .blocking = variant == 2},
            {.handler = slow_sink, .arg = &seen, .blocking = variant == 3})};
        weir_instance *root = start(&shape, variant == 0 ? 1 : 4);

        feed(root, 0, 4);
        cr_assert_eq(weir_flush(root), WEIR_OK);
        cr_assert(seen.seen == 1600000 && seen.out_of_order == 0);
        cr_assert_lt(weir_figures_of(weir_child(root, 1)).peak_queued, 400000);
        weir_destroy(root);
    }
}

Test(threads, a_fast_producer_waits)
{
    tally seen = {0};
    weir_instance *root = start(&(weir_segment){.handler = slow_sink, .arg = &seen}, 2);

    feed(root, 0, 1000000);
    cr_assert(weir_flush(root) == WEIR_OK && seen.seen == 1000000);
    cr_assert_lt(weir_figures_of(root).peak_queued, 80000);
    weir_destroy(root);
}

HANDLER(branch)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t depth = NUMBERS[i], children[2] = {depth - 1, depth - 1};
        if (depth == 0)
            weir_emit(self, &depth, 1);
        else if (depth % 3 == 0)
            weir_recycle(self, children, 2);
        else if (depth % 3 == 1)
            weir_inject(self, children, 2);
        else
            weir_inject_at(self, "first", children, 2);
    }
    return WEIR_OK;
}

Test(threads, cycles_finish)
{
    for (EACH_MODE(threads)) {
        const weir_segment shape = {
            .batch_size = 7,
            WEIR_CHILDREN(WEIR_PROCESS("first", pass, .batch_size = 100),
                          {.handler = branch, .workers = WEIR_ALL_WORKERS})};
        weir_instance *root = start(&shape, threads);

        feed(root, 15, 1);
        cr_assert(weir_flush(root) == WEIR_OK && weir_ready(root) == 1 << 15);
        weir_destroy(root);
    }
}

Test(threads, a_batch_may_be_larger_than_the_usual_queue)
{
    tally seen = {0};
    const weir_segment shape = {
        WEIR_CHILDREN({.handler = pass, .batch_size = 30},
                      {.handler = sink, .arg = &seen, .batch_size = 200000})};
    weir_instance *root = start(&shape, 2);

    feed(root, 0, 500000);
    cr_assert(weir_flush(root) == WEIR_OK && seen.calls == 3 && seen.out_of_order == 0);
    weir_destroy(root);
}

typedef struct {
    weir_instance *root;
    pthread_mutex_t lock;
    uint64_t next;
} relay;

static void *enqueue_in_turn(void *arg)
{
    relay *relay = arg;

    for (int i = 0; i < 5000; i++) {
        pthread_mutex_lock(&relay->lock);
        relay->next += feed(relay->root, relay->next, i % 1000 == 0 ? 2000 : 1);
        pthread_mutex_unlock(&relay->lock);
    }
    weir_flush(relay->root);
    return NULL;
}

Test(threads, enqueues_from_several_threads_keep_the_order_of_the_calls)
{
    tally seen = {0};
    relay relay = {start(&(weir_segment){.handler = sink, .arg = &seen}, 2),
                   PTHREAD_MUTEX_INITIALIZER, 0};
    pthread_t producers[6];

    for (int i = 0; i < 6; i++)
        cr_assert_eq(pthread_create(&producers[i], NULL, enqueue_in_turn, &relay), 0);
    for (int i = 0; i < 6; i++)
        pthread_join(producers[i], NULL);
    cr_assert(seen.seen == relay.next && seen.out_of_order == 0);
    weir_destroy(relay.root);
}

Test(threads, no_wake_up_is_lost)
{
    const weir_segment shape = {WEIR_CHILDREN({.handler = pass}, {.handler = pass, .workers = 2},
                                              {.handler = pass, .blocking = true})};
    weir_instance *root = start(&shape, 4);

    for (uint64_t i = 0, out = 0; i < 600; i++) {
        usleep((useconds_t)(i % 2 * i));
        feed(root, i, 1);
        cr_assert(weir_prepare(root, 1) == 1 && weir_dequeue(root, &out, 1) == 1 && out == i);
    }
    weir_destroy(root);
}

Test(threads, a_part_filled_batch_waits_until_it_is_asked_for)
{
    weir_instance *root = start(&(weir_segment){.handler = pass}, 2);

    feed(root, 0, 300);
    await_output(root, 200);
    usleep(20000);
    cr_assert(weir_ready(root) == 200 && weir_pending(root) == 100);
    weir_set_batch_size(root, 50);
    await_output(root, 300);
    weir_destroy(root);
}

Test(threads, linger_runs_part_filled_batches)
{
    const weir_segment shape = {
        .linger_ms = 5, WEIR_CHILDREN({.handler = pass}, {.handler = pass, .blocking = true})};
    weir_instance *root = start(&shape, 3);

    for (size_t round = 1; round <= 3; round++) {
        feed(root, 0, 205);
        await_output(root, round * 205);
    }
    weir_destroy(root);
}

HANDLER(meet)
{
    ++*(_Atomic uint64_t *)arg;
    await_count(arg, 3);
    return weir_forward(self, count);
}

Test(threads, workers_run_together)
{
    for (int blocking = 0; blocking <= 1; blocking++) {
        _Atomic uint64_t arrived = 0;
        const weir_segment shape = {
            .handler = meet, .arg = &arrived, .workers = 3, .batch_size = 1, .blocking = blocking};
        weir_instance *root = start(&shape, blocking ? 1 : 3);

        weir_flush(root);
        usleep(10000); /* Lets the threads fall asleep. */
        feed(root, 0, 3);
        cr_assert_str_eq(output_of(root), "0 1 2");
        weir_destroy(root);
    }
}

HANDLER(stall_the_first)
{
    if (*NUMBERS == 0)
        await_count(arg, 1);
    return weir_forward(self, count);
}

Test(threads, a_stalled_item_holds_back_only_a_window_of_others)
{
    for (int unordered = 0; unordered <= 1; unordered++) {
        _Atomic uint64_t released = 0;
        const weir_segment shape = {.handler = stall_the_first,
                                    .arg = &released,
                                    .workers = 2,
                                    .blocking = true,
                                    .batch_size = 1,
                                    .queue_limit = 100,
                                    .unordered = unordered};
        weir_instance *root = start(&shape, 2);

        feed(root, 0, 100);
        while (weir_figures_of(root).batches < (unordered ? 99 : 7))
            usleep(200);
        usleep(5000);
        cr_assert_eq(weir_ready(root), unordered ? 99 : 0);
        cr_assert_eq(weir_pending(root), unordered ? 0 : 92);
        released = 1;
        cr_assert_eq(weir_prepare(root, 100), 100);
        weir_destroy(root);
    }
}

static weir_instance *_Atomic interrupted;

static void interrupt(int number)
{
    (void)number;
    weir_cancel(interrupted); /* NOLINT(bugprone-signal-handler): its safety is what is tested. */
}

HANDLER(endless)
{
    weir_status status = WEIR_OK;

    for (uint64_t sent = 0; status == WEIR_OK; sent++) {
        if (sent == 5000 && kill(getpid(), SIGUSR1) != 0)
            return WEIR_FAILED;
        status = weir_emit(self, items, count);
    }
    return status;
}

Test(threads, a_signal_handler_can_cancel)
{
    tally seen = {0};
    const weir_segment shape = {
        WEIR_CHILDREN({.handler = endless}, {.handler = sink, .arg = &seen})};

    interrupted = start(&shape, 2);
    cr_assert_neq(signal(SIGUSR1, interrupt), SIG_ERR);
    feed(interrupted, 0, UINT64_MAX);
    expect_stop(interrupted, WEIR_CANCELLED, "cancelled");
    weir_cancel(NULL);
}
