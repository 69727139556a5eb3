#include "source.h"

#include "flow/order/routing.h"

void weir__source_op_unmake(weir__source_op *source)
{
    weir__worker_destroy(source->worker, NULL);
    source->worker = NULL;
    for (size_t i = 0; source->steps != NULL && i < source->plan->step_count; i++)
        weir__operator_unmake(&source->steps[i]);
    weir__operator_unmake(&source->op);
    weir__context_free(&source->context);
    weir_schema_free(&source->schema);
    weir_buffer_free(&source->inputs);
    weir_buffer_free(&source->names);
    source->described = false;
    source->calls = NULL;
}

weir_status weir__source_op_make(weir__source_op *source, weir_error *error)
{
    weir__source_op_unmake(source);
    weir__context_init(&source->context, &source->op);

    weir_status status = weir__operator_make(&source->op, error);
    for (size_t i = 0; i < source->plan->step_count && status == WEIR_OK; i++)
        status = weir__operator_make(&source->steps[i], error);
    return status;
}

weir_status weir_context_add_input(weir_context *context, const char *path, uint64_t size)
{
    weir__source_op *source = context->op->source;
    weir_input_note note = {.path = path == NULL ? NULL : weir_context_text(context, path),
                            .size = size};

    if (source == NULL)
        return weir_error_set(&context->error, WEIR_INVALID, "only a source has inputs");
    if (path == NULL && context->op->common->session->team != NULL)
        return weir__operator_refuse_ranks(
            context->op, "only one process can read a pipe or standard input; name a file",
            &context->error);
    weir_buffer_append(&source->inputs, &note, sizeof note);
    weir__push_pointer(&source->names, path);
    source->has_pipe = source->has_pipe || path == NULL;
    return source->inputs.failed || source->names.failed || (path != NULL && note.path == NULL)
               ? WEIR_NO_MEMORY
               : WEIR_OK;
}

void weir_context_input_grows(weir_context *context)
{
    const weir__source_op *source = context->op->source;

    if (source != NULL && source->inputs.size > 0)
        ((weir_input_note *)(source->inputs.data + source->inputs.size))[-1].grows = true;
}

weir_status weir_source_offer_positions(weir_context *context, const char *key,
                                        const weir_position_calls *calls)
{
    weir__source_op *source = context->op->source;

    if (source == NULL)
        return weir_error_set(&context->error, WEIR_INVALID, "only a source has positions");
    source->key = weir_context_text(context, key);
    source->calls = source->key != NULL ? calls : NULL;
    return source->key != NULL ? WEIR_OK : WEIR_NO_MEMORY;
}

bool weir_source_skips(const weir_context *context, size_t index)
{
    const weir__operator *op = context->op;

    return weir__tracking_skips(&op->common->tracking, op->source->first_input + index);
}

/* NULL unless some target stores positions. */
static weir__tracked_input *tracked_input(const weir_context *context, size_t index)
{
    const weir__tracking *tracking = &context->op->common->tracking;

    return weir__tracking_is_on(tracking)
               ? &tracking->inputs[context->op->source->first_input + index]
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
size_t weir__source_op_find_input(weir__source_op *source, const weir__block *block)
{
    const char *const *names = (const char *const *)source->names.data;
    const char *file = block->public.file;
    size_t count = weir__source_op_input_count(source), at = source->reading;

    if (file == NULL || file == source->op.path)
        return source->first_input + at;
    while (at < count && names[at] != file)
        at++;
    source->reading = at < count ? at : source->reading;
    return source->first_input + source->reading;
}

static weir_status open_worker(weir_instance *self, void **state, void *arg)
{
    weir__source_op *source = arg;
    weir_status status = weir__worker_add(state, &source->op);

    (void)self;
    for (size_t i = 0; i < source->plan->step_count && status == WEIR_OK; i++)
        status = weir__worker_add(state, &source->steps[i]);
    return status;
}

static weir_status decode_bytes(weir__source_op *source, weir__worker_contexts *worker,
                                weir_instance *self, weir__block *block)
{
    weir_context *context = &worker->contexts[0];

    if (source->plan->type->decode == NULL)
        return WEIR_OK;

    weir_status status = weir__context_open_worker(context);
    if (status == WEIR_OK)
        status = source->plan->type->decode(context, source->op.self, &block->public);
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
    return type->process(context, context->op->self, (weir_record **)context->records.data,
                         context->records.size / sizeof(weir_record *));
}

static weir_status decode_block(weir_instance *self, void *items, size_t count, void *arg)
{
    weir__source_op *source = arg;
    weir__worker_contexts *worker = weir_worker_state(self);
    weir__block *block = *(weir__block **)items;
    weir_status status = WEIR_OK;

    (void)count;
    if (!block->is_decoded)
        status = decode_bytes(source, worker, self, block);
    if (status == WEIR_OK)
        status = weir__tracking_decoded(&source->op.common->tracking, block);
    for (size_t i = 1; i < worker->count && status == WEIR_OK; i++) {
        weir_context *context = &worker->contexts[i];
        status = apply_step(context, source->plan->steps[i - 1].type, block);
        status = weir__context_check(context, self, status);
    }
    return status == WEIR_OK ? weir__launch_block(&worker->contexts[0], self, block, 0) : status;
}

/* Only a decoded block says how many records it holds, so a reader that must count them decodes. */
static weir_status decode_at_once(weir__source_op *source, weir_instance *self, weir__block *block)
{
    void *worker = source->worker;
    weir_status status = worker == NULL ? open_worker(self, &worker, source) : WEIR_OK;

    source->worker = worker;
    block->is_decoded = true;
    return status == WEIR_OK ? decode_bytes(source, worker, self, block) : status;
}

static weir_status apply_limit(weir__source_op *source, weir_instance *self, weir__block *block)
{
    weir__common *common = source->op.common;
    weir_status status = decode_at_once(source, self, block);
    size_t count;

    weir__block_truncate(block, common->records_left);
    weir__block_added(block, &count);
    common->records_left -= count;
    return status;
}

static weir_status find_start(weir__source_op *source, weir_instance *self, weir__block *block)
{
    weir__tracking *tracking = &source->op.common->tracking;

    if (!weir__tracking_tag(tracking, block, weir__source_op_find_input(source, block)))
        return WEIR_OK;

    weir_status status = decode_at_once(source, self, block);
    weir__tracking_count(tracking, block);
    return status;
}

static bool has_read_enough(const weir__common *common)
{
    return common->cut_short || (common->plan->settings.limited && common->records_left == 0);
}

/* An earlier record may be bad too, and the first fault in input order is the one to name. */
static weir_status fail_in_turn(weir__source_op *source, weir_instance *self, weir__block *block,
                                weir_status fault)
{
    weir__ledger *ledger = &source->op.common->ledger;

    /* Nothing is known to be whole in the block of a read that failed. */
    weir__block_truncate(block, 0);
    weir__ledger_fill(ledger, self, block, 0);

    weir_status status = weir__ledger_let_go(ledger, self, block);
    if (status == WEIR_OK)
        status = weir__ledger_drain(ledger, self);
    return status == WEIR_OK ? weir__context_check(&source->context, self, fault) : status;
}

static weir_status read_block(weir_instance *self, bool *ended, void *arg)
{
    weir__source_op *source = arg;
    weir__common *common = source->op.common;
    const weir_source_type *type = source->plan->type;
    weir__block *block;

    *ended = has_read_enough(common) || source->is_elsewhere;
    if (*ended)
        return WEIR_OK;

    weir_status status = weir__ledger_admit(&common->ledger, self, &block);
    if (status != WEIR_OK)
        return status;

    block->source_count = &source->read;
    weir_status fault = type->read(&source->context, source->op.self, &block->public, ended);
    if (block->public.file == NULL)
        block->public.file = source->op.path;
    if (fault != WEIR_OK)
        return fail_in_turn(source, self, block, fault);
    if (common->plan->settings.limited)
        status = apply_limit(source, self, block);
    else if (weir__tracking_is_on(&common->tracking))
        status = find_start(source, self, block);
    return status == WEIR_OK ? weir_emit(self, &block, 1) : status;
}

static weir_status open_source(weir_instance *self, void *arg)
{
    weir__source_op *source = arg;
    const weir__source_plan *plan = source->plan;
    weir_status status = WEIR_OK;

    if (has_read_enough(source->op.common) || source->is_elsewhere)
        return WEIR_OK;
    for (size_t i = 0; !source->steps_open && i < plan->step_count && status == WEIR_OK; i++) {
        weir_context context;
        weir__context_init(&context, &source->steps[i]);
        if (plan->steps[i].type->open != NULL)
            status = plan->steps[i].type->open(&context, source->steps[i].self);
        status = weir__context_check(&context, self, status);
    }
    source->steps_open = true;
    source->reading = 0;
    if (status == WEIR_OK && plan->type->open != NULL)
        status = weir__context_check(&source->context, self,
                                     plan->type->open(&source->context, source->op.self));
    source->open = status == WEIR_OK;
    return status;
}

static weir_status close_source(weir_instance *self, void *arg)
{
    weir__source_op *source = arg;

    (void)self;
    if (source->open && source->plan->type->close != NULL)
        source->plan->type->close(&source->context, source->op.self);
    source->open = false;
    return WEIR_OK;
}

weir_source weir__source_op_source(weir__source_op *source)
{
    return (weir_source){.label = source->op.path,
                         .arg = source,
                         .open = open_source,
                         .read = read_block,
                         .decode = decode_block,
                         .batch_size = 1,
                         .worker_open = open_worker,
                         .worker_close = weir__worker_destroy,
                         .close = close_source};
}
