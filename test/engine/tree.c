#include "numbers.h"

#include <stdlib.h>

TestSuite(tree, .timeout = 60);

static const weir_segment nested = {
    .label = "main",
    .batch_size = 10,
    WEIR_CHILDREN(WEIR_PROCESS("a", pass),
                  {.label = "inner",
                   .disabled = true,
                   WEIR_CHILDREN(WEIR_PROCESS("a", pass, .batch_size = 3),
                                 {.label = "deep", WEIR_CHILDREN(WEIR_PROCESS("b", pass))})},
                  {.label = "other", WEIR_CHILDREN(WEIR_PROCESS("b", pass, .allow = is_even))},
                  {.handler = pass})};

Test(tree, names_its_instances)
{
    int args = 0;
    weir_instance *root = start_with(&nested, (weir_options){.args = &args, .threads = 3});
    weir_instance *twin = start(&nested, WEIR_INLINE);
    weir_instance *inner = weir_child(root, 1), *unnamed = weir_child(root, 3);

    cr_assert_str_eq(weir_path(weir_child(inner, 0)), "main/inner/a");
    cr_assert_str_eq(weir_label(unnamed), weir_id(unnamed));
    cr_assert_str_neq(weir_id(root), weir_id(twin));
    cr_assert(weir_parent(inner) == root && weir_root(inner) == root && !weir_parent(root));
    cr_assert(weir_next(inner) == weir_child(root, 2) && !weir_next(unnamed));
    cr_assert(weir_child_count(root) == 4 && !weir_child(root, 4));
    cr_assert(weir_args(inner) == &args && weir_item_size(inner) == 8);
    cr_assert(weir_thread_count(root) == 3 && weir_thread_count(twin) == 1);
    cr_assert(weir_has_allow(weir_find(root, "other/b")) && !weir_has_allow(root));
    weir_destroy(root);
    weir_destroy(twin);
    weir_destroy(NULL);
}

static const char *found(weir_instance *root, const char *from, const char *location)
{
    weir_instance *match = weir_find(weir_find(root, from), location);

    return match != NULL ? weir_path(match) : "-";
}

Test(tree, finds_the_nearest_match)
{
    weir_instance *root = start(&nested, WEIR_INLINE);

    cr_assert_str_eq(found(root, "main", "a"), "main/a");
    cr_assert_str_eq(found(root, "deep/b", "a"), "main/inner/a");
    cr_assert_str_eq(found(root, "main", "b"), "main/other/b");
    cr_assert_str_eq(found(root, "inner/a", "b"), "main/inner/deep/b");
    cr_assert_str_eq(found(root, "other/b", "main/inner/a"), "main/inner/a");
    cr_assert_str_eq(found(root, "deep", "deep"), "main/inner/deep");
    cr_assert_str_eq(found(root, "a", "inn"), "-");
    cr_assert_str_eq(found(root, "a", "ab"), "-");
    cr_assert_str_eq(found(root, "a", "inner/"), "-");
    cr_assert_str_eq(found(root, "a", NULL), "-");
    weir_destroy(root);

    root = start(&(weir_segment)WEIR_PROCESS("only", pass), WEIR_INLINE);
    cr_assert(weir_find(root, "only") == root && !weir_find(root, "only/only"));
    weir_destroy(root);
}

Test(tree, settings_are_inherited_until_set)
{
    weir_instance *root = start(&nested, 2);
    weir_instance *own = weir_find(root, "inner/a"), *heir = weir_find(root, "deep/b");

    weir_set_batch_size(root, 0);
    cr_assert(weir_batch_size(heir) == 200 && weir_batch_size(own) == 3);
    cr_assert(weir_has_batch_size(own) && !weir_has_batch_size(heir));
    weir_set_batch_size(weir_parent(own), SIZE_MAX);
    weir_set_batch_size(own, 0);
    cr_assert(weir_batch_size(heir) == SIZE_MAX && weir_batch_size(own) == SIZE_MAX);

    weir_set_enabled(own, true);
    cr_assert(weir_enabled(own) && !weir_enabled(heir));
    feed(own, 0, 5);
    cr_assert(weir_pending(root) == 5 && weir_pending(heir) == 0);
    weir_inherit_enabled(own);
    cr_assert_not(weir_enabled(own));
    weir_inherit_enabled(weir_parent(own));
    cr_assert(weir_enabled(own) && weir_enabled(heir));
    cr_assert_eq(weir_prepare(root, 9), 5);
    weir_destroy(root);
}

static void expect_refusal(const weir_segment *shape, weir_options options, const char *message)
{
    weir_error error;

    cr_assert_null(weir_init(shape, &options, &error));
    cr_assert_eq(error.status, WEIR_INVALID);
    test_assert_contains(error.message, message);
}

static void forget_state(void *state, void *arg)
{
    (void)state, (void)arg;
}

Test(tree, a_bad_description_is_named)
{
    const weir_segment good = WEIR_PROCESS("x", pass);
    const struct {
        weir_segment child;
        const char *message;
    } cases[] = {
        {{.label = "hollow"}, "\"main/hollow\": it has neither"},
        {{0}, "main/(no label)"},
        {good, "\"main/x\": a sibling"},
        {WEIR_PROCESS("a/b", pass), "a label cannot"},
        {WEIR_PROCESS("", pass), "a label cannot"},
        {WEIR_PROCESS("y", pass, .children = &good, .child_count = 1), "both"},
        {WEIR_PROCESS("y", pass, .children = &good), "both"},
        {{.child_count = 1}, "no children"},
        {{.children = &good, .child_count = 1, .worker_close = forget_state}, "worker state"},
        {WEIR_PROCESS("y", pass, .blocking = true, .workers = 5000), "WEIR_MAX_THREADS"},
        {WEIR_PROCESS("y", pass, .log_level = (weir_log_level)7), "log_level"},
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(&(weir_segment){.label = "main", WEIR_CHILDREN(good, cases[i].child)},
                       (weir_options){0}, cases[i].message);
    expect_refusal(NULL, (weir_options){0}, "no shape");
    expect_refusal(&good, (weir_options){.threads = -2}, "threads is -2");
    expect_refusal(&good, (weir_options){.threads = 5000}, "threads is 5000");
    expect_refusal(&good, (weir_options){.item_size = SIZE_MAX}, "item_size");
}

Test(tree, an_endless_or_huge_shape_is_refused)
{
    weir_segment loop = {.label = "loop", .children = &loop, .child_count = 1};
    weir_segment *many = test_keep(calloc(WEIR_MAX_SEGMENTS, sizeof *many));

    expect_refusal(&loop, (weir_options){0}, "WEIR_MAX_DEPTH");
    for (size_t i = 0; i < WEIR_MAX_SEGMENTS; i++)
        many[i].handler = pass;
    expect_refusal(&(weir_segment){.children = many, .child_count = WEIR_MAX_SEGMENTS},
                   (weir_options){0}, "WEIR_MAX_SEGMENTS");

    weir_instance *root = start(&(weir_segment){.children = many, .child_count = 200}, 2);
    feed(root, 1, 3);
    cr_assert_str_eq(output_of(root), "1 2 3");
    weir_destroy(root);
}

Test(tree, fields_that_an_older_caller_lacks_are_zero)
{
    const weir_segment shape = {.handler = pass, .batch_size = 9, .disabled = true};
    weir_instance *root = weir_init_sized(offsetof(weir_segment, workers), 0, &shape, NULL, NULL);

    cr_assert(weir_batch_size(root) == 9 && weir_enabled(root));
    cr_assert(weir_item_size(root) == sizeof(void *));
    cr_assert(weir_thread_count(root) == weir_cpu_count());
    weir_destroy(root);
}
