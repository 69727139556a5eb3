/* Spreading a flow over ranks: what may take part, who reads what, and which columns there are. */
#include "team.h"
#include "works.h"

#include <string.h>
#include <weir/ranks.h>
#include <xxhash.h>

void weir__spread_choose(weir__flow *flow)
{
    weir__team *team = flow->session->team;
    bool whole = false;

    for (size_t i = 0; i < flow->plan->target_count; i++)
        whole = whole || flow->plan->targets[i].type->about.ranks == WEIR_RANKS_WHOLE;
    flow->team = whole ? NULL : team;
    flow->is_echo = whole && team != NULL && team->rank > 0;
}

weir_status weir__spread_refuse(const weir__part *part, const char *reason, weir_error *error)
{
    const char *name = part->about != NULL ? part->about->name : part->path;

    if (strcmp(name, part->path) == 0)
        return weir_node_refuse(part->use->node, error, "%s cannot run across ranks: %s", name,
                                reason);
    return weir_node_refuse(part->use->node, error, "%s (%s) cannot run across ranks: %s",
                            part->path, name, reason);
}

static const char *stage_obstacle(const weir__stage *stage, bool may_be_skipped)
{
    const weir__step_plan *plan = stage->plan;
    const weir__flow *flow = stage->part.flow;

    if (plan->type->about.ranks == WEIR_RANKS_ADDS && may_be_skipped)
        return "its results would not come after all the records that `allow` lets pass it by";
    for (size_t i = 0; plan->type->compare != NULL && i < flow->plan->source_count; i++)
        if (flow->plan->sources[i].type->open == NULL)
            return "it needs the input twice, and a source cannot start over";
    return NULL;
}

static weir_status check_declared(const weir__part *part, weir_error *error)
{
    if (part->about->ranks != WEIR_RANKS_REFUSED)
        return WEIR_OK;
    return weir__spread_refuse(part, "it is made for one process", error);
}

static weir_status check_stage(const weir__stage *stage, bool may_be_skipped, weir_error *error)
{
    const weir__step_plan *plan = stage->plan;
    weir_status status = WEIR_OK;

    if (!stage->enabled)
        return WEIR_OK;
    may_be_skipped = may_be_skipped || plan->allow.test != NULL;
    if (plan->type != NULL) {
        const char *obstacle = stage_obstacle(stage, may_be_skipped);
        return obstacle != NULL ? weir__spread_refuse(&stage->part, obstacle, error)
                                : check_declared(&stage->part, error);
    }
    for (size_t i = 0; i < plan->step_count && status == WEIR_OK; i++)
        status = check_stage(&stage->children[i], may_be_skipped, error);
    return status;
}

weir_status weir__spread_check(const weir__flow *flow, weir_error *error)
{
    weir_status status = WEIR_OK;

    if (flow->team == NULL)
        return WEIR_OK;
    for (size_t i = 0; i < flow->plan->source_count && status == WEIR_OK; i++)
        status = check_declared(&flow->inlets[i].part, error);
    if (status == WEIR_OK)
        status = check_stage(&flow->steps, false, error);
    for (size_t i = 0; i < flow->plan->target_count && status == WEIR_OK; i++)
        if ((status = check_stage(&flow->outlets[i].steps, false, error)) == WEIR_OK)
            status = check_declared(&flow->outlets[i].part, error);
    return status;
}

static uint64_t fingerprint(weir__flow *flow)
{
    const weir_settings *settings = &flow->plan->settings;
    const char *identity = settings->identity != NULL ? settings->identity : "";
    size_t count;
    const weir_input_note *inputs = weir_context_inputs(&flow->context, &count);
    uint64_t hash = XXH3_64bits_withSeed(identity, strlen(identity), settings->limit);

    for (size_t i = 0; i < count; i++) {
        const char *path = inputs[i].path != NULL ? inputs[i].path : "";
        hash = XXH3_64bits_withSeed(path, strlen(path), hash + inputs[i].size);
    }
    return hash;
}

weir_status weir__spread_enter(weir__flow *flow, weir_error *error)
{
    weir__team *team = flow->session->team;

    if (team == NULL)
        return WEIR_OK;

    uint64_t own = fingerprint(flow);
    weir_status status =
        weir__team_send(team, "entering", &(weir_buffer){.data = (char *)&own, .size = sizeof own},
                        WEIR__ALL_RANKS, error);
    for (size_t rank = 1; rank < team->count && status == WEIR_OK; rank++)
        if (memcmp(team->received[rank].data, team->received[0].data, sizeof own) != 0)
            status = weir_error_set(error, WEIR_FAILED,
                                    "ranks 0 and %zu see different jobs or input files; all need "
                                    "the same, at the same paths",
                                    rank);
    return status;
}

static weir_status divide(weir__inlet *inlet)
{
    const weir_source_type *type = inlet->plan->type;
    uint64_t from = 0, to = 0;

    if (type->divide != NULL)
        return type->divide(&inlet->context, inlet->part.self);
    inlet->is_elsewhere = !weir_ranks_share(&inlet->context, 0, &from, &to) || from > 0;
    return WEIR_OK;
}

weir_status weir__spread_divide(weir__flow *flow, weir_error *error)
{
    weir_status status = weir__session_agree(flow->session, WEIR_OK, error);

    if (status != WEIR_OK || flow->team == NULL)
        return status;
    if (weir__spread_weigh(flow) != WEIR_OK)
        return weir_error_no_memory(error);
    for (size_t i = 0; i < flow->plan->source_count && status == WEIR_OK; i++)
        status = weir__context_outcome(&flow->inlets[i].context, divide(&flow->inlets[i]), error);
    return status;
}

static void *find_uncompared(weir__stage *stage, void *unused)
{
    const weir_step_type *type = stage->plan->type;

    (void)unused;
    return stage->enabled && type != NULL && type->compare != NULL && !stage->compared ? stage
                                                                                       : NULL;
}

weir__stage *weir__spread_uncompared(const weir__flow *flow)
{
    if (flow->team == NULL)
        return NULL;

    weir__stage *stage = weir__stage_search(&flow->steps, find_uncompared, NULL);
    for (size_t i = 0; stage == NULL && i < flow->plan->target_count; i++)
        stage = weir__stage_search(&flow->outlets[i].steps, find_uncompared, NULL);
    return stage;
}

static void *reset_gate(weir__stage *stage, void *unused)
{
    (void)unused;
    if (stage->gate != NULL)
        stage->gate->sequence = 0;
    return NULL;
}

weir_status weir__spread_compare(weir__stage *stage, weir_error *error)
{
    weir__flow *flow = stage->part.flow;
    weir_context context;

    weir__context_init(&context, &stage->part);
    stage->compared = true;
    weir_status status = weir__context_outcome(
        &context, stage->plan->type->compare(&context, stage->part.self), error);
    if (status != WEIR_OK)
        return status;

    weir_destroy(flow->pipeline);
    flow->pipeline = NULL;
    weir__ledger_clear(&flow->ledger);
    weir__stage_search(&flow->steps, reset_gate, NULL);
    for (size_t i = 0; i < flow->plan->target_count; i++)
        weir__stage_search(&flow->outlets[i].steps, reset_gate, NULL);
    flow->pass = WEIR__DELIVER;
    return weir__shape_build(flow, error);
}

static weir_status lay_out_names(weir_context *context, weir__layout *layout, weir_buffer message)
{
    weir_status status = WEIR_OK;

    while (message.size > 0 && status == WEIR_OK)
        status = weir__layout_add(context, layout, NULL, weir_message_take_text(&message));
    return status;
}

weir_status weir__spread_layout(weir__outlet *outlet)
{
    weir_context *context = &outlet->context;
    const weir_columns *own = outlet->layout.columns;
    const weir_buffer *received;
    weir_buffer message = {0};

    if (weir_rank_count(context) == 1 || outlet->schema.settled)
        return WEIR_OK;
    for (size_t i = 0; i < own->count; i++)
        weir_message_add_text(&message, own->names[i].text, own->names[i].size);
    weir_status status = weir_ranks_gather(context, &message, &received);
    weir_buffer_free(&message);
    if (status != WEIR_OK)
        return status;

    outlet->layout = (weir__layout){.columns = weir__no_columns};
    for (size_t rank = 0; rank < weir_rank_count(context) && status == WEIR_OK; rank++)
        status = lay_out_names(context, &outlet->layout, received[rank]);
    return status;
}
