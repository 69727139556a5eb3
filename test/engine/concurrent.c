/* Sources that are read at the same time. */
#include "numbers.h"

TestSuite(concurrent, .timeout = 120);

enum { SOURCES = 3, EACH = 5000 };

static range ranges[SOURCES];

/* No source gets far before the others have begun, which only concurrent ones can do. */
static bool all_have_begun(void *arg)
{
    (void)arg;
    return ranges[0].next > 0 && ranges[2].next > 2 * (uint64_t)EACH;
}

static weir_status read_in_step(weir_instance *self, bool *ended, void *arg)
{
    if (((range *)arg)->next % EACH > 0 && weir_source_wait(self, all_have_begun, NULL) != WEIR_OK)
        return WEIR_FAILED;
    weir_status status = count_up(self, ended, arg);
    weir_source_wake(self);
    return status;
}

HANDLER(check_each_order)
{
    uint64_t *seen = arg;

    for (size_t i = 0; i < count; i++)
        if (NUMBERS[i] % EACH != seen[NUMBERS[i] / EACH]++)
            return weir_fail(self, "out of order");
    return WEIR_OK;
}

HOOK(note_source)
{
    note("%s", weir_label(self));
    return WEIR_OK;
}

Test(concurrent, sources_are_read_together_each_in_its_order)
{
    for (EACH_MODE(threads)) {
        uint64_t seen[SOURCES] = {0};
        weir_instance *root =
            start(&(weir_segment){.handler = check_each_order, .arg = seen}, threads);
        const weir_source sources[SOURCES] = {
            {"a", &ranges[0], .read = read_in_step, .close = note_source, .concurrent = true,
             .decode = pass},
            {"b", &ranges[1], .read = count_up, .close = note_source},
            {"c", &ranges[2], .read = read_in_step, .close = note_source, .concurrent = true,
             .decode = copy}};

        for (uint64_t i = 0; i < SOURCES; i++) {
            ranges[i].next = i * EACH;
            ranges[i].end = (i + 1) * EACH;
        }
        cr_assert_eq(weir_run(root, sources, SOURCES, NULL, 0), WEIR_OK);
        cr_assert(seen[0] == EACH && seen[1] == EACH && seen[2] == EACH);
        cr_assert_str_eq(take_notes(), "a c b");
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
    (void)arg;
    *ended = true;
    note("%s", weir_status_text(weir_source_wait(self, never, NULL)));
    note("%d", weir_end_input(self) == WEIR_INVALID);
    return WEIR_OK;
}

Test(concurrent, sources_that_all_wait_in_vain_have_stalled)
{
    const weir_source source = {.read = wait_in_vain, .concurrent = true};

    for (EACH_MODE(threads)) {
        weir_instance *root = start(&(weir_segment){.handler = pass}, threads);

        cr_assert_eq(weir_run(root, (weir_source[]){source, source}, 2, NULL, 0), WEIR_OK);
        cr_assert_str_eq(take_notes(), "nothing can run 1 nothing can run 1");
        weir_destroy(root);
    }
}

static weir_status refuse_to_read(weir_instance *self, bool *ended, void *arg)
{
    (void)ended, (void)arg;
    return weir_fail(self, "broken");
}

Test(concurrent, one_failure_ends_them_all)
{
    for (EACH_MODE(threads)) {
        range endless = {0, UINT64_MAX};
        const weir_source sources[] = {{.read = count_up, .arg = &endless, .concurrent = true},
                                       {.read = refuse_to_read, .concurrent = true}};
        weir_instance *root = start(&(weir_segment){.handler = pass}, threads);

        cr_assert_eq(weir_run(root, sources, 2, NULL, 0), WEIR_FAILED);
        expect_stop(root, WEIR_FAILED, "broken");
        cr_assert_eq(dropped, endless.next);
    }
}
