#include "target.h"

void weir__target_op_unmake(weir__target_op *target)
{
    weir__operator_unmake(&target->op);
    weir__context_free(&target->context);
    weir_stats_destroy(target->tallies);
}

weir_status weir__target_op_make(weir__target_op *target, weir_error *error)
{
    weir__target_op_unmake(target);
    weir__context_init(&target->context, &target->op);
    target->layout = (weir__table_layout){.columns = weir__no_columns};
    target->needs = 0;
    if ((target->tallies = weir_stats_create(0)) == NULL)
        return weir_error_no_memory(error);
    weir__operator_tally(&target->op, "written", 0);
    weir__operator_tally(&target->op, "rejected", 0);
    return weir__operator_make(&target->op, error);
}

weir_status weir__target_op_open(weir__target_op *target)
{
    const weir_target_type *type = target->plan->type;
    weir_context *context = &target->context;
    weir_status status = WEIR_OK;
    const weir_settings *settings = weir_context_settings(context);
    bool is_wanted = target->op.common->is_replica ? type->about.ranks == WEIR_RANKS_WHOLE
                                                   : type->internal || !settings->dry_run ||
                                                         (type->previews && settings->preview);

    if (is_wanted) {
        if (type->open != NULL)
            status = type->open(context, target->op.self, &target->schema, &target->needs);
        target->open = status == WEIR_OK;
    }
    if (target->needs & WEIR_NEEDS_SURVEY)
        target->needs |= WEIR_NEEDS_TABLE;
    target->growing = (target->needs & WEIR_NEEDS_TABLE) && !target->schema.settled;
    if (status == WEIR_OK && target->schema.settled)
        status = weir__layout_expect(context, &target->layout, &target->schema);
    return status == WEIR_OK ? weir__layout_publish(context, &target->layout) : status;
}

weir_status weir__target_op_begin(weir__target_op *target)
{
    const weir_target_type *type = target->plan->type;
    weir_context *context = &target->context;
    weir_status status = WEIR_OK;

    /* With no rows to learn the columns from, those that were expected are the best there is. */
    if ((target->needs & WEIR_NEEDS_SURVEY) && target->layout.columns->count == 0)
        status = weir__layout_expect(context, &target->layout, &target->schema);
    if (target->needs & WEIR_NEEDS_SURVEY)
        target->growing = false;
    if (status == WEIR_OK)
        status = weir__layout_publish(context, &target->layout);
    if (status == WEIR_OK && target->open && type->begin != NULL)
        status = type->begin(context, target->op.self, target->layout.columns);
    return status;
}

weir_status weir__target_op_finish(weir__target_op *target)
{
    const weir_target_type *type = target->plan->type;

    target->context.consuming = true;
    return target->open && type->finish != NULL ? type->finish(&target->context, target->op.self)
                                                : WEIR_OK;
}

weir_status weir__target_op_close(weir__target_op *target, bool keep)
{
    const weir_target_type *type = target->plan->type;

    if (!target->open || type->close == NULL)
        return WEIR_OK;
    return type->close(&target->context, target->op.self, keep);
}

weir_status weir__target_op_call(weir_context *context, weir__target_batch *batch, weir_rows *rows,
                                 weir_status (*call)(weir_context *, void *, const weir_rows *))
{
    const weir__target_op *target = context->op->target;
    weir_status status = WEIR_OK;

    batch->encoded.size = 0;
    if (target->needs & WEIR_NEEDS_TABLE)
        status = weir__layout_fill(context, batch, rows);
    if (status != WEIR_OK || call == NULL)
        return status;
    status = weir__context_open_worker(context);
    if (status == WEIR_OK)
        status = call(context, target->op.self, rows);
    batch->encoded_size = batch->encoded.size;
    return status == WEIR_OK && batch->encoded.failed ? WEIR_NO_MEMORY : status;
}

weir_status weir__worker_for_targets(weir_instance *self, void **state, void *targets)
{
    weir__target_op *each = targets;
    weir_status status = WEIR_OK;

    (void)self;
    for (size_t i = 0; i < each->op.common->plan->target_count && status == WEIR_OK; i++)
        status = weir__worker_add(state, &each[i].op);
    return status;
}
