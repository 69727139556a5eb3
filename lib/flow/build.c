/* Making a flow's operators from its plan, deciding where gates go, and taking it apart again. */
#include "build.h"

#include "flow/ranks/ranks.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_GATES = UINT16_MAX - 1 };

typedef struct builder {
    weir__flow *flow;
    weir_error *error;
    weir_stats **tallies; /* of the target whose steps are being made */
    weir__step_op *last;
    size_t index;  /* for the next step */
    bool shuffled; /* records may come out of input order from here on */
} builder;

/* Parentheses keep the labels of the flow's own segments apart from those of a job. */
static weir_status add_label(builder *work, const char **label, const char *kind, size_t number)
{
    *label = weir_pool_format(&work->flow->pool, "(%s %zu)", kind, number);
    return *label != NULL ? WEIR_OK : weir_error_no_memory(work->error);
}

static weir_status add_gate(builder *work, weir__step_op *step)
{
    weir__flow *flow = work->flow;

    if (flow->gate_count == MAX_GATES)
        return weir_node_refuse(step->plan->use.node, work->error,
                                "a job may have %d steps that depend on order", MAX_GATES);
    step->gate = weir_pool_alloc(&flow->pool, 1, sizeof *step->gate);
    if (step->gate == NULL)
        return weir_error_no_memory(work->error);
    step->gate->ledger = &flow->common.ledger;
    step->gate->step = step->index;
    step->gate->index = flow->gate_count++;
    return add_label(work, &step->gate->label, "order", flow->gate_count);
}

static const char *step_fault(const weir__step_op *step, bool one_worker)
{
    const weir_step_type *type = step->plan->type;

    if ((step->flags & WEIR_STEP_SERIAL) && !one_worker)
        return "takes records one after another, so it has one worker";
    if ((step->flags & WEIR_STEP_HOLDS) && type->absorb == NULL)
        return "holds its records, but has no absorb";
    return (step->flags & WEIR_STEP_KEYED) && type->key == NULL ? "is keyed, but has no key" : NULL;
}

static weir_status make_step(builder *work, weir__step_op *step)
{
    weir__flow *flow = work->flow;
    const weir__step_plan *plan = step->plan;
    const weir_step_type *type = plan->type;
    bool one_worker = plan->workers == 0 || plan->workers == 1;

    step->op.about = &type->about;
    step->flags = type->flags;

    weir_status status = weir__operator_make(&step->op, work->error);
    const char *fault = status == WEIR_OK ? step_fault(step, one_worker) : NULL;
    if (fault != NULL)
        return weir_node_refuse(plan->use.node, work->error, "%s %s", type->about.name, fault);
    if (status != WEIR_OK || !step->enabled)
        return status;

    bool is_keyed = step->flags & WEIR_STEP_KEYED;
    if ((step->flags & WEIR__STEP_IN_ORDER) && (one_worker || is_keyed) && work->shuffled)
        status = add_gate(work, step);
    if (status == WEIR_OK && is_keyed)
        status = add_label(work, &step->key_label, "keys", step->index);
    if (status == WEIR_OK && (type->absorb != NULL || type->plan != NULL || type->finish != NULL))
        status = add_label(work, &step->phase_label, "phase", step->index);
    step->type = type;
    flow->has_steps = true;
    flow->has_blocking_steps |= type->absorb != NULL;
    flow->has_routes |= (step->flags & WEIR_STEP_ROUTES) != 0;
    work->shuffled |= is_keyed || (step->flags & WEIR_STEP_ROUTES);
    return status;
}

static weir_status make_step_or_pipe(builder *work, weir__step_op *step,
                                     const weir__step_plan *plan, const weir__step_op *parent);

static weir_status make_children(builder *work, weir__step_op *step)
{
    const weir__step_plan *plan = step->plan;
    weir_status status = WEIR_OK;

    step->children = weir_pool_alloc(&work->flow->pool, plan->step_count, sizeof *step->children);
    if (step->children == NULL)
        return weir_error_no_memory(work->error);
    for (size_t i = 0; i < plan->step_count && status == WEIR_OK; i++)
        status = make_step_or_pipe(work, &step->children[i], &plan->steps[i], step);
    return status;
}

static weir_status make_step_or_pipe(builder *work, weir__step_op *step,
                                     const weir__step_plan *plan, const weir__step_op *parent)
{
    weir__flow *flow = work->flow;
    const char *label = plan->use.label != NULL ? plan->use.label : "steps";
    bool is_nested = parent != NULL && parent != &flow->steps;

    *step = (weir__step_op){
        .op = {.common = &flow->common, .use = &plan->use, .tallies = work->tallies, .step = step},
        .plan = plan,
        .section = parent == NULL ? step : parent->section,
        .index = work->index++,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .enabled = !plan->disabled && (parent == NULL || parent->enabled),
    };
    if (work->last != NULL)
        work->last->next = step;
    work->last = step;
    step->op.path = label;
    step->op.name = plan->use.name != NULL ? plan->use.name : label;
    if (is_nested) {
        step->op.path = weir_pool_format(&flow->pool, "%s/%s", parent->op.path, label);
        step->op.name = weir_pool_format(&flow->pool, "%s/%s", parent->op.name, label);
    }
    if (step->op.path == NULL || step->op.name == NULL)
        return weir_error_no_memory(work->error);

    weir_status status = plan->type != NULL ? make_step(work, step) : make_children(work, step);
    step->end = work->index;
    step->gates_passed = flow->gate_count;
    /* Records that skip a segment overtake those that go through it. */
    if (step->enabled && plan->allow.test != NULL)
        flow->has_steps = work->shuffled = true;
    return status;
}

static weir__operator operator_of(weir__flow *flow, const weir_component *about,
                                  const weir__use *use)
{
    const char *path = use->label != NULL ? use->label : about->name;

    return (weir__operator){.common = &flow->common,
                            .about = about,
                            .use = use,
                            .path = path,
                            .name = use->name != NULL ? use->name : path};
}

static weir_status make_source(builder *work, weir__source_op *source,
                               const weir__source_plan *plan)
{
    source->plan = plan;
    source->op = operator_of(work->flow, &plan->type->about, &plan->use);
    source->op.source = source;
    source->steps = weir_pool_alloc(&work->flow->pool, plan->step_count, sizeof *source->steps);
    if (source->steps == NULL)
        return weir_error_no_memory(work->error);
    for (size_t i = 0; i < plan->step_count; i++) {
        source->steps[i] =
            operator_of(work->flow, &plan->steps[i].type->about, &plan->steps[i].use);
        source->steps[i].path = source->steps[i].name = source->op.path;
        source->steps[i].source = source;
    }
    return weir__source_op_make(source, work->error);
}

static weir_status make_target(builder *work, size_t index)
{
    weir__flow *flow = work->flow;
    const weir__target_plan *plan = &flow->common.plan->targets[index];
    weir__target_op *target = &flow->targets[index];
    bool shuffled = work->shuffled;

    target->plan = plan;
    target->index = index;
    target->op = operator_of(flow, &plan->type->about, &plan->use);
    target->op.target = target;
    target->op.tallies = work->tallies = &target->tallies;
    (void)snprintf(target->label, sizeof target->label, "(target %zu)", index + 1);
    flow->has_steps = flow->has_steps || plan->allow.test != NULL;

    target->steps_plan = (weir__step_plan){
        .use = {.label = target->op.path, .node = plan->use.node, .name = target->op.name},
        .steps = plan->steps,
        .step_count = plan->step_count,
    };
    weir_status status = make_step_or_pipe(work, &target->steps, &target->steps_plan, NULL);
    work->shuffled = shuffled; /* the next target's records do not come this way */
    return status == WEIR_OK ? weir__target_op_make(target, work->error) : status;
}

static weir_status make_operators(weir__flow *flow, weir_error *error)
{
    const weir__flow_plan *plan = flow->common.plan;
    builder work = {.flow = flow, .error = error};
    weir_status status = WEIR_OK;

    if (plan->source_count == 0 || plan->target_count == 0)
        return weir_error_set(error, WEIR_INVALID, "a job needs a source and a target");
    flow->sources = weir_pool_alloc(&flow->pool, plan->source_count, sizeof *flow->sources);
    flow->targets = weir_pool_alloc(&flow->pool, plan->target_count, sizeof *flow->targets);
    if (flow->sources == NULL || flow->targets == NULL)
        return weir_error_no_memory(error);
    flow->source_count = plan->source_count;
    flow->target_count = plan->target_count;
    for (size_t i = 0; i < plan->source_count && status == WEIR_OK; i++)
        status = make_source(&work, &flow->sources[i], &plan->sources[i]);
    if (status == WEIR_OK)
        status = make_step_or_pipe(&work, &flow->steps, &plan->steps, NULL);
    for (size_t i = 0; i < plan->target_count && status == WEIR_OK; i++)
        status = make_target(&work, i);
    if (status != WEIR_OK)
        return status;

    flow->common.ledger.kind = (weir__block_kind){.catalog = flow->common.session->catalog,
                                                  .gate_count = flow->gate_count,
                                                  .counts_copies = flow->has_blocking_steps,
                                                  .target_count = plan->target_count};
    flow->common.ledger.gates =
        weir_pool_alloc(&flow->pool, flow->gate_count, sizeof(weir_instance *));
    return flow->common.ledger.gates == NULL ? weir_error_no_memory(error) : WEIR_OK;
}

weir_status weir__flow_create(weir__session *session, const weir__flow_plan *plan,
                              weir__flow **made, weir_error *error)
{
    weir__flow *flow = calloc(1, sizeof *flow);

    *made = flow;
    if (flow == NULL)
        return weir_error_no_memory(error);
    flow->common.session = session;
    flow->common.plan = plan;
    flow->common.pass = &weir__writing_pass;
    flow->op = (weir__operator){
        .common = &flow->common, .use = &plan->steps.use, .path = "job", .name = "job"};
    weir__context_init(&flow->context, &flow->op);
    weir__ledger_init(&flow->common.ledger);
    pthread_mutex_init(&flow->common.totals.lock, NULL);
    weir__ranks_choose(flow);

    weir_status status = make_operators(flow, error);
    return status == WEIR_OK ? weir__ranks_check(flow, error) : status;
}

void weir__flow_destroy(weir__flow *flow)
{
    if (flow == NULL)
        return;
    weir_destroy(flow->common.pipeline);
    weir_destroy(flow->earlier_pipeline);
    for (size_t i = 0; i < flow->target_count; i++) {
        weir__target_op_unmake(&flow->targets[i]);
        weir_schema_free(&flow->targets[i].schema);
    }
    for (weir__step_op *step = &flow->steps; step != NULL; step = step->next) {
        weir__operator_unmake(&step->op);
        weir_buffer_free(&step->workers);
        if (step->gate != NULL)
            weir_buffer_free(&step->gate->records);
    }
    for (size_t i = 0; i < flow->source_count; i++)
        weir__source_op_unmake(&flow->sources[i]);
    weir__context_free(&flow->context);

    weir_buffer_free(&flow->common.inputs);
    weir_schema_free(&flow->common.usage.names);
    weir__ledger_free(&flow->common.ledger);
    weir_pool_free(&flow->common.tracking.filters);
    weir_pool_free(&flow->pool);
    pthread_mutex_destroy(&flow->common.totals.lock);
    weir__rejects_free(&flow->common.rejects);
    free(flow);
}

weir_status weir__flow_for_targets(weir__flow *flow, weir_status (*act)(weir__target_op *target),
                                   weir_error *error)
{
    weir_status status = weir__session_check(flow->common.session, error);

    for (size_t i = 0; i < flow->target_count && status == WEIR_OK; i++)
        status = weir__context_outcome(&flow->targets[i].context, act(&flow->targets[i]), error);
    return status;
}
