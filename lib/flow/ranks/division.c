/* Dividing a flow among ranks: what may take part, and who reads what. */
#include "ranks.h"

#include "team.h"

#include <string.h>
#include <weir/ranks.h>
#include <xxhash.h>

void weir__ranks_choose(weir__flow *flow)
{
    weir__team *team = flow->common.session->team;
    const weir__flow_plan *plan = flow->common.plan;
    bool whole = false;

    for (size_t i = 0; i < plan->target_count; i++)
        whole = whole || plan->targets[i].type->about.ranks == WEIR_RANKS_WHOLE;
    flow->common.team = whole ? NULL : team;
    flow->common.is_replica = whole && team != NULL && team->rank > 0;
}

static weir_status check_declared(const weir__operator *op, weir_error *error)
{
    if (op->about->ranks != WEIR_RANKS_REFUSED)
        return WEIR_OK;
    return weir__operator_refuse_ranks(op, "it is made for one process", error);
}

static weir_status check_step(const weir__step_op *step, bool may_be_skipped, weir_error *error)
{
    if (step->type->about.ranks == WEIR_RANKS_ADDS && may_be_skipped)
        return weir__operator_refuse_ranks(
            &step->op,
            "its results would not come after all the records that `allow` lets pass it by", error);
    return check_declared(&step->op, error);
}

weir_status weir__ranks_check(const weir__flow *flow, weir_error *error)
{
    weir_status status = WEIR_OK;
    size_t allow_end = 0; /* the first step that is inside no `allow` so far */

    if (flow->common.team == NULL)
        return WEIR_OK;
    for (size_t i = 0; i < flow->source_count && status == WEIR_OK; i++)
        status = check_declared(&flow->sources[i].op, error);
    for (const weir__step_op *step = &flow->steps; step != NULL && status == WEIR_OK;
         step = step->next) {
        if (step->plan->allow.test != NULL && step->end > allow_end)
            allow_end = step->end;
        if (step->type != NULL)
            status = check_step(step, step->index < allow_end, error);
    }
    for (size_t i = 0; i < flow->target_count && status == WEIR_OK; i++)
        status = check_declared(&flow->targets[i].op, error);
    return status;
}

static uint64_t fingerprint(weir__flow *flow)
{
    const weir_settings *settings = &flow->common.plan->settings;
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

weir_status weir__ranks_enter(weir__flow *flow, weir_error *error)
{
    weir__team *team = flow->common.session->team;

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

/* Each input weighs a byte more than its size, so that an empty one also falls to some rank. A
 * source that has named no input counts as one that is empty. One that is skipped weighs nothing.
 */
static weir_status place_inputs(weir__flow *flow, weir__source_op *source, uint64_t *end)
{
    const weir_input_note *notes = (const weir_input_note *)source->inputs.data;
    size_t count = source->inputs.size / sizeof *notes;

    source->starts = weir_pool_alloc(&flow->pool, count + 2, sizeof *source->starts);
    if (source->starts == NULL)
        return WEIR_NO_MEMORY;
    source->starts[0] = *end;
    for (size_t i = 0; i < count || i == 0; i++) {
        bool is_skipped = i < count && weir_source_skips(&source->context, i);
        source->starts[i + 1] = *end += is_skipped ? 0 : (i < count ? notes[i].size : 0) + 1;
    }
    return WEIR_OK;
}

/* Only one reader can tell where a limit falls. */
static uint64_t start_of_share(const weir__flow *flow, size_t rank, uint64_t total)
{
    size_t count = flow->common.team->count;

    if (flow->common.plan->settings.limited)
        return rank == 0 ? 0 : total;
    return total / count * rank + (total % count * rank + count - 1) / count;
}

bool weir_ranks_share(const weir_context *context, size_t index, uint64_t *from, uint64_t *to)
{
    const weir__source_op *source = context->op->source;
    uint64_t start = source->starts[index], last = source->starts[index + 1] - 1;

    if (last + 1 == start || source->share_from == source->share_to || source->share_from > last ||
        source->share_to <= start)
        return false;
    *from = source->share_from > start ? source->share_from - start : 0;
    *to = (source->share_to < last ? source->share_to : last) - start;
    return true;
}

static weir_status divide(weir__source_op *source)
{
    const weir_source_type *type = source->plan->type;
    uint64_t from = 0, to = 0;

    if (type->divide != NULL)
        return type->divide(&source->context, source->op.self);
    source->is_elsewhere = !weir_ranks_share(&source->context, 0, &from, &to) || from > 0;
    return WEIR_OK;
}

weir_status weir__ranks_divide(weir__flow *flow, weir_error *error)
{
    weir_status status = WEIR_OK;
    uint64_t total = 0;

    if (flow->common.team == NULL)
        return WEIR_OK;
    for (size_t i = 0; i < flow->source_count; i++)
        if (place_inputs(flow, &flow->sources[i], &total) != WEIR_OK)
            return weir_error_no_memory(error);
    for (size_t i = 0; i < flow->source_count && status == WEIR_OK; i++) {
        weir__source_op *source = &flow->sources[i];
        source->share_from = start_of_share(flow, flow->common.team->rank, total);
        source->share_to = start_of_share(flow, flow->common.team->rank + 1, total);
        status = weir__context_outcome(&source->context, divide(source), error);
    }
    return status;
}
