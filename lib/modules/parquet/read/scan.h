/* Reads some leaves of a file side by side, and cuts their rows into blocks.
 *
 * While blocks are cut from one of a leaf's vectors, a task fills the next, and only
 * that task touches it or the leaf's pages until it has been waited for. Where a vector ends
 * depends on the file alone, so the rows and the first fault are the same for any threads. */
#ifndef PQ_SCAN_H
#define PQ_SCAN_H

#include "column.h"
#include "shared_vector.h"

#include <weir/tasks.h>

typedef struct pq_scan pq_scan;

/** Starts on the leaves of these columns. NULL if memory ran out. */
pq_scan *pq_scan_open(pq_file *file, weir_tasks *tasks, pq_vector_pool *pool,
                      const pq_schema *schema, const pq_node *const *columns, size_t count);

/** A block's rows of each leaf, where they still lie. It lasts as long as the block. */
typedef struct pq_cut {
    size_t count;
    struct pq_cut_leaf {
        const pq_node *leaf;
        pq_shared_vector *vector;
        pq_slice slice;
    } leaves[];
} pq_cut;

/** Cuts off the next rows, and makes room for them in the block's data. `*rows` is 0 at the end.
 *  The block must have its `file` and `line`. */
weir_status pq_scan_next(weir_context *context, pq_scan *scan, weir_block *block, size_t *rows,
                         const pq_cut **made);

/** Any thread, once, until the pool is freed: puts the rows in the block's data, as a packed slice
 *  of each leaf in turn. */
void pq_cut_copy(const pq_cut *cut, weir_block *block);

/** `scan` may be NULL. */
void pq_scan_close(pq_scan *scan);

#endif
