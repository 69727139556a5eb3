/* Processes with a key, and the hooks that visit their states. */
#include "numbers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TestSuite(keys, .timeout = 120);

enum { KEYS = 100, ITEMS = 20000 };

static const uint64_t AGAIN = UINT64_C(1) << 40;

typedef struct {
    uint64_t next[KEYS];
    atomic_bool busy;
} counts;

static _Atomic uint64_t faults, open_states;

static uint64_t key_of(const void *item, void *arg)
{
    (void)arg;
    return *(const uint64_t *)item % AGAIN % KEYS;
}

static weir_status open_counts(weir_instance *self, void **state, void *arg)
{
    (void)self, (void)arg;
    open_states++;
    *state = calloc(1, sizeof(counts));
    return WEIR_OK;
}

static void close_counts(void *state, void *arg)
{
    (void)arg;
    open_states--;
    free(state);
}

/* Item n is number n / KEYS of its key. Some are emitted, some forwarded and some retried. */
HANDLER(count_keys)
{
    counts *state = weir_worker_state(self);
    size_t kept = 0;

    faults += atomic_exchange(&state->busy, true) || count > weir_batch_size(self);
    for (size_t i = 0; i < count; i++) {
        uint64_t item = NUMBERS[i];

        if (item < AGAIN)
            faults += state->next[item % KEYS]++ != item / KEYS;
        if (item < AGAIN && item % 97 == 0)
            weir_recycle(self, &(uint64_t){item + AGAIN}, 1);
        else if (item % 5 == 0)
            weir_emit(self, &item, 1);
        else
            NUMBERS[kept++] = item;
    }
    state->busy = false;
    return weir_forward(self, kept);
}

HOOK(emit_keys)
{
    const counts *state = weir_worker_state(self);

    for (uint64_t key = 0; key < KEYS; key++)
        if (state->next[key] > 0)
            weir_emit(self, &key, 1);
    return WEIR_OK;
}

#define COUNTING                                                                                  \
    .handler = count_keys, .key = key_of, .worker_open = open_counts, .worker_finish = emit_keys, \
    .worker_close = close_counts, .workers = WEIR_ALL_WORKERS

static uint64_t digest_of(weir_segment keyed, int threads)
{
    const weir_segment shape = {WEIR_CHILDREN({.handler = pass, .batch_size = 33}, keyed)};
    weir_instance *root = start(&shape, threads);
    uint64_t digest = 0, seen = 0;

    feed(root, 0, ITEMS);
    cr_assert_eq(weir_finish(root), WEIR_OK);
    for (uint64_t item = 0; weir_dequeue(root, &item, 1) == 1; seen++)
        digest = keyed.unordered ? digest + item * item : digest * 1000003 + item;
    cr_assert(faults == 0 && open_states == 0);
    cr_assert_eq(seen, ITEMS + KEYS);
    weir_destroy(root);
    return digest;
}

Test(keys, the_output_is_the_same_on_any_threads)
{
    const weir_segment variants[] = {{COUNTING},
                                     {COUNTING, .batch_size = 1, .partitions = 3},
                                     {COUNTING, .batch_size = 50, .partitions = 200},
                                     {COUNTING, .blocking = true, .partitions = 2},
                                     {COUNTING, .keep_order = true},
                                     {COUNTING, .queue_limit = 1},
                                     {COUNTING, .unordered = true}};

    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        uint64_t wanted = digest_of(variants[i], WEIR_INLINE);
        for (int threads = 1; threads <= 9; threads *= 3)
            cr_assert_eq(digest_of(variants[i], threads), wanted, "variant %zu", i);
    }
}

Test(keys, at_batch_size_one_the_output_is_in_the_order_of_the_input)
{
    for (EACH_MODE(threads)) {
        const weir_segment shape = {.handler = pass, .key = itself, .batch_size = 1, .workers = 4};
        weir_instance *root = start(&shape, threads);

        feed(root, 0, 5000);
        expect_in_order(root, 5000);
    }
}

HANDLER(forward_wide)
{
    return weir_forward(self, count);
}

Test(keys, items_of_any_size_arrive_whole)
{
    enum { COUNT = 1000, WIDEST = 24 };
    static unsigned char in[COUNT * WIDEST], out[COUNT * WIDEST];

    for (size_t size = 8; size <= WIDEST; size += 8) {
        weir_instance *root = weir_init(&(weir_segment){.handler = forward_wide, .key = itself},
                                        &(weir_options){.item_size = size}, NULL);
        for (size_t i = 0; i < COUNT; i++)
            memset(in + i * size, (int)(i % 251), size);
        weir_enqueue(root, in, COUNT);
        cr_assert(weir_finish(root) == WEIR_OK && weir_dequeue(root, out, COUNT) == COUNT);

        size_t sum = 0;
        for (size_t i = 0; i < COUNT * size; i++)
            sum += (size_t)(out[i] == out[i - i % size]) + out[i] - in[i];
        cr_assert_eq(sum, COUNT * size);
        weir_destroy(root);
    }
}

HANDLER(stall_zero)
{
    if (*NUMBERS == 0)
        await_count(arg, 1);
    return weir_forward(self, count);
}

Test(keys, a_stalled_key_holds_up_no_other_if_unordered)
{
    _Atomic uint64_t released = 0;
    const weir_segment shape = {.handler = stall_zero,
                                .arg = &released,
                                .key = itself,
                                .batch_size = 1,
                                .workers = 2,
                                .unordered = true};
    weir_instance *root = start(&shape, 2);

    feed(root, 0, 1);
    for (int i = 0; i < 100; i++)
        feed(root, 1, 1);
    await_output(root, 100);
    released = 1;
    cr_assert(weir_flush(root) == WEIR_OK && weir_ready(root) == 101);
    weir_destroy(root);
}

HANDLER(retry_under_another_key)
{
    counts *state = weir_worker_state(self);

    state->next[0] += count;
    return *NUMBERS == 0 ? weir_recycle(self, &(uint64_t){1}, 1) : weir_emit(self, state->next, 1);
}

Test(keys, a_recycled_item_follows_its_new_key)
{
    for (EACH_MODE(threads)) {
        const weir_segment shape = {.handler = retry_under_another_key,
                                    .key = itself,
                                    .worker_open = open_counts,
                                    .worker_close = close_counts};
        weir_instance *root = start(&shape, threads);

        feed(root, 0, 1);
        cr_assert_str_eq(output_of(root), "1");
        cr_assert_eq(open_states, 2);
        weir_destroy(root);
    }
}

HANDLER(fail_at)
{
    for (size_t i = 0; i < count; i++)
        if (NUMBERS[i] == *(uint64_t *)arg)
            return weir_fail_batch(self, "bad");
    if (*NUMBERS % 7 == 0 && *NUMBERS < AGAIN) {
        *NUMBERS += AGAIN;
        return weir_recycle(self, items, count);
    }
    return count % 2 == 0 ? weir_forward(self, count) : weir_emit(self, items, count);
}

Test(keys, a_failure_loses_no_item)
{
    for (uint64_t round = 0; round < 40; round++) {
        uint64_t at = 1 + round * 7 * 31;
        const weir_segment shape = {.handler = fail_at,
                                    .arg = &at,
                                    .key = key_of,
                                    .workers = 3,
                                    .unordered = round % 4 == 0,
                                    .keep_order = round % 3 == 0};
        weir_instance *root = start(&shape, round % 5 == 0 ? WEIR_INLINE : 3);
        uint64_t sent = feed(root, 0, ITEMS);

        expect_stop(root, WEIR_FAILED, "bad");
        cr_assert_eq(dropped, sent);
    }
}

HANDLER(reject_42)
{
    for (size_t i = 0; i < count; i++)
        if (NUMBERS[i] == 42)
            weir_reject(self, &NUMBERS[i], "no");
    return WEIR_OK;
}

Test(keys, messages_number_items_as_they_came)
{
    const weir_segment shape =
        WEIR_PROCESS("k", reject_42, .key = itself, .log_level = WEIR_LOG_ERROR);
    weir_instance *root = start(&shape, 2);

    feed(root, 0, 1000);
    cr_assert_eq(weir_flush(root), WEIR_OK);
    cr_assert_str_eq(weir_stats_entry(weir_stats_of(root), WEIR_REJECTS, 0, NULL),
                     "k: item 43: no");
    cr_assert_eq(weir_figures_of(root).items_in, 1000);
    weir_destroy(root);
}

HANDLER(explode_by_key)
{
    for (uint64_t i = *NUMBERS * 200000, end = i + 200000; i < end; i++)
        weir_emit(self, &i, 1);
    return WEIR_OK;
}

Test(keys, a_fan_out_keeps_its_order)
{
    for (size_t batch_size = 1; batch_size <= 2; batch_size++) {
        const weir_segment shape = {.handler = explode_by_key,
                                    .key = itself,
                                    .partitions = 2,
                                    .batch_size = batch_size,
                                    .workers = 2};
        weir_instance *root = start(&shape, 2);

        feed(root, 0, 2);
        expect_in_order(root, 400000);
    }
}

/* The first item's call sends nothing until the second's has sent nearly all that it may. */
HANDLER(explode_second_first)
{
    _Atomic uint64_t *sent = arg;

    if (*NUMBERS == 0) {
        await_count(sent, 190000);
        usleep(50000);
    }
    for (uint64_t i = *NUMBERS * 300000, end = i + 300000; i < end; i++) {
        weir_emit(self, &i, 1);
        if (i % 10000 == 0)
            *sent += 10000;
    }
    return WEIR_OK;
}

Test(keys, a_long_call_waits_for_the_call_before_it)
{
    _Atomic uint64_t sent = 0;
    const weir_segment shape = {.handler = explode_second_first,
                                .arg = &sent,
                                .key = itself,
                                .partitions = 2,
                                .workers = 2};
    weir_instance *root = start(&shape, 2);

    feed(root, 0, 2);
    expect_in_order(root, 600000);
}

enum { FLOOD_STEP = 1000 };

typedef struct {
    uint64_t quiet, loud, each; /* `loud` items give `each` numbers, between two quiet spells. */
    size_t batch_size;
} flood_plan;

typedef struct {
    flood_plan plan;
    _Atomic uint64_t sent;
    uint64_t received, most_ahead, digest;
} flood;

/* Forwards every item. What it emits depends on all that its partition has seen. */
HANDLER(send_flood)
{
    flood *figures = arg;
    uint64_t *seen = ((counts *)weir_worker_state(self))->next, step[FLOOD_STEP];

    for (size_t i = 0; i < count; i++) {
        bool is_loud = NUMBERS[i] - figures->plan.quiet < figures->plan.loud;
        uint64_t total = is_loud ? figures->plan.each : 0;

        *seen = *seen * 31 + NUMBERS[i];
        for (uint64_t next = 0; next < total;) {
            for (size_t j = 0; j < FLOOD_STEP; j++)
                step[j] = *seen + next++;
            figures->sent += FLOOD_STEP;
            weir_emit(self, step, FLOOD_STEP);
        }
    }
    figures->sent += count;
    return weir_forward(self, count);
}

HANDLER(take_flood)
{
    flood *figures = arg;
    uint64_t ahead = figures->sent - figures->received, digest = figures->digest;

    if (ahead > figures->most_ahead)
        figures->most_ahead = ahead;
    for (size_t i = 0; i < count; i++)
        digest = digest * 31 + NUMBERS[i];
    figures->digest = digest;
    figures->received += count;
    return WEIR_OK;
}

static void run_flood(flood *figures, int threads)
{
    const flood_plan *plan = &figures->plan;
    const weir_segment shape = {WEIR_CHILDREN({.handler = send_flood,
                                               .arg = figures,
                                               .key = itself,
                                               .workers = 2,
                                               .batch_size = plan->batch_size,
                                               .worker_open = open_counts,
                                               .worker_close = close_counts},
                                              {.handler = take_flood, .arg = figures})};
    weir_instance *root = start(&shape, threads);

    feed(root, 0, 2 * plan->quiet + plan->loud);
    cr_assert_eq(weir_finish(root), WEIR_OK);
    cr_assert_eq(figures->received, 2 * plan->quiet + plan->loud * (plan->each + 1));
    weir_destroy(root);
}

static void expect_back_pressure(flood_plan plan, uint64_t most_ahead)
{
    flood expected = {.plan = plan};

    run_flood(&expected, WEIR_INLINE);
    for (int threads = 1; threads <= 4; threads *= 4) {
        flood figures = {.plan = plan};

        run_flood(&figures, threads);
        cr_assert_eq(figures.digest, expected.digest);
        cr_assert_lt(figures.most_ahead, most_ahead);
    }
}

Test(keys, a_fan_out_waits_for_the_next_process)
{
    expect_back_pressure((flood_plan){.loud = 24, .each = 100000, .batch_size = 24}, 600000);
}

/* By then a claim takes many batches. Each of eight claims may hold 1.5 MiB, and the queue more. */
Test(keys, a_sudden_fan_out_waits_too)
{
    expect_back_pressure((flood_plan){.quiet = 20000, .loud = 600, .each = 5000, .batch_size = 2},
                         2000000);
}

HOOK(note_finish)
{
    note("finish");
    return arg != NULL ? WEIR_NOT_FOUND : WEIR_OK;
}

HOOK(note_closing)
{
    note("close");
    return WEIR_OK;
}

Test(keys, worker_finish_runs_for_used_states_before_close)
{
    weir_segment shape = {
        .label = "a", .handler = pass, .worker_finish = note_finish, .close = note_closing};

    for (EACH_MODE(threads)) {
        for (uint64_t count = 0; count <= 1; count++) {
            weir_instance *root = start(&shape, threads);
            feed(root, 0, count);
            expect_in_order(root, count);
            cr_assert_str_eq(take_notes(), count > 0 ? "finish close" : "close");
        }
    }

    weir_instance *root = start(&shape, 2);
    feed(root, 0, 1000);
    weir_destroy(root);
    cr_assert_str_eq(take_notes(), "close");

    shape.arg = "fail";
    root = start(&shape, 2);
    feed(root, 0, 1);
    weir_finish(root);
    expect_stop(root, WEIR_NOT_FOUND, "a: worker_finish returned");
}

HOOK(tick_alone)
{
    counts *state = weir_worker_state(self);

    faults += atomic_exchange(&state->busy, true);
    ++*(_Atomic uint64_t *)arg;
    weir_emit(self, &(uint64_t){0}, 1);
    state->busy = false;
    return WEIR_OK;
}

HANDLER(work_alone)
{
    counts *state = weir_worker_state(self);

    faults += atomic_exchange(&state->busy, true);
    usleep(20);
    state->busy = false;
    return WEIR_OK;
}

Test(keys, ticks_never_overlap_a_call_on_their_state)
{
    for (int variant = 0; variant < 8; variant++) {
        _Atomic uint64_t ticks = 0;
        const weir_segment shape = {.handler = work_alone,
                                    .arg = &ticks,
                                    .batch_size = 4,
                                    .workers = 3,
                                    .key = variant % 2 ? itself : NULL,
                                    .blocking = variant / 2 == 1,
                                    .unordered = variant / 2 == 2,
                                    .tick_ms = 1,
                                    .on_tick = tick_alone,
                                    .worker_open = open_counts,
                                    .worker_close = close_counts};
        weir_instance *root = start(&shape, variant / 2 == 3 ? WEIR_INLINE : 3);

        for (uint64_t i = 0; atomic_load(&ticks) < 40; i += 20) {
            feed(root, i, 20);
            cr_assert_eq(weir_flush(root), WEIR_OK);
        }
        cr_assert(weir_finish(root) == WEIR_OK && weir_ready(root) == ticks && faults == 0);
        weir_destroy(root);
    }
}

HOOK(beat)
{
    return weir_emit(self, &(uint64_t){7}, 1);
}

Test(keys, an_idle_process_ticks)
{
    for (EACH_MODE(threads)) {
        weir_instance *root =
            start(&(weir_segment){.handler = pass, .tick_ms = 2, .on_tick = beat}, threads);
        uint64_t item = 0;

        weir_flush(root);
        for (int i = 0; i < 3; i++)
            cr_assert(weir_dequeue_wait(root, &item, 1, -1) == 1 && item == 7);
        weir_destroy(root);
    }
}

HANDLER(dawdle)
{
    usleep(2000);
    return *NUMBERS == 7 ? WEIR_OK : weir_forward(self, count);
}

Test(keys, ticks_that_take_all_the_time_do_not_starve_the_items)
{
    for (int threads = WEIR_INLINE; threads <= 1; threads += 2) {
        const weir_segment shape = {.batch_size = 1,
                                    WEIR_CHILDREN({.handler = pass},
                                                  {.handler = pass, .tick_ms = 1, .on_tick = beat},
                                                  {.handler = dawdle})};
        weir_instance *root = start(&shape, threads);

        feed(root, 0, 7);
        cr_assert_eq(weir_flush(root), WEIR_OK);
        expect_in_order(root, 7);
    }
}

Test(keys, only_a_process_has_them)
{
    expect_bad_shape(&(weir_segment){.key = itself, WEIR_CHILDREN({.handler = pass})},
                     "only a process");
    expect_bad_shape(&(weir_segment){.on_tick = beat, WEIR_CHILDREN({.handler = pass})},
                     "only a process");
    expect_bad_shape(&(weir_segment){.worker_finish = beat, WEIR_CHILDREN({.handler = pass})},
                     "only a process");
    expect_bad_shape(&(weir_segment){.handler = pass, .partitions = WEIR_MAX_PARTITIONS + 1},
                     "WEIR_MAX_PARTITIONS");
}
