#include "plan.h"

#include "mix.h"

#include <string.h>

enum {
    DEEPEST = 3,
    RIVAL_OUTPUT_ROOM = 100 /* Its backlog would take seconds to leave one item at a time. */
};

#define PICK(random, choices) (choices)[draw(random, sizeof(choices) / sizeof *(choices))]

static bool one_in(uint64_t *random, uint64_t count)
{
    return draw(random, count) == 0;
}

static size_t draw_batch_size(uint64_t *random)
{
    static const size_t sizes[] = {0, 0, 0, 1, 1, 2, 3, 7, 16, 50, 700};

    return PICK(random, sizes);
}

static size_t draw_limit(uint64_t *random)
{
    static const size_t limits[] = {1, 2, 5, 40};

    return PICK(random, limits);
}

static void draw_state(const plan *plan, plan_node *node, uint64_t *random)
{
    static const unsigned keys[] = {1, 2, 5, 20, MOST_KEYS}, partitions[] = {0, 1, 2, 3, 64, 200};
    bool order_may_vary = !plan->straight;

    if ((order_may_vary || plan->steady) && one_in(random, plan->steady ? 2 : 4)) {
        node->keys = PICK(random, keys);
        node->segment.partitions = PICK(random, partitions);
    }
    node->finishes =
        (order_may_vary || (plan->steady && (node->keys > 0 || node->segment.workers == 1))) &&
        one_in(random, 2);

    /* Many states tick seldom, or on a busy machine their ticks would take nearly all the time. */
    if (plan->ticks && one_in(random, 2))
        node->segment.tick_ms = 1 + (unsigned)draw(random, 3) + node->keys / 2;
}

static void draw_process(const plan *plan, plan_node *node, uint64_t *random)
{
    static const unsigned workers[] = {1, 1, 2, 3, WEIR_ALL_WORKERS, WEIR_ALL_WORKERS};

    node->segment.workers = PICK(random, workers);
    node->segment.blocking = one_in(random, 7);
    node->segment.unordered = (!plan->straight || node->keeps_order) && one_in(random, 4);
    node->segment.deferred_limit = one_in(random, 2) ? draw_limit(random) : 0;
    node->gives_wide = node->takes_wide != (plan->typed && one_in(random, 2));
    draw_state(plan, node, random);

    for (size_t i = 0; i < RULES; i++)
        node->rules[i] = (rule)draw(random, plan->straight ? RULE_EJECT : RULE_KINDS);
    if (node->rules[0] == RULE_CONSUME)
        node->rules[0] = RULE_FORWARD;
    if (node->finishes)
        node->rules[1] = RULE_KEEP;
    if (plan->defers && one_in(random, 3))
        node->rules[2] = RULE_DEFER;
}

/* A node starts with what it inherits, and with the type that arrives. */
static size_t draw_node(plan *plan, uint64_t *random, unsigned depth, plan_node start)
{
    size_t index = plan->node_count++;
    plan_node *node = &plan->nodes[index];
    weir_segment *segment = &node->segment;

    *node = start;
    (void)snprintf(node->label, sizeof node->label, "n%u", (unsigned char)index);
    segment->batch_size = draw_batch_size(random);
    segment->linger_ms =
        !plan->steady && (one_in(random, 8) || (depth == 0 && plan->drive == DRIVE_LINGER));
    segment->disabled = depth > 0 && !plan->typed && one_in(random, 12);
    node->keeps_order |= segment->keep_order = one_in(random, plan->straight ? 5 : 10);
    if (plan->limited && one_in(random, 2))
        node->queue_limit = segment->queue_limit = draw_limit(random);
    node->sent_on_close = one_in(random, 5) ? (unsigned)draw(random, 100) : 0;

    bool is_pipe = depth == 0 ? !one_in(random, 16) : depth < DEEPEST && one_in(random, 4);
    size_t wanted = is_pipe ? 1 + draw(random, MOST_CHILDREN) : 0;
    node->gives_wide = node->takes_wide;
    while (node->child_count < wanted && plan->node_count < MOST_NODES) {
        size_t child = draw_node(plan, random, depth + 1,
                                 (plan_node){.parent = index,
                                             .takes_wide = node->gives_wide,
                                             .keeps_order = node->keeps_order,
                                             .queue_limit = node->queue_limit});
        node->children[node->child_count++] = child;
        node->gives_wide = plan->nodes[child].gives_wide;
    }
    if (node->child_count == 0)
        draw_process(plan, node, random);

    if (node->takes_wide == node->gives_wide && (!plan->straight || node->keeps_order) &&
        one_in(random, node->keeps_order ? 2 : 4))
        node->one_in = 2 + (unsigned)draw(random, 3);
    return index;
}

static bool can_follow(const plan *plan, const plan_node *node, rule rule)
{
    const plan_node *parent = &plan->nodes[node->parent], *other = &plan->nodes[node->other];

    switch (rule) {
    case RULE_DEFER:
        return plan->defers;
    case RULE_KEEP:
        return node->finishes;
    case RULE_EJECT:
        return node->gives_wide == parent->gives_wide;
    case RULE_INJECT:
        return node->gives_wide == parent->takes_wide;
    case RULE_INJECT_AT:
    case RULE_POST:
        return node->gives_wide == other->takes_wide;
    case RULE_INJECT_AFTER:
        return node->gives_wide == other->gives_wide;
    default:
        return true;
    }
}

static void draw_routes(plan *plan, plan_node *node, uint64_t *random)
{
    do
        node->other = draw(random, plan->node_count);
    while (plan->nodes[node->other].child_count > 0);
    for (size_t i = 0; i < RULES; i++)
        if (!can_follow(plan, node, node->rules[i]))
            node->rules[i] = RULE_FORWARD;
}

static void draw_driving(plan *plan, uint64_t *random)
{
    static const unsigned shakes[] = {0, 16, 64, 64, 256, 1024};
    static const int threads[] = {WEIR_INLINE, 1, 1, 2, 2, 2, 3, 4, 5, 8, 16};

    plan->threads = PICK(random, threads);
    plan->shares_threads = plan->threads != WEIR_INLINE && one_in(random, 6);
    plan->shake_one_in = PICK(random, shakes);
    plan->drive = (drive)draw(random, DRIVE_KINDS);
    plan->meddling = one_in(random, 2) ? MEDDLE_NOT : (meddling)(1 + draw(random, MEDDLE_FAIL));
    plan->steady = plan->straight && plan->drive != DRIVE_LINGER &&
                   plan->meddling != MEDDLE_BATCH_SIZES && !one_in(random, 3);
    plan->item_count = draw(random, one_in(random, 8) ? 600 : 80);
    plan->producers = plan->steady ? 1 : 1 + draw(random, MOST_PRODUCERS);
    plan->most_at_once = one_in(random, 3) ? 1 : 200;
    plan->stop_after = 1 + draw(random, 1 + plan->item_count / 4);
    plan->has_rival = plan->drive == DRIVE_FLUSH && plan->threads != WEIR_INLINE && !plan->steady &&
                      one_in(random, 3);
}

static void draw_run(plan *plan, uint64_t *random)
{
    plan->decodes = one_in(random, 2);
    plan->encodes = one_in(random, 2);
    plan->hooks = one_in(random, 2);
    plan->admits = !plan->steady && !plan_ticks_send(plan) && one_in(random, 2);
    for (size_t i = 0; i < MOST_PRODUCERS; i++)
        plan->concurrent[i] = !one_in(random, 3);
    plan->targets = 1 + draw(random, MOST_TARGETS);
    plan->stage_batch_size = draw_batch_size(random);
}

void plan_make(plan *plan, uint64_t seed)
{
    uint64_t random = mix(seed);

    memset(plan, 0, sizeof *plan);
    plan->seed = seed;
    plan->straight = one_in(&random, 2);
    draw_driving(plan, &random);
    plan->typed = plan->meddling != MEDDLE_SWITCHES && one_in(&random, 3);
    plan->defers = one_in(&random, 3);
    plan->ticks = one_in(&random, 4);
    plan->limited = one_in(&random, 3);
    if (plan->drive != DRIVE_RUN && one_in(&random, 3))
        plan->output_limit = draw_limit(&random);
    if (plan->has_rival && plan->output_limit != 0)
        plan->output_limit += RIVAL_OUTPUT_ROOM;
    draw_run(plan, &random);

    draw_node(plan, &random, 0, (plan_node){0});
    for (size_t i = 0; i < plan->node_count; i++)
        draw_routes(plan, &plan->nodes[i], &random);
}
