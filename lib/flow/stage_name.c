/* Which source, step or target each of the engine's stages works for. */
#include "build.h"

#include <string.h>

static weir__stage_name name_after(const weir__operator *owner, const char *role)
{
    return (weir__stage_name){.path = owner->path, .name = owner->name, .role = role};
}

static weir__stage_name name_alone(const char *label, const char *role)
{
    return (weir__stage_name){.path = label, .name = label, .role = role};
}

static bool has_label(const weir_instance *stage, const char *label)
{
    return label != NULL && strcmp(weir_label(stage), label) == 0;
}

/* A source's decoding comes straight after its reading, which has the source's label. */
static const weir_instance *reader_of(const weir_instance *decode)
{
    const weir_instance *root = weir_root(decode);
    size_t index = 0;

    while (weir_stage(root, index + 1) != decode)
        index++;
    return weir_stage(root, index);
}

static weir__stage_name name_of_source(const weir__flow *flow, const weir_instance *stage,
                                       bool decodes)
{
    const weir_instance *reader = decodes ? reader_of(stage) : stage;

    for (const weir__step_op *step = flow->steps.next; step != NULL; step = step->next)
        if (has_label(reader, step->phase_label))
            return name_after(&step->op, decodes ? "results" : "finish");
    if (has_label(reader, WEIR__SPOOL_LABEL))
        return name_alone(decodes ? "(spool decode)" : "(spool read)", NULL);
    return name_alone(weir_label(reader), decodes ? "decode" : "read");
}

static weir__stage_name name_of_sink(const weir__flow *flow, const char *role)
{
    return flow->target_count == 1 ? name_after(&flow->targets->op, role)
                                   : name_alone(WEIR__TARGETS_LABEL, role);
}

static weir__stage_name name_of_segment(const weir__flow *flow, const weir_instance *stage)
{
    const weir_instance *parent = weir_parent(stage);

    for (const weir__step_op *step = flow->steps.next; step != NULL; step = step->next)
        if (step->instance == stage || has_label(stage, step->key_label))
            return name_after(&step->op, step->instance == stage ? NULL : "keys");
    for (size_t i = 0; i < flow->target_count && has_label(stage, WEIR__COLLECT_LABEL); i++)
        if (has_label(parent, flow->targets[i].label))
            return name_after(&flow->targets[i].op, "collect");
    return name_alone(weir_label(stage), NULL);
}

weir__stage_name weir__flow_stage_name(const weir__flow *flow, const weir_instance *stage)
{
    switch (weir_figures_of(stage).kind) {
    case WEIR_STAGE_READ:
        return name_of_source(flow, stage, false);
    case WEIR_STAGE_DECODE:
        return name_of_source(flow, stage, true);
    case WEIR_STAGE_ENCODE:
        return name_of_sink(flow, "encode");
    case WEIR_STAGE_WRITE:
        return name_of_sink(flow, "write");
    default:
        return name_of_segment(flow, stage);
    }
}
