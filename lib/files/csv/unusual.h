/* Signs that a file which would load has a dialect that is never assumed, because text can look so.
 */
#ifndef WEIR_FILES_CSV_UNUSUAL_H
#define WEIR_FILES_CSV_UNUSUAL_H

#include "guess.h"

enum { WEIR__CSV_MOST_ALIGNED = 48 };

typedef struct weir__csv_unusual {
    const char *cause; /* NULL if there is no sign */
    uint64_t line;
    bool single_quotes, space_before_quote;
    char delimiter; /* that splits one column into a table, or 0; a space stands for any number */
    size_t widths[WEIR__CSV_MOST_ALIGNED], width_count; /* of columns that stand in line */
} weir__csv_unusual;

/** Returns false if memory ran out. */
bool weir__csv_find_unusual(const weir__csv_options *options, weir__csv_top top,
                            const weir__csv_guess *guess, weir__csv_unusual *found);

#endif
