/* Turning weir's values into a column's entries. */
#ifndef PQ_STORE_H
#define PQ_STORE_H

#include "../format/vector.h"

#include <weir/value.h>

/** What one worker stores rows with. */
typedef struct pq_store {
    pq_vector *vectors; /* one for each leaf */
    weir_buffer converted, unescaped;
    weir_error error;
} pq_store;

/* These return WEIR_INVALID, with the reason in `error`, for a value that the column cannot hold
 * unchanged. The vectors are then of no use until they are cleared. The caller checks them for
 * failure. */

/** Adds one row of a column, flat or nested. */
weir_status pq_store_row(pq_store *store, const pq_node *column, const weir_value *value);

/** A faster way for a flat column of numbers or dates: adds up to WEIR_PLAIN_BATCH rows, and
 *  returns how many. It stops early at a value that is spelled unusually or does not fit, for
 * pq_store_row(). */
size_t pq_store_plain(pq_store *store, const pq_node *leaf, const weir_value *const *rows,
                      size_t column, size_t count);

/** Adds a value that is not null to its leaf's vector, and leaves the levels alone. */
weir_status pq_store_value(pq_store *store, const pq_node *leaf, weir_value value);

/** Sets the reason to the quoted value, the fault and the node's type. */
weir_status pq_store_refuse(pq_store *store, const pq_node *node, const weir_value *value,
                            const char *fault);

#endif
