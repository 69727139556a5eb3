/* A batch is some rows as a packed slice of each leaf in turn, after their size in bytes and their
 * count. Workers make batches of a block's records, and the writer gathers them into row groups. */
#ifndef PQ_BATCH_H
#define PQ_BATCH_H

#include "store.h"

#include <weir/component.h>

enum { PQ_BATCH_HEAD = 2 * sizeof(pq_length) };

/** NULL if memory ran out. Freeing NULL does nothing. */
pq_store *pq_store_create(size_t leaves);
void pq_store_free(pq_store *store, size_t leaves);

/** Appends a batch of the rows, less those that it rejects. */
weir_status pq_batch_of_rows(weir_context *context, pq_store *store, const pq_schema *schema,
                             const weir_rows *rows, weir_buffer *out);

/** Appends a batch of one row, or returns WEIR_INVALID with the reason in the context. */
weir_status pq_batch_of_row(weir_context *context, pq_store *store, const pq_schema *schema,
                            const weir_value *values, weir_buffer *out);

#endif
