/* Labels. One that is written need differ only from its siblings'. One that is made up differs from
 * every other of its role in the document, so that it can never catch a route meant for another. */
#include "planner.h"

#include <string.h>
#include <weir/reader.h>

/* The labels of one role. */
typedef struct labelling {
    weir__planner *planner;
    weir__dictionary taken; /* each with the last number tried after it */
} labelling;

/* Gets a use, its component's name, and the labels of its siblings so far. */
typedef weir_status visitor(labelling *labels, const weir__use *use, const char *name,
                            weir__dictionary *siblings);

static weir_status take(labelling *labels, const char *label)
{
    size_t *number = weir_pool_alloc(labels->planner->pool, 1, sizeof *number);

    if (number == NULL || !weir__dictionary_put(&labels->taken, label, number))
        return weir_error_no_memory(labels->planner->error);
    *number = 1;
    return WEIR_OK;
}

static weir_status check_label(labelling *labels, const weir__use *use, const char *name,
                               weir__dictionary *siblings)
{
    weir_error *error = labels->planner->error;
    const char *label = use->label;

    (void)name;
    if (label == NULL)
        return WEIR_OK;
    const weir__use *twin = weir__dictionary_get(siblings, label);
    if (label[0] == '\0' || label[0] == '(' || strchr(label, '/') != NULL)
        return weir_node_refuse(use->node, error,
                                "the label \"%s\" must not be empty, start with ( or hold a /",
                                label);
    if (twin != NULL)
        return weir_node_refuse(use->node, error, "the label \"%s\" is already used on line %u",
                                label, twin->node->line);
    return weir__dictionary_put(siblings, label, use) ? take(labels, label)
                                                      : weir_error_no_memory(error);
}

static weir_status make_label(labelling *labels, const weir__use *use, const char *name,
                              weir__dictionary *siblings)
{
    size_t *number = weir__dictionary_get(&labels->taken, name);
    const char *label = name;

    (void)siblings;
    if (use->label != NULL)
        return WEIR_OK;
    while (weir__dictionary_get(&labels->taken, label) != NULL)
        if (!(label = weir_pool_format(labels->planner->pool, "%s_%zu", name, ++*number)))
            return weir_error_no_memory(labels->planner->error);
    /* The plans are const to the flow, but are still this run's own to finish. */
    ((weir__use *)use)->label = label;
    return take(labels, label);
}

static weir_status visit_sources(labelling *labels, const weir__flow_plan *flow, visitor *visit)
{
    weir__dictionary siblings = {0};
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < flow->source_count; i++)
        status = visit(labels, &flow->sources[i].use, flow->sources[i].type->about.name, &siblings);
    weir__dictionary_free(&siblings);
    return status;
}

static weir_status visit_targets(labelling *labels, const weir__flow_plan *flow, visitor *visit)
{
    weir__dictionary siblings = {0};
    weir_status status = WEIR_OK;

    for (size_t i = 0; status == WEIR_OK && i < flow->target_count; i++)
        status = visit(labels, &flow->targets[i].use, flow->targets[i].type->about.name, &siblings);
    weir__dictionary_free(&siblings);
    return status;
}

static weir_status visit_pipe(labelling *labels, const weir__step_plan *steps, size_t count,
                              visitor *visit)
{
    weir__dictionary siblings = {0};
    weir_status status = WEIR_OK;

    for (const weir__step_plan *step = steps; status == WEIR_OK && count-- > 0; step++) {
        status = visit(labels, &step->use, step->type != NULL ? step->type->about.name : "steps",
                       &siblings);
        if (status == WEIR_OK)
            status = visit_pipe(labels, step->steps, step->step_count, visit);
    }
    weir__dictionary_free(&siblings);
    return status;
}

static weir_status visit_steps(labelling *labels, const weir__flow_plan *flow, visitor *visit)
{
    weir_status status = visit_pipe(labels, flow->steps.steps, flow->steps.step_count, visit);

    for (size_t i = 0; status == WEIR_OK && i < flow->target_count; i++)
        status = visit_pipe(labels, flow->targets[i].steps, flow->targets[i].step_count, visit);
    return status;
}

const char *weir__option_text(const weir__use *use, const weir_component *type, const char *name)
{
    const weir_option *option = weir_option_find(type->options, name);
    const weir_node *given = option != NULL ? weir__use_option(use, type, option) : NULL;

    return given != NULL && given->kind == WEIR_NODE_TEXT ? given->text : NULL;
}

/* A made-up label such as postgres_2 tells a reader little, so messages name the table or file. */
static bool name_target(weir_pool *pool, weir__target_plan *target)
{
    const char *table = weir__option_text(&target->use, &target->type->about, "table");
    const char *path = weir__option_text(&target->use, &target->type->about, "path");

    if (target->use.label != NULL)
        return true;
    if (table != NULL)
        return (target->use.name = weir_pool_format(pool, "table \"%s\"", table)) != NULL;
    if (path != NULL && !weir_path_is_url(path))
        target->use.name = strcmp(path, "-") == 0 ? "standard output" : path;
    return true;
}

weir_status weir__plan_labels(weir__planner *planner)
{
    weir_status (*const roles[])(labelling *, const weir__flow_plan *,
                                 visitor *) = {visit_sources, visit_steps, visit_targets};
    const weir__flow_plan *flow = &planner->document->flow;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < flow->target_count; i++)
        if (!name_target(planner->pool, (weir__target_plan *)&flow->targets[i]))
            return weir_error_no_memory(planner->error);
    for (size_t i = 0; status == WEIR_OK && i < sizeof roles / sizeof *roles; i++) {
        labelling labels = {.planner = planner};
        /* None is made up until all that were written are known. */
        if ((status = roles[i](&labels, flow, check_label)) == WEIR_OK)
            status = roles[i](&labels, flow, make_label);
        weir__dictionary_free(&labels.taken);
    }
    return status;
}
