/* An inline pipeline that two threads call. */
#include "numbers.h"

#include <pthread.h>

TestSuite(inline_callers, .timeout = 120);

enum { LONG_LINGER_MS = 1000000 };

static weir_instance *called;

static void *look_for_the_end(void *arg)
{
    (void)weir_is_finished(called);
    return arg;
}

/* Between its two sends, another thread runs whatever it may. */
HOOK(send_around_a_call)
{
    pthread_t other;

    weir_emit(self, (uint64_t[]){1, 2}, 2);
    if (pthread_create(&other, NULL, look_for_the_end, NULL) != 0)
        return WEIR_FAILED;
    pthread_join(other, NULL);
    return weir_emit(self, (uint64_t[]){3, 4, 5}, 3);
}

/* From a callback, this takes no step of closing itself. */
HOOK(end_the_input)
{
    return weir_end_input(called);
}

HANDLER(note_batch_size)
{
    note("%zu", count);
    return WEIR_OK;
}

static uint64_t one_key(const void *item, void *arg)
{
    (void)item, (void)arg;
    return 0;
}

static void expect_one_batch(weir_hook *open, weir_status (*end)(weir_instance *root))
{
    for (int is_keyed = 0; is_keyed < 2; is_keyed++) {
        /* The linger has each send handed over at once. */
        const weir_segment shape = {WEIR_CHILDREN(
            {.handler = pass,
             .linger_ms = LONG_LINGER_MS,
             .open = open,
             .close = send_around_a_call},
            {.handler = note_batch_size, .batch_size = 10, .key = is_keyed ? one_key : NULL})};

        called = start(&shape, WEIR_INLINE);
        cr_assert_eq(end(called), WEIR_OK);
        cr_assert(weir_is_finished(called));
        cr_assert_str_eq(take_notes(), "5");
        weir_destroy(called);
    }
}

Test(inline_callers, no_batch_is_cut_while_close_is_sending)
{
    expect_one_batch(NULL, weir_end_input);
}

Test(inline_callers, no_batch_is_cut_while_a_finish_closes_after_the_end_of_input)
{
    expect_one_batch(end_the_input, weir_finish);
}
