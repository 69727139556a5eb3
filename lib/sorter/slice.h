/* A slice: the entries of all runs that lie between two bounds. The thread that plans a merge only
 * lists the stretches in which the slice starts and ends. Any thread can then fill it, which is to
 * find the exact places, copy what lies between them, and sort that. One uses it at a time. */
#ifndef WEIR_SORTER_SLICE_H
#define WEIR_SORTER_SLICE_H

#include "run.h"

/** Lesser keys are before a bound, and so are equal keys in the runs before `run`. That lets a
 *  bound divide any number of equal keys. */
typedef struct weir__bound {
    weir_buffer key;
    const weir__run *run;
} weir__bound;

/** The part of a run in which a bound falls. It is empty if the place is known exactly. */
typedef struct weir__run_stretch {
    weir__run_place start;
    uint64_t end;
} weir__run_stretch;

/** What one run gives to a slice. */
typedef struct weir__piece {
    weir__run *run;
    weir__run_stretch first, last;
} weir__piece;

typedef struct weir__spent_part {
    weir__run *run;
    weir__extent part;
} weir__spent_part;

/** Sorted entries in a buffer of their own, with WEIR_BLOCK_PADDING to spare, so that a reader can
 *  take them without a copy and leave another buffer in their place. */
typedef struct weir__portion {
    weir_buffer bytes;
    size_t count;
    size_t wanted; /* the size that was asked for */
} weir__portion;

/** Set `spill` and zero the rest. */
typedef struct weir__slice {
    weir_spill *spill;

    /* The plan. */
    weir__bound lower, upper;
    weir_buffer pieces; /* an array of weir__piece */
    weir_buffer spent;  /* an array of weir__spent_part, which are discarded on the way */
    size_t weight;      /* as of a batch, and only an estimate */
    size_t wanted;      /* bytes in each portion */

    /* The result. */
    weir_status status;
    weir_error error;
    weir_buffer portions; /* an array of weir__portion */

    weir__entry_batch batch;
    size_t charged;     /* for the portions */
    weir_buffer window; /* a copy of some bytes of the file */
    uint64_t window_offset;
} weir__slice;

/* Both take a slice, and have the form of a task. */

void weir__slice_fill(void *arg);

/** Discards the spent parts, and frees the slice's memory. */
void weir__slice_free(void *arg);

#endif
