/* Counting each input's records while they run, and keeping those that are already loaded from the
 * targets that have them. <weir/position.h> has the terms.
 *
 * What is to be skipped is fixed before the first pass, and only read after that. The reader tags
 * each block with its input, a worker hashes the block's records as it decodes them, and the
 * consumer folds those hashes into the input's position. Each has its own fields. */
#ifndef WEIR_FLOW_TRACKING_H
#define WEIR_FLOW_TRACKING_H

#include "record/block.h"
#include "record_filter.h"

#include <weir/pool.h>
#include <weir/position.h>

/** A number of records that stands for all of an input. */
#define WEIR__ALL_RECORDS UINT64_MAX

typedef struct weir__tracked_input {
    uint64_t withheld; /* so many records go no further than the source */
    uint64_t needless; /* no target takes so many */
    uint64_t horizon;  /* the most that any target passes over, short of all */
    const char *cursor;
    const weir_input_match *match;
    weir_position reached; /* the consumer's, but for its cursor, which is the reader's */
} weir__tracked_input;

/** All zeros is a flow in which no target stores positions. */
typedef struct weir__tracking {
    weir__tracked_input *inputs; /* and one more, for the records that steps add at their end */
    size_t count, target_count;
    /* For each of those inputs, and in it for each target: the records that it is not given. NULL
     * until all targets are open. */
    uint64_t *floors;
    bool commits_in_steps;    /* some target stores positions before the end */
    weir_treatment treatment; /* for the target whose positions are being found */
    const bool *scanned;      /* during a scan, the inputs that it reads */

    size_t reading;   /* the reader's: its input, */
    uint64_t counted; /* and how many of its records it has decoded itself */

    size_t following;            /* the consumer's: its input, */
    weir__record_filter *filter; /* that one's records so far, */
    weir_pool filters;           /* and the filters of those before it */
} weir__tracking;

static inline bool weir__tracking_is_on(const weir__tracking *tracking)
{
    return tracking->floors != NULL;
}

bool weir__tracking_skips(const weir__tracking *tracking, size_t input);

/** The reader, in each pass. */
void weir__tracking_rewind(weir__tracking *tracking);
/** Tags a block that was just read. True if the reader must decode and count it, as only a decoded
 *  block says how many records it holds. */
bool weir__tracking_tag(weir__tracking *tracking, weir__block *block, size_t input);
void weir__tracking_count(weir__tracking *tracking, const weir__block *block);

/** Of a decoded record. It does not depend on quoting or line ends. Positions store it. */
uint64_t weir__record_hash(const weir_record *record);

enum { WEIR__VARIANTS = 64 };

/** The hashes that it would have had before it gained columns: without one of those near either
 *  end, or without several at its end. Each place in `hashes` always stands for the same columns,
 *  and the first for none. The result has a bit for each place that was filled. */
uint64_t weir__record_variants(const weir_record *record, uint64_t hashes[WEIR__VARIANTS]);

/** A worker, before any step has seen the block: hashes its records, and ends withheld ones. */
weir_status weir__tracking_decoded(const weir__tracking *tracking, weir__block *block);
/** A worker, when all of the block's records have ended: takes settled ones from their targets. */
void weir__tracking_arrived(const weir__tracking *tracking, weir__block *block);
/** The consumer, before the block is written. */
weir_status weir__tracking_follow(weir__tracking *tracking, weir__block *block);

#endif
