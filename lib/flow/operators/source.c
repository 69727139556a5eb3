#include "source.h"

#include "flow/order/routing.h"

void weir__inlet_unmake(weir__inlet *inlet)
{
    weir__crew_destroy(inlet->crew, NULL);
    inlet->crew = NULL;
    for (size_t i = 0; inlet->steps != NULL && i < inlet->plan->step_count; i++)
        weir__part_unmake(&inlet->steps[i]);
    weir__part_unmake(&inlet->part);
    weir__context_free(&inlet->context);
    weir_schema_free(&inlet->schema);
    weir_buffer_free(&inlet->inputs);
    weir_buffer_free(&inlet->names);
    inlet->described = false;
    inlet->calls = NULL;
}

weir_status weir__inlet_make(weir__inlet *inlet, weir_error *error)
{
    weir__inlet_unmake(inlet);
    weir__context_init(&inlet->context, &inlet->part);

    weir_status status = weir__part_make(&inlet->part, error);
    for (size_t i = 0; i < inlet->plan->step_count && status == WEIR_OK; i++)
        status = weir__part_make(&inlet->steps[i], error);
    return status;
}

weir_status weir_context_add_input(weir_context *context, const char *path, uint64_t size)
{
    weir__inlet *inlet = context->part->inlet;
    weir_input_note note = {.path = path == NULL ? NULL : weir_context_text(context, path),
                            .size = size};

    if (inlet == NULL)
        return weir_error_set(&context->error, WEIR_INVALID, "only a source has inputs");
    if (path == NULL && context->part->common->session->team != NULL)
        return weir__part_refuse_ranks(
            context->part, "only one process can read a pipe or standard input; name a file",
            &context->error);
    weir_buffer_append(&inlet->inputs, &note, sizeof note);
    weir__push_pointer(&inlet->names, path);
    inlet->has_pipe = inlet->has_pipe || path == NULL;
    return inlet->inputs.failed || inlet->names.failed || (path != NULL && note.path == NULL)
               ? WEIR_NO_MEMORY
               : WEIR_OK;
}

void weir_context_input_grows(weir_context *context)
{
    const weir__inlet *inlet = context->part->inlet;

    if (inlet != NULL && inlet->inputs.size > 0)
        ((weir_input_note *)(inlet->inputs.data + inlet->inputs.size))[-1].grows = true;
}

weir_status weir_source_offer_positions(weir_context *context, const char *key,
                                        const weir_position_calls *calls)
{
    weir__inlet *inlet = context->part->inlet;

    if (inlet == NULL)
        return weir_error_set(&context->error, WEIR_INVALID, "only a source has positions");
    inlet->key = weir_context_text(context, key);
    inlet->calls = inlet->key != NULL ? calls : NULL;
    return inlet->key != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

bool weir_source_skips(const weir_context *context, size_t index)
{
    const weir__part *part = context->part;

    return weir__tracking_skips(&part->common->tracking, part->inlet->first_input + index);
}

/* NULL unless some target stores positions. */
static weir__tracked_input *tracked_input(const weir_context *context, size_t index)
{
    const weir__tracking *tracking = &context->part->common->tracking;

    return weir__tracking_is_on(tracking)
               ? &tracking->inputs[context->part->inlet->first_input + index]
               : NULL;
}

const char *weir_source_cursor(const weir_context *context, size_t index)
{
    const weir__tracked_input *input = tracked_input(context, index);

    return input != NULL ? input->cursor : NULL;
}

weir_status weir_source_reach(weir_context *context, size_t index, const char *cursor)
{
    weir__tracked_input *input = tracked_input(context, index);

    if (input == NULL)
        return WEIR_OK;
    input->reached.cursor = weir_context_text(context, cursor);
    return input->reached.cursor != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

/* A file may be named twice, and then only the address of its name tells the two apart. */
size_t weir__inlet_find_input(weir__inlet *inlet, const weir__block *block)
{
    const char *const *names = (const char *const *)inlet->names.data;
    const char *file = block->public.file;
    size_t count = weir__inlet_input_count(inlet), at = inlet->reading;

    if (file == NULL || file == inlet->part.path)
        return inlet->first_input + at;
    while (at < count && names[at] != file)
        at++;
    inlet->reading = at < count ? at : inlet->reading;
    return inlet->first_input + inlet->reading;
}

static weir_status crew_for_source(weir_instance *self, void **state, void *arg)
{
    weir__inlet *inlet = arg;
    weir_status status = weir__crew_add(state, &inlet->part);

    (void)self;
    for (size_t i = 0; i < inlet->plan->step_count && status == WEIR_OK; i++)
        status = weir__crew_add(state, &inlet->steps[i]);
    return status;
}

static weir_status decode_bytes(weir__inlet *inlet, weir__crew *crew, weir_instance *self,
                                weir__block *block)
{
    weir_context *context = &crew->contexts[0];

    if (inlet->plan->type->decode == NULL)
        return WEIR_OK;

    weir_status status = weir__context_open_worker(context);
    if (status == WEIR_OK)
        status = inlet->plan->type->decode(context, inlet->part.self, &block->public);
    return weir__context_check(context, self, status);
}

static weir_status apply_step(weir_context *context, const weir_step_type *type, weir__block *block)
{
    size_t count;
    weir_record **records = weir__block_added(block, &count);

    weir__list_onward(records, count, &context->records);
    if (context->records.failed)
        return WEIR_NO_MEMORY;
    if (context->records.size == 0)
        return WEIR_OK;

    weir_status status = weir__context_open_worker(context);
    if (status != WEIR_OK)
        return status;
    return type->process(context, context->part->self, (weir_record **)context->records.data,
                         context->records.size / sizeof(weir_record *));
}

static weir_status decode_block(weir_instance *self, void *items, size_t count, void *arg)
{
    weir__inlet *inlet = arg;
    weir__crew *crew = weir_worker_state(self);
    weir__block *block = *(weir__block **)items;
    weir_status status = WEIR_OK;

    (void)count;
    if (!block->is_decoded)
        status = decode_bytes(inlet, crew, self, block);
    if (status == WEIR_OK)
        status = weir__tracking_decoded(&inlet->part.common->tracking, block);
    for (size_t i = 1; i < crew->count && status == WEIR_OK; i++) {
        weir_context *context = &crew->contexts[i];
        status = apply_step(context, inlet->plan->steps[i - 1].type, block);
        status = weir__context_check(context, self, status);
    }
    return status == WEIR_OK ? weir__launch_block(&crew->contexts[0], self, block, 0) : status;
}

/* Only a decoded block says how many records it holds, so a reader that must count them decodes. */
static weir_status decode_at_once(weir__inlet *inlet, weir_instance *self, weir__block *block)
{
    void *crew = inlet->crew;
    weir_status status = crew == NULL ? crew_for_source(self, &crew, inlet) : WEIR_OK;

    inlet->crew = crew;
    block->is_decoded = true;
    return status == WEIR_OK ? decode_bytes(inlet, crew, self, block) : status;
}

static weir_status apply_limit(weir__inlet *inlet, weir_instance *self, weir__block *block)
{
    weir__common *common = inlet->part.common;
    weir_status status = decode_at_once(inlet, self, block);
    size_t count;

    weir__block_truncate(block, common->records_left);
    weir__block_added(block, &count);
    common->records_left -= count;
    return status;
}

static weir_status find_place(weir__inlet *inlet, weir_instance *self, weir__block *block)
{
    weir__tracking *tracking = &inlet->part.common->tracking;

    if (!weir__tracking_tag(tracking, block, weir__inlet_find_input(inlet, block)))
        return WEIR_OK;

    weir_status status = decode_at_once(inlet, self, block);
    weir__tracking_count(tracking, block);
    return status;
}

static bool has_read_enough(const weir__common *common)
{
    return common->cut_short || (common->plan->settings.limited && common->records_left == 0);
}

/* An earlier record may be bad too, and the first fault in input order is the one to name. */
static weir_status fail_in_turn(weir__inlet *inlet, weir_instance *self, weir__block *block,
                                weir_status fault)
{
    weir__ledger *ledger = &inlet->part.common->ledger;

    /* Nothing is known to be whole in the block of a read that failed. */
    weir__block_truncate(block, 0);
    weir__ledger_fill(ledger, self, block, 0);

    weir_status status = weir__ledger_let_go(ledger, self, block);
    if (status == WEIR_OK)
        status = weir__ledger_drain(ledger, self);
    return status == WEIR_OK ? weir__context_check(&inlet->context, self, fault) : status;
}

static weir_status read_block(weir_instance *self, bool *ended, void *arg)
{
    weir__inlet *inlet = arg;
    weir__common *common = inlet->part.common;
    const weir_source_type *type = inlet->plan->type;
    weir__block *block;

    *ended = has_read_enough(common) || inlet->is_elsewhere;
    if (*ended)
        return WEIR_OK;

    weir_status status = weir__ledger_admit_with_room(&common->ledger, self, &block);
    if (status != WEIR_OK)
        return status;

    block->source_count = &inlet->read;
    weir_status fault = type->read(&inlet->context, inlet->part.self, &block->public, ended);
    if (block->public.file == NULL)
        block->public.file = inlet->part.path;
    if (fault != WEIR_OK)
        return fail_in_turn(inlet, self, block, fault);
    if (common->plan->settings.limited)
        status = apply_limit(inlet, self, block);
    else if (weir__tracking_is_on(&common->tracking))
        status = find_place(inlet, self, block);
    return status == WEIR_OK ? weir_emit(self, &block, 1) : status;
}

static weir_status open_source(weir_instance *self, void *arg)
{
    weir__inlet *inlet = arg;
    const weir__source_plan *plan = inlet->plan;
    weir_status status = WEIR_OK;

    if (has_read_enough(inlet->part.common) || inlet->is_elsewhere)
        return WEIR_OK;
    for (size_t i = 0; !inlet->steps_open && i < plan->step_count && status == WEIR_OK; i++) {
        weir_context context;
        weir__context_init(&context, &inlet->steps[i]);
        if (plan->steps[i].type->open != NULL)
            status = plan->steps[i].type->open(&context, inlet->steps[i].self);
        status = weir__context_check(&context, self, status);
    }
    inlet->steps_open = true;
    inlet->reading = 0;
    if (status == WEIR_OK && plan->type->open != NULL)
        status = weir__context_check(&inlet->context, self,
                                     plan->type->open(&inlet->context, inlet->part.self));
    inlet->open = status == WEIR_OK;
    return status;
}

static weir_status close_source(weir_instance *self, void *arg)
{
    weir__inlet *inlet = arg;

    (void)self;
    if (inlet->open && inlet->plan->type->close != NULL)
        inlet->plan->type->close(&inlet->context, inlet->part.self);
    inlet->open = false;
    return WEIR_OK;
}

weir_source weir__inlet_source(weir__inlet *inlet)
{
    return (weir_source){.label = inlet->part.path,
                         .arg = inlet,
                         .open = open_source,
                         .read = read_block,
                         .decode = decode_block,
                         .batch_size = 1,
                         .worker_open = crew_for_source,
                         .worker_close = weir__crew_destroy,
                         .close = close_source};
}
