#include "rejects.h"

#include "flow/operators/operator.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static weir__rejection rejection_of(const weir_record *record, const weir__operator *by,
                                    const char *reason)
{
    return (weir__rejection){weir_record_origin(record), by->path, reason, record, by->name};
}

static weir_status report(weir_context *context, const weir_record *record,
                          const weir__operator *by, const char *reason)
{
    weir__common *common = context->op->common;
    const weir_settings *settings = &common->plan->settings;
    const weir__flow_hooks *hooks = &common->plan->hooks;
    weir__rejection rejection = rejection_of(record, by, reason);
    weir_status status = WEIR_OK;

    if (settings->rejects && hooks->on_reject != NULL && !common->is_replica)
        status = hooks->on_reject(context, hooks->arg, &rejection);
    if (status != WEIR_OK ||
        (settings->rejects && ++common->rejects.reported <= settings->max_rejects))
        return status;

    status = weir__fail_at(&context->error, rejection.origin, by->source != NULL ? NULL : by->name,
                           reason);
    if (settings->rejects)
        weir_context_fail(context,
                          "more records were rejected than the limit of %" PRIu64
                          " allows; the last was %s",
                          settings->max_rejects, context->error.message);
    return status;
}

static weir_status announce(weir_context *context, const weir__rejection *rejection)
{
    const weir__common *common = context->op->common;
    const weir__flow_hooks *hooks = &common->plan->hooks;

    return common->tracking.commits_in_steps && common->plan->settings.rejects &&
                   hooks->on_reject_ahead != NULL && !common->is_replica
               ? hooks->on_reject_ahead(context, hooks->arg, rejection)
               : WEIR_OK;
}

weir_status weir__rejects_announce(weir_context *context, const weir__block *block)
{
    weir_status status = WEIR_OK;

    if (block->first_rejected == NULL || !context->op->common->tracking.commits_in_steps)
        return WEIR_OK;
    for (const weir__record *record = block->first_rejected; record != NULL && status == WEIR_OK;
         record = weir__record_next(record)) {
        if (record->mark != WEIR__REJECTED)
            continue;
        weir__rejection rejection =
            rejection_of(&record->public, record->cause->by, record->cause->reason);
        status = announce(context, &rejection);
    }
    return status == WEIR_OK ? announce(context, NULL) : status;
}

static weir_status announce_one(weir_context *context, const weir_record *record,
                                const char *reason)
{
    weir__rejection rejection = rejection_of(record, context->op, reason);
    weir_status status = announce(context, &rejection);

    return status == WEIR_OK ? announce(context, NULL) : status;
}

static bool is_fanned(const weir__record *record)
{
    return record->flags & (WEIR__FANNED | WEIR__TWIN);
}

/* Returns whether the number is new. Numbers come nearly in order, so the search starts at the end.
 */
static bool remember(weir_buffer *counted, uint64_t number)
{
    size_t count = counted->size / sizeof number, at = count;

    if (weir_buffer_reserve(counted, sizeof number) == NULL)
        return false;
    uint64_t *numbers = (uint64_t *)counted->data;
    while (at > 0 && numbers[at - 1] > number)
        at--;
    if (at > 0 && numbers[at - 1] == number)
        return false;
    memmove(&numbers[at + 1], &numbers[at], (count - at) * sizeof number);
    numbers[at] = number;
    counted->size += sizeof number;
    return true;
}

weir_status weir__rejects_count_late(weir_context *context)
{
    weir__common *common = context->op->common;
    weir__reject_state *rejects = &common->rejects;
    const uint64_t *late = (const uint64_t *)rejects->late.data;

    for (size_t i = 0; i < rejects->late.size / sizeof *late; i++)
        if (remember(&rejects->counted, late[i]))
            weir__totals_add(&common->totals,
                             (weir_job_counts){.written = -UINT64_C(1), .rejected = 1}, 0);
    rejects->late.size = 0;
    return rejects->late.failed || rejects->counted.failed ? WEIR_NO_MEMORY : WEIR_OK;
}

void weir__rejects_free(weir__reject_state *rejects)
{
    weir_buffer_free(&rejects->counted);
    weir_buffer_free(&rejects->late);
}

weir_status weir__rejects_report(weir_context *context, const weir__record *record)
{
    weir_status status = WEIR_OK;

    for (; record != NULL && status == WEIR_OK; record = weir__record_next(record)) {
        if (record->mark != WEIR__REJECTED)
            continue;
        if (is_fanned(record))
            (void)remember(&context->op->common->rejects.counted,
                           weir_record_origin(&record->public).number);
        status = report(context, &record->public, record->cause->by, record->cause->reason);
    }
    return status;
}

weir_status weir__rejects_check_limit(weir_context *context)
{
    weir__common *common = context->op->common;
    const weir_settings *settings = &common->plan->settings;
    const weir__block *block = common->rejects.in_hand;
    uint64_t before = common->rejects.reported;

    if (block == NULL || !settings->rejects || before + block->unreported <= settings->max_rejects)
        return WEIR_OK;

    /* The block will never be settled, so of its records only those reported here are counted. */
    weir_status status = weir__rejects_report(context, block->first);
    weir_job_counts counts = {.rejected = common->rejects.reported - before};
    *(block->from_step ? &counts.created : &counts.read) = counts.rejected;
    weir__totals_add(&common->totals, counts, 0);
    return status;
}

static weir_status mark_rejected(const weir__operator *op, weir__record *record, const char *reason)
{
    weir__reject_cause *cause =
        weir_record_alloc(&record->public, sizeof *cause + strlen(reason) + 1);

    if (cause == NULL)
        return WEIR_NO_MEMORY;
    cause->by = op;
    stpcpy(cause->reason, reason);
    weir__record_end(record, WEIR__REJECTED);
    record->cause = cause;
    return WEIR_OK;
}

/* What a target or its own steps refuse counts against that target, unless it will come again. */
static void tally(const weir__operator *op, const weir__record *record)
{
    const weir__pass *pass = op->common->pass;

    if (record->mark != WEIR__REJECTED && (pass->writes || pass->spools))
        weir__operator_tally(op, "rejected", 1);
}

/* The record was counted as written when its block was settled; or, if it came in an earlier slice
 * of the block in hand, it is about to be. */
static void recount_as_rejected(const weir__operator *target, const weir__record *kept)
{
    weir__totals *totals = &target->common->totals;
    weir__block *block = target->common->rejects.in_hand;
    weir_job_counts change = {.rejected = 1};
    uint64_t number = weir_record_origin(&kept->public).number;

    weir__operator_tally(target, "written", -UINT64_C(1));
    if (is_fanned(kept)) {
        weir_buffer_append(&target->common->rejects.late, &number, sizeof number);
        return;
    }
    if (block != NULL && number >= block->first_number)
        block->rejected_late++;
    else
        change.written--;
    weir__totals_add(totals, change, 0);
}

/* On its way, a record is only marked. It is reported in its turn, when its block is settled. */
static weir_status reject_on_way(weir_context *context, weir__record *record, const char *reason)
{
    tally(context->op, record);
    return mark_rejected(context->op, record, reason);
}

/* A target may commit before its `write` returns, so it must hear at once if the job is to fail. */
static weir_status reject_in_hand(weir_context *context, weir__record *record, const char *reason)
{
    tally(context->op, record);
    if (!weir_context_settings(context)->rejects)
        return report(context, &record->public, context->op, reason);
    record->block->unreported += record->mark != WEIR__REJECTED;

    weir_status status = mark_rejected(context->op, record, reason);
    return status == WEIR_OK ? weir__rejects_check_limit(context) : status;
}

/* A kept copy has no block, so it is reported at once. That may put the rejects of the block that
 * is being written over the limit. */
static weir_status reject_kept(weir_context *context, weir__record *kept, const char *reason)
{
    if (!context->consuming)
        return weir_record_fail(context, &kept->public, "%s", reason);
    tally(context->op, kept);
    recount_as_rejected(context->op, kept);

    weir_status status = report(context, &kept->public, context->op, reason);
    if (status == WEIR_OK && context->op->common->rejects.in_hand == NULL)
        status = weir__rejects_count_late(context);
    return status == WEIR_OK ? weir__rejects_check_limit(context) : status;
}

weir_status weir_record_reject(weir_context *context, weir_record *record, const char *format, ...)
{
    weir__record *whole = weir__record_of(record);
    char reason[WEIR_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    weir_status status = context->consuming ? announce_one(context, record, reason) : WEIR_OK;
    if (status != WEIR_OK)
        return status;
    if (whole->block == NULL)
        return reject_kept(context, whole, reason);
    return context->consuming ? reject_in_hand(context, whole, reason)
                              : reject_on_way(context, whole, reason);
}

/* A record that other targets were given too still counts as written. */
void weir_drops_add(weir_drops *drops, const weir_record *kept)
{
    drops->of_target++;
    drops->of_job += !is_fanned(weir__record_of(kept));
}

void weir_context_count_drops(weir_context *context, weir_drops drops)
{
    weir__operator_tally(context->op, "written", -drops.of_target);
    weir__totals_add(&context->op->common->totals,
                     (weir_job_counts){.written = -drops.of_job, .dropped = drops.of_job}, 0);
}

void weir_context_drop_kept(weir_context *context, const weir_record *kept)
{
    weir_drops drops = {0};

    weir_drops_add(&drops, kept);
    weir_context_count_drops(context, drops);
}
