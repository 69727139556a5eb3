/* Opening, closing, failing and cancelling. */
#include "numbers.h"

#include <stdlib.h>
#include <string.h>

TestSuite(life, .timeout = 120);

HOOK(note_open)
{
    note("+%s", weir_label(self));
    return strcmp(weir_label(self), "broken") == 0 ? WEIR_NOT_FOUND : WEIR_OK;
}

HOOK(note_close)
{
    note("-%s%s", weir_label(self), weir_last_error(self) != NULL ? "!" : "");
    return WEIR_OK;
}

#define NOTED .open = note_open, .close = note_close

static weir_instance *start_noted(const char *last, int threads)
{
    const weir_segment shape = {
        .label = "main",
        NOTED,
        WEIR_CHILDREN({.label = "pipe", NOTED, WEIR_CHILDREN(WEIR_PROCESS("a", pass, NOTED))},
                      WEIR_PROCESS(last, pass, NOTED))};

    return start(&shape, threads);
}

Test(life, segments_open_in_tree_order_and_close_upstream_first)
{
    for (EACH_MODE(threads)) {
        weir_instance *root = start_noted("b", threads);

        cr_assert_str_empty(take_notes());
        feed(root, 1, 2);
        cr_assert_str_eq(take_notes(), "+main +pipe +a +b");
        cr_assert(weir_finish(root) == WEIR_OK && weir_finish(root) == WEIR_OK);
        cr_assert_str_eq(take_notes(), "-a -pipe -b -main");
        cr_assert_eq(weir_enqueue(root, &(uint64_t){3}, 1), WEIR_INVALID);
        cr_assert(dropped == 1 && weir_last_error(root) == NULL);
        cr_assert_str_eq(output_of(root), "1 2");
        weir_destroy(root);
        cr_assert_str_empty(take_notes());
    }
}

Test(life, only_what_was_opened_is_closed)
{
    weir_destroy(start_noted("b", 2));
    cr_assert_str_empty(take_notes());

    weir_instance *root = start_noted("broken", 2);
    feed(root, 1, 2);
    expect_stop(root, WEIR_NOT_FOUND, "main/broken: open returned \"not found\"");
    cr_assert_str_eq(take_notes(), "+main +pipe +a +broken -a! -pipe! -main!");
    cr_assert_eq(dropped, 2);
}

HANDLER(add_up)
{
    for (size_t i = 0; i < count; i++)
        *(uint64_t *)weir_worker_state(self) += NUMBERS[i];
    return WEIR_OK;
}

HOOK(emit_total)
{
    return weir_worker_state(self) != NULL ? weir_emit(self, weir_worker_state(self), 1) : WEIR_OK;
}

static _Atomic uint64_t states_made, states_total;

static weir_status open_total(weir_instance *self, void **state, void *arg)
{
    (void)self;
    if (arg != NULL)
        return WEIR_INVALID;
    states_made++;
    *state = calloc(1, sizeof(uint64_t));
    return WEIR_OK;
}

static void close_total(void *state, void *arg)
{
    (void)arg;
    states_total += *(uint64_t *)state;
    free(state);
}

#define TOTALLING \
    .handler = add_up, .close = emit_total, .worker_open = open_total, .worker_close = close_total

Test(life, what_a_close_sends_is_processed_before_the_next_close)
{
    for (EACH_MODE(threads)) {
        weir_instance *root =
            start(&(weir_segment){WEIR_CHILDREN({TOTALLING}, {TOTALLING})}, threads);

        states_made = 0;
        feed(root, 1, 1000);
        cr_assert_eq(weir_finish(root), WEIR_OK);
        cr_assert_str_eq(output_of(root), "500500");
        cr_assert(states_made == 2 && weir_worker_state(weir_child(root, 0)) == NULL);
        weir_destroy(root);
    }
}

Test(life, each_call_slot_has_its_own_state)
{
    weir_instance *root = start(&(weir_segment){TOTALLING, .workers = 3}, 8);

    feed(root, 1, 300000);
    cr_assert(weir_finish(root) == WEIR_OK && weir_ready(root) == 0);
    cr_assert(states_made >= 1 && states_made <= 3);
    cr_assert_eq(states_total, 45000150000);
    weir_destroy(root);
}

Test(life, a_state_that_cannot_be_made_fails_the_pipeline)
{
    weir_instance *root = start(&(weir_segment){TOTALLING, .label = "sum", .arg = "refuse"}, 2);

    feed(root, 1, 5);
    expect_stop(root, WEIR_INVALID, "sum: worker_open returned \"invalid use\"");
    cr_assert_eq(dropped, 5);
}

HOOK(flood)
{
    for (uint64_t i = 0; i < 300000; i++)
        weir_emit(self, &i, 1);
    return WEIR_OK;
}

Test(life, a_close_waits_for_room)
{
    for (EACH_MODE(threads)) {
        tally seen = {0};
        const weir_segment shape = {
            WEIR_CHILDREN({.handler = pass, .close = flood}, {.handler = sink, .arg = &seen})};
        weir_instance *root = start(&shape, threads);

        cr_assert(weir_finish(root) == WEIR_OK && seen.seen == 300000 && seen.out_of_order == 0);
        cr_assert_lt(weir_figures_of(weir_child(root, 1)).peak_queued, 80000);
        weir_destroy(root);
    }
}

HOOK(send_back)
{
    return weir_inject(self, &(uint64_t){7}, 1);
}

Test(life, an_open_may_send_and_a_closed_process_still_handles_items)
{
    for (EACH_MODE(threads)) {
        const weir_segment shape = {WEIR_CHILDREN({.handler = pass, .open = send_back},
                                                  {.handler = pass, .close = send_back})};
        weir_instance *root = start(&shape, threads);

        cr_assert_eq(weir_finish(root), WEIR_OK);
        cr_assert_str_eq(output_of(root), "7 7");
        weir_destroy(root);
    }
}

static _Atomic uint64_t kept;

HANDLER(keep_or_stop)
{
    uint64_t at = *(uint64_t *)arg;

    kept += count;
    if (NUMBERS[count - 1] < at)
        return WEIR_OK;
    if (at % 2 == 1)
        return weir_fail(self, "number %d is bad", 7);
    weir_cancel(weir_root(self));
    return WEIR_OK;
}

Test(life, stopping_loses_no_item)
{
    for (uint64_t round = 0; round < 60; round++) {
        uint64_t at = round * 331;
        const weir_segment shape = {.label = "main",
                                    .batch_size = 50,
                                    WEIR_CHILDREN({.handler = pass, .workers = WEIR_ALL_WORKERS},
                                                  {.handler = copy, .workers = 2, .batch_size = 33},
                                                  WEIR_PROCESS("last", keep_or_stop, .arg = &at))};
        weir_instance *root = start(&shape, 1 + (int)(round % 5));

        kept = 0;
        uint64_t sent = feed(root, 0, 40000), first = at / 50 * 50 + 1;
        if (round % 3 == 0)
            weir_destroy(root);
        else if (round % 2 == 0)
            expect_stop(root, WEIR_CANCELLED, "cancelled");
        else
            expect_stop(root, WEIR_FAILED,
                        test_format("main/last: items %d to %d: number 7 is bad", (int)first,
                                    (int)first + 49));
        cr_assert_eq(kept + dropped, sent);
    }
}

HANDLER(forward_then_fail)
{
    weir_forward(self, count);
    return *NUMBERS < 500 ? WEIR_OK : WEIR_FAILED;
}

Test(life, a_failing_handler_still_forwards)
{
    for (EACH_MODE(threads)) {
        weir_instance *root =
            start(&(weir_segment){.handler = forward_then_fail, .batch_size = 100}, threads);
        uint64_t out[10], sent = feed(root, 0, 900);

        cr_assert(weir_flush(root) == WEIR_FAILED && weir_prepare(root, 900) == 600);
        cr_assert_eq(weir_dequeue(root, out, 10), 10);
        expect_stop(root, WEIR_FAILED, "items 501 to 600: the handler returned \"failed\"");
        cr_assert_eq(dropped, sent - 10);
    }
}

Test(life, the_first_failure_stands)
{
    weir_instance *root = start(&(weir_segment){.handler = pass}, 2);

    cr_assert_eq(weir_fail_with(root, &(weir_error){WEIR_OK, "as given"}), WEIR_FAILED);
    cr_assert_eq(weir_fail_with(root, &(weir_error){WEIR_NOT_FOUND, "later"}), WEIR_FAILED);
    weir_cancel(root);
    cr_assert(weir_finish(root) == WEIR_FAILED &&
              weir_emit(root, &(uint64_t){0}, 1) == WEIR_FAILED);
    cr_assert_str_eq(weir_last_error(root)->message, "as given");
    weir_destroy(root);
}

HANDLER(drive_own_pipeline)
{
    note("%d %d %zu", weir_flush(self), weir_finish(self), weir_prepare(self, 5));
    weir_cancel(self);
    note("%d %d", weir_flush(self), weir_recycle(self, items, count));
    return WEIR_OK;
}

Test(life, a_handler_cannot_wait_for_its_own_pipeline)
{
    for (EACH_MODE(threads)) {
        weir_instance *root = start(&(weir_segment){.handler = drive_own_pipeline}, threads);

        feed(root, 0, 1);
        expect_stop(root, WEIR_CANCELLED, "cancelled");
        cr_assert_str_eq(take_notes(), "1 1 0 4 4");
        cr_assert_eq(dropped, 1);
    }
}
