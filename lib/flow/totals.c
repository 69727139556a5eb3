#include "totals.h"

void weir__totals_start_pass(weir__totals *totals, weir__progress start)
{
    pthread_mutex_lock(&totals->lock);
    totals->progress = start;
    totals->absorbed = 0;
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

void weir__totals_settle_absorbed(weir__totals *totals)
{
    weir_job_counts lost = {.dropped = totals->absorbed}, extra = {.created = -totals->absorbed};

    weir__totals_add(totals, totals->absorbed <= INT64_MAX ? lost : extra, 0);
}
