/* Writing a table's b-tree from its rows, in order, after the pages that a file already has. */
#ifndef WEIR_SQL_SQLITE_BTREE_H
#define WEIR_SQL_SQLITE_BTREE_H

#include "format.h"
#include "leaves.h"

enum {
    WEIR__INTERIOR_HEADER = 12,
    /* So many children fit in an interior page, however large their rows' numbers are. */
    WEIR__MOST_CHILDREN = (WEIR__PAGE_SIZE - WEIR__INTERIOR_HEADER) /
                          (WEIR__CELL_POINTER_SIZE + WEIR__PAGE_NUMBER_SIZE + WEIR__LONGEST_VARINT),
    WEIR__MOST_LEVELS = 4, /* enough for all the pages that a file may have */
};

/** The caller zeroes it, and sets `disk`, `name` and both `last_page`s. One thread at a time. */
typedef struct weir__btree {
    weir_disk *disk; /* which fills its ranges with weir__leaves_fill() */
    const char *name;
    weir__leaves before_run, leaves;
    weir_buffer run_leaves;
    /* For each level above the leaves, the children that have no parent yet. */
    struct weir__btree_level {
        weir__child children[WEIR__MOST_CHILDREN];
        size_t count;
    } levels[WEIR__MOST_LEVELS + 1];
} weir__btree;

/** Takes a group of at least one row, as weir_disk_add() does. */
weir_status weir__btree_add(weir__btree *tree, weir_buffer *group, weir_error *error);

/** Writes the rest. The root is then `leaves.last_page`, unless there were no rows. */
weir_status weir__btree_finish(weir__btree *tree, weir_error *error);

/** Leaves `disk` to the caller. */
void weir__btree_free(weir__btree *tree);

#endif
