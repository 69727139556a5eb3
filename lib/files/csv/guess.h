/* Finds how a CSV file is written, and where its header is, from its first rows. */
#ifndef WEIR_FILES_CSV_GUESS_H
#define WEIR_FILES_CSV_GUESS_H

#include "row.h"

typedef struct weir__csv_clues {
    weir__csv_dialect dialect; /* as the options give it */
    bool named_tsv;
    size_t columns; /* how many the options name; then there is no header */
    /* Whether the row that starts there ends the data. May be NULL. */
    bool (*ends_data)(void *arg, const char *text, const char *end);
    void *arg;
} weir__csv_clues;

typedef struct weir__csv_guess {
    weir__csv_dialect dialect, header_dialect;
    const char *top;      /* past any sep= line */
    weir__csv_row header; /* its `fields` is 0 if there is none */
    const char *data;
    bool trailing; /* each row ends with a delimiter */
    bool in_doubt; /* the header could as well be a value, in a file of one column */
} weir__csv_guess;

typedef enum weir__csv_sample {
    WEIR__CSV_PART, /* more may be asked for */
    WEIR__CSV_MOST, /* as much as may be looked at */
    WEIR__CSV_ALL,
} weir__csv_sample;

/** Returns false if it needs more of the file; from WEIR__CSV_MOST, that means the first row is
 *  longer. The guess does not depend on how much it was given at a time. */
bool weir__csv_make_guess(const weir__csv_clues *clues, const char *text, size_t size,
                          weir__csv_sample sample, weir__csv_guess *guess);

#endif
