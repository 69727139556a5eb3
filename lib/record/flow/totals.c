#include "totals.h"

#include <string.h>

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
    totals->progress.consumed += consumed;
    pthread_mutex_unlock(&totals->lock);
}

void weir__totals_add_delivered(weir__totals *totals, uint64_t count)
{
    pthread_mutex_lock(&totals->lock);
    totals->delivered += count;
    pthread_mutex_unlock(&totals->lock);
}

void weir__totals_tally(weir__totals *totals, weir__tallies *tallies, const char *name,
                        uint64_t amount)
{
    size_t at = 0;

    pthread_mutex_lock(&totals->lock);
    while (at < tallies->count && strcmp(tallies->items[at].name, name) != 0)
        at++;
    if (at == tallies->count && at < WEIR__MAX_TALLIES)
        tallies->items[tallies->count++].name = name;
    if (at < WEIR__MAX_TALLIES)
        tallies->items[at].value += amount;
    pthread_mutex_unlock(&totals->lock);
}
