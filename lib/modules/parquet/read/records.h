/* Making a block's records from the slices that a scan cut for it. */
#ifndef PQ_RECORDS_H
#define PQ_RECORDS_H

#include "scan.h"

#include <weir/context.h>

/** What a block's `note` points to. All that it points to lasts as long as the block. */
typedef struct pq_note {
    size_t rows;
    const pq_cut *cut;
    const pq_node **stored;       /* the columns whose slices are in the block */
    const pq_node *const *leaves; /* of their schema */
    const weir_columns *columns;  /* the stored ones, and then those from folders */
    size_t stored_count;
    weir_value *constants; /* the values from folders */
} pq_note;

/** The source's `decode`. */
weir_status pq_decode(weir_context *context, void *self, weir_block *block);

#endif
