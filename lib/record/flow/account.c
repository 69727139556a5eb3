/* Accounting for every record: rejects, and the counts of a block whose records have all ended. */
#include "works.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { LOOK_AHEAD = 16 };

/* A record that several targets were given counts once, by the best that became of it. */
typedef enum fate { UNCOUNTED, DROPPED, REJECTED, WRITTEN, FATES } fate;

static const fate fates[] = {[WEIR__ARRIVED] = WRITTEN,
                             [WEIR__DROPPED] = DROPPED,
                             [WEIR__REJECTED] = REJECTED,
                             [WEIR__RETRACTED] = UNCOUNTED};

static void set_counts(weir__block *block, uint64_t inputs, const uint64_t ended[FATES])
{
    uint64_t read = block->from_step ? 0 : inputs;
    uint64_t all = ended[WRITTEN] + ended[REJECTED] + ended[DROPPED];

    /* A record that was read and then retracted with nothing in its place was dropped. */
    block->counts = (weir_job_counts){.read = read,
                                      .created = all > read ? all - read : 0,
                                      .written = ended[WRITTEN],
                                      .rejected = ended[REJECTED],
                                      .dropped = ended[DROPPED] + (all < read ? read - all : 0)};
}

/* Takes the first `inputs` records that were added to the block, and all made from them. */
static void sort(weir__block *block, size_t inputs)
{
    uint64_t ended[FATES] = {0};
    fate fanned = UNCOUNTED;
    size_t count;
    weir_record **added = weir__block_added(block, &count);

    block->refusals = 0;
    for (size_t i = 0; i < block->kind->target_count; i++)
        block->shares[i].records.size = 0;
    for (const weir__record *record = block->first; record != NULL && record->index < inputs;
         record = weir__record_next(record)) {
        fate own = fates[record->mark];

        /* The records may be in another core's cache, and the list shows only one at a time. */
        if (record->index + LOOK_AHEAD < count)
            weir__record_prefetch(weir__record_of(added[record->index + LOOK_AHEAD]));
        if (own == WRITTEN)
            weir__push_pointer(&block->shares[record->target].records, record);
        else if (own == REJECTED && block->refusals++ == 0)
            block->first_refused = record;

        if (record->flags & WEIR__FANNED) {
            ended[fanned]++;
            fanned = own;
        } else if (record->flags & WEIR__TWIN) {
            fanned = own > fanned ? own : fanned;
        } else {
            ended[own]++;
        }
    }
    ended[fanned]++;
    set_counts(block, inputs, ended);
}

weir_status weir__account_sort(const weir__flow *flow, weir__block *block)
{
    size_t count;
    weir_record **inputs = weir__block_added(block, &count);

    block->first_refused = NULL;
    block->marked_again = false;
    sort(block, count);
    /* The job stops at this record, and targets get exactly what came before it. */
    if (block->first_refused != NULL && !flow->plan->settings.rejects) {
        count = block->first_refused->index;
        sort(block, count);
        block->counts.read += !block->from_step;
        block->counts.rejected++;
    }

    for (size_t i = 0; i < flow->plan->target_count; i++) {
        weir__share *share = &block->shares[i];
        if (share->records.failed)
            return WEIR_NO_MEMORY;
        share->rows.records = (weir_record **)share->records.data;
        share->rows.count = share->records.size / sizeof(weir_record *);
        share->rows.encoded = &share->encoded;
        share->rows.inputs = inputs;
        share->rows.input_count = block->from_step ? 0 : count;
    }
    return WEIR_OK;
}

static weir_status report(weir_context *context, const weir_record *record, const char *segment,
                          bool by_source, const char *reason)
{
    weir__flow *flow = context->part->flow;
    const weir_settings *settings = &flow->plan->settings;
    const weir__flow_hooks *hooks = &flow->plan->hooks;
    weir__rejection rejection = {weir_record_origin(record), segment, reason, record};
    weir_status status = WEIR_OK;

    if (settings->rejects && hooks->on_reject != NULL && !flow->is_echo)
        status = hooks->on_reject(context, hooks->arg, &rejection);
    if (status != WEIR_OK || (settings->rejects && ++flow->refusals <= settings->max_rejects))
        return status;

    status = weir__fail_at(&context->error, rejection.origin, by_source ? NULL : segment, reason);
    if (settings->rejects)
        weir_context_fail(context,
                          "more records were rejected than the limit of %" PRIu64
                          " allows; the last was %s",
                          settings->max_rejects, context->error.message);
    return status;
}

static weir_status report_from(weir_context *context, const weir__record *record)
{
    weir_status status = WEIR_OK;

    for (; record != NULL && status == WEIR_OK; record = weir__record_next(record))
        if (record->mark == WEIR__REJECTED)
            status = report(context, &record->public, record->refusal->segment,
                            record->refusal->by_source, record->refusal->reason);
    return status;
}

weir_status weir__account_check_limit(weir_context *context)
{
    weir__flow *flow = context->part->flow;
    const weir__block *block = flow->in_hand;
    const weir_settings *settings = &flow->plan->settings;
    uint64_t before = flow->refusals;

    if (block == NULL || !settings->rejects || before + block->refusals <= settings->max_rejects)
        return WEIR_OK;

    /* The block will never be settled, so of its records only those reported here are counted. */
    weir_status status = report_from(context, block->first);
    weir_job_counts *counts = &flow->progress.counts;
    pthread_mutex_lock(&flow->lock);
    *(block->from_step ? &counts->created : &counts->read) += flow->refusals - before;
    counts->rejected += flow->refusals - before;
    pthread_mutex_unlock(&flow->lock);
    return status;
}

static void add_counts(weir__flow *flow, const weir__block *block, bool for_good)
{
    weir_job_counts *counts = &flow->progress.counts;

    pthread_mutex_lock(&flow->lock);
    flow->progress.consumed += block->public.consumed;
    counts->read += block->counts.read;
    if (block->source_count != NULL && flow->pass != WEIR__REPLAY)
        *block->source_count += block->counts.read;
    if (for_good) {
        counts->created += block->counts.created;
        counts->written += block->counts.written - block->refused_late;
        counts->dropped += block->counts.dropped;
        counts->rejected += block->counts.rejected;
        for (size_t i = 0; i < flow->plan->target_count; i++)
            flow->outlets[i].tallies[WEIR__WRITTEN].value +=
                block->shares[i].rows.count - block->shares[i].refused_late;
    }
    pthread_mutex_unlock(&flow->lock);
}

weir_status weir__account_settle(weir__flow *flow, const weir__block *block)
{
    bool for_good = flow->pass == WEIR__DELIVER || flow->pass == WEIR__REPLAY;

    add_counts(flow, block, for_good);
    /* Rejects that are tolerated wait for the second pass, where those of targets join them. */
    if (!for_good && flow->plan->settings.rejects)
        return WEIR_OK;
    return report_from(&flow->context, block->first_refused);
}

/* The record was counted as written when its block was settled; or, if it came in an earlier slice
 * of the block in hand, it is about to be. */
static void recount_as_rejected(weir__outlet *outlet, const weir__record *kept)
{
    weir__flow *flow = outlet->part.flow;
    weir__block *block = flow->in_hand;
    bool is_alone = !(kept->flags & (WEIR__FANNED | WEIR__TWIN));

    pthread_mutex_lock(&flow->lock);
    flow->progress.counts.rejected += is_alone;
    if (block != NULL && weir_record_origin(&kept->public).number >= block->first_number) {
        block->shares[outlet->index].refused_late++;
        block->refused_late += is_alone;
    } else {
        outlet->tallies[WEIR__WRITTEN].value--;
        flow->progress.counts.written -= is_alone;
    }
    pthread_mutex_unlock(&flow->lock);
}

static weir_status mark_rejected(const weir__part *part, weir__record *record, const char *reason)
{
    weir__refusal *refusal =
        weir_record_alloc(&record->public, sizeof *refusal + strlen(reason) + 1);

    if (refusal == NULL)
        return WEIR_NO_MEMORY;
    refusal->segment = part->path;
    refusal->by_source = part->inlet != NULL;
    stpcpy(refusal->reason, reason);
    weir__record_end(record, WEIR__REJECTED);
    record->refusal = refusal;
    return WEIR_OK;
}

/* What a target or its own steps refuse counts against that target, unless it will come again. */
static void tally(const weir__part *part, const weir__record *record)
{
    weir__flow *flow = part->flow;

    if (record->mark == WEIR__REJECTED || flow->pass == WEIR__SURVEY ||
        flow->pass == WEIR__REHEARSE)
        return;
    for (size_t i = 0; i < flow->plan->target_count; i++)
        if (part->outlet == &flow->outlets[i] ||
            (part->stage != NULL && part->stage->section == &flow->outlets[i].steps))
            weir_context_tally(&flow->outlets[i].context, "rejected", 1);
}

/* On its way, a record is only marked. It is reported in its turn, when its block is settled. */
static weir_status reject_on_way(weir_context *context, weir__record *record, const char *reason)
{
    tally(context->part, record);
    return mark_rejected(context->part, record, reason);
}

/* A target may commit before its `write` returns, so it must hear at once if the job is to fail. */
static weir_status reject_in_hand(weir_context *context, weir__record *record, const char *reason)
{
    tally(context->part, record);
    if (!weir_context_settings(context)->rejects)
        return report(context, &record->public, context->part->path, false, reason);
    record->block->refusals += record->mark != WEIR__REJECTED;

    weir_status status = mark_rejected(context->part, record, reason);
    return status == WEIR_OK ? weir__account_check_limit(context) : status;
}

/* A kept copy has no block to be reported with. It leaves less room for the rejects in hand. */
static weir_status reject_kept(weir_context *context, weir__record *kept, const char *reason)
{
    if (!context->consuming)
        return weir_record_fail(context, &kept->public, "%s", reason);
    tally(context->part, kept);
    recount_as_rejected(context->part->outlet, kept);

    weir_status status = report(context, &kept->public, context->part->path, false, reason);
    return status == WEIR_OK ? weir__account_check_limit(context) : status;
}

weir_status weir_record_reject(weir_context *context, weir_record *record, const char *format, ...)
{
    weir__record *whole = weir__record_of(record);
    char reason[WEIR_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    if (whole->block == NULL)
        return reject_kept(context, whole, reason);
    return context->consuming ? reject_in_hand(context, whole, reason)
                              : reject_on_way(context, whole, reason);
}
