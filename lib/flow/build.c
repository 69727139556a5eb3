/* Making a flow's parts from its plan, deciding where gates go, and taking it all apart again. */
#include "build.h"

#include "flow/ranks/division.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_GATES = UINT16_MAX - 1 };

typedef struct assembly {
    weir__flow *flow;
    weir_error *error;
    weir__tallies *tallies; /* of the target whose steps are being made */
    size_t position;
    bool shuffled; /* records may come out of input order from here on */
} assembly;

static weir_status add_gate(assembly *work, weir__stage *stage)
{
    weir__flow *flow = work->flow;

    if (flow->gate_count == MAX_GATES)
        return weir_node_refuse(stage->plan->use.node, work->error,
                                "a job may have %d steps that depend on order", MAX_GATES);
    stage->gate = weir_pool_alloc(&flow->pool, 1, sizeof *stage->gate);
    if (stage->gate == NULL)
        return weir_error_no_memory(work->error);
    stage->gate->ledger = &flow->common.ledger;
    stage->gate->index = flow->gate_count++;
    (void)snprintf(stage->gate->label, sizeof stage->gate->label, "(order %zu)", flow->gate_count);
    return WEIR_OK;
}

static weir_status make_step(assembly *work, weir__stage *stage)
{
    const weir__step_plan *plan = stage->plan;
    unsigned flags = plan->type->flags;
    bool one_worker = plan->workers == 0 || plan->workers == 1;

    if ((flags & WEIR_STEP_SERIAL) && !one_worker)
        return weir_node_refuse(plan->use.node, work->error,
                                "%s takes records one after another, so it has one worker",
                                plan->type->about.name);
    stage->part.about = &plan->type->about;
    stage->routes = flags & WEIR_STEP_ROUTES;

    weir_status status = weir__part_make(&stage->part, work->error);
    if (status != WEIR_OK || !stage->enabled)
        return status;
    if ((flags & (WEIR_STEP_ORDERED | WEIR_STEP_SERIAL)) && one_worker && work->shuffled)
        status = add_gate(work, stage);
    if (stage->routes)
        work->flow->has_routes = work->shuffled = true;
    work->flow->has_steps = true;
    return status;
}

static weir_status make_stage(assembly *work, weir__stage *stage, const weir__step_plan *plan,
                              const weir__stage *parent);

static weir_status make_children(assembly *work, weir__stage *stage)
{
    const weir__step_plan *plan = stage->plan;
    weir_status status = WEIR_OK;

    stage->children = weir_pool_alloc(&work->flow->pool, plan->step_count, sizeof *stage->children);
    if (stage->children == NULL)
        return weir_error_no_memory(work->error);
    for (size_t i = 0; i < plan->step_count && status == WEIR_OK; i++)
        status = make_stage(work, &stage->children[i], &plan->steps[i], stage);
    return status;
}

static weir_status make_stage(assembly *work, weir__stage *stage, const weir__step_plan *plan,
                              const weir__stage *parent)
{
    weir__flow *flow = work->flow;
    const char *label = plan->use.label != NULL ? plan->use.label : "steps";
    const char *above = parent == NULL || parent == &flow->steps ? NULL : parent->part.path;

    *stage = (weir__stage){
        .part = {.common = &flow->common,
                 .use = &plan->use,
                 .tallies = work->tallies,
                 .stage = stage},
        .plan = plan,
        .section = parent == NULL ? stage : parent->section,
        .position = work->position++,
        .enabled = !plan->disabled && (parent == NULL || parent->enabled),
    };
    stage->part.path = above == NULL ? label : weir_pool_format(&flow->pool, "%s/%s", above, label);
    if (stage->part.path == NULL)
        return weir_error_no_memory(work->error);

    weir_status status = plan->type != NULL ? make_step(work, stage) : make_children(work, stage);
    stage->end = work->position;
    stage->gates_passed = flow->gate_count;
    /* Records that skip a segment overtake those that go through it. */
    if (stage->enabled && plan->allow.test != NULL)
        flow->has_steps = work->shuffled = true;
    return status;
}

static weir__part part_of(weir__flow *flow, const weir_component *about, const weir__use *use)
{
    return (weir__part){.common = &flow->common,
                        .about = about,
                        .use = use,
                        .path = use->label != NULL ? use->label : about->name};
}

static weir_status make_inlet(assembly *work, weir__inlet *inlet, const weir__source_plan *plan)
{
    inlet->plan = plan;
    inlet->part = part_of(work->flow, &plan->type->about, &plan->use);
    inlet->part.inlet = inlet;
    inlet->steps = weir_pool_alloc(&work->flow->pool, plan->step_count, sizeof *inlet->steps);
    if (inlet->steps == NULL)
        return weir_error_no_memory(work->error);
    for (size_t i = 0; i < plan->step_count; i++) {
        inlet->steps[i] = part_of(work->flow, &plan->steps[i].type->about, &plan->steps[i].use);
        inlet->steps[i].path = inlet->part.path;
        inlet->steps[i].inlet = inlet;
    }
    return weir__inlet_make(inlet, work->error);
}

static weir_status make_outlet(assembly *work, size_t index)
{
    weir__flow *flow = work->flow;
    const weir__target_plan *plan = &flow->common.plan->targets[index];
    weir__outlet *outlet = &flow->outlets[index];
    bool shuffled = work->shuffled;

    outlet->plan = plan;
    outlet->index = index;
    outlet->part = part_of(flow, &plan->type->about, &plan->use);
    outlet->part.outlet = outlet;
    outlet->part.tallies = work->tallies = &outlet->tallies;
    (void)snprintf(outlet->label, sizeof outlet->label, "(target %zu)", index + 1);
    weir__outlet_clear(outlet);
    flow->has_steps = flow->has_steps || plan->allow.test != NULL;

    outlet->steps_plan = (weir__step_plan){
        .use = {.label = outlet->part.path, .node = plan->use.node},
        .steps = plan->steps,
        .step_count = plan->step_count,
    };
    weir_status status = make_stage(work, &outlet->steps, &outlet->steps_plan, NULL);
    work->shuffled = shuffled; /* the next target's records do not come this way */
    return status == WEIR_OK ? weir__part_make(&outlet->part, work->error) : status;
}

static weir_status make_parts(weir__flow *flow, weir_error *error)
{
    const weir__flow_plan *plan = flow->common.plan;
    assembly work = {.flow = flow, .error = error};
    weir_status status = WEIR_OK;

    if (plan->source_count == 0 || plan->target_count == 0)
        return weir_error_set(error, WEIR_INVALID, "a job needs a source and a target");
    flow->inlets = weir_pool_alloc(&flow->pool, plan->source_count, sizeof *flow->inlets);
    flow->outlets = weir_pool_alloc(&flow->pool, plan->target_count, sizeof *flow->outlets);
    if (flow->inlets == NULL || flow->outlets == NULL)
        return weir_error_no_memory(error);
    flow->inlet_count = plan->source_count;
    flow->outlet_count = plan->target_count;
    for (size_t i = 0; i < plan->source_count && status == WEIR_OK; i++)
        status = make_inlet(&work, &flow->inlets[i], &plan->sources[i]);
    if (status == WEIR_OK)
        status = make_stage(&work, &flow->steps, &plan->steps, NULL);
    for (size_t i = 0; i < plan->target_count && status == WEIR_OK; i++)
        status = make_outlet(&work, i);
    if (status != WEIR_OK)
        return status;

    flow->common.ledger.kind = (weir__block_kind){.catalog = flow->common.session->catalog,
                                                  .gate_count = flow->gate_count,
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
    flow->part = (weir__part){.common = &flow->common, .use = &plan->steps.use, .path = "job"};
    weir__context_init(&flow->context, &flow->part);
    weir__ledger_init(&flow->common.ledger);
    pthread_mutex_init(&flow->common.totals.lock, NULL);
    weir__ranks_choose(flow);

    weir_status status = make_parts(flow, error);
    return status == WEIR_OK ? weir__ranks_check(flow, error) : status;
}

void weir__flow_destroy(weir__flow *flow)
{
    if (flow == NULL)
        return;
    weir_destroy(flow->common.pipeline);
    weir_destroy(flow->earlier_pipeline);
    for (size_t i = 0; i < flow->outlet_count; i++)
        weir__outlet_unmake(&flow->outlets[i]);
    weir__stage_unmake(&flow->steps);
    for (size_t i = 0; i < flow->inlet_count; i++)
        weir__inlet_unmake(&flow->inlets[i]);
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

void *weir__flow_search(const weir__flow *flow, void *(*visit)(weir__stage *stage, void *arg),
                        void *arg)
{
    void *found = weir__stage_search(&flow->steps, visit, arg);

    for (size_t i = 0; found == NULL && i < flow->outlet_count; i++)
        found = weir__stage_search(&flow->outlets[i].steps, visit, arg);
    return found;
}

weir_status weir__flow_for_outlets(weir__flow *flow, weir_status (*act)(weir__outlet *outlet),
                                   weir_error *error)
{
    weir_status status = weir__session_check(flow->common.session, error);

    for (size_t i = 0; i < flow->outlet_count && status == WEIR_OK; i++)
        status = weir__context_outcome(&flow->outlets[i].context, act(&flow->outlets[i]), error);
    return status;
}
