#include "write.h"

#include "flow/operators/worker.h"
#include "flow/order/partition.h"
#include "record/packing.h"
#include "slices.h"

static weir_status survey_share(weir_context *context, weir__block *block, weir__share *share)
{
    const weir__outlet *outlet = context->part->outlet;
    weir_status status = WEIR_OK;

    if (!(outlet->needs & WEIR_NEEDS_SURVEY) || outlet->plan->type->survey == NULL)
        return WEIR_OK;
    if (!weir__rows_need_slicing(block, &share->rows))
        return weir__outlet_survey(context, share, &share->rows);
    for (weir_rows rest = share->rows; rest.count > 0 && status == WEIR_OK;) {
        weir_rows slice = weir__rows_take_slice(&rest);
        status = weir__outlet_survey(context, share, &slice);
    }
    weir__share_free_table(share);
    return status;
}

/* Slices are left to the consumer, since each must be written before the next is encoded. */
static weir_status encode_share(weir_context *context, weir__block *block, weir__share *share)
{
    const weir__outlet *outlet = context->part->outlet;

    share->is_sliced =
        (outlet->needs & WEIR_NEEDS_TABLE) && weir__rows_need_slicing(block, &share->rows);
    return outlet->open && !share->is_sliced ? weir__outlet_encode(context, share, &share->rows)
                                             : WEIR_OK;
}

static weir_status for_each_share(weir_instance *self, weir__block *block,
                                  weir_status (*act)(weir_context *, weir__block *, weir__share *))
{
    weir__crew *crew = weir_worker_state(self);
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < crew->count && status == WEIR_OK; i++) {
        weir_context *context = &crew->contexts[i];
        status = weir__context_check(context, self, act(context, block, &block->shares[i]));
    }
    return status;
}

static weir_status sort(const weir__delivery *delivery, weir__block *block)
{
    if (block->lost_value)
        return WEIR_NO_MEMORY;
    return weir__block_sort(block, delivery->common->plan->settings.rejects);
}

/* After targets have marked records. Sifting keeps each share's values beside their records. */
static weir_status sort_again(const weir__delivery *delivery, weir__block *block)
{
    if (!block->marked_again)
        return WEIR_OK;
    for (size_t i = 0; i < delivery->common->plan->target_count; i++)
        weir__rows_sift(&block->shares[i].rows);
    return sort(delivery, block);
}

static weir_status survey_block(const weir__delivery *delivery, weir_instance *self,
                                weir__block *block, weir_buffer *packed)
{
    weir_status status = for_each_share(self, block, survey_share);

    if (status == WEIR_OK)
        status = sort_again(delivery, block);
    if (status == WEIR_OK && delivery->common->pass == WEIR__SPOOL)
        weir__block_pack(block, packed);
    return status == WEIR_OK && packed->failed ? WEIR_NO_MEMORY : status;
}

static weir_status encode_block(const weir__delivery *delivery, weir_instance *self,
                                weir__block *block)
{
    weir_status status = WEIR_OK;

    for (bool again = true; again && status == WEIR_OK;) {
        status = for_each_share(self, block, encode_share);
        /* Where a reject stops the job, the rows after it must not be in what is written. */
        again = block->marked_again && !delivery->common->plan->settings.rejects;
        if (status == WEIR_OK)
            status = sort_again(delivery, block);
    }
    return status;
}

/* A block that shows the guess to be wrong is not encoded, and then none is written any more. The
 * consumer knows, since it gets the block from the thread that looked. */
static weir_status guess_block(const weir__delivery *delivery, weir_instance *self,
                               weir__block *block)
{
    weir__common *common = delivery->common;
    weir_status status = common->cut_short ? WEIR_OK : for_each_share(self, block, survey_share);

    if (status == WEIR_OK && !common->cut_short)
        status = for_each_share(self, block, encode_share);
    /* What the target refused, it might take after a whole survey. */
    if (block->marked_again)
        common->cut_short = true;
    return status;
}

static weir_status prepare_block(weir_instance *self, void *items, size_t count,
                                 weir_buffer *packed, void *arg)
{
    const weir__delivery *delivery = arg;
    weir__block *block = *(weir__block **)items;

    (void)count;
    if (delivery->common->pass != WEIR__REPLAY)
        weir__tracking_arrived(&delivery->common->tracking, block);

    weir_status status = sort(delivery, block);
    if (status != WEIR_OK || delivery->common->pass == WEIR__REHEARSE)
        return status;
    if (delivery->common->pass == WEIR__GUESS)
        return guess_block(delivery, self, block);
    return weir__pass_delivers(delivery->common->pass)
               ? encode_block(delivery, self, block)
               : survey_block(delivery, self, block, packed);
}

static weir_status call_hook(const weir__delivery *delivery, weir_instance *self,
                             weir__hook_point moment, const weir_rows *rows)
{
    const weir__flow_hooks *hooks = &delivery->common->plan->hooks;

    if (hooks->on_records == NULL || rows->count == 0)
        return WEIR_OK;
    return weir__context_check(
        delivery->context, self,
        hooks->on_records(delivery->context, hooks->arg, moment, rows->records, rows->count));
}

static weir_status write_rows(const weir__delivery *delivery, weir__outlet *outlet,
                              weir_instance *self, weir__block *block, weir_rows *rows)
{
    weir_context *context = &outlet->context;
    weir_status status = weir__context_check(context, self, weir__rejects_check_limit(context));

    if (status == WEIR_OK)
        status = call_hook(delivery, self, WEIR__ON_LOADING, rows);
    if (status == WEIR_OK)
        status = call_hook(delivery, self, WEIR__ON_LOADED, rows);
    if (status == WEIR_OK && outlet->open) {
        context->consuming = true;
        status = outlet->plan->type->write(context, outlet->part.self, rows);
        status = weir__context_check(context, self, status);
    }
    if (block->marked_again)
        weir__rows_sift(rows);
    if (status != WEIR_OK)
        return status;
    weir_context_tally(context, "written", rows->count);
    return call_hook(delivery, self, WEIR__ON_WRITE, rows);
}

/* Counts a block that has been dealt with, and reports its rejects. */
static weir_status settle(const weir__delivery *delivery, weir_instance *self, weir__block *block)
{
    weir__common *common = delivery->common;
    bool for_good = weir__pass_delivers(common->pass);
    weir_status status = block->marked_again ? sort(delivery, block) : WEIR_OK;
    weir_job_counts counts = block->counts;

    if (status != WEIR_OK || block->lost_value)
        return status != WEIR_OK ? status : WEIR_NO_MEMORY;
    counts.written -= block->refused_late;
    weir__totals_add(&common->totals, for_good ? counts : (weir_job_counts){.read = counts.read},
                     block->public.consumed);
    if (block->source_count != NULL && common->pass != WEIR__REPLAY)
        *block->source_count += counts.read;
    /* Rejects that are tolerated wait for the second pass, where those of targets join them. */
    if (for_good || !common->plan->settings.rejects)
        status = weir__rejects_report(delivery->context, block->first_refused);
    if (status == WEIR_OK)
        status = weir__rejects_count_late(delivery->context);
    return weir__context_check(delivery->context, self, status);
}

static weir_status write_slice(const weir__delivery *delivery, weir_context *encoder,
                               weir_instance *self, weir__block *block, weir_rows slice)
{
    weir__outlet *outlet = encoder->part->outlet;
    weir__share *share = &block->shares[outlet->index];
    weir_status status = weir__outlet_encode(encoder, share, &slice);
    bool stops = false;

    while (status == WEIR_OK && !delivery->common->plan->settings.rejects &&
           weir__rows_cut_at_reject(&slice)) {
        stops = true;
        weir_context_guessed_wrong(encoder);
        weir__rows_sift(&slice);
        status = weir__outlet_encode(encoder, share, &slice);
    }
    weir__rows_sift(&slice);
    slice.continues |= stops;
    status = weir__context_check(encoder, self, status);
    if (status == WEIR_OK)
        status = write_rows(delivery, outlet, self, block, &slice);
    /* Settling reports the reject, which fails the run. */
    return status == WEIR_OK && stops ? settle(delivery, self, block) : status;
}

static weir_status write_share(const weir__delivery *delivery, weir__outlet *outlet,
                               weir_instance *self, weir__block *block)
{
    weir__share *share = &block->shares[outlet->index];
    weir_status status = WEIR_OK;
    weir_context encoder;

    if (!share->is_sliced || share->rows.count == 0)
        return write_rows(delivery, outlet, self, block, &share->rows);

    weir__context_init(&encoder, &outlet->part);
    /* The block is in hand, so its rejects must count towards their limit as they come. */
    encoder.consuming = weir_context_settings(&encoder)->rejects;
    for (weir_rows rest = share->rows; rest.count > 0 && status == WEIR_OK;)
        status = weir_context_stopped(&encoder)
                     ? WEIR_CANCELLED
                     : write_slice(delivery, &encoder, self, block, weir__rows_take_slice(&rest));
    weir__context_free(&encoder);
    weir__share_free_table(share);
    return status;
}

static weir_status write_shares(const weir__delivery *delivery, weir_instance *self,
                                weir__block *block)
{
    weir__common *common = delivery->common;
    weir_status status = weir__tracking_follow(&common->tracking, block);

    if (status == WEIR_OK)
        status = weir__rejects_announce(delivery->context, block);
    common->rejects.in_hand = block;
    for (size_t i = 0; i < common->plan->target_count && status == WEIR_OK; i++)
        status = write_share(delivery, &delivery->outlets[i], self, block);
    common->rejects.in_hand = NULL;
    return status;
}

/* Records that were dropped, or have no columns, say nothing about the rest. */
static void add_to_sample(weir__common *common, const weir_rows *rows)
{
    common->sampled += rows->columns->count > 0 ? rows->count : 0;
    if (common->sampled >= WEIR_SAMPLE_RECORDS)
        common->cut_short = true;
}

static weir_status write_block(weir_instance *self, void *items, size_t count,
                               const weir_buffer *packed, void *arg)
{
    const weir__delivery *delivery = arg;
    weir__block *block = *(weir__block **)items;
    weir_status status = WEIR_OK;

    (void)count;
    if (delivery->common->pass == WEIR__GUESS && delivery->common->cut_short) {
        weir__ledger_retire(&delivery->common->ledger, self, block);
        return WEIR_OK;
    }
    if (weir__pass_delivers(delivery->common->pass))
        status = write_shares(delivery, self, block);
    else if (delivery->common->pass == WEIR__SPOOL)
        status = weir__spool_write(delivery->spool, self, block, packed);
    else if (delivery->common->pass == WEIR__SAMPLE)
        add_to_sample(delivery->common, &block->shares->rows);
    if (status == WEIR_OK)
        status = settle(delivery, self, block);
    if (status == WEIR_OK)
        weir__ledger_retire(&delivery->common->ledger, self, block);
    return status;
}

static weir_status open_crew(weir_instance *self, void **state, void *arg)
{
    return weir__crew_for_outlets(self, state, ((weir__delivery *)arg)->outlets);
}

weir_target weir__delivery_target(weir__delivery *delivery)
{
    bool is_one = delivery->common->plan->target_count == 1;

    return (weir_target){.label = is_one ? delivery->outlets[0].part.path : "targets",
                         .arg = delivery,
                         .batch_size = 1,
                         .encode = prepare_block,
                         .worker_open = open_crew,
                         .worker_close = weir__crew_destroy,
                         .write = write_block};
}
