/* Small emits are copied straight into a chunk, by code that depends on their size. */
#include "numbers.h"

TestSuite(shortcut, .timeout = 120);

enum { ITEMS = 600, LARGEST = 70 };

typedef struct {
    size_t item_size, at_once;
    unsigned char bytes[ITEMS * LARGEST];
} sample;

static weir_status emit_sample(weir_instance *self, void *items, size_t count, void *arg)
{
    const sample *sample = arg;

    (void)items, (void)count;
    for (size_t i = 0; i < ITEMS; i += sample->at_once)
        weir_emit(self, sample->bytes + i * sample->item_size, sample->at_once);
    return WEIR_OK;
}

static void expect_unchanged(sample *sent)
{
    static unsigned char got[sizeof sent->bytes + LARGEST];
    weir_instance *root = weir_init(&(weir_segment){.handler = emit_sample, .arg = sent},
                                    &(weir_options){.item_size = sent->item_size}, NULL);

    cr_assert(root != NULL && weir_enqueue(root, sent->bytes, 1) == WEIR_OK);
    cr_assert_eq(weir_finish(root), WEIR_OK);
    cr_assert_eq(weir_dequeue(root, got, ITEMS + 1), ITEMS);
    cr_assert_arr_eq(got, sent->bytes, ITEMS * sent->item_size);
    weir_destroy(root);
}

Test(shortcut, items_of_every_small_size_arrive_unchanged)
{
    static sample sent;

    for (size_t i = 0; i < sizeof sent.bytes; i++)
        sent.bytes[i] = (unsigned char)(i % 251);
    for (sent.item_size = 1; sent.item_size <= LARGEST; sent.item_size++)
        for (sent.at_once = 1; sent.at_once <= 2; sent.at_once++)
            expect_unchanged(&sent);
}

HANDLER(emit_or_forward)
{
    return *NUMBERS % 7 < 3 ? weir_emit(self, items, count) : weir_forward(self, count);
}

Test(shortcut, an_emit_does_not_overtake_what_was_forwarded)
{
    enum { COUNT = 20000 };
    static uint64_t sent[COUNT], got[COUNT];

    for (size_t i = 0; i < COUNT; i++)
        sent[i] = i;
    for (EACH_MODE(threads)) {
        weir_instance *root =
            start(&(weir_segment){.handler = emit_or_forward, .batch_size = 1}, threads);

        cr_assert(weir_enqueue(root, sent, COUNT) == WEIR_OK && weir_finish(root) == WEIR_OK);
        cr_assert_eq(weir_dequeue(root, got, COUNT), COUNT);
        cr_assert_arr_eq(got, sent, sizeof sent);
        weir_destroy(root);
    }
}
