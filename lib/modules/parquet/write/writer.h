/* Writes one file from batches of rows.
 *
 * Rows gather in a row group until it is full. A task then encodes each of its leaves, while the
 * next group fills. A group is written when its place is needed again, so groups go out in order,
 * and only a few are ever in memory. Where a group ends depends on its rows alone, and not on how
 * they were batched, so the file is the same for any number of threads. One thread uses a writer.
 */
#ifndef PQ_WRITER_H
#define PQ_WRITER_H

#include "chunk.h"

#include <weir/output.h>
#include <weir/tasks.h>

/** All that it points to must outlive the writer. */
typedef struct pq_plan {
    const pq_schema *schema;
    pq_style style;
    uint64_t group_rows;
    weir_tasks *tasks;
    weir_output *output; /* where the bytes go; or if this is NULL, */
    int descriptor;      /* here */
    const char *name;
} pq_plan;

typedef struct pq_writer pq_writer;

/** NULL if memory ran out. */
pq_writer *pq_writer_create(pq_plan plan);

/** Adds any number of whole batches. */
weir_status pq_writer_add(weir_context *context, pq_writer *writer, const weir_buffer *batches);

/** Likewise, but it may save a copy by exchanging the buffer for an empty one. */
weir_status pq_writer_hand_over(weir_context *context, pq_writer *writer, weir_buffer *batches);

weir_status pq_writer_finish(weir_context *context, pq_writer *writer);

/** `writer` may be NULL. */
void pq_writer_destroy(pq_writer *writer);

#endif
