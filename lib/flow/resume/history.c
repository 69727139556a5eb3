/* Finding each input's position among those that a target has stored. */
#include "seek.h"

#include <stdlib.h>
#include <string.h>
#include <weir/ranks.h>
#include <xxhash.h>

const char *weir_positions_key(const weir_context *context)
{
    weir__flow *flow = weir__flow_of(context);
    const char *key = "";

    for (size_t i = 0; i < flow->source_count; i++)
        if (flow->sources[i].calls == NULL)
            return NULL;
    for (size_t i = 0; i < flow->source_count && key != NULL; i++)
        key = weir_pool_format(&flow->pool, "%s%s\n", key, flow->sources[i].key);
    /* No target may take that for input without positions. The flow fails before any commit. */
    if (key == NULL)
        flow->common.totals.ran_out_of_memory = true;
    return key != NULL ? key : "";
}

void weir_target_declare_treatment(weir_context *context, weir_treatment treatment)
{
    if (context->op->target != NULL)
        context->op->target->treatment = treatment;
}

weir_treatment weir_source_treatment(const weir_context *context)
{
    return context->op->common->tracking.treatment;
}

/* A target that filters may go by any value that a step has made. */
static weir_treatment treatment_for(const weir__target_op *target)
{
    weir_treatment steps = target->plan->treatment, own = target->treatment;

    return (weir_treatment){own.filter != 0 ? own.filter + steps.whole : steps.filter,
                            own.whole + steps.whole, steps.has_other_params && own.filter == 0};
}

static weir_status recognize(weir_context *context, weir_history *history)
{
    weir__flow *flow = weir__flow_of(context);
    weir_status status = WEIR_OK;

    flow->common.tracking.treatment = treatment_for(context->op->target);
    for (size_t i = 0; i < flow->source_count && status == WEIR_OK; i++) {
        weir__source_op *source = &flow->sources[i];
        status =
            source->calls->recognize(&source->context, source->op.self, history->stored,
                                     history->stored_count, history->matches + source->first_input);
        status = weir__context_outcome(&source->context, status, &context->error);
    }
    return status;
}

static bool is_recalled(const weir_history *history, const weir_stored_position *stored)
{
    return history->memory == WEIR_RECALL_ALL ||
           (history->memory == WEIR_RECALL_PENDING && stored->is_live &&
            weir_position_is_pending(&stored->position));
}

/* A copy of a log is passed over only if all that it holds is settled. */
static weir_status judge_copy(weir_context *context, const weir_history *history,
                              weir_input_match *match)
{
    const weir_stored_position *stored = &history->stored[match->stored];

    if (match->likeness == WEIR_INPUT_COPY && is_recalled(history, stored) &&
        stored->position.is_settled)
        return WEIR_OK;
    match->likeness = WEIR_INPUT_NEW;
    match->family = 0;
    if (!is_recalled(history, stored) || weir_context_settings(context)->carry_on)
        return WEIR_OK;
    return weir_context_fail(context,
                             "%s starts with the %ju records that were loaded from %s, and so does "
                             "another input; if it is a copy, leave it out, and if it is a log of "
                             "its own, --continue loads all of it",
                             match->name, (uintmax_t)stored->position.records,
                             stored->position.name);
}

static void take_position(const weir_history *history, size_t input)
{
    weir_input_match *match = &history->matches[input];
    weir_position *position = &history->positions[input];

    if (match->likeness != WEIR_INPUT_NEW) {
        const weir_stored_position *stored = &history->stored[match->stored];
        if (is_recalled(history, stored))
            *position = stored->position;
        position->id = match->likeness == WEIR_INPUT_COPY ? 0 : stored->position.id;
    }
    if (match->likeness == WEIR_INPUT_GROWN)
        position->is_complete = position->is_settled = false;
    if (match->likeness == WEIR_INPUT_NEW || match->likeness == WEIR_INPUT_COPY)
        match->stored = SIZE_MAX;
    position->name = match->name;
    position->identity = match->identity;
}

/* Returns whether the id was new to the set, which has open addressing. */
static bool enter_id(uint64_t *slots, size_t size, uint64_t id)
{
    size_t at = id % size;

    while (slots[at] != 0 && slots[at] != id)
        at = (at + 1) % size;
    bool is_new = slots[at] == 0;
    slots[at] = id;
    return is_new;
}

/* An id follows from the input's name and the first word of its identity, which stands for its
 * content. So two runs that load one new file at once collide, and one of them fails. */
static weir_status give_ids(const weir_history *history)
{
    size_t size = 2 * (history->stored_count + history->count) + 1;
    uint64_t *slots = calloc(size, sizeof *slots);

    if (slots == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < history->stored_count; i++)
        if (history->stored[i].position.identity[0] != '\0')
            enter_id(slots, size, history->stored[i].position.id);
    for (size_t i = 0; i < history->count; i++) {
        weir_position *each = &history->positions[i];
        uint64_t id = XXH3_64bits_withSeed(each->name, strlen(each->name), history->seed);
        while (each->id == 0) {
            id = XXH3_64bits_withSeed(each->identity, strcspn(each->identity, " "), id);
            each->id = id != 0 && enter_id(slots, size, id) ? id : 0;
        }
    }
    free(slots);
    return WEIR_OK;
}

static weir_status find(weir_context *context, weir_history *history)
{
    weir_status status = recognize(context, history);

    for (size_t i = 0; i < history->count && status == WEIR_OK; i++)
        if (history->matches[i].likeness >= WEIR_INPUT_COPY)
            status = judge_copy(context, history, &history->matches[i]);
    for (size_t i = 0; i < history->stored_count; i++) {
        weir_stored_position *stored = &history->stored[i];
        if (stored->is_taken || stored->position.records == 0 || !is_recalled(history, stored))
            stored->family = 0;
    }
    if (status == WEIR_OK)
        status = weir__judge_changed_inputs(context, history);
    for (size_t i = 0; i < history->count && status == WEIR_OK; i++)
        take_position(history, i);
    return status == WEIR_OK ? give_ids(history) : status;
}

static weir_status list_stored_ids(weir__flow *flow, weir__target_op *target,
                                   const weir_history *history)
{
    target->seed = history->seed;
    target->stored_count = history->stored_count;
    target->stored_ids =
        weir_pool_alloc(&flow->pool, history->stored_count, sizeof *target->stored_ids);
    for (size_t i = 0; target->stored_ids != NULL && i < history->stored_count; i++)
        target->stored_ids[i] = history->stored[i].position.id;
    return target->stored_ids != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

weir_status weir_positions_find(weir_context *context, weir_history *history)
{
    weir__flow *flow = weir__flow_of(context);
    weir__tracking *tracking = &flow->common.tracking;

    tracking->count = 0;
    for (size_t i = 0; i < flow->source_count; i++) {
        flow->sources[i].first_input = tracking->count;
        tracking->count += weir__source_op_input_count(&flow->sources[i]);
    }
    if (tracking->inputs == NULL)
        tracking->inputs =
            weir_pool_alloc(&flow->pool, tracking->count + 1, sizeof *tracking->inputs);
    history->count = tracking->count;
    history->positions = weir_pool_alloc(&flow->pool, history->count, sizeof *history->positions);
    history->matches = weir_pool_alloc(&flow->pool, history->count, sizeof *history->matches);
    if (tracking->inputs == NULL || history->positions == NULL || history->matches == NULL ||
        flow->common.totals.ran_out_of_memory)
        return WEIR_NO_MEMORY;

    weir_status status = weir_rank(context) == 0 ? find(context, history) : WEIR_OK;
    for (size_t i = 0; i < history->count; i++)
        tracking->inputs[i].match = &history->matches[i];
    if (status == WEIR_OK)
        status = list_stored_ids(flow, context->op->target, history);
    if (status == WEIR_OK)
        context->op->target->positions = history->positions;
    return status;
}

static weir_status scan_block(weir__source_op *source, weir_context *decoder, weir__block *block,
                              weir_record_reader *read, void *arg)
{
    const weir_source_type *type = source->plan->type;
    size_t input = weir__source_op_find_input(source, block), count;
    weir_status status = type->decode != NULL ? weir__context_open_worker(decoder) : WEIR_OK;

    if (status == WEIR_OK && type->decode != NULL)
        status = type->decode(decoder, source->op.self, &block->public);

    weir_record **records = weir__block_added(block, &count);
    for (size_t i = 0; i < count && status == WEIR_OK; i++)
        status = read(arg, input, records[i], weir__record_hash(records[i]));
    return status;
}

static weir_status scan_source(weir_context *context, weir__source_op *source, weir__block *block,
                               weir_record_reader *read, void *arg)
{
    enum { BLOCK_SIZE = 32 << 10 };
    const weir_source_type *type = source->plan->type;
    weir_context own;

    weir__context_init(&own, &source->op);
    source->reading = 0;
    weir_status status = type->open != NULL ? type->open(&own, source->op.self) : WEIR_OK;
    bool is_open = status == WEIR_OK;

    for (bool end = false; !end && status == WEIR_OK;) {
        weir__block_reset(block);
        block->public.wanted = BLOCK_SIZE;
        status = weir_context_stopped(context)
                     ? WEIR_CANCELLED
                     : type->read(&own, source->op.self, &block->public, &end);
        if (status == WEIR_OK)
            status = scan_block(source, &own, block, read, arg);
    }
    status = weir__context_outcome(&own, status, &context->error);
    if (is_open && type->close != NULL)
        type->close(&own, source->op.self);
    weir__context_free(&own);
    return status;
}

static bool is_any_wanted(const weir__source_op *source, const bool *wanted)
{
    for (size_t i = 0; i < weir__source_op_input_count(source); i++)
        if (wanted[source->first_input + i])
            return true;
    return false;
}

weir_status weir_positions_scan(weir_context *context, const bool *wanted, weir_record_reader *read,
                                void *arg)
{
    weir__flow *flow = weir__flow_of(context);
    weir__common *common = &flow->common;
    weir__block *block = weir__block_create(&common->ledger.kind);
    weir_status status = block != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    common->tracking.scanned = wanted;
    for (size_t i = 0; i < flow->source_count && status == WEIR_OK; i++)
        if (is_any_wanted(&flow->sources[i], wanted))
            status = scan_source(context, &flow->sources[i], block, read, arg);
    common->tracking.scanned = NULL;

    if (block != NULL)
        weir__block_destroy(block);
    return status;
}
