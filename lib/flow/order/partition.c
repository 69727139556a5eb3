/* Partitioning a block whose records have all ended into each target's batch, and counting them. */
#include "collect.h"

enum { LOOK_AHEAD = 16 };

/* A record that several targets were given counts once, by the last of these that it met. */
typedef enum fate {
    UNCOUNTED,
    DROPPED,
    AGGREGATED,
    ABSORBED,
    SKIPPED,
    WRITTEN,
    REJECTED,
    FATES
} fate;

static const fate fates[] = {
    [WEIR__ARRIVED] = WRITTEN,       [WEIR__DROPPED] = DROPPED, [WEIR__REJECTED] = REJECTED,
    [WEIR__RETRACTED] = UNCOUNTED,   [WEIR__SKIPPED] = SKIPPED, [WEIR__ABSORBED] = ABSORBED,
    [WEIR__AGGREGATED] = AGGREGATED, [WEIR__HELD] = DROPPED};

static void set_counts(weir__block *block, uint64_t inputs, const uint64_t ended[FATES])
{
    uint64_t dropped = ended[DROPPED] + ended[AGGREGATED];
    uint64_t all = ended[WRITTEN] + ended[REJECTED] + ended[ABSORBED] + dropped;
    uint64_t skipped = block->from_step ? 0 : ended[SKIPPED] < inputs ? ended[SKIPPED] : inputs;
    uint64_t read = block->from_step ? 0 : inputs - skipped;

    /* A record that was read and then retracted with nothing in its place was dropped. */
    block->counts = (weir_job_counts){.read = read,
                                      .created = all > read ? all - read : 0,
                                      .skipped = skipped,
                                      .written = ended[WRITTEN],
                                      .rejected = ended[REJECTED],
                                      .aggregated = ended[AGGREGATED],
                                      .dropped = dropped + (all < read ? read - all : 0)};

    block->blocking.absorbed = ended[ABSORBED];
    block->blocking.given_back = !block->gives_back ? 0 : inputs < all ? inputs : all;
    block->blocking.skipped = block->gives_back ? ended[SKIPPED] : 0;
    block->counts.created -= block->blocking.given_back;
}

/* Takes the first `inputs` records that were added to the block, and all made from them. */
static void partition(weir__block *block, size_t inputs)
{
    uint64_t ended[FATES] = {0}, shared[FATES] = {0}, twins = 0;
    fate fanned = UNCOUNTED;
    size_t count;
    weir_record **added = weir__block_added(block, &count);

    block->unreported = 0;
    for (size_t i = 0; i < block->kind->target_count; i++)
        block->batches[i].records.size = 0;
    for (const weir__record *record = block->first; record != NULL && record->index < inputs;
         record = weir__record_next(record)) {
        fate own = fates[record->mark];

        /* The records may be in another core's cache, and the list shows only one at a time. */
        if (record->index + LOOK_AHEAD < count)
            weir__record_prefetch(weir__record_of(added[record->index + LOOK_AHEAD]));
        if (own == WRITTEN)
            weir__push_pointer(&block->batches[record->target].records, record);
        else if (own == REJECTED && block->unreported++ == 0)
            block->first_rejected = record;

        if (record->flags & WEIR__FANNED) {
            shared[fanned]++;
            fanned = own;
        } else if (record->flags & WEIR__TWIN) {
            fate lesser = own < fanned ? own : fanned;
            fanned = own > fanned ? own : fanned;
            twins += lesser == ABSORBED && fanned != SKIPPED;
        } else {
            ended[own]++;
        }
    }
    shared[fanned]++;
    for (size_t i = 0; i < FATES; i++)
        ended[i] += shared[i];
    block->blocking.fanned = shared[ABSORBED];
    block->blocking.twins = twins;
    set_counts(block, inputs, ended);
}

weir_status weir__block_partition(weir__block *block, bool tolerates_rejects)
{
    size_t count;
    weir_record **inputs = weir__block_added(block, &count);

    block->first_rejected = NULL;
    block->marked_again = false;
    partition(block, count);
    /* The job stops at this record, and targets get exactly what came before it. */
    if (block->first_rejected != NULL && !tolerates_rejects) {
        count = block->first_rejected->index;
        partition(block, count);
        block->counts.read += !block->from_step;
        block->counts.rejected++;
    }

    for (size_t i = 0; i < block->kind->target_count; i++) {
        weir__target_batch *batch = &block->batches[i];
        if (batch->records.failed)
            return WEIR_NO_MEMORY;
        batch->rows.records = (weir_record **)batch->records.data;
        batch->rows.count = batch->records.size / sizeof(weir_record *);
        batch->rows.encoded = &batch->encoded;
        batch->rows.inputs = inputs;
        batch->rows.input_count = block->from_step ? 0 : count;
    }
    return WEIR_OK;
}
