/* Reads some leaves of a file side by side, and cuts their rows into blocks.
 *
 * Each leaf has two vectors. While blocks are copied out of one, a task fills the other, and only
 * that task touches it or the leaf's pages until it has been waited for. Where a vector ends
 * depends on the file alone, so the rows and the first fault are the same for any threads. */
#ifndef PQ_SCAN_H
#define PQ_SCAN_H

#include "column.h"

#include <weir/tasks.h>

typedef struct pq_scan pq_scan;

/** Starts on the leaves of these columns. NULL if memory ran out. */
pq_scan *pq_scan_open(pq_file *file, weir_tasks *tasks, const pq_schema *schema,
                      const pq_node *const *columns, size_t count);

/** Puts the next rows in the block's data, as a packed slice of each leaf in turn. `*rows` is 0 at
 *  the end. The block must have its `file` and `line`. */
weir_status pq_scan_next(weir_context *context, pq_scan *scan, weir_block *block, size_t *rows);

/** `scan` may be NULL. */
void pq_scan_close(pq_scan *scan);

#endif
