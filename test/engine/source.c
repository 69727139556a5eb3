#include "numbers.h"

#include <pthread.h>
#include <unistd.h>

TestSuite(source, .timeout = 120);

typedef struct {
    uint64_t first, count, padding;
} block;

typedef struct {
    uint64_t next, end;
    pthread_t caller;
    _Atomic uint64_t dropped, states;
} blocks;

static weir_status read_block(weir_instance *self, bool *ended, void *arg)
{
    blocks *input = arg;
    block next = {input->next, 1000, 0};

    if (!pthread_equal(pthread_self(), input->caller))
        return weir_fail(self, "read is on another thread");
    input->next += next.count;
    *ended = input->next == input->end;
    return weir_inject(self, &next, 1);
}

HANDLER(decode_block)
{
    const block *block = items;

    if (weir_worker_state(self) != arg || block->first == 666000)
        return weir_fail(self, "a bad block");
    for (uint64_t number = block->first; number < block->first + block->count; number++)
        weir_emit(self, &number, 1);
    return WEIR_OK;
}

static void drop_blocks(void *items, size_t count, void *arg)
{
    (void)items;
    ((blocks *)arg)->dropped += count;
}

static weir_status open_state(weir_instance *self, void **state, void *arg)
{
    (void)self;
    ((blocks *)(*state = arg))->states++;
    return WEIR_OK;
}

static void close_state(void *state, void *arg)
{
    (void)arg;
    ((blocks *)state)->states--;
}

HOOK(require_no_states)
{
    return ((blocks *)arg)->states == 0 ? WEIR_OK : WEIR_FAILED;
}

static weir_source block_source(blocks *input)
{
    input->caller = pthread_self();
    return (weir_source){.arg = input,
                         .read = read_block,
                         .decode = decode_block,
                         .batch_size = 1,
                         .item_size = sizeof(block),
                         .drop = drop_blocks,
                         .worker_open = open_state,
                         .worker_close = close_state,
                         .close = require_no_states};
}

Test(source, decoded_items_keep_their_order_across_sources)
{
    for (EACH_MODE(threads)) {
        tally seen = {0};
        blocks first = {.end = 50000}, third = {.next = 50001, .end = 90001};
        const weir_source sources[] = {block_source(&first),
                                       weir_callback_source(count_up, &(range){50000, 50001}),
                                       block_source(&third)};
        weir_instance *root =
            start(&(weir_segment){.handler = sink, .arg = &seen, .batch_size = 64}, threads);

        cr_assert_eq(weir_run(root, sources, 3, NULL, 0), WEIR_OK);
        cr_assert(seen.seen == 90001 && seen.out_of_order == 0 && seen.short_calls == 1);
        cr_assert_lt(weir_figures_of(weir_stage(root, 1)).peak_queued, 40);
        weir_destroy(root);
    }
}

static atomic_bool has_read_all;

static weir_status read_and_tell(weir_instance *self, bool *ended, void *arg)
{
    weir_status status = read_block(self, ended, arg);

    has_read_all = *ended;
    return status;
}

HANDLER(decode_when_all_is_read)
{
    while (!has_read_all)
        usleep(1000);
    return decode_block(self, items, count, arg);
}

/* With the usual queue, `read` and `decode` would wait for each other. */
Test(source, queue_batches_lets_read_go_on_while_decode_is_busy)
{
    tally seen = {0};
    blocks input = {.end = 50000};
    weir_source source = block_source(&input);
    weir_instance *root = start(&(weir_segment){.handler = sink, .arg = &seen}, 2);

    source.read = read_and_tell;
    source.decode = decode_when_all_is_read;
    source.queue_batches = 50;
    cr_assert_eq(weir_run(root, &source, 1, NULL, 0), WEIR_OK);
    cr_assert(seen.seen == 50000 && seen.out_of_order == 0);
    weir_destroy(root);
}

Test(source, undecoded_items_go_to_the_sources_own_drop)
{
    for (EACH_MODE(threads)) {
        blocks input = {.next = 660000, .end = 900000};
        weir_source source = block_source(&input);
        weir_instance *root = start(&(weir_segment){.handler = pass}, threads);

        cr_assert_eq(weir_run(root, &source, 1, NULL, 0), WEIR_FAILED);
        weir_figures decode = weir_figures_of(weir_stage(root, 1));
        cr_assert_eq(decode.items_in + input.dropped, (input.next - 660000) / 1000);
        cr_assert_eq(input.states, 0);
        expect_stop(root, WEIR_FAILED, "source/decode: item 7: a bad block");
        cr_assert_eq(dropped, decode.items_out);
    }
}

static weir_instance *_Atomic waiting;
static _Atomic uint64_t written;

static bool is_written(void *range_arg)
{
    return written == ((range *)range_arg)->next;
}

static weir_status read_when_written(weir_instance *self, bool *ended, void *arg)
{
    weir_status status = count_up(self, ended, arg);

    return status != WEIR_OK ? status : weir_source_wait(self, is_written, arg);
}

static weir_status write_and_wake(weir_instance *self, void *item, void *arg)
{
    (void)item, (void)arg;
    written++;
    weir_source_wake(self);
    return WEIR_OK;
}

Test(source, a_waiting_source_lets_part_filled_batches_run)
{
    for (EACH_MODE(threads)) {
        const weir_segment shape = {
            WEIR_CHILDREN({.handler = pass}, {.handler = copy, .workers = WEIR_ALL_WORKERS})};
        weir_source source = weir_callback_source(read_when_written, &(range){0, 700});
        weir_target target = weir_callback_target(write_and_wake, NULL);
        weir_instance *root = start(&shape, threads);

        written = 0;
        source.decode = pass;
        cr_assert_eq(weir_run(root, &source, 1, &target, 1), WEIR_OK);
        cr_assert(written == 700 && weir_figures_of(weir_child(root, 1)).batches == 100);
        weir_destroy(root);
    }
}

static bool never(void *arg)
{
    (void)arg;
    return false;
}

static weir_status wait_in_vain(weir_instance *self, bool *ended, void *arg)
{
    count_up(self, ended, arg);
    waiting = self;
    note("%s", weir_status_text(weir_source_wait(self, never, NULL)));
    return WEIR_OK;
}

HANDLER(cancel_the_waiter)
{
    weir_cancel(waiting);
    return WEIR_OK;
}

HANDLER(wait_in_a_handler)
{
    return weir_source_wait(self, never, NULL);
}

Test(source, a_wait_ends_when_nothing_can_run_or_the_pipeline_stops)
{
    static const struct {
        weir_handler *handler;
        weir_status outcome;
        const char *wait;
    } cases[] = {{pass, WEIR_OK, "nothing can run"},
                 {cancel_the_waiter, WEIR_CANCELLED, "cancelled"},
                 {wait_in_a_handler, WEIR_INVALID, "invalid use"}};

    for (EACH_MODE(threads))
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            weir_source source = weir_callback_source(wait_in_vain, &(range){0, 3});
            weir_instance *root = start(&(weir_segment){.handler = cases[i].handler}, threads);

            cr_assert_eq(weir_run(root, &source, 1, NULL, 0), cases[i].outcome);
            cr_assert_str_eq(take_notes(), cases[i].wait);
            weir_destroy(root);
        }
}

static weir_status read_after_a_silence(weir_instance *self, bool *ended, void *arg)
{
    await_count(&written, ((range *)arg)->next);
    return count_up(self, ended, arg);
}

Test(source, linger_delivers_items_while_read_is_blocked)
{
    for (EACH_MODE(threads)) {
        weir_source source = weir_callback_source(read_after_a_silence, &(range){0, 21});
        weir_target target = weir_callback_target(write_and_wake, NULL);
        weir_instance *root = start(&(weir_segment){.handler = pass, .linger_ms = 1}, threads);

        written = 0;
        source.decode = pass;
        cr_assert(weir_run(root, &source, 1, &target, 1) == WEIR_OK && written == 21);
        weir_destroy(root);
    }
}

static weir_status post_and_emit(weir_instance *self, bool *ended, void *arg)
{
    (void)arg;
    *ended = true;
    weir_emit(self, &(uint64_t){2}, 1);
    weir_post(self, weir_find(self, "evens"), &(uint64_t){3}, 1);
    return weir_eject(self, &(uint64_t){4}, 1);
}

HOOK(emit_too_late)
{
    return weir_emit(self, &(uint64_t){5}, 1);
}

Test(source, read_may_post_but_close_may_not_send)
{
    const weir_segment shape = WEIR_PROCESS("evens", pass, .allow = is_even);
    weir_source source = {.read = post_and_emit};
    weir_instance *root = start(&shape, 2);

    cr_assert_eq(weir_run(root, &source, 1, NULL, 0), WEIR_OK);
    cr_assert_str_eq(output_of(root), "2 3 4");
    weir_enqueue(weir_stage(root, 0), &(uint64_t){0}, 1);
    expect_stop(root, WEIR_INVALID, "needs a segment of the shape");

    source.close = emit_too_late;
    weir_run(root = start(&shape, 2), &source, 1, NULL, 0);
    expect_stop(root, WEIR_INVALID, "source: a source cannot send once it has ended");
    cr_assert_eq(dropped, 4);
}
