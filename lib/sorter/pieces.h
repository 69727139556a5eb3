/* The pieces of runs in memory that make up a slice. The thread that cuts the slice only lists
 * them. The slice's task copies them, and later gives back the memory that they came from. */
#ifndef WEIR_SORTER_PIECES_H
#define WEIR_SORTER_PIECES_H

#include "run.h"

/** All zeros is an empty list. One thread uses it at a time. */
typedef struct weir__pieces {
    weir_buffer to_copy, to_free;
} weir__pieces;

/** Lists the run's next `size` bytes, to be copied to `offset`. Returns false if memory ran out. */
bool weir__pieces_add(weir__pieces *pieces, weir__run *run, size_t size, size_t offset);

/** Gives back the memory that was retired, and copies the listed pieces. It may run while another
 *  thread reads on in the same runs. */
void weir__pieces_copy(weir__pieces *pieces, weir_spill *spill, char *into);

/** The runs' reader calls this once these pieces and all before them are copied. It empties the
 *  list, and leaves their memory for the next copy to give back. */
void weir__pieces_retire(weir__pieces *pieces, weir_spill *spill);

/** Call it before the runs are freed. */
void weir__pieces_free(weir__pieces *pieces, weir_spill *spill);

#endif
