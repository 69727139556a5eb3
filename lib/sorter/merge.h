/* Merging runs. One thread at a time calls a merge. Merges of the same runs may go on at once, if
 * their ranges of keys do not overlap. */
#ifndef WEIR_SORTER_MERGE_H
#define WEIR_SORTER_MERGE_H

#include "slice.h"

#include <weir/tasks.h>

typedef struct weir__merge weir__merge;

typedef struct weir__merge_plan {
    weir_spill *spill;
    weir_tasks *tasks; /* or NULL, to do all the work on the calling thread */
    weir__run *runs;   /* which stay in place until the merge is destroyed */
    size_t run_count;
    size_t memory;      /* about what it may take; or what the runs need, if that is more */
    weir_name from, to; /* the least key, and the least that is left out unless its text is NULL */
} weir__merge_plan;

/** The memory that a merge needs for this run. */
size_t weir__merge_need(const weir__run *run);

/** Destroy it also if this fails. */
weir_status weir__merge_create(const weir__merge_plan *plan, weir__merge **made, weir_error *error);

/** Gives the next entries, or NULL at the end. They are good until the next call. Portions are made
 *  ahead, so `wanted` sets the size of later ones. */
weir_status weir__merge_next(weir__merge *merge, size_t wanted, weir__portion **portion,
                             weir_error *error);

/** `merge` may be NULL. */
void weir__merge_destroy(weir__merge *merge);

/** Does a whole merge, and shows the visitor its entries. */
weir_status weir__merge_all(const weir__merge_plan *plan, weir_entries_visitor *visit, void *arg,
                            weir_error *error);

#endif
