#include "totals.h"

#include <stdlib.h>
#include <string.h>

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

void weir__totals_add_delivered(weir__totals *totals, uint64_t count)
{
    pthread_mutex_lock(&totals->lock);
    totals->delivered += count;
    pthread_mutex_unlock(&totals->lock);
}

void weir__totals_settle_absorbed(weir__totals *totals)
{
    weir_job_counts lost = {.dropped = totals->absorbed}, extra = {.created = -totals->absorbed};

    weir__totals_add(totals, totals->absorbed <= INT64_MAX ? lost : extra, 0);
}

void weir__tallies_clear(weir__tallies *tallies)
{
    if (tallies->items != tallies->common)
        free(tallies->items);
    *tallies =
        (weir__tallies){tallies->common, WEIR__COMMON_TALLIES, {{"written", 0}, {"rejected", 0}}};
}

static bool add_tally(weir__tallies *tallies, const char *name)
{
    bool is_first = tallies->items == tallies->common;
    weir_tally *items =
        realloc(is_first ? NULL : tallies->items, (tallies->count + 1) * sizeof *items);

    if (items == NULL)
        return false;
    if (is_first)
        memcpy(items, tallies->common, sizeof tallies->common);
    items[tallies->count++] = (weir_tally){name, 0};
    tallies->items = items;
    return true;
}

void weir__totals_tally(weir__totals *totals, weir__tallies *tallies, const char *name,
                        uint64_t amount)
{
    size_t at = 0;

    pthread_mutex_lock(&totals->lock);
    while (at < tallies->count && strcmp(tallies->items[at].name, name) != 0)
        at++;
    if (at < tallies->count || add_tally(tallies, name))
        tallies->items[at].value += amount;
    else
        totals->lost_statistic = true;
    pthread_mutex_unlock(&totals->lock);
}
