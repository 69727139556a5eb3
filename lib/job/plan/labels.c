/* Labels. One that is written need differ only from its siblings'. One that is made up differs from
 * every other of its role in the document, so that it can never catch a route meant for another. */
#include "planner.h"

#include <string.h>

typedef struct labelling {
    weir__planner *planner;
    bool making;            /* the second pass, when all written labels are known */
    weir__dictionary taken; /* each with the last number tried after it */
} labelling;

static weir_status take(labelling *labels, const char *label)
{
    size_t *number = weir_pool_alloc(labels->planner->pool, 1, sizeof *number);

    if (number == NULL || !weir__dictionary_put(&labels->taken, label, number))
        return weir_error_no_memory(labels->planner->error);
    *number = 1;
    return WEIR_OK;
}

static weir_status make_label(labelling *labels, weir__use *use, const char *name)
{
    size_t *number = weir__dictionary_get(&labels->taken, name);

    for (use->label = name; weir__dictionary_get(&labels->taken, use->label) != NULL;)
        if (!(use->label = weir_pool_format(labels->planner->pool, "%s_%zu", name, ++*number)))
            return weir_error_no_memory(labels->planner->error);
    return take(labels, use->label);
}

static weir_status check_label(labelling *labels, const weir__use *use, weir__dictionary *siblings)
{
    weir_error *error = labels->planner->error;
    const char *label = use->label;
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

/* The plans are const to the flow, but are still this run's own to finish. */
static weir_status label_use(labelling *labels, const weir__use *use, const char *name,
                             weir__dictionary *siblings)
{
    if (labels->making)
        return use->label == NULL ? make_label(labels, (weir__use *)use, name) : WEIR_OK;
    return use->label != NULL ? check_label(labels, use, siblings) : WEIR_OK;
}

static weir_status label_steps(labelling *labels, const weir__step_plan *steps, size_t count)
{
    weir__dictionary siblings = {0};
    weir_status status = WEIR_OK;

    for (const weir__step_plan *step = steps; status == WEIR_OK && count-- > 0; step++) {
        status = label_use(labels, &step->use,
                           step->type != NULL ? step->type->about.name : "steps", &siblings);
        if (status == WEIR_OK)
            status = label_steps(labels, step->steps, step->step_count);
    }
    weir__dictionary_free(&siblings);
    return status;
}

static weir_status label_role(labelling *labels, const weir__flow_plan *flow, weir_role role)
{
    weir__dictionary siblings = {0};
    weir_status status = WEIR_OK;

    if (role == WEIR_ROLE_STEP)
        status = label_steps(labels, flow->steps.steps, flow->steps.step_count);
    for (size_t i = 0; role == WEIR_ROLE_SOURCE && !status && i < flow->source_count; i++)
        status =
            label_use(labels, &flow->sources[i].use, flow->sources[i].type->about.name, &siblings);
    for (size_t i = 0; role != WEIR_ROLE_SOURCE && !status && i < flow->target_count; i++) {
        const weir__target_plan *target = &flow->targets[i];
        status = role == WEIR_ROLE_STEP
                     ? label_steps(labels, target->steps, target->step_count)
                     : label_use(labels, &target->use, target->type->about.name, &siblings);
    }
    weir__dictionary_free(&siblings);
    return status;
}

weir_status weir__plan_labels(weir__planner *planner)
{
    weir_status status = WEIR_OK;

    for (weir_role role = WEIR_ROLE_SOURCE; status == WEIR_OK && role <= WEIR_ROLE_TARGET; role++) {
        labelling labels = {.planner = planner};
        status = label_role(&labels, &planner->document->flow, role);
        labels.making = true;
        if (status == WEIR_OK)
            status = label_role(&labels, &planner->document->flow, role);
        weir__dictionary_free(&labels.taken);
    }
    return status;
}
