/* Passing the sources' schemas down the steps to the targets, so that each can check its columns.
 *
 * A step that routes can carry a record past other steps, or back to them. In a flow that has one,
 * a first round only gathers every column that exists anywhere, and the second offers those to each
 * step as strays. A misspelt name is still found, and a name that a route makes good is not
 * refused. */
#include "build.h"
#include "record/schema.h"

enum { MAX_SPARE_COLUMNS = 16 };

typedef struct binding {
    weir__flow *flow;
    weir_error *error;
    weir__inputs inputs;
    weir_schema everywhere;
    weir_schema arriving; /* at any of the targets */
    size_t widest;
} binding;

static weir_status outcome(binding *work, weir_context *context, weir_status status)
{
    if (status == WEIR_INVALID && work->flow->common.lenient)
        return WEIR_OK;
    return weir__context_outcome(context, status, work->error);
}

static weir_status call_bind(weir_context *context, const weir_step_type *type, weir_schema *schema)
{
    unsigned flags = context->op->step != NULL ? context->op->step->flags : type->flags;

    if (!(flags & WEIR_STEP_NAMES_COLUMNS) && weir_schema_require_all(context, schema) != WEIR_OK)
        return WEIR_NO_MEMORY;
    if (type->bind != NULL)
        return type->bind(context, context->op->self, schema);
    schema->closed = schema->settled = false;
    for (size_t i = 0; i < schema->count; i++)
        weir_schema_forget(&schema->columns[i]);
    return WEIR_OK;
}

static size_t expected_columns(const weir_schema *schema)
{
    size_t count = 0;

    for (size_t i = 0; i < schema->count; i++)
        count += !schema->columns[i].stray;
    return count;
}

static weir_status take_note(binding *work, weir_schema *schema)
{
    size_t width = expected_columns(schema);

    if (width > work->widest)
        work->widest = width;
    if (!work->flow->has_routes)
        return WEIR_OK;
    if (work->flow->common.lenient)
        return weir__schema_merge(&work->everywhere, schema);
    schema->settled = false;
    return weir__schema_add_strays(schema, &work->everywhere);
}

static weir_status bind_condition(binding *work, weir_context *context,
                                  const weir__condition *allow, const weir_schema *schema)
{
    if (allow->bind != NULL)
        return outcome(work, context, allow->bind(context, allow->arg, schema));
    return allow->test != NULL ? weir_schema_require_all(context, schema) : WEIR_OK;
}

static weir_status bind_step(binding *work, weir__step_op *step, weir_schema *schema);

static weir_status bind_inside(binding *work, weir__step_op *step, weir_schema *schema)
{
    const weir__step_plan *plan = step->plan;
    weir_context context;

    weir__context_init(&context, &step->op);
    weir_status status = bind_condition(work, &context, &plan->allow, schema);
    if (status == WEIR_OK && plan->type != NULL)
        status = outcome(work, &context, call_bind(&context, plan->type, schema));
    if (status == WEIR_OK && plan->type != NULL)
        status = outcome(work, &context, weir_schema_index(schema));
    for (size_t i = 0; plan->type == NULL && i < plan->step_count && status == WEIR_OK; i++)
        status = bind_step(work, &step->children[i], schema);
    weir__context_free(&context);
    return status == WEIR_OK && step->enabled ? take_note(work, schema) : status;
}

static weir_status bind_step(binding *work, weir__step_op *step, weir_schema *schema)
{
    if (step->enabled && step->plan->allow.test == NULL)
        return bind_inside(work, step, schema);

    weir_schema through = {0};
    weir_status status = weir_schema_copy(&through, schema);
    /* A step is often disabled because its column is not there. */
    if (!step->enabled)
        through.closed = through.settled = false;
    if (status == WEIR_OK)
        status = bind_inside(work, step, &through);
    if (status == WEIR_OK && step->enabled)
        status = weir__schema_merge(schema, &through);
    weir_schema_free(&through);
    return status;
}

static weir_status bind_target(binding *work, weir__target_op *target, const weir_schema *schema)
{
    const weir_target_type *type = target->plan->type;
    weir_context *context = &target->context;
    weir_schema *own = &target->schema;

    weir_schema_free(own);
    weir_status status = weir_schema_copy(own, schema);
    if (status == WEIR_OK)
        status = bind_condition(work, context, &target->plan->allow, schema);
    if (status == WEIR_OK)
        status = bind_step(work, &target->steps, own);
    if (status != WEIR_OK || work->flow->common.lenient)
        return status;

    if (work->flow->has_routes)
        own->closed = own->closed && work->everywhere.closed;
    status = weir_schema_require_all(context, own);
    if (status == WEIR_OK && type->bind != NULL)
        status = outcome(work, context, type->bind(context, target->op.self, own));
    if (status == WEIR_OK)
        status = target->index == 0 ? weir_schema_copy(&work->arriving, own)
                                    : weir__schema_merge(&work->arriving, own);
    weir__schema_remove_strays(own);
    return status;
}

static weir_status bind_steps_and_targets(binding *work, const weir_schema *input)
{
    weir__flow *flow = work->flow;
    weir_schema schema = {0};
    weir_status status = weir_schema_copy(&schema, input);

    if (status == WEIR_OK)
        status = take_note(work, &schema);
    if (status == WEIR_OK)
        status = bind_step(work, &flow->steps, &schema);
    for (size_t i = 0; i < flow->target_count && status == WEIR_OK; i++)
        status = bind_target(work, &flow->targets[i], &schema);
    weir_schema_free(&schema);
    return status;
}

static weir_status ask_source(weir__source_op *source, weir__inputs inputs)
{
    const weir__source_plan *plan = source->plan;
    weir_status status = WEIR_OK;

    if (inputs != WEIR__INPUTS_DUE && plan->predicted != NULL)
        return weir_schema_copy(&source->schema, plan->predicted);
    if (plan->type->describe != NULL)
        status = plan->type->describe(&source->context, source->op.self, &source->schema);
    source->described = status == WEIR_OK;
    if (status != WEIR_NOT_FOUND || inputs == WEIR__INPUTS_DUE)
        return status;
    weir_schema_free(&source->schema);
    return WEIR_OK;
}

static weir_status describe(binding *work, weir__source_op *source)
{
    const weir__source_plan *plan = source->plan;
    weir_status status = outcome(work, &source->context, ask_source(source, work->inputs));

    for (size_t i = 0; i < plan->step_count && status == WEIR_OK; i++) {
        weir_context step;
        weir__context_init(&step, &source->steps[i]);
        status = outcome(work, &step, call_bind(&step, plan->steps[i].type, &source->schema));
    }
    return status;
}

/* An earlier document may have made or replaced the input since the last look. Only a source that
 * has taken from a pipe cannot start over. */
static weir_status describe_anew(binding *work, weir__source_op *source)
{
    weir__flow *flow = work->flow;
    bool fresh = flow->bound_after == flow->common.session->flows_run;

    if (source->described && (fresh || source->has_pipe))
        return WEIR_OK;

    weir_status status = flow->bound ? weir__source_op_make(source, work->error) : WEIR_OK;
    return status == WEIR_OK ? describe(work, source) : status;
}

static weir_status describe_sources(binding *work, weir_schema *schema)
{
    static const weir_input_note unnamed = {0};
    weir__flow *flow = work->flow;
    weir_status status = WEIR_OK;

    flow->common.inputs.size = 0;
    for (size_t i = 0; i < flow->source_count && status == WEIR_OK; i++) {
        weir__source_op *source = &flow->sources[i];
        status = describe_anew(work, source);
        if (status == WEIR_OK)
            status = i == 0 ? weir_schema_copy(schema, &source->schema)
                            : weir__schema_merge(schema, &source->schema);
        if (source->inputs.size > 0)
            weir_buffer_append(&flow->common.inputs, source->inputs.data, source->inputs.size);
        else if (source->calls == NULL)
            weir_buffer_append(&flow->common.inputs, &unnamed, sizeof unnamed);
    }
    flow->bound = true;
    flow->bound_after = flow->common.session->flows_run;
    return status == WEIR_OK && flow->common.inputs.failed ? WEIR_NO_MEMORY : status;
}

weir_status weir__flow_bind(weir__flow *flow, weir__inputs inputs, weir_error *error)
{
    binding work = {.flow = flow, .error = error, .inputs = inputs, .everywhere = {.closed = true}};
    weir_schema input = {0};

    weir_destroy(flow->common.pipeline);
    flow->common.pipeline = NULL;
    /* A reject is kept with all its columns, and a route can take a record past any step. */
    flow->common.usage.uses_all |= flow->common.plan->settings.rejects || flow->has_routes;
    flow->common.usage.is_binding = true;

    /* The pipeline comes first, because steps look their routes up in it. */
    weir_status status = describe_sources(&work, &input);
    if (status == WEIR_OK)
        status = weir__pipeline_build(flow, error);
    if (status == WEIR_OK && flow->has_routes) {
        flow->common.lenient = true;
        status = bind_steps_and_targets(&work, &input);
        flow->common.lenient = false;
    }
    if (status == WEIR_OK)
        status = bind_steps_and_targets(&work, &input);
    const weir__flow_hooks *hooks = &flow->common.plan->hooks;
    if (status == WEIR_OK && hooks->bind != NULL)
        status =
            outcome(&work, &flow->context, hooks->bind(&flow->context, hooks->arg, &work.arriving));
    if (status == WEIR_OK) {
        size_t spare = work.widest - expected_columns(&input);
        flow->common.ledger.kind.spare_columns =
            spare < MAX_SPARE_COLUMNS ? spare : MAX_SPARE_COLUMNS;
    }
    flow->common.usage.is_binding = false;
    weir_schema_free(&input);
    weir_schema_free(&work.everywhere);
    weir_schema_free(&work.arriving);
    return status == WEIR_NO_MEMORY ? weir_error_no_memory(error) : status;
}

const weir_schema *weir__flow_target_schema(const weir__flow *flow, size_t target)
{
    const weir_schema *schema = &flow->targets[target].schema;

    return schema->closed && !flow->has_routes ? schema : NULL;
}
