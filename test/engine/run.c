/* The order of a run, and what is closed on each path. */
#include "numbers.h"

#include <string.h>

TestSuite(run, .timeout = 120);

static const char *failing = "", *cancelling = "";

static weir_status event(weir_instance *self, const char *what)
{
    char name[64];

    (void)snprintf(name, sizeof name, "%.1s.%s", weir_path(self), what);
    note("%s", name);
    if (strcmp(name, cancelling) == 0)
        weir_cancel(self);
    return strcmp(name, failing) == 0 ? WEIR_FAILED : WEIR_OK;
}

HOOK(on_start)
{
    return event(self, "start");
}

HOOK(on_validate)
{
    return event(self, "validate");
}

HOOK(on_open)
{
    return event(self, "open");
}

HOOK(on_close)
{
    return event(self, "close");
}

static weir_status read_one(weir_instance *self, bool *ended, void *arg)
{
    (void)arg;
    *ended = true;
    weir_emit(self, &(uint64_t){1}, 1);
    return event(self, "read");
}

static void on_end(weir_instance *self, weir_status outcome, void *arg)
{
    (void)arg;
    event(self, outcome == WEIR_OK ? "end" : "end!");
}

#define BATCH_HOOK(name, what)                                                               \
    static weir_status name(weir_instance *self, const void *items, size_t count, void *arg) \
    {                                                                                        \
        (void)items, (void)count, (void)arg;                                                 \
        return event(self, what);                                                            \
    }
BATCH_HOOK(on_loading, "loading")
BATCH_HOOK(on_loaded, "loaded")
BATCH_HOOK(on_write, "wrote")

static weir_status write_item(weir_instance *self, void *item, void *arg)
{
    (void)item, (void)arg;
    return event(self, "write");
}

static weir_status validate_target(weir_instance *self, const weir_target *target,
                                   const weir_counts *counts, void *arg)
{
    (void)arg;
    bool right = strcmp(target->label, weir_label(self)) == 0 && counts->read == counts->written;
    return event(self, right ? "validate" : "misinformed");
}

static weir_status close_target(weir_instance *self, bool keep, void *arg)
{
    (void)arg;
    return event(self, keep ? "keep" : "discard");
}

static weir_source source_named(const char *label)
{
    return (weir_source){.label = label,
                         .on_start = on_start,
                         .validate = on_validate,
                         .open = on_open,
                         .read = read_one,
                         .close = on_close,
                         .on_end = on_end};
}

static weir_target target_named(const char *label)
{
    return (weir_target){.label = label,
                         .on_start = on_start,
                         .open = on_open,
                         .on_loading = on_loading,
                         .on_loaded = on_loaded,
                         .write_item = write_item,
                         .on_write = on_write,
                         .validate = validate_target,
                         .close = close_target,
                         .on_end = on_end};
}

static const char *events(int threads, size_t ends, weir_status expected)
{
    const weir_segment shape = WEIR_PROCESS("p", pass, .open = on_open, .close = on_close);
    const weir_source sources[] = {source_named("s"), source_named("r")};
    const weir_target targets[] = {target_named("t"), target_named("u")};
    weir_instance *root = start(&shape, threads);

    cr_assert_eq(weir_run(root, sources, ends, targets, ends), expected);
    uint64_t read = weir_figures_of(weir_stage(root, 0)).items_out +
                    (ends > 1 ? weir_figures_of(weir_stage(root, 1)).items_out : 0);
    cr_assert_eq(dropped, read);
    weir_destroy(root);
    return take_notes();
}

#define OPENING "t.start t.open p.open s.start s.validate s.open s.read "
#define WRITING "t.loading t.loaded t.write t.wrote "
#define FAILING "p.close s.close s.end! t.discard t.end!"

Test(run, hooks_run_in_order_and_all_that_opened_is_closed)
{
    static const char *const cases[][2] = {
        {"", OPENING WRITING "p.close s.close s.end t.validate t.keep t.end"},
        {"t.start", "t.start t.end!"},
        {"t.open", "t.start t.open t.end!"},
        {"p.open", "t.start t.open p.open t.discard t.end!"},
        {"s.start", "t.start t.open p.open s.start p.close s.end! t.discard t.end!"},
        {"s.validate", "t.start t.open p.open s.start s.validate p.close s.end! t.discard t.end!"},
        {"s.open",
         "t.start t.open p.open s.start s.validate s.open p.close s.end! t.discard t.end!"},
        {"s.read", OPENING FAILING},
        {"t.loading", OPENING "t.loading " FAILING},
        {"t.loaded", OPENING "t.loading t.loaded " FAILING},
        {"t.write", OPENING "t.loading t.loaded t.write " FAILING},
        {"t.wrote", OPENING WRITING FAILING},
        {"p.close", OPENING WRITING FAILING},
        {"s.close", OPENING WRITING FAILING},
        {"t.validate", OPENING WRITING "p.close s.close s.end t.validate t.discard t.end!"},
        {"t.keep", OPENING WRITING "p.close s.close s.end t.validate t.keep t.end!"},
    };

    for (EACH_MODE(threads))
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            failing = cases[i][0];
            cr_assert_str_eq(events(threads, 1, i == 0 ? WEIR_OK : WEIR_FAILED), cases[i][1]);
        }
}

Test(run, sources_take_turns_and_all_targets_validate_before_any_is_kept)
{
    const char *seen = events(2, 2, WEIR_OK);

    test_assert_contains(seen,
                         "u.open p.open s.start s.validate s.open s.read s.close s.end r.start");
    test_assert_contains(seen, "r.end t.validate u.validate t.keep u.keep t.end u.end");
    failing = "u.validate";
    test_assert_contains(events(2, 2, WEIR_FAILED), "u.validate t.discard u.discard t.end! u.end!");
    failing = "t.keep";
    test_assert_contains(events(2, 2, WEIR_FAILED), "t.keep u.discard t.end! u.end!");
    failing = "s.close";
    cr_assert_null(strstr(events(2, 2, WEIR_FAILED), "r.start"));
}

Test(run, a_cancel_discards_unless_keeping_has_begun)
{
    cancelling = "u.validate";
    test_assert_contains(events(2, 2, WEIR_CANCELLED), "t.discard u.discard t.end! u.end!");
    cancelling = "t.keep";
    test_assert_contains(events(2, 2, WEIR_OK), "t.keep u.keep t.end u.end");
}

static weir_status encode_nothing(weir_instance *self, void *items, size_t count,
                                  weir_buffer *encoded, void *arg)
{
    (void)self, (void)items, (void)count, (void)encoded, (void)arg;
    return WEIR_OK;
}

static void expect_refusal(weir_source source, weir_target target, const char *message)
{
    weir_instance *root = start(&(weir_segment){.handler = pass}, 2);
    const weir_target targets[] = {target, target_named("t")};

    cr_assert_eq(weir_run(root, &source, 1, targets, 2), WEIR_INVALID);
    expect_stop(root, WEIR_INVALID, message);
    cr_assert_str_empty(take_notes());
}

Test(run, a_bad_source_or_target_is_named_before_anything_opens)
{
    weir_source source = source_named("s");
    weir_target target = target_named("t");

    expect_refusal((weir_source){0}, target, "source: it has no read");
    expect_refusal((weir_source){.read = read_one, .item_size = 4}, target, "but no decode");
    expect_refusal((weir_source){.read = read_one, .item_size = SIZE_MAX}, target, "WEIR_MAX_ITEM");
    expect_refusal(source, (weir_target){0},
                   "target: it needs exactly one of write and write_item");
    expect_refusal(source, (weir_target){.write_item = write_item, .encode = encode_nothing},
                   "write_item cannot");
    expect_refusal(source, (weir_target){.write_item = write_item, .takes_items = true},
                   "only the last target");
}

HOOK(run_again)
{
    return weir_run(self, NULL, 0, NULL, 0);
}

Test(run, it_needs_a_fresh_pipeline)
{
    weir_instance *root = start(&(weir_segment){.handler = pass}, 2);

    cr_assert_eq(weir_run(root, NULL, 0, NULL, 0), WEIR_OK);
    cr_assert_eq(weir_run(root, NULL, 0, NULL, 0), WEIR_INVALID);
    expect_stop(root, WEIR_INVALID, "has not started");

    root = start(&(weir_segment){.handler = pass, .open = run_again}, 2);
    expect_stop(root, WEIR_INVALID, "has not started");

    weir_run(root = start(&(weir_segment){.handler = pass}, 2), NULL, 1, NULL, 0);
    expect_stop(root, WEIR_INVALID, "no array");
    weir_run(root = start(&(weir_segment){.handler = pass}, 2), NULL, 0, NULL, 1);
    expect_stop(root, WEIR_INVALID, "no array");
}
