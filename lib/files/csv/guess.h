/* Finds how a CSV file is written, and where its header is, from its first rows. */
#ifndef WEIR_FILES_CSV_GUESS_H
#define WEIR_FILES_CSV_GUESS_H

#include "reading.h"
#include "rules.h"

/** It points into the text that it was made from. */
typedef struct weir__csv_guess {
    weir__csv_reading read;        /* with the delimiter that was chosen */
    weir__csv_rules rules;         /* their `count` is 0 if the file has no rows */
    const weir__csv_shape *header; /* its rows, or NULL */
    size_t header_rows;
    const char *data;
    uint64_t data_line;
} weir__csv_guess;

/**
 * The guess does not depend on how much of a file it was given at a time, unless that is a pipe.
 *
 * Ownership: `guess` is zeroed or has been used, and must be freed in any case.
 * Returns:   WEIR_NOT_FOUND if it needs more of the file; from WEIR__CSV_MOST, that means the first
 *            row is longer. Otherwise WEIR_OK or WEIR_NO_MEMORY.
 */
weir_status weir__csv_make_guess(const weir__csv_options *given, weir__csv_top top,
                                 weir__csv_guess *guess);
void weir__csv_guess_free(weir__csv_guess *guess);

/** The text without a last line that has not ended, or the Ctrl-Z that ends a DOS file. */
weir__csv_top weir__csv_whole_lines(weir__csv_top top);

#endif
