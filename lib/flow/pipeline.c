/* Describing a flow to the engine, as a pipeline whose items are pointers:
 *
 *     read -> decode -> steps -> (fan-out) -> each target's steps -> (collect)
 *     blocks            records ...
 *                         ... (reorder) -> (absorb) -> encode -> write
 *                             blocks
 *
 * A record's way ends when it is dropped or rejected, or arrives at a target. When all of a block's
 * records have ended, the reorder segment passes the block on in its turn, and its list of records
 * gives the order to write them in. A gate, in front of a step that depends on order, does the same
 * for the records that come that far. */
#include "build.h"

#include <sys/param.h>

/* A pipe may fall silent for long, and what has come from it should still go out. */
enum { PIPE_LINGER_MS = 200 };

/* Waking the source costs it as much as reading several blocks. */
enum { LEAST_BURST = 10 };

static bool describe_step(weir__flow *flow, weir__step_op *step, weir_segment *segment)
{
    size_t count = 0;

    *segment = weir__step_op_segment(step);
    if (segment->handler != NULL)
        return true;

    weir_segment *children =
        weir_pool_alloc(&flow->pool, 3 * step->plan->step_count, sizeof *children);
    if (children == NULL)
        return false;
    for (size_t i = 0; i < step->plan->step_count; i++) {
        weir__step_op *child = &step->children[i];
        if (child->gate != NULL)
            children[count++] = weir__gate_segment(child->gate);
        if (child->key_label != NULL)
            children[count++] = weir__key_segment(child);
        if (!describe_step(flow, child, &children[count++]))
            return false;
    }
    segment->children = children;
    segment->child_count = count;
    return true;
}

static bool describe_target(weir__flow *flow, weir__target_op *target, weir_segment *segment)
{
    weir_segment *children = weir_pool_alloc(&flow->pool, 2, sizeof *children);
    size_t count = 0;

    if (children == NULL)
        return false;
    if (target->plan->step_count > 0 && !describe_step(flow, &target->steps, &children[count++]))
        return false;
    children[count++] = weir__collect_segment(target);
    *segment = (weir_segment){.label = target->label, .children = children, .child_count = count};
    return true;
}

static bool fans_out(const weir__flow_plan *plan)
{
    return plan->target_count > 1 || plan->targets[0].allow.test != NULL;
}

static bool describe_flow(weir__flow *flow, weir_segment *root)
{
    const weir__flow_plan *plan = flow->common.plan;
    weir_segment *children = weir_pool_alloc(&flow->pool, plan->target_count + 4, sizeof *children);
    size_t count = 0;

    if (children == NULL)
        return false;
    if (!flow->common.pass->replays) {
        if (plan->steps.step_count > 0 && !describe_step(flow, &flow->steps, &children[count++]))
            return false;
        if (fans_out(plan))
            children[count++] = weir__fan_out_segment(flow->targets);
        for (size_t i = 0; i < plan->target_count; i++)
            if (!describe_target(flow, &flow->targets[i], &children[count++]))
                return false;
    }
    children[count++] = weir__reorder_segment(&flow->reorder, flow->targets);
    if (flow->has_blocking_steps && !flow->common.pass->replays)
        children[count++] = weir__absorb_segment(flow);

    *root = (weir_segment){.label = "(job)",
                           .children = children,
                           .child_count = count,
                           .batch_size = plan->steps.batch_size};
    for (size_t i = 0; i < plan->source_count && !flow->common.pass->replays; i++)
        if (flow->sources[i].has_pipe || flow->sources[i].op.pauses)
            root->linger_ms = PIPE_LINGER_MS;
    return true;
}

static void find_step(weir__step_op *step, weir_instance *instance)
{
    weir__ledger *ledger = &step->op.common->ledger;
    size_t at = 0;

    step->instance = instance;
    for (size_t i = 0; step->plan->type == NULL && i < step->plan->step_count; i++) {
        weir__step_op *child = &step->children[i];
        if (child->gate != NULL)
            ledger->gates[child->gate->index] = weir_child(instance, at++);
        at += child->key_label != NULL;
        find_step(child, weir_child(instance, at++));
    }
}

static void find_steps(weir__flow *flow)
{
    weir_instance *root = flow->common.pipeline;
    size_t at = 0;

    if (flow->common.plan->steps.step_count > 0)
        find_step(&flow->steps, weir_child(root, at++));
    at += fans_out(flow->common.plan);
    for (size_t i = 0; i < flow->target_count; i++)
        if (flow->targets[i].plan->step_count > 0)
            find_step(&flow->targets[i].steps, weir_child(weir_child(root, at + i), 0));
}

/* The window holds what the workers, the source and the consumer are each busy with, and at least
 * as much again waiting. More threads than cores need no more. Only steps are worth more blocks to
 * fill their batches: a block of a few sparse records is large as a table, which nothing weighs. */
static void size_window(weir__flow *flow)
{
    weir__ledger *ledger = &flow->common.ledger;
    size_t threads = weir_thread_count(flow->common.pipeline), cores = weir_cpu_count();
    weir_instance *process;

    if (cores > threads)
        cores = threads;
    ledger->low_water = 2 + 3 * cores / 2;
    ledger->window = ledger->low_water + MAX(ledger->low_water, LEAST_BURST);
    ledger->max_bytes = (24 + 4 * cores) << 20;
    ledger->batch_demand = 0;
    if (!flow->has_steps)
        return;
    for (size_t i = 0; (process = weir_stage(flow->common.pipeline, i)) != NULL; i++) {
        weir_figures figures = weir_figures_of(process);
        size_t batch =
            figures.batch_size < ledger->max_bytes ? figures.batch_size : ledger->max_bytes;
        ledger->batch_demand += batch * (figures.workers + 1);
    }
}

weir_status weir__pipeline_build(weir__flow *flow, weir_error *error)
{
    weir_options options = flow->common.plan->engine;
    weir_segment root;

    if (!describe_flow(flow, &root))
        return weir_error_no_memory(error);
    options.item_size = sizeof(void *);
    options.threads = flow->common.plan->settings.threads;
    options.stats = flow->common.session->stats;
    options.drop = NULL; /* items are the ledger's, which frees them by the block */

    weir_error fault;
    flow->common.pipeline = weir_init(&root, &options, &fault);
    if (flow->common.pipeline == NULL)
        return weir_error_set(error, fault.status, "%s", fault.message);
    if (!flow->common.pass->replays)
        find_steps(flow);
    size_t last = weir_child_count(flow->common.pipeline) - 1;
    flow->common.ledger.reorder = weir_child(
        flow->common.pipeline, last - (flow->has_blocking_steps && !flow->common.pass->replays));
    size_window(flow);
    return WEIR_OK;
}

weir_instance *weir__flow_pass(const weir__flow *flow, size_t index)
{
    weir_instance *passes[] = {flow->earlier_pipeline, flow->common.pipeline};

    index += flow->earlier_pipeline == NULL;
    return index < 2 ? passes[index] : NULL;
}
