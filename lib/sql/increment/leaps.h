/* Leaps: wide gaps in a column of numbers, over which the value more than doubles.
 *
 * The cursor must pass a leap once many rows lie beyond it, since a sequence may really have moved
 * there. But those rows may be strays, and then new rows go on arriving in the gap. So the cursor
 * remembers each leap that it has passed, and each run asks whether the gap is still empty. */
#ifndef WEIR_SQL_LEAPS_H
#define WEIR_SQL_LEAPS_H

#include "relation.h"

/** No row had a value between the two. */
typedef struct weir__leap {
    weir__bound from, to;
} weir__leap;

/** All zeros is an empty list. */
typedef struct weir__leaps {
    weir_buffer list; /* an array of weir__leap, in rising order */
    weir__bound last; /* the greatest value so far */
} weir__leaps;

/** Takes up the leaps that weir__leaps_spell() wrote, and narrows those whose gaps have gained
 *  rows. `*filled` must be zeroed, and is set to the first such leap before it was narrowed. */
weir_status weir__leaps_recall(weir_context *context, weir__leaps *leaps, const char *text,
                               const weir__relation *relation, weir__leap *filled);

/** Before the rows from `floor` on are read. */
void weir__leaps_start(weir__leaps *leaps, const weir__bound *floor);
/** For each of those rows, in the cursor's order. */
void weir__leaps_watch(weir__leaps *leaps, const weir__bound *value, weir__overlap overlap);

/** Appends the leaps that start below `floor`, as words with a space before each. */
void weir__leaps_spell(const weir__leaps *leaps, const weir__bound *floor, weir_buffer *text);

#endif
