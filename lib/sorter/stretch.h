/* A stretch: the next few entries of a run, which a merge takes together. In a run in memory it is
 * found and searched by the run's marks, so few of its entries are read. */
#ifndef WEIR_SORTER_STRETCH_H
#define WEIR_SORTER_STRETCH_H

#include "run.h"

/** The entries of a run from its `at` up to and including `last`. */
typedef struct weir__stretch {
    weir__run *run;
    const char *last;
    size_t count;
} weir__stretch;

/** Finds the run's next stretch, of about `size` bytes. The count is 0 if the run has ended. */
weir_status weir__stretch_find(weir__run *run, weir_spill *spill, size_t size, weir__stretch *found,
                               weir_error *error);

/** Prefetches what a seek reads first. */
void weir__stretch_prefetch(const weir__stretch *within);

/** Gives the first entry that is not before the key, and the number that are. The last entry must
 *  not be before the key. */
const char *weir__stretch_seek(const weir__stretch *within, weir_name key, size_t *count);

#endif
