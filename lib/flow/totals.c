#include "totals.h"

void weir__totals_start_pass(weir__totals *totals, weir__progress start)
{
    pthread_mutex_lock(&totals->lock);
    totals->progress = start;
    pthread_mutex_unlock(&totals->lock);
}

weir__progress weir__totals_progress(weir__totals *totals)
{
    pthread_mutex_lock(&totals->lock);
    weir__progress progress = totals->progress;
    pthread_mutex_unlock(&totals->lock);
    return progress;
}

void weir__totals_add(weir__totals *totals, weir_job_counts counts, uint64_t consumed)
{
    weir_job_counts *sums = &totals->progress.counts;

    pthread_mutex_lock(&totals->lock);
    sums->read += counts.read;
    sums->created += counts.created;
    sums->written += counts.written;
    sums->dropped += counts.dropped;
    sums->rejected += counts.rejected;
    sums->skipped += counts.skipped;
    sums->aggregated += counts.aggregated;
    totals->progress.consumed += consumed;
    pthread_mutex_unlock(&totals->lock);
}

weir_job_counts weir__totals_note_blocking(weir__totals *totals, const weir__block *block)
{
    struct weir__absorptions *all = &totals->blocking;
    weir_job_counts counts = block->counts;
    int64_t returned = (int64_t)(block->blocking.given_back - block->blocking.absorbed);

    /* The records that skipped results stand for were counted as read. */
    if (all->unreturned >= (int64_t)block->blocking.skipped) {
        counts.skipped += block->blocking.skipped;
        counts.read -= block->blocking.skipped;
        all->unreturned -= (int64_t)block->blocking.skipped;
    }
    all->unreturned -= returned;
    all->twins += (int64_t)block->blocking.twins;
    all->surplus += block->for_one_target ? returned : -(int64_t)block->blocking.fanned;
    all->dropped += block->for_one_target && block->gives_back ? (int64_t)counts.dropped : 0;
    return counts;
}

static int64_t clamp(int64_t count, int64_t most)
{
    return count < 0 ? 0 : count < most ? count : most;
}

/* A result does not say which record it stands for. So results for twins, which must not count a
 * second time, are known only by their number. A record that one target dropped and another wrote
 * counts as written, so the dropped ones are taken back first. */
void weir__totals_settle_blocking(weir__totals *totals)
{
    const struct weir__absorptions *all = &totals->blocking;
    weir_job_counts *sums = &totals->progress.counts;

    pthread_mutex_lock(&totals->lock);
    int64_t twice = clamp(all->surplus, all->twins), dropped = clamp(twice, all->dropped);
    int64_t written =
        clamp(twice - dropped, (int64_t)sums->written); /* some may have been rejected */
    int64_t unreturned = all->unreturned + dropped + written;

    sums->written -= (uint64_t)written;
    sums->dropped -= (uint64_t)dropped;
    sums->aggregated = sums->aggregated < sums->dropped ? sums->aggregated : sums->dropped;
    sums->dropped += unreturned > 0 ? (uint64_t)unreturned : 0;
    sums->created += unreturned < 0 ? (uint64_t)-unreturned : 0;
    pthread_mutex_unlock(&totals->lock);
}
