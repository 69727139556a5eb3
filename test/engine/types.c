/* Items that change type, and items that keep their place across a skip. */
#include "numbers.h"

TestSuite(types, .timeout = 120);

typedef struct {
    uint64_t from, to, spare;
} span;

static _Atomic uint64_t spans_dropped;

static void drop_spans(void *items, size_t count, void *args)
{
    (void)args;
    for (const span *at = items; count-- > 0; at++)
        spans_dropped += at->to == at->from + 5;
}

static const weir_type number = {"number", sizeof(uint64_t), NULL},
                       serial = {"serial", sizeof(uint64_t), NULL},
                       spans = {"span", sizeof(span), drop_spans};

HANDLER(widen)
{
    for (size_t i = 0; i < count; i++)
        weir_emit(self, &(span){NUMBERS[i], NUMBERS[i] + 5, 0}, 1);
    return WEIR_OK;
}

HANDLER(narrow)
{
    for (const span *at = items; count-- > 0; at++)
        weir_emit(self, &(uint64_t){at->to - 5}, 1);
    return WEIR_OK;
}

#define WIDEN .label = "widen", .handler = widen, .takes = &number, .gives = &spans
#define NARROW .label = "narrow", .handler = narrow, .gives = &number

Test(types, change_between_processes_and_reach_a_target)
{
    const weir_segment shape = {
        WEIR_CHILDREN({WIDEN}, {.handler = pass, .workers = 2, .key = itself, .batch_size = 1})};

    for (EACH_MODE(threads)) {
        weir_instance *root = weir_init(&shape, &(weir_options){.threads = threads}, NULL);
        range numbers = {0, 1000};
        weir_collection all = {0};
        weir_source source = weir_callback_source(count_up, &numbers);
        weir_target target = weir_collecting_target(&all);

        cr_assert_eq(weir_item_size(weir_child(root, 1)), sizeof(span));
        cr_assert(weir_run(root, &source, 1, &target, 1) == WEIR_OK && all.count == 1000);
        cr_assert_eq(((span *)all.items.data)[999].to, 1004);
        weir_buffer_free(&all.items);
        weir_destroy(root);
    }
}

Test(types, each_goes_to_its_own_drop)
{
    weir_instance *root = start(&(weir_segment){WIDEN, .batch_size = 10}, 2);

    feed(root, 0, 25);
    await_output(root, 20);
    weir_destroy(root);
    cr_assert(dropped == 5 && spans_dropped == 20);
}

Test(types, a_shape_whose_types_do_not_fit_is_refused)
{
    const weir_type nameless = {.size = 1}, twin = {"span", 1, NULL};
    weir_error error;

    expect_bad_shape(
        &(weir_segment){.label = "m",
                        WEIR_CHILDREN({WIDEN}, WEIR_PROCESS("b", pass, .takes = &number))},
        "\"m/b\": it takes number (8 bytes), but \"m/widen\" gives span (24 bytes)");
    expect_bad_shape(
        &(weir_segment){WEIR_CHILDREN({.handler = pass}, {.handler = pass, .takes = &spans})},
        "gives items with no type");
    expect_bad_shape(&(weir_segment){.gives = &number, WEIR_CHILDREN({WIDEN})}, "it gives number");
    expect_bad_shape(&(weir_segment){WIDEN, .allow = is_even}, "takes number but gives span");
    expect_bad_shape(&(weir_segment){.disabled = true, WEIR_CHILDREN({WIDEN})}, "cannot skip");
    expect_bad_shape(&(weir_segment){.handler = pass, .gives = &nameless}, "needs a name");
    expect_bad_shape(&(weir_segment){WEIR_CHILDREN({WIDEN}, {.handler = pass, .takes = &twin})},
                     "both named span");
    cr_assert_null(weir_init(&(weir_segment){WIDEN}, &(weir_options){.item_size = 4}, &error));
    test_assert_contains(error.message, "the pipeline takes items with no type (4 bytes)");
}

HANDLER(send_wrongly)
{
    return weir_inject(self, &(span){0, 5, 0}, 1);
}

Test(types, a_wrong_route_fails_at_the_send)
{
    weir_instance *root = start(
        &(weir_segment){.label = "a", .handler = send_wrongly, .takes = &number, .gives = &spans},
        2);

    feed(root, 0, 1);
    expect_stop(root, WEIR_INVALID, "it gives span, but sent to \"a\", which takes number");
    cr_assert_eq(spans_dropped, 1);

    root = start(&(weir_segment){.handler = pass, .takes = &number, .gives = &spans}, 2);
    feed(root, 0, 3);
    expect_stop(root, WEIR_INVALID, "weir_forward() cannot turn number into span");
    cr_assert_eq(dropped, 3);

    root = start(&(weir_segment){WIDEN}, 2);
    weir_set_enabled(root, false);
    feed(root, 0, 3);
    expect_stop(root, WEIR_INVALID, "items cannot skip it");
    cr_assert_eq(dropped, 3);
}

Test(types, of_one_size_may_change_in_place)
{
    weir_instance *root =
        start(&(weir_segment){.handler = pass, .takes = &number, .gives = &serial}, 2);

    feed(root, 0, 500);
    expect_in_order(root, 500);
}

static bool is_scattered(const void *item, void *arg)
{
    (void)arg;
    return *(const uint64_t *)item * 2654435761U / 1024 % 3 == 0;
}

Test(types, skipping_items_keep_their_place)
{
    const weir_segment shape = {
        .keep_order = true,
        .batch_size = 7,
        WEIR_CHILDREN({.handler = copy, .allow = is_scattered, .workers = 3, .unordered = true},
                      {.allow = is_even,
                       WEIR_CHILDREN({WIDEN, .workers = 2}, {.handler = pass, .disabled = true},
                                     {NARROW, .batch_size = 100, .blocking = true})},
                      {.handler = pass, .allow = is_even, .key = itself, .workers = 2})};

    for (EACH_MODE(threads)) {
        weir_instance *root = start(&shape, threads);

        feed(root, 0, 5000);
        cr_assert_eq(weir_flush(root), WEIR_OK);
        cr_assert_eq(weir_figures_of(weir_find(root, "widen")).items_in, 2500);
        cr_assert_eq(weir_figures_of(weir_child(root, 1)).skipped, 2500);
        expect_in_order(root, 5000);
    }
}

HANDLER(retry_first)
{
    return (*(int *)arg)++ == 0 ? weir_recycle(self, items, count) : weir_forward(self, count);
}

Test(types, a_skipping_item_waits_for_a_recycled_one)
{
    int calls = 0;
    weir_instance *root = start(
        &(weir_segment){
            .handler = retry_first, .arg = &calls, .allow = is_even, .keep_order = true},
        2);

    feed(root, 0, 10);
    expect_in_order(root, 10);
}

Test(types, skipping_items_are_dropped_as_what_they_are)
{
    const weir_segment shape = {
        .allow = is_even, .keep_order = true, WEIR_CHILDREN({WIDEN, .batch_size = 1}, {NARROW})};
    weir_instance *root = start(&shape, WEIR_INLINE);
    uint64_t item = 0;

    feed(root, 0, 10);
    cr_assert_eq(weir_dequeue_wait(root, &item, 1, 20), 0);
    weir_destroy(root);
    cr_assert(spans_dropped > 0 && dropped + spans_dropped == 10);
}
