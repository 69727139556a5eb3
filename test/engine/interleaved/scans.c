/*
 * The engine's scans over its counters, with other threads' work at every point between their
 * reads. That work is batches of an inline pipeline, so one thread can play out every interleaving.
 */
#include "points.h"

#include <criterion/criterion.h>
#include <engine/frontier.h>
#include <engine/inline.h>
#include <engine/schedule.h>

TestSuite(scans, .timeout = 120);

enum { MOST_MOVES = 4 };

static weir__pipeline *pipeline;

static struct {
    unsigned moves, moved;
    unsigned before[MOST_MOVES]; /* The operation before which each move comes. They never fall. */
} script;

static void play(unsigned point)
{
    for (; script.moved < script.moves && script.before[script.moved] == point; script.moved++)
        weir__step(pipeline, STEP_FULL, 0);
}

static weir_status send_on(weir_instance *self, void *items, size_t count, void *arg)
{
    (void)arg;
    return weir_next(self) != NULL ? weir_emit(self, items, count)
                                   : weir_inject(self, items, count);
}

/* Two processes that pass one item to and fro for ever. It starts in the one at `place`. */
static void start_cycle(size_t place)
{
    const weir_segment cycle = {.batch_size = 1,
                                WEIR_CHILDREN({.handler = send_on}, {.handler = send_on})};
    weir_instance *root = weir_init(&cycle, &(weir_options){.threads = WEIR_INLINE}, NULL);

    if (root == NULL || weir_enqueue(weir_child(root, place), &root, 1) != WEIR_OK)
        cr_assert_fail("cannot start the cycle");
    pipeline = root->pipeline;
}

/* Plays the script, and then each that adds moves to it. Returns how many scans were fooled. */
static unsigned count_fooled(bool (*finds_no_work)(void), size_t place, unsigned moves)
{
    start_cycle(place);
    script.moves = moves;
    script.moved = 0;
    at_each_point(play);
    unsigned fooled = finds_no_work();
    unsigned end = at_each_point(NULL);
    weir_destroy(pipeline->root);

    unsigned first = moves > 0 ? script.before[moves - 1] : 0;
    for (unsigned at = first; at < end && moves < MOST_MOVES; at++) {
        script.before[moves] = at;
        fooled += count_fooled(finds_no_work, place, moves + 1);
    }
    return fooled;
}

static unsigned try_every_script(bool (*finds_no_work)(void))
{
    return count_fooled(finds_no_work, 0, 0) + count_fooled(finds_no_work, 1, 0);
}

static bool finds_none_unfinished(void)
{
    return weir__first_unfinished(pipeline) == NULL;
}

static bool is_idle(void)
{
    return weir__is_idle(pipeline);
}

static bool is_at_rest(void)
{
    return weir__is_at_rest(pipeline, 0);
}

/* This shows that the scripts are hard enough for the next test to mean something. */
Test(scans, an_item_can_dodge_a_search_that_goes_queue_by_queue)
{
    cr_assert_gt(try_every_script(finds_none_unfinished), 0);
}

Test(scans, a_cycle_with_an_item_in_it_is_never_idle_or_at_rest)
{
    cr_expect_eq(try_every_script(is_idle), 0);
    cr_expect_eq(try_every_script(is_at_rest), 0);
}

Test(scans, a_process_behind_the_frontier_is_still_found)
{
    start_cycle(0);
    pipeline->frontier = 1; /* As when the item came in behind a thread that was moving it on. */
    cr_expect_eq(weir__first_unfinished(pipeline), weir_child(pipeline->root, 0));
    weir_destroy(pipeline->root);
}

/* How many atomic operations it takes to find that the last of so many processes has an item. */
static unsigned cost_of_search(size_t count)
{
    static weir_segment chain[1000];

    for (size_t i = 0; i < count; i++)
        chain[i] = (weir_segment){.handler = send_on};
    weir_instance *root = weir_init(&(weir_segment){.children = chain, .child_count = count},
                                    &(weir_options){.threads = WEIR_INLINE}, NULL);
    weir_instance *last = weir_child(root, count - 1);

    cr_assert_eq(weir_enqueue(last, &root, 1), WEIR_OK);
    weir__frontier_advance(root->pipeline);
    at_each_point(play);
    weir_instance *found = weir__first_unfinished(root->pipeline);
    unsigned cost = at_each_point(NULL);
    cr_expect_eq(found, last);

    cr_assert_eq(weir_enqueue(weir_child(root, 1), &root, 1), WEIR_OK);
    cr_expect_eq(weir__first_unfinished(root->pipeline), weir_child(root, 1));
    weir_destroy(root);
    return cost;
}

Test(scans, the_search_passes_no_process_before_the_frontier)
{
    cr_assert_eq(cost_of_search(1000), cost_of_search(3));
}
