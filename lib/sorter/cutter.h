/* Cuts runs into slices, such that no key of a slice comes after any key of the next.
 *
 * It passes the marks of all runs in the order of their keys, until it has passed enough. The next
 * is the slice's upper bound. In every other run, that bound falls between the last mark passed and
 * the one after it. So it reads no entry, and the size of a slice does not depend on how the keys
 * are spread. One thread uses it at a time. */
#ifndef WEIR_SORTER_CUTTER_H
#define WEIR_SORTER_CUTTER_H

#include "slice.h"

/** Set the first five fields and zero the rest. */
typedef struct weir__cutter {
    weir_spill *spill;
    weir__run *runs;
    size_t run_count;
    weir_name to; /* the least key that is left out, unless its text is NULL */
    size_t slice_weight;

    struct weir__run_cursor *cursors; /* one for each run */
    struct weir__run_cursor **heap;   /* of those with marks left, by next key and then by run */
    size_t heap_count;
    weir__bound bound; /* at which the last slice ended */
    bool has_ended;
} weir__cutter;

/** Passes over the keys before `from`. Free the cutter also if this fails. */
weir_status weir__cutter_start(weir__cutter *self, weir_name from, weir_error *error);

/** Plans the next slice. The cutter must not have ended. */
weir_status weir__cutter_cut(weir__cutter *self, weir__slice *slice, weir_error *error);

/** Once a slice and all before it are filled, nothing before its last stretches is read again. This
 *  lists such parts in the slice. It spares the stretches in which the cutter's range starts and
 *  ends, as the cutters beside it need those too. */
void weir__cutter_list_spent(weir__cutter *self, weir__slice *slice, bool is_last);

void weir__cutter_free(weir__cutter *self);

#endif
