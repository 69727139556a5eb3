#include "target.h"

#include "worker.h"

void weir__outlet_clear(weir__outlet *outlet)
{
    weir__tallies_clear(&outlet->tallies);
    outlet->layout = (weir__layout){.columns = weir__no_columns};
    outlet->needs = 0;
    weir__context_init(&outlet->context, &outlet->part);
}

weir_status weir__outlet_open(weir__outlet *outlet)
{
    const weir_target_type *type = outlet->plan->type;
    weir_context *context = &outlet->context;
    weir_status status = WEIR_OK;
    const weir_settings *settings = weir_context_settings(context);
    bool is_wanted = outlet->part.common->is_echo ? type->about.ranks == WEIR_RANKS_WHOLE
                                                  : type->internal || !settings->dry_run ||
                                                        (type->previews && settings->preview);

    if (is_wanted) {
        if (type->open != NULL)
            status = type->open(context, outlet->part.self, &outlet->schema, &outlet->needs);
        outlet->open = status == WEIR_OK;
    }
    if (outlet->needs & WEIR_NEEDS_SURVEY)
        outlet->needs |= WEIR_NEEDS_TABLE;
    outlet->growing = (outlet->needs & WEIR_NEEDS_TABLE) && !outlet->schema.settled;
    if (status == WEIR_OK && outlet->schema.settled)
        status = weir__layout_expect(context, &outlet->layout, &outlet->schema);
    return status == WEIR_OK ? weir__layout_publish(context, &outlet->layout) : status;
}

weir_status weir__outlet_begin(weir__outlet *outlet)
{
    const weir_target_type *type = outlet->plan->type;
    weir_context *context = &outlet->context;
    weir_status status = WEIR_OK;

    /* With no rows to learn the columns from, those that were expected are the best there is. */
    if ((outlet->needs & WEIR_NEEDS_SURVEY) && outlet->layout.columns->count == 0)
        status = weir__layout_expect(context, &outlet->layout, &outlet->schema);
    if ((outlet->needs & WEIR_NEEDS_SURVEY) && outlet->part.common->pass != WEIR__GUESS)
        outlet->growing = false;
    if (status == WEIR_OK)
        status = weir__layout_publish(context, &outlet->layout);
    if (status == WEIR_OK && outlet->open && type->begin != NULL)
        status = type->begin(context, outlet->part.self, outlet->layout.columns);
    return status;
}

weir_status weir__outlet_finish(weir__outlet *outlet)
{
    const weir_target_type *type = outlet->plan->type;

    outlet->context.consuming = true;
    return outlet->open && type->finish != NULL ? type->finish(&outlet->context, outlet->part.self)
                                                : WEIR_OK;
}

/* A guess must end as a whole survey would, which fails before it has written anything. */
static void take_back_written(weir__outlet *outlet)
{
    weir__totals *totals = &outlet->part.common->totals;
    uint64_t written = weir__totals_progress(totals).counts.written;

    weir__totals_add(totals, (weir_job_counts){.written = -written}, 0);
    weir__totals_tally(totals, &outlet->tallies, "written", -outlet->tallies.items[0].value);
}

weir_status weir__outlet_close(weir__outlet *outlet, bool keep)
{
    const weir_target_type *type = outlet->plan->type;

    if (!keep && outlet->part.common->pass == WEIR__GUESS)
        take_back_written(outlet);
    if (!outlet->open || type->close == NULL)
        return WEIR_OK;
    return type->close(&outlet->context, outlet->part.self, keep);
}

weir_status weir__outlet_start_over(weir__outlet *outlet)
{
    const weir_target_type *type = outlet->plan->type;
    weir_context *context = &outlet->context;
    weir_status status = weir__outlet_close(outlet, false);

    outlet->open = false;
    if (status != WEIR_OK)
        return status;
    weir__context_free(context);
    weir__part_unmake(&outlet->part);
    weir__outlet_clear(outlet);
    status = weir__part_make(&outlet->part, &context->error);
    if (status == WEIR_OK && type->bind != NULL)
        status = type->bind(context, outlet->part.self, &outlet->schema);
    return status == WEIR_OK ? weir__outlet_open(outlet) : status;
}

void weir__outlet_unmake(weir__outlet *outlet)
{
    weir__stage_unmake(&outlet->steps);
    weir__part_unmake(&outlet->part);
    weir__context_free(&outlet->context);
    weir_schema_free(&outlet->schema);
    weir__tallies_clear(&outlet->tallies);
}

static weir_status hand_rows(weir_context *context, weir__share *share, weir_rows *rows,
                             weir_status (*call)(weir_context *, void *, const weir_rows *))
{
    const weir__outlet *outlet = context->part->outlet;
    weir_status status = WEIR_OK;

    share->encoded.size = 0;
    if (outlet->needs & WEIR_NEEDS_TABLE)
        status = weir__layout_fill(context, share, rows);
    if (status != WEIR_OK || call == NULL)
        return status;
    status = weir__context_open_worker(context);
    if (status == WEIR_OK)
        status = call(context, outlet->part.self, rows);
    return status == WEIR_OK && share->encoded.failed ? WEIR_NO_MEMORY : status;
}

weir_status weir__outlet_survey(weir_context *context, weir__share *share, weir_rows *rows)
{
    return hand_rows(context, share, rows, context->part->outlet->plan->type->survey);
}

weir_status weir__outlet_encode(weir_context *context, weir__share *share, weir_rows *rows)
{
    return hand_rows(context, share, rows, context->part->outlet->plan->type->encode);
}

weir_status weir__crew_for_outlets(weir_instance *self, void **state, void *outlets)
{
    weir__outlet *each = outlets;
    weir_status status = WEIR_OK;

    (void)self;
    for (size_t i = 0; i < each->part.common->plan->target_count && status == WEIR_OK; i++)
        status = weir__crew_add(state, &each[i].part);
    return status;
}
