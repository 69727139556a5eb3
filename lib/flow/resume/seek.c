#include "seek.h"

#include <string.h>

void weir_target_declare(weir_context *context, unsigned traits)
{
    if (context->op->target != NULL)
        context->op->target->traits = traits;
}

bool weir_source_may_be_empty(const weir_context *context, bool grows)
{
    const weir__flow *flow = weir__flow_of(context);
    unsigned tracks = WEIR_TARGET_TRACKS | (grows ? WEIR_TARGET_TRACKS_LOGS : 0);
    bool is_tracked = false;

    for (size_t i = 0; i < flow->target_count; i++) {
        unsigned traits = flow->targets[i].traits;
        if (!(traits & (WEIR_TARGET_APPENDS | tracks)))
            return false;
        is_tracked |= (traits & tracks) != 0;
    }
    return is_tracked && !flow->common.plan->settings.limited;
}

bool weir_context_has_pipe(const weir_context *context)
{
    const weir__flow *flow = weir__flow_of(context);

    for (size_t i = 0; i < flow->source_count; i++)
        if (flow->sources[i].has_pipe && flow->sources[i].calls == NULL)
            return true;
    return false;
}

static bool keeps_state(const weir__step_op *step)
{
    bool adds_records = step->type->finish != NULL && !(step->flags & WEIR_STEP_ONLY_REPORTS);
    bool compares = step->type->absorb != NULL && !(step->flags & WEIR_STEP_INDEPENDENT);

    return adds_records || compares || (step->flags & WEIR__STEP_IN_ORDER);
}

/* Such a step's results stand for many records, and have no place in the input. */
static bool sums(const weir__step_op *step)
{
    return step->type->about.ranks == WEIR_RANKS_ADDS ||
           (step->type->absorb != NULL && step->type->revisit == NULL);
}

static bool looks_ahead(const weir__step_op *step)
{
    return (step->flags & WEIR_STEP_HOLDS) && !(step->flags & WEIR_STEP_INDEPENDENT);
}

/* A step on the way to that target. */
static const weir__step_op *find_step(const weir__flow *flow, const weir__target_op *target,
                                      bool (*test)(const weir__step_op *step))
{
    for (const weir__step_op *step = &flow->steps; step != NULL; step = step->next)
        if ((step->section == &flow->steps || step->section == &target->steps) &&
            step->type != NULL && test(step))
            return step;
    return NULL;
}

bool weir_steps_keep_state(const weir_context *context)
{
    return find_step(weir__flow_of(context), context->op->target, keeps_state) != NULL;
}

bool weir_steps_give_totals(const weir_context *context)
{
    return find_step(weir__flow_of(context), context->op->target, sums) != NULL;
}

bool weir_steps_look_ahead(const weir_context *context)
{
    return find_step(weir__flow_of(context), context->op->target, looks_ahead) != NULL;
}

const weir__target_op *weir__flow_tracker(const weir__flow *flow)
{
    for (size_t i = 0; i < flow->target_count; i++)
        if (flow->targets[i].positions != NULL)
            return &flow->targets[i];
    return NULL;
}

static bool takes_all(const weir__target_op *target)
{
    return target->positions == NULL && !(target->traits & WEIR_TARGET_APPENDS);
}

/* A target that only appends has had what any other has settled, since that run finished. */
static void set_floors(weir__flow *flow, size_t input)
{
    weir__tracking *tracking = &flow->common.tracking;
    weir__tracked_input *own = &tracking->inputs[input];
    uint64_t *floors = &tracking->floors[input * flow->target_count], highest = 0;

    for (size_t i = 0; i < flow->target_count; i++) {
        const weir_position *positions = flow->targets[i].positions;
        if (positions != NULL)
            floors[i] = positions[input].is_settled ? WEIR__ALL_RECORDS : positions[input].settled;
        highest = floors[i] > highest ? floors[i] : highest;
    }
    own->needless = WEIR__ALL_RECORDS;
    for (size_t i = 0; i < flow->target_count; i++) {
        if (flow->targets[i].positions == NULL && !takes_all(&flow->targets[i]))
            floors[i] = highest;
        if (floors[i] < own->needless)
            own->needless = floors[i];
        if (floors[i] != WEIR__ALL_RECORDS && floors[i] > own->horizon)
            own->horizon = floors[i];
    }
}

static weir_status set_cursor(weir__flow *flow, size_t input, weir_error *error)
{
    const weir_position *first = &weir__flow_tracker(flow)->positions[input];
    const char *cursor = first->cursor != NULL ? first->cursor : "";

    for (size_t i = 0; i < flow->target_count; i++) {
        const weir__target_op *target = &flow->targets[i];
        const char *own = target->positions != NULL ? target->positions[input].cursor
                          : takes_all(target)       ? NULL
                                                    : cursor;
        if (strcmp(own != NULL ? own : "", cursor) != 0)
            return weir_error_set(error, WEIR_FAILED,
                                  "%s: the targets need it from different places; load them in "
                                  "separate documents, or start from the top with --again",
                                  first->name);
    }
    flow->common.tracking.inputs[input].cursor = first->cursor;
    return WEIR_OK;
}

static bool has_all(const weir__tracking *tracking, size_t target)
{
    for (size_t i = 0; i < tracking->count; i++)
        if (tracking->floors[i * tracking->target_count + target] != WEIR__ALL_RECORDS)
            return false;
    return true;
}

static bool has_log(const weir__flow *flow)
{
    size_t count;
    const weir_input_note *notes = weir_context_inputs(&flow->context, &count);

    for (size_t i = 0; i < count; i++)
        if (notes[i].grows)
            return true;
    return false;
}

/* A log is one stream, so a step such as `unique` is shown its old lines again. Totals must cover
 * the new lines alone, or the old ones would be added twice. */
static bool replays_log(const weir__flow *flow)
{
    const weir__tracking *tracking = &flow->common.tracking;
    bool is_wanted = false;

    for (size_t i = 0; i < flow->target_count; i++) {
        if (has_all(tracking, i))
            continue;
        if (find_step(flow, &flow->targets[i], sums) != NULL)
            return false;
        is_wanted |= find_step(flow, &flow->targets[i], keeps_state) != NULL;
    }
    return is_wanted && has_log(flow);
}

/* Nothing that steps add at their end is new to a target that has all the input. */
static weir_status guard_totals(weir__flow *flow, size_t index, weir_error *error)
{
    weir__tracking *tracking = &flow->common.tracking;
    const weir__target_op *target = &flow->targets[index];
    const weir__step_op *summing = find_step(flow, target, sums);

    if (!takes_all(target) && has_all(tracking, index)) {
        tracking->floors[tracking->count * tracking->target_count + index] = WEIR__ALL_RECORDS;
        return WEIR_OK;
    }
    for (size_t i = 0; summing != NULL && i < tracking->count; i++)
        if (tracking->floors[i * tracking->target_count + index] > tracking->inputs[i].withheld)
            return weir_error_set(error, WEIR_FAILED,
                                  "%s already has the totals of some of the input, and another "
                                  "target needs that input again, so %s would count it twice; give "
                                  "each target a document of its own",
                                  target->op.name, summing->op.name);
    return WEIR_OK;
}

/* What is not read takes no part in the progress, or in the ranks' shares. */
static void discount_skipped(weir__flow *flow)
{
    weir_input_note *all = (weir_input_note *)flow->common.inputs.data;

    for (size_t i = 0; i < flow->common.tracking.count; i++)
        if (weir__tracking_skips(&flow->common.tracking, i))
            all[i].size = 0;
}

weir_status weir__flow_seek(weir__flow *flow, weir_error *error)
{
    weir__tracking *tracking = &flow->common.tracking;
    weir_status status = WEIR_OK;

    if (weir__flow_tracker(flow) == NULL)
        return WEIR_OK;
    tracking->target_count = flow->target_count;
    for (size_t i = 0; i < flow->target_count; i++)
        tracking->commits_in_steps |=
            flow->targets[i].positions != NULL && (flow->targets[i].traits & WEIR_TARGET_COMMITS);
    tracking->floors = weir_pool_alloc(&flow->pool, (tracking->count + 1) * flow->target_count,
                                       sizeof *tracking->floors);
    tracking->filter = weir_pool_alloc(&flow->pool, 1, sizeof *tracking->filter);
    if (tracking->floors == NULL || tracking->filter == NULL)
        return weir_error_no_memory(error);
    for (size_t i = 0; i < tracking->count && status == WEIR_OK; i++) {
        set_floors(flow, i);
        status = set_cursor(flow, i, error);
    }

    bool replays = replays_log(flow);
    for (size_t i = 0; i < tracking->count; i++)
        tracking->inputs[i].withheld = replays ? 0 : tracking->inputs[i].needless;
    for (size_t i = 0; i < flow->target_count && status == WEIR_OK; i++)
        status = guard_totals(flow, i, error);
    discount_skipped(flow);
    return status;
}

void weir__flow_count_skipped(weir__flow *flow)
{
    const weir__target_op *tracker = weir__flow_tracker(flow);
    weir_job_counts counts = {0};

    for (size_t i = 0; tracker != NULL && i < flow->common.tracking.count; i++)
        if (weir__tracking_skips(&flow->common.tracking, i))
            counts.skipped += tracker->positions[i].records;
    weir__totals_add(&flow->common.totals, counts, 0);
}

weir_status weir__flow_tell_sources(weir__flow *flow, weir_error *error)
{
    const weir__tracking *tracking = &flow->common.tracking;
    weir_status status = WEIR_OK;

    for (size_t i = 0; weir__tracking_is_on(tracking) && i < flow->source_count; i++) {
        weir__source_op *source = &flow->sources[i];
        size_t count = source->calls->committed != NULL ? weir__source_op_input_count(source) : 0;

        for (size_t at = 0; at < count && status == WEIR_OK; at++) {
            const char *cursor = tracking->inputs[source->first_input + at].reached.cursor;
            status = weir__context_outcome(
                &source->context,
                source->calls->committed(&source->context, source->op.self, at, cursor), error);
        }
    }
    return status;
}

bool weir__flow_repeats_commits(const weir__flow *flow)
{
    for (size_t i = 0; i < flow->target_count; i++)
        if (flow->targets[i].positions == NULL && (flow->targets[i].traits & WEIR_TARGET_COMMITS))
            return true;
    return false;
}
