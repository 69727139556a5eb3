#include "numbers.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

TestSuite(target, .timeout = 120);

typedef struct {
    tally seen;
    uint64_t step, fail_at;
    _Atomic uint64_t products, states;
    weir_counts counts;
} store;

static weir_status encode_text(weir_instance *self, void *items, size_t count, weir_buffer *encoded,
                               void *arg)
{
    ((store *)arg)->products++;
    if (encoded->size != 0 || weir_worker_state(self) != arg)
        return weir_fail(self, "a used buffer, or no state");
    weir_buffer_printf(encoded, "%" PRIu64 "+%zu", *NUMBERS, count);
    return WEIR_OK;
}

static void release(weir_buffer *encoded, void *arg)
{
    (void)encoded;
    ((store *)arg)->products--;
}

static weir_status open_state(weir_instance *self, void **state, void *arg)
{
    (void)self;
    ((store *)(*state = arg))->states++;
    return WEIR_OK;
}

static void close_state(void *state, void *arg)
{
    (void)arg;
    ((store *)state)->states--;
}

static weir_status write_text(weir_instance *self, void *items, size_t count,
                              const weir_buffer *encoded, void *arg)
{
    store *store = arg;
    char expected[64];

    (void)snprintf(expected, sizeof expected, "%" PRIu64 "+%zu", *NUMBERS, count);
    store->seen.out_of_order += strcmp(encoded->data, expected) != 0;
    for (size_t i = 0; i < count; i++) {
        store->seen.out_of_order += NUMBERS[i] != store->step * store->seen.seen++;
        if (NUMBERS[i] == 42)
            weir_reject(self, &NUMBERS[i], "no");
    }
    return store->seen.seen == store->fail_at ? weir_fail(self, "full") : WEIR_OK;
}

static weir_status keep_counts(weir_instance *self, const weir_target *target,
                               const weir_counts *counts, void *arg)
{
    (void)self, (void)target;
    ((store *)arg)->counts = *counts;
    return WEIR_OK;
}

static weir_target store_target(const char *label, store *store)
{
    return (weir_target){.label = label,
                         .arg = store,
                         .allow = store->step == 2 ? is_even : NULL,
                         .encode = encode_text,
                         .release = release,
                         .worker_open = open_state,
                         .worker_close = close_state,
                         .write = write_text,
                         .validate = keep_counts};
}

static const weir_segment quiet = {.handler = pass, .log_level = WEIR_LOG_ERROR};

Test(target, each_gets_its_items_in_order_with_their_product)
{
    for (EACH_MODE(threads)) {
        store evens = {.step = 2}, all = {.step = 1};
        weir_source source = weir_callback_source(count_up, &(range){0, 20001});
        weir_target targets[] = {store_target("evens", &evens), store_target("all", &all)};
        weir_instance *root = start(&quiet, threads);

        targets[1].batch_size = 1000;
        cr_assert_eq(weir_run(root, &source, 1, targets, 2), WEIR_OK);
        cr_assert(evens.seen.out_of_order + all.seen.out_of_order == 0 && dropped == 20001);
        cr_assert(evens.products + evens.states + all.products + all.states == 0);
        cr_assert_arr_eq(&evens.counts, &((weir_counts){20001, 2, 10000, 10000, 101}),
                         sizeof(weir_counts));
        cr_assert_arr_eq(&all.counts, &((weir_counts){20001, 2, 0, 20000, 21}),
                         sizeof(weir_counts));
        cr_assert_str_eq(weir_stats_entry(weir_stats_of(root), WEIR_REJECTS, 0, NULL),
                         "evens: item 43: no");
        weir_destroy(root);
    }
}

Test(target, a_failed_write_leaks_no_item_and_no_product)
{
    for (EACH_MODE(threads)) {
        store first = {.step = 1}, second = {.step = 2, .fail_at = 300};
        range numbers = {0, 1000000};
        weir_source source = weir_callback_source(count_up, &numbers);
        const weir_target targets[] = {store_target("a", &first), store_target("b", &second)};
        weir_instance *root = start(&quiet, threads);

        cr_assert_eq(weir_run(root, &source, 1, targets, 2), WEIR_FAILED);
        cr_assert(dropped == numbers.next && first.products + second.products == 0);
        expect_stop(root, WEIR_FAILED, "b: items 401 to 599: full");
    }
}

static weir_status take_until_ten(weir_instance *self, void *item, void *taken)
{
    ++*(uint64_t *)taken;
    return *(uint64_t *)item == 10 ? weir_fail(self, "enough") : WEIR_OK;
}

static void note_dropped(void *items, size_t count, void *args)
{
    (void)args;
    for (size_t i = 0; i < count; i++)
        note("%" PRIu64, NUMBERS[i]);
}

Test(target, one_that_takes_items_leaves_only_the_rest_to_drop)
{
    for (int picky = 0; picky <= 1; picky++) {
        uint64_t taken = 0;
        weir_source source = weir_callback_source(count_up, &(range){6, 14});
        weir_target target = weir_callback_target(take_until_ten, &taken);
        weir_instance *root = start_with(&quiet, (weir_options){.drop = note_dropped});

        target.takes_items = true;
        target.allow = picky ? is_even : NULL;
        weir_run(root, &source, 1, &target, 1);
        expect_stop(root, WEIR_FAILED, "target: item 5: enough");
        cr_assert_eq(taken, picky ? 3 : 5);
        cr_assert_str_eq(take_notes(), picky ? "7 9 11 12 13" : "11 12 13");
    }
}

Test(target, a_batch_with_nothing_allowed_calls_nothing)
{
    store evens = {.step = 2};
    weir_source source = weir_callback_source(count_up, &(range){1, 2});
    weir_target target = store_target("evens", &evens);
    weir_instance *root = start(&quiet, 2);

    target.takes_items = true;
    cr_assert_eq(weir_run(root, &source, 1, &target, 1), WEIR_OK);
    cr_assert(evens.counts.batches == 0 && evens.counts.skipped == 1 && dropped == 1);
    weir_destroy(root);
}

static _Atomic uint64_t loading, loaded;

static weir_status count_loading(weir_instance *self, const void *items, size_t count, void *arg)
{
    (void)self, (void)items, (void)count, (void)arg;
    loading++;
    return WEIR_OK;
}

static weir_status count_loaded(weir_instance *self, const void *items, size_t count, void *arg)
{
    (void)self, (void)items, (void)count, (void)arg;
    loaded++;
    return WEIR_OK;
}

static weir_status block_at_first(weir_instance *self, void *item, void *numbers)
{
    if (*(uint64_t *)item == 0) {
        await_count(&loading, 5);
        usleep(20000);
        note("%d loading, %d loaded, %s", (int)loading, (int)loaded,
             ((range *)numbers)->next < 100000 ? "held back" : "not held back");
        weir_set_batch_size(self, 500);
        weir_set_enabled(self, false);
    }
    return weir_batch_size(self) == 500 && weir_has_batch_size(self) ? WEIR_OK : WEIR_FAILED;
}

Test(target, a_blocked_consumer_holds_the_source_back_but_not_the_pool)
{
    range numbers = {0, 200000};
    weir_source source = weir_callback_source(count_up, &numbers);
    weir_target target = weir_callback_target(block_at_first, &numbers);
    weir_instance *root = start(&quiet, 1);

    target.queue_batches = 3;
    target.linger_ms = 60000;
    target.on_loading = count_loading;
    target.on_loaded = count_loaded;
    cr_assert_eq(weir_run(root, &source, 1, &target, 1), WEIR_OK);
    cr_assert_str_eq(take_notes(), "5 loading, 4 loaded, held back");
    cr_assert(dropped == 200000 && loaded < 500);
    weir_destroy(root);
}

static weir_status send_it_on(weir_instance *self, void *item, void *way)
{
    switch (*(int *)way) {
    case 0:
        return weir_emit(self, item, 1);
    case 1:
        return weir_forward(self, 1);
    case 2:
        return weir_recycle(self, item, 1);
    default:
        return weir_inject_at(self, "anywhere", item, 1);
    }
}

Test(target, it_cannot_send_what_it_borrows)
{
    for (int way = 0; way < 4; way++) {
        weir_source source = weir_callback_source(count_up, &(range){0, 3});
        weir_target target = weir_callback_target(send_it_on, &way);
        weir_instance *root = start(&quiet, 2);

        weir_run(root, &source, 1, &target, 1);
        expect_stop(root, WEIR_INVALID, "target: item 1: a target only borrows its items");
        cr_assert_eq(dropped, 3);
    }
}

/* Worker state is made between a claim and its calls, which is the one moment that splits a claim.
 */
static weir_status shrink_batches(weir_instance *self, void **state, void *arg)
{
    (void)state, (void)arg;
    weir_set_batch_size(weir_root(self), 10);
    return WEIR_OK;
}

static weir_status read_a_hundred(weir_instance *self, bool *ended, void *arg)
{
    int items[100];

    (void)arg;
    for (int i = 0; i < 100; i++)
        items[i] = i;
    *ended = true;
    return weir_emit(self, items, 100);
}

static weir_status pass_all(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)items, (void)arg;
    return weir_forward(self, count);
}

static bool is_even_int(const void *item, void *arg)
{
    (void)arg;
    return *(const int *)item % 2 == 0;
}

/* Only a target that encodes takes its batches on several workers. */
static weir_status encode_nothing(weir_instance *self, void *items, size_t count,
                                  weir_buffer *encoded, void *arg)
{
    (void)self, (void)items, (void)count, (void)encoded, (void)arg;
    return WEIR_OK;
}

static weir_status add_ints(weir_instance *self, void *items, size_t count,
                            const weir_buffer *encoded, void *sum)
{
    (void)self, (void)encoded;
    for (size_t i = 0; i < count; i++)
        *(int *)sum += ((int *)items)[i];
    return WEIR_OK;
}

Test(target, one_with_allow_loses_nothing_when_the_batch_size_shrinks)
{
    int sum = 0;
    const weir_options options = {.item_size = sizeof(int), .threads = 2};
    const weir_target target = {.arg = &sum,
                                .allow = is_even_int,
                                .worker_open = shrink_batches,
                                .encode = encode_nothing,
                                .write = add_ints};
    weir_instance *root = weir_init(&(weir_segment){.handler = pass_all}, &options, NULL);

    cr_assert_eq(weir_run(root, &(weir_source){.read = read_a_hundred}, 1, &target, 1), WEIR_OK);
    weir_destroy(root);
    cr_assert_eq(sum, 2450);
}
