#include "numbers.h"

#include <pthread.h>
#include <string.h>

TestSuite(send, .timeout = 120);

/* Appends a digit to each number, so that the output shows the route. */
HANDLER(stamp)
{
    for (size_t i = 0; i < count; i++)
        NUMBERS[i] = NUMBERS[i] * 10 + (uint64_t)(*weir_label(self) - '0');
    return weir_forward(self, count);
}

/* Sends an item that has come straight here in the way that `arg` names. */
HANDLER(divert)
{
    bool first_time = *NUMBERS == 912;

    *NUMBERS = *NUMBERS * 10 + 3;
    if (!first_time)
        return weir_emit(self, items, 1);
    if (strcmp(arg, "eject") == 0)
        return weir_eject(self, items, 1);
    if (strcmp(arg, "inject") == 0)
        return weir_inject(self, items, 1);
    if (strcmp(arg, "recycle") == 0)
        return weir_recycle(self, items, 1);
    if (strcmp(arg, "post") == 0)
        return weir_post(self, weir_find(self, "6"), items, 1);
    if (strcmp(arg, "after") == 0)
        return weir_inject_after(self, "4", items, 1);
    return weir_inject_at(self, arg, items, 1);
}

static weir_instance *start_diverted(const char *how, int threads)
{
    const weir_segment shape = {WEIR_CHILDREN(
        WEIR_PROCESS("1", stamp),
        {WEIR_CHILDREN(WEIR_PROCESS("2", stamp), WEIR_PROCESS("3", divert, .arg = (void *)how),
                       WEIR_PROCESS("4", stamp))},
        WEIR_PROCESS("5", stamp), WEIR_PROCESS("6", stamp, .disabled = true))};
    weir_instance *root = start(&shape, threads);

    feed(root, 9, 1);
    return root;
}

Test(send, each_call_takes_its_route)
{
    static const char *const cases[][2] = {
        {"eject", "91235"}, {"inject", "91232345"}, {"recycle", "9123345"}, {"post", "91236"},
        {"after", "91235"}, {"1", "912312345"},     {"6", "9123"}};

    for (EACH_MODE(threads))
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            weir_instance *root = start_diverted(cases[i][0], threads);
            cr_assert_str_eq(output_of(root), cases[i][1]);
            weir_destroy(root);
        }
}

Test(send, an_unknown_location_fails_and_drops)
{
    expect_stop(start_diverted("nowhere", 2), WEIR_NOT_FOUND,
                "3: item 1: there is no segment \"nowhere\"");
    cr_assert_eq(dropped, 1);
}

HANDLER(count_down)
{
    return --*NUMBERS > 0 ? weir_inject(self, items, 1) : weir_eject(self, items, 1);
}

Test(send, a_root_injects_into_itself_and_ejects_to_the_output)
{
    weir_instance *root = start(&(weir_segment){.handler = count_down}, 2);

    feed(root, 5, 1);
    cr_assert_str_eq(output_of(root), "0");
    cr_assert_eq(weir_figures_of(root).batches, 5);
    weir_destroy(root);
}

Test(send, refused_items_go_on_together_and_first)
{
    weir_instance *root = start(&(weir_segment){.handler = pass, .allow = is_even}, WEIR_INLINE);

    feed(root, 1, 6);
    cr_assert_eq(weir_ready(root), 3);
    cr_assert_str_eq(output_of(root), "1 3 5 2 4 6");
    weir_enqueue(root, (uint64_t[]){2, 4, 1, 6, 3}, 5);
    cr_assert_str_eq(output_of(root), "1 3 2 4 6");
    cr_assert_eq(weir_figures_of(root).skipped, 5);
    weir_destroy(root);
}

HANDLER(note_batch)
{
    note("%s%zu", weir_label(self), count);
    return weir_forward(self, count);
}

Test(send, inline_takes_the_last_full_batch_and_then_the_fullest)
{
    const weir_segment shape = {WEIR_CHILDREN(WEIR_PROCESS("a", note_batch, .batch_size = 4),
                                              WEIR_PROCESS("b", note_batch, .batch_size = 3))};
    weir_instance *root = start(&shape, WEIR_INLINE);

    feed(root, 0, 9);
    cr_assert_str_empty(take_notes());
    cr_assert_eq(weir_prepare(root, 1), 3);
    cr_assert_str_eq(take_notes(), "a4 b3");
    cr_assert_str_eq(output_of(root), "0 1 2 3 4 5 6 7 8");
    cr_assert_str_eq(take_notes(), "a4 b3 b2 a1 b1");
    cr_assert(weir_is_exhausted(root));
    weir_destroy(root);
}

HANDLER(recycle_some)
{
    static const uint64_t many[100] = {7, 7};

    if (*NUMBERS != 1)
        return weir_forward(self, *NUMBERS != 0);
    weir_recycle(self, (uint64_t[]){10, 11}, 2);
    weir_recycle(self, NULL, 0);
    weir_recycle(self, (uint64_t[]){20, 21}, 2);
    return weir_recycle(self, many, 100);
}

Test(send, a_later_recycle_goes_ahead)
{
    for (EACH_MODE(threads)) {
        weir_instance *root =
            start(&(weir_segment){.handler = recycle_some, .batch_size = 1}, threads);
        feed(root, 1, 3);
        cr_assert_str_eq(output_of(root), "7 7 20 21 10 11 2 3");
        weir_destroy(root);
    }
}

HANDLER(retry_once)
{
    tally *seen = arg;

    if (*NUMBERS % 64 == 63 && seen->short_calls++ % 2 == 0)
        return weir_recycle(self, items, count);
    seen->out_of_order += *NUMBERS != seen->seen++;
    return weir_forward(self, count);
}

Test(send, a_recycle_ends_the_run_and_loses_nothing)
{
    tally first = {0}, last = {0};
    const weir_segment shape = {
        .batch_size = 1,
        WEIR_CHILDREN({.handler = retry_once, .arg = &first}, {.handler = sink, .arg = &last})};
    weir_instance *root = start(&shape, 2);

    feed(root, 0, 50000);
    cr_assert_eq(weir_flush(root), WEIR_OK);
    cr_assert(last.seen == 50000 && first.out_of_order == 0 && last.out_of_order == 0);
    weir_destroy(root);
}

HANDLER(forward_or_emit)
{
    weir_forward(self, count);
    if (*NUMBERS % 3 != 0)
        return WEIR_OK;
    weir_forward(self, 0);
    weir_emit(self, NULL, 0);
    return weir_emit(self, items, count);
}

Test(send, forwards_and_emits_keep_their_order)
{
    for (unsigned linger_ms = 0; linger_ms <= 1; linger_ms++) {
        tally seen = {0};
        const weir_segment shape = {
            WEIR_CHILDREN({.handler = forward_or_emit, .batch_size = 2, .linger_ms = linger_ms},
                          {.handler = sink, .arg = &seen})};
        weir_instance *root = start(&shape, 2);

        feed(root, 0, 50000);
        cr_assert_eq(weir_flush(root), WEIR_OK);
        cr_assert(seen.seen == 50000 && seen.out_of_order == 0);
        weir_destroy(root);
    }
}

HANDLER(switch_off_next)
{
    for (uint64_t i = 1; i <= 6; i++) {
        if (i == 4)
            weir_set_enabled(weir_next(self), false);
        weir_emit(self, &i, 1);
    }
    return WEIR_OK;
}

Test(send, a_switch_takes_effect_at_the_next_emit)
{
    const weir_segment shape = {
        WEIR_CHILDREN({.handler = switch_off_next}, WEIR_PROCESS("7", stamp))};
    weir_instance *root = start(&shape, 2);

    feed(root, 0, 1);
    cr_assert_str_eq(output_of(root), "4 5 6 17 27 37");
    weir_destroy(root);
}

HANDLER(shrink_own_batches)
{
    tally *seen = arg;

    seen->short_calls += count > weir_batch_size(self);
    if (*NUMBERS == 30000)
        weir_set_batch_size(self, 3);
    seen->seen += count;
    return WEIR_OK;
}

Test(send, a_new_batch_size_takes_effect_at_the_next_call)
{
    tally seen = {0};
    weir_instance *root =
        start(&(weir_segment){.handler = shrink_own_batches, .arg = &seen, .batch_size = 10}, 2);

    feed(root, 0, 50000);
    cr_assert_eq(weir_flush(root), WEIR_OK);
    cr_assert(seen.seen == 50000 && seen.short_calls == 0);
    weir_destroy(root);
}

static void *emit_many(void *self)
{
    for (uint64_t i = 0; i < 200000; i++)
        weir_emit(self, &i, 1);
    return NULL;
}

HANDLER(delegate)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, emit_many, self) != 0)
        return WEIR_FAILED;
    pthread_join(thread, NULL);
    return WEIR_OK;
}

Test(send, a_handlers_own_thread_may_emit_while_the_only_worker_waits_for_it)
{
    tally seen = {0};
    const weir_segment shape = {
        WEIR_CHILDREN({.handler = delegate}, {.handler = sink, .arg = &seen})};
    weir_instance *root = start(&shape, 1);

    feed(root, 0, 1);
    cr_assert_eq(weir_flush(root), WEIR_OK);
    cr_assert(seen.seen == 200000 && seen.out_of_order == 0);
    weir_destroy(root);
}

HANDLER(emit_for_outer)
{
    weir_emit(arg, items, count);
    return weir_forward(arg, 1);
}

HANDLER(run_inner_pipeline)
{
    const weir_options options = {.item_size = sizeof(uint64_t), .threads = WEIR_INLINE};
    weir_instance *inner =
        weir_init(&(weir_segment){.handler = emit_for_outer, .arg = self}, &options, NULL);

    weir_enqueue(inner, items, count);
    weir_status status = weir_flush(inner);
    weir_destroy(inner);
    return status;
}

Test(send, a_handler_may_run_a_pipeline_of_its_own)
{
    weir_instance *root = start(&(weir_segment){.handler = run_inner_pipeline}, 2);

    feed(root, 1, 3);
    cr_assert_str_eq(output_of(root), "1 2 3 1");
    weir_destroy(root);
}

HANDLER(forward_too_many)
{
    return weir_forward(self, count + 1);
}

Test(send, misuse_fails_the_pipeline)
{
    const weir_segment shape = {WEIR_CHILDREN({.handler = forward_too_many})};
    weir_instance *root = start(&shape, 2), *other = start(&shape, 2);
    const uint64_t item = 1;

    feed(root, 0, 2);
    expect_stop(root, WEIR_INVALID, "weir_forward() of 3 items from a batch of 2");

    weir_forward(root = start(&shape, 2), 1);
    expect_stop(root, WEIR_INVALID, "weir_forward() is only for the handler's thread");
    weir_recycle(root = start(&shape, 2), &item, 1);
    expect_stop(root, WEIR_INVALID, "weir_recycle() is only for the handler's thread");
    cr_assert_eq(dropped, 1);

    weir_instance *const wrong[] = {NULL, weir_child(other, 0), other};
    for (size_t i = 0; i < 3; i++) {
        weir_post(root = i < 2 ? start(&shape, 2) : other, wrong[i], &item, 1);
        expect_stop(root, WEIR_INVALID, "weir_post() needs a process of the same pipeline");
    }
    weir_inject_at(root = start(&shape, 2), NULL, &item, 1);
    expect_stop(root, WEIR_NOT_FOUND, "no segment");
}

typedef struct {
    char bytes[40001];
} giant;

Test(send, items_may_be_larger_than_a_chunk)
{
    static giant sent[5], got[5];
    const weir_segment shape = {.batch_size = 2,
                                WEIR_CHILDREN({.handler = copy}, {.handler = pass})};
    weir_instance *root = weir_init(&shape, &(weir_options){.item_size = sizeof(giant)}, NULL);

    for (int i = 0; i < 5; i++)
        memset(&sent[i], 'a' + i, sizeof(giant));
    weir_enqueue(root, sent, 5);
    cr_assert(weir_prepare(root, 5) == 5 && weir_dequeue(root, got, 5) == 5);
    cr_assert_arr_eq(got, sent, sizeof sent);
    weir_destroy(root);
}
