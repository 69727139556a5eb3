/* Merging runs, on every core. One thread at a time calls. */
#ifndef WEIR_SORTER_MERGE_H
#define WEIR_SORTER_MERGE_H

#include "run.h"

#include <weir/tasks.h>

typedef struct weir__merge weir__merge;

/** The memory that a merge needs for this run. */
size_t weir__merge_need(const weir__run *run);

/** Starts to merge runs, which must stay in place until the merge is destroyed. It takes about
 *  `memory` bytes for buffers, or what the runs need if that is more. Destroy it also if this
 * fails.
 */
weir_status weir__merge_create(weir_spill *spill, weir_tasks *tasks, weir__run *runs, size_t count,
                               size_t memory, weir__merge **made, weir_error *error);

/** Gives the next entries, or none at the end. `*refs` is NULL or has the size of each, which is
 *  quicker to read there. Both are good until the next call. */
weir_status weir__merge_next(weir__merge *merge, weir_entries *entries,
                             const weir__entry_ref **refs, weir_error *error);

/** Also frees the runs. `merge` may be NULL. */
void weir__merge_destroy(weir__merge *merge);

#endif
