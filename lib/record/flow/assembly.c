/* Making a flow's parts from its plan, deciding where gates go, and taking it all apart again. */
#include "works.h"

#include <stdlib.h>

enum { MAX_GATES = UINT16_MAX - 1 };

typedef struct assembly {
    weir__flow *flow;
    weir_error *error;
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
    stage->gate->flow = flow;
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
        .part = {.flow = flow, .use = &plan->use, .stage = stage},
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

static void unmake_inlet(weir__inlet *inlet)
{
    weir__crew_destroy(inlet->crew, NULL);
    inlet->crew = NULL;
    for (size_t i = 0; inlet->steps != NULL && i < inlet->plan->step_count; i++)
        weir__part_unmake(&inlet->steps[i]);
    weir__part_unmake(&inlet->part);
    weir__context_free(&inlet->context);
    weir_schema_free(&inlet->schema);
    weir_buffer_free(&inlet->inputs);
    inlet->described = false;
}

weir_status weir__inlet_make(weir__inlet *inlet, weir_error *error)
{
    unmake_inlet(inlet);
    weir__context_init(&inlet->context, &inlet->part);

    weir_status status = weir__part_make(&inlet->part, error);
    for (size_t i = 0; i < inlet->plan->step_count && status == WEIR_OK; i++)
        status = weir__part_make(&inlet->steps[i], error);
    return status;
}

static weir__part part_of(weir__flow *flow, const weir_component *about, const weir__use *use)
{
    return (weir__part){.flow = flow,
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
    const weir__target_plan *plan = &flow->plan->targets[index];
    weir__outlet *outlet = &flow->outlets[index];
    bool shuffled = work->shuffled;

    outlet->plan = plan;
    outlet->index = index;
    outlet->part = part_of(flow, &plan->type->about, &plan->use);
    outlet->part.outlet = outlet;
    outlet->tallies[WEIR__WRITTEN].name = "written";
    outlet->tallies[WEIR__REFUSED].name = "rejected";
    outlet->tally_count = 2;
    outlet->layout.columns = weir__no_columns;
    (void)snprintf(outlet->label, sizeof outlet->label, "(target %zu)", index + 1);
    weir__context_init(&outlet->context, &outlet->part);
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
    const weir__flow_plan *plan = flow->plan;
    assembly work = {.flow = flow, .error = error};
    weir_status status = WEIR_OK;

    if (plan->source_count == 0 || plan->target_count == 0)
        return weir_error_set(error, WEIR_INVALID, "a job needs a source and a target");
    flow->inlets = weir_pool_alloc(&flow->pool, plan->source_count, sizeof *flow->inlets);
    flow->outlets = weir_pool_alloc(&flow->pool, plan->target_count, sizeof *flow->outlets);
    if (flow->inlets == NULL || flow->outlets == NULL)
        return weir_error_no_memory(error);
    for (size_t i = 0; i < plan->source_count && status == WEIR_OK; i++)
        status = make_inlet(&work, &flow->inlets[i], &plan->sources[i]);
    if (status == WEIR_OK)
        status = make_stage(&work, &flow->steps, &plan->steps, NULL);
    for (size_t i = 0; i < plan->target_count && status == WEIR_OK; i++)
        status = make_outlet(&work, i);
    if (status != WEIR_OK)
        return status;

    flow->ledger.kind = (weir__block_kind){.catalog = flow->session->catalog,
                                           .gate_count = flow->gate_count,
                                           .target_count = plan->target_count};
    flow->ledger.gates = weir_pool_alloc(&flow->pool, flow->gate_count, sizeof(weir_instance *));
    return flow->ledger.gates == NULL ? weir_error_no_memory(error) : WEIR_OK;
}

weir_status weir__flow_create(weir__session *session, const weir__flow_plan *plan,
                              weir__flow **made, weir_error *error)
{
    weir__flow *flow = calloc(1, sizeof *flow);

    *made = flow;
    if (flow == NULL)
        return weir_error_no_memory(error);
    flow->session = session;
    flow->plan = plan;
    flow->part = (weir__part){.flow = flow, .use = &plan->steps.use, .path = "job"};
    weir__context_init(&flow->context, &flow->part);
    weir__ledger_init(&flow->ledger);
    pthread_mutex_init(&flow->lock, NULL);
    weir__spread_choose(flow);

    weir_status status = make_parts(flow, error);
    return status == WEIR_OK ? weir__spread_check(flow, error) : status;
}

void *weir__stage_search(const weir__stage *stage, void *(*visit)(weir__stage *stage, void *arg),
                         void *arg)
{
    void *found = visit((weir__stage *)stage, arg);

    for (size_t i = 0; found == NULL && stage->children != NULL && i < stage->plan->step_count; i++)
        found = weir__stage_search(&stage->children[i], visit, arg);
    return found;
}

static void *match_instance(weir__stage *stage, void *instance)
{
    return stage->instance == instance ? stage : NULL;
}

weir__stage *weir__stage_of(const weir__stage *section, const weir_instance *instance)
{
    return instance == NULL ? NULL : weir__stage_search(section, match_instance, (void *)instance);
}

static void *unmake_stage(weir__stage *stage, void *unused)
{
    (void)unused;
    weir__part_unmake(&stage->part);
    if (stage->gate != NULL)
        weir_buffer_free(&stage->gate->records);
    return NULL;
}

static void unmake_outlet(weir__outlet *outlet)
{
    weir__stage_search(&outlet->steps, unmake_stage, NULL);
    weir__part_unmake(&outlet->part);
    weir__context_free(&outlet->context);
    weir_schema_free(&outlet->schema);
}

void weir__flow_destroy(weir__flow *flow)
{
    if (flow == NULL)
        return;
    weir_destroy(flow->pipeline);
    weir_destroy(flow->earlier_pipeline);
    for (size_t i = 0; flow->outlets != NULL && i < flow->plan->target_count; i++)
        unmake_outlet(&flow->outlets[i]);
    weir__stage_search(&flow->steps, unmake_stage, NULL);
    for (size_t i = 0; flow->inlets != NULL && i < flow->plan->source_count; i++)
        unmake_inlet(&flow->inlets[i]);
    weir__context_free(&flow->context);
    weir_buffer_free(&flow->inputs);
    weir__ledger_free(&flow->ledger);
    weir_pool_free(&flow->pool);
    pthread_mutex_destroy(&flow->lock);
    free(flow);
}
