/* A table's leaf pages, and the overflow pages that hold the rest of rows too long for a leaf.
 *
 * Where a row goes depends on the rows before it, but only on their sizes. So one thread *plans* a
 * run of rows by their sizes alone, which tells where the next run starts, and any thread can then
 * *fill* the run's pages. Both take the same steps, so they agree. A leaf gets its number when it
 * is full, after its overflow pages. */
#ifndef WEIR_SQL_SQLITE_LEAVES_H
#define WEIR_SQL_SQLITE_LEAVES_H

#include <weir/disk.h>

/** A block's encoded rows start with this. Room for `room` sizes follows, and then the payloads. */
typedef struct weir__row_group {
    uint32_t count, room;
} weir__row_group;

/** A page, as the page above it in the tree knows it. */
typedef struct weir__child {
    uint64_t page, last_row;
} weir__child;

typedef struct weir__leaves {
    uint64_t last_page, last_row; /* those that have been given out */
    size_t used;                  /* bytes of the open leaf, after its header */
} weir__leaves;

/** Plans one group of rows, and appends a weir__child for each leaf that they fill. */
void weir__leaves_plan(weir__leaves *leaves, const char *group, weir_buffer *full);
/** Ends the run with the open leaf. */
void weir__leaves_close(weir__leaves *leaves, weir_buffer *full);

/** Fills a run. Its range starts after the page that was last before it, and its note is the number
 *  of the last row before it. */
weir_disk_filler weir__leaves_fill;

#endif
