/* Reporting rejected records in input order, and holding them to their limit. Any thread marks the
 * records that it holds, with weir_record_reject(); all that is here is the consumer's. */
#ifndef WEIR_FLOW_REJECTS_H
#define WEIR_FLOW_REJECTS_H

#include "record/block.h"

typedef struct weir__reject_state {
    uint64_t reported;
    weir__block *in_hand; /* the block that targets are writing, or NULL */
    /* A record that several targets were given counts as rejected once, though each may refuse its
     * copy long after the others. These hold the input numbers of such records. */
    weir_buffer counted; /* in order */
    weir_buffer late;    /* refused through a kept copy, and not yet looked up */
} weir__reject_state;

/** Reports the rejects in a block's list from `record` on, which may be NULL. Fails at the first
 *  that the job does not tolerate. */
weir_status weir__rejects_report(weir_context *context, const weir__record *record);

/** Before a block is written: shows its rejects to `on_reject_ahead`. */
weir_status weir__rejects_announce(weir_context *context, const weir__block *block);

/** Corrects the counts for the copies that were refused late. Call it once a block is settled. */
weir_status weir__rejects_count_late(weir_context *context);

void weir__rejects_free(weir__reject_state *rejects);

/** Call it before more of the block in hand is written. If that block's rejects pass the limit, it
 *  reports them and fails. */
weir_status weir__rejects_check_limit(weir_context *context);

#endif
