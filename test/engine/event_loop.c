/* Limits, and driving a pipeline without waiting for it. */
#include "numbers.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

TestSuite(event_loop, .timeout = 120);

/* Waits for the descriptor, and clears it. */
static bool is_signalled(weir_instance *root, int timeout_ms)
{
    struct pollfd watch = {.fd = weir_fd(root), .events = POLLIN};

    return poll(&watch, 1, timeout_ms) == 1 && eventfd_read(watch.fd, &(eventfd_t){0}) == 0;
}

HOOK(emit_last)
{
    return weir_emit(self, arg, 1);
}

static void serve(const weir_segment *shape, weir_options options, uint64_t total)
{
    weir_instance *root = start_with(shape, options);
    uint64_t sent = 0, seen = 0, item = 0;

    cr_assert_geq(weir_fd(root), 0);
    for (bool finished = false; !finished;) {
        while (sent < total && weir_try_enqueue(root, &sent, 1) == 1)
            if (++sent == total)
                cr_assert_eq(weir_end_input(root), WEIR_OK);
        if (sent > seen + 400 || !is_signalled(root, -1))
            cr_assert_fail("%d items are inside", (int)(sent - seen));
        finished = weir_is_finished(root);
        while (weir_dequeue(root, &item, 1) == 1)
            seen += item == seen;
    }
    cr_assert(seen == total + 1 && weir_last_error(root) == NULL);
    cr_assert_eq(weir_try_enqueue(root, &item, 1), 0);
    cr_assert_eq(weir_enqueue(root, &item, 1), WEIR_INVALID);
    cr_assert_eq(weir_finish(root), WEIR_OK);
    weir_destroy(root);
}

Test(event_loop, one_descriptor_drives_a_pipeline_to_its_end)
{
    uint64_t total = 3001;
    const weir_segment shape = {.batch_size = 4,
                                .queue_limit = 16,
                                .arg = &total,
                                .close = emit_last,
                                WEIR_CHILDREN({.handler = copy, .workers = 2},
                                              {.handler = pass, .blocking = true},
                                              {.handler = pass, .key = itself, .partitions = 1})};
    weir_executor *executor = weir_executor_create(2);

    for (EACH_MODE(threads))
        serve(&shape, (weir_options){.threads = threads, .output_limit = 10}, total);
    serve(&shape, (weir_options){.executor = executor, .output_limit = 10}, total);
    weir_executor_destroy(executor);
}

static _Atomic uint64_t entered, released;

HANDLER(hold)
{
    entered++;
    await_count(&released, 1);
    return WEIR_OK;
}

Test(event_loop, room_is_signalled_after_a_short_enqueue)
{
    const weir_segment shape = {
        .batch_size = 1,
        .queue_limit = 5,
        WEIR_CHILDREN({.handler = pass, .disabled = true},
                      {.allow = is_even, WEIR_CHILDREN({.handler = hold})})};
    weir_instance *root = start(&shape, 1);
    uint64_t zeros[20] = {0};

    cr_assert_eq(weir_try_enqueue(root, zeros, 1), 1);
    await_count(&entered, 1);
    cr_assert_not(is_signalled(root, 0));
    cr_assert_eq(weir_try_enqueue(root, zeros, 20), 5);
    cr_assert(weir_try_enqueue(root, zeros, 20) == 0 && dropped == 0);
    released = 1;
    cr_assert(is_signalled(root, -1) && weir_try_enqueue(root, zeros, 1) == 1);
    weir_destroy(root);
}

Test(event_loop, a_late_descriptor_and_a_stop_are_signalled)
{
    weir_instance *root = start(&(weir_segment){.handler = pass}, 2);
    uint64_t item = 0;

    feed(root, 0, 1);
    weir_flush(root);
    cr_assert(is_signalled(root, 0) && !is_signalled(root, 0) && !weir_is_finished(root));
    weir_cancel(root);
    cr_assert(is_signalled(root, 0) && weir_is_finished(root));
    cr_assert(weir_try_enqueue(root, &item, 1) == 0 && weir_end_input(root) == WEIR_CANCELLED);
    cr_assert_eq(weir_dequeue_wait(root, &item, 1, -1), 1);
    cr_assert_eq(weir_dequeue_wait(root, &item, 1, -1), 0);
    weir_destroy(root);
}

Test(event_loop, waiting_for_output_leaves_part_filled_batches_alone)
{
    for (EACH_MODE(threads)) {
        weir_instance *root = start(&(weir_segment){.handler = pass, .batch_size = 4}, threads);
        uint64_t out[8];

        feed(root, 0, 6);
        cr_assert_eq(weir_dequeue_wait(root, out, 8, -1), 4);
        cr_assert(weir_dequeue_wait(root, out, 8, 5) == 0 && weir_pending(root) == 2);
        weir_end_input(root);
        cr_assert_eq(weir_dequeue_wait(root, out, 8, -1), 2);
        cr_assert(weir_dequeue_wait(root, out, 8, -1) == 0 && weir_is_finished(root));
        weir_destroy(root);

        root = start(&(weir_segment){.handler = pass, .linger_ms = 3}, threads);
        feed(root, 0, 2);
        cr_assert_eq(weir_dequeue_wait(root, out, 8, -1), 2);
        weir_destroy(root);
    }
}

HOOK(refuse_to_close)
{
    return weir_fail(self, "no");
}

HOOK(note_stopped)
{
    note("%s", weir_last_error(self) != NULL ? "stopped" : "running");
    return WEIR_OK;
}

Test(event_loop, a_failure_while_ending_still_closes_the_rest)
{
    const weir_segment shape = {.close = note_stopped,
                                WEIR_CHILDREN({.handler = pass, .close = refuse_to_close})};

    for (EACH_MODE(threads)) {
        weir_instance *root = start(&shape, threads);

        weir_end_input(root);
        cr_assert_eq(weir_finish(root), WEIR_FAILED);
        cr_assert_str_eq(take_notes(), "stopped");
        weir_destroy(root);
    }
}

static void *feed_and_finish(void *root)
{
    feed(root, 0, 3000);
    weir_finish(root);
    return NULL;
}

Test(event_loop, queues_and_output_keep_to_their_limits)
{
    const weir_segment shape = {.queue_limit = 6,
                                WEIR_CHILDREN({.handler = pass, .batch_size = 50, .workers = 2},
                                              {.handler = copy, .batch_size = 4})};

    for (int threads = 1; threads <= 4; threads *= 4) {
        weir_instance *root =
            start_with(&shape, (weir_options){.threads = threads, .output_limit = 3});
        uint64_t item = 0, seen = 0, faults = 0;
        pthread_t producer;

        cr_assert_eq(pthread_create(&producer, NULL, feed_and_finish, root), 0);
        while (weir_dequeue_wait(root, &item, 1, -1) == 1)
            faults += item != seen++ || weir_ready(root) > 3;
        pthread_join(producer, NULL);
        cr_assert(seen == 3000 && faults == 0);
        cr_assert_leq(weir_figures_of(weir_child(root, 0)).peak_queued, 100);
        cr_assert_leq(weir_figures_of(weir_child(root, 1)).peak_queued, 6);
        weir_destroy(root);
    }
}

Test(event_loop, inline_an_enqueue_makes_room_and_a_prepare_ends_at_the_limit)
{
    const weir_segment shape = {.handler = pass, .batch_size = 2, .queue_limit = 4};
    weir_instance *root =
        start_with(&shape, (weir_options){.threads = WEIR_INLINE, .output_limit = 20});

    feed(root, 0, 22);
    cr_assert_eq(weir_pending(root), 4);
    cr_assert_eq(weir_prepare(root, 100), 20);
    weir_destroy(root);
}
