/* Results that come later. */
#include "numbers.h"

#include <pthread.h>
#include <unistd.h>

TestSuite(defer, .timeout = 120);

enum { MOST = 4000 };

static _Atomic(weir_deferred *) requests[MOST];
static _Atomic uint64_t asked;

/* Defers the odd items, and emits the even ones at once. */
HANDLER(ask)
{
    for (size_t i = 0; i < count; i++) {
        if (NUMBERS[i] % 2 == 0) {
            weir_emit(self, &NUMBERS[i], 1);
        } else {
            requests[NUMBERS[i]] = weir_defer(self);
            asked++;
        }
    }
    return WEIR_OK;
}

static weir_status answer(uint64_t item)
{
    return weir_complete(atomic_exchange(&requests[item], NULL), &item, 1);
}

/* Answers whatever is open, last first. */
static void *answer_all(void *total)
{
    for (uint64_t left = *(uint64_t *)total / 2; left > 0; usleep(100))
        for (uint64_t item = MOST; item-- > 0;)
            if (requests[item] != NULL)
                left -= answer(item) == WEIR_OK;
    return NULL;
}

Test(defer, results_are_awaited_and_keep_their_place)
{
    const weir_segment variants[] = {
        {.handler = ask, .batch_size = 1},
        {.handler = ask, .batch_size = 9, .workers = 3, .deferred_limit = 20},
        {.handler = ask, .workers = 2, .blocking = true},
        {.handler = ask, .batch_size = 1, .workers = 2, .key = itself},
        {.handler = ask, .batch_size = 5, .keep_order = true}};

    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        for (int threads = WEIR_INLINE; threads <= 3; threads += 2) {
            const weir_segment shape = {WEIR_CHILDREN(variants[i], {.handler = pass})};
            weir_instance *root = start(&shape, threads);
            uint64_t total = 2000;
            pthread_t server;

            cr_assert_eq(pthread_create(&server, NULL, answer_all, &total), 0);
            feed(root, 0, total);
            cr_assert(weir_flush(root) == WEIR_OK && weir_ready(root) == total);
            cr_assert_eq(weir_figures_of(weir_child(root, 0)).items_out, total);
            expect_in_order(root, total);
            pthread_join(server, NULL);
        }
    }
}

Test(defer, later_results_wait_unless_unordered)
{
    for (int unordered = 0; unordered <= 1; unordered++) {
        weir_instance *root =
            start(&(weir_segment){.handler = ask, .batch_size = 4, .unordered = unordered}, 2);

        asked = 0;
        feed(root, 0, 4);
        await_count(&asked, 2);
        await_output(root, unordered ? 2 : 1);
        cr_assert(weir_pending(root) == 2 && answer(3) == WEIR_OK);
        cr_assert_eq(weir_ready(root), unordered ? 3 : 1);
        answer(1);
        cr_assert_str_eq(output_of(root), unordered ? "0 2 3 1" : "0 1 2 3");
        weir_destroy(root);
    }
}

Test(defer, only_so_many_are_open)
{
    const weir_segment shape = {
        .handler = ask, .batch_size = 1, .deferred_limit = 10, .queue_limit = 100};
    weir_instance *root = start(&shape, 2);
    uint64_t total = 100;

    feed(root, 0, total);
    await_count(&asked, 10);
    usleep(20000);
    cr_assert_eq(asked, 10);
    answer_all(&total);
    expect_in_order(root, total);
}

Test(defer, completing_is_safe_after_a_stop)
{
    for (int variant = 0; variant < 3; variant++) {
        const weir_segment shape = {.handler = ask,
                                    .batch_size = 8,
                                    .unordered = variant == 1,
                                    .key = variant == 2 ? itself : NULL};
        weir_instance *root = start(&shape, 2);

        asked = 0;
        feed(root, 0, 8);
        await_count(&asked, 4);
        cr_assert_eq(answer(7), WEIR_OK);
        weir_cancel(root);
        cr_assert(answer(5) == WEIR_CANCELLED && weir_flush(root) == WEIR_CANCELLED);
        weir_destroy(root);
        cr_assert(answer(1) == WEIR_CANCELLED && answer(3) == WEIR_CANCELLED);
        cr_assert_eq(dropped, 8);
    }
}

HANDLER(complete_at_once)
{
    weir_deferred *deferred = weir_defer(self);

    return weir_complete(deferred, items, *NUMBERS < 3 ? count : 0);
}

HOOK(defer_the_last)
{
    return weir_complete(weir_defer(self), &(uint64_t){3}, 1);
}

Test(defer, a_callback_may_complete_its_own_and_with_nothing)
{
    for (EACH_MODE(threads)) {
        const weir_segment shape = {
            .handler = complete_at_once, .batch_size = 1, .close = defer_the_last};
        weir_instance *root = start(&shape, threads);

        feed(root, 0, 6);
        expect_in_order(root, 4);
    }
}

HOOK(answer_open_ones)
{
    for (uint64_t item = 0; item < 100; item++)
        if (requests[item] != NULL)
            answer(item);
    return WEIR_OK;
}

Test(defer, ticks_go_on_while_the_end_waits_for_what_they_complete)
{
    for (EACH_MODE(threads)) {
        const weir_segment shape = {.handler = ask,
                                    .batch_size = 3,
                                    .deferred_limit = 8,
                                    .tick_ms = 1,
                                    .on_tick = answer_open_ones};
        weir_instance *root = start(&shape, threads);

        feed(root, 0, 50);
        cr_assert(weir_flush(root) == WEIR_OK && weir_ready(root) == 50);
        feed(root, 50, 50);
        expect_in_order(root, 100);
    }
}

Test(defer, is_only_for_the_callbacks_of_a_process)
{
    weir_instance *root = start(&(weir_segment){.handler = pass}, 1);

    cr_assert_null(weir_defer(root));
    cr_assert_eq(weir_complete(NULL, NULL, 0), WEIR_INVALID);
    expect_stop(root, WEIR_INVALID, "weir_defer() is only for");
}
