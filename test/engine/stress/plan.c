#include "plan.h"

#include "mix.h"

#include <string.h>

enum { DEEPEST = 3 };

static size_t draw_batch_size(uint64_t *random)
{
    static const size_t sizes[] = {0, 0, 0, 1, 1, 2, 3, 7, 16, 50, 700};

    return sizes[draw(random, sizeof sizes / sizeof *sizes)];
}

static void draw_process(const plan *plan, plan_node *node, uint64_t *random)
{
    static const unsigned workers[] = {1, 1, 2, 3, WEIR_ALL_WORKERS, WEIR_ALL_WORKERS};

    node->segment.workers = workers[draw(random, sizeof workers / sizeof *workers)];
    node->segment.blocking = draw(random, 7) == 0;
    node->segment.unordered = !plan->straight && draw(random, 4) == 0;
    for (size_t i = 0; i < RULES; i++)
        node->rules[i] = (rule)draw(random, plan->straight ? RULE_EJECT : RULE_KINDS);
    if (node->rules[0] == RULE_CONSUME)
        node->rules[0] = RULE_FORWARD;
}

static size_t draw_node(plan *plan, uint64_t *random, unsigned depth)
{
    size_t index = plan->node_count++;
    plan_node *node = &plan->nodes[index];

    (void)snprintf(node->label, sizeof node->label, "n%u", (unsigned char)index);
    node->segment.batch_size = draw_batch_size(random);
    node->segment.linger_ms = draw(random, 8) == 0 || (depth == 0 && plan->drive == DRIVE_LINGER);
    node->segment.disabled = depth > 0 && draw(random, 12) == 0;
    node->one_in = !plan->straight && draw(random, 4) == 0 ? 2 + (unsigned)draw(random, 3) : 0;
    node->sent_on_close = draw(random, 5) == 0 ? (unsigned)draw(random, 100) : 0;

    bool is_pipe = depth == 0 ? draw(random, 16) != 0 : depth < DEEPEST && draw(random, 4) == 0;
    size_t wanted = is_pipe ? 1 + draw(random, MOST_CHILDREN) : 0;
    while (node->child_count < wanted && plan->node_count < MOST_NODES)
        node->children[node->child_count++] = draw_node(plan, random, depth + 1);
    if (node->child_count == 0)
        draw_process(plan, node, random);
    return index;
}

void plan_make(plan *plan, uint64_t seed)
{
    static const unsigned shakes[] = {0, 16, 64, 64, 256, 1024};
    static const int threads[] = {1, 1, 2, 2, 2, 3, 4, 5, 8, 16};
    uint64_t random = mix(seed);

    memset(plan, 0, sizeof *plan);
    plan->seed = seed;
    plan->straight = draw(&random, 3) == 0;
    plan->threads = threads[draw(&random, sizeof threads / sizeof *threads)];
    plan->shake_one_in = shakes[draw(&random, sizeof shakes / sizeof *shakes)];
    plan->drive = (drive)draw(&random, DRIVE_KINDS);
    plan->meddling =
        draw(&random, 2) == 0 ? MEDDLE_NOT : (meddling)(1 + draw(&random, MEDDLE_FAIL));
    plan->item_count = draw(&random, draw(&random, 6) == 0 ? 1500 : 100);
    plan->producers = plan->straight ? 1 : 1 + draw(&random, MOST_PRODUCERS);
    plan->most_at_once = draw(&random, 3) == 0 ? 1 : 200;
    plan->stop_after = 1 + draw(&random, 1 + plan->item_count / 4);
    plan->decodes = draw(&random, 2);
    plan->encodes = draw(&random, 2);
    plan->hooks = draw(&random, 2);
    plan->admits = draw(&random, 2);
    plan->targets = 1 + draw(&random, MOST_TARGETS);
    plan->stage_batch_size = draw_batch_size(&random);

    draw_node(plan, &random, 0);
    for (size_t i = 0; i < plan->node_count; i++)
        do
            plan->nodes[i].other = draw(&random, plan->node_count);
        while (plan->nodes[plan->nodes[i].other].child_count > 0);
}
