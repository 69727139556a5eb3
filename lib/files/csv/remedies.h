/* The advice for a CSV file that cannot be read as its options stand. */
#ifndef WEIR_FILES_CSV_REMEDIES_H
#define WEIR_FILES_CSV_REMEDIES_H

#include "guess.h"

#include <weir/advice.h>

/** One way to read a sample. */
typedef struct weir__csv_trial {
    weir__csv_options options;
    weir__csv_top top;
    bool is_excerpt; /* the text is a file's header and then rows from further down */
    bool has_encoding;
    unsigned changed; /* private */
} weir__csv_trial;

/** Tries what could help, and leaves those that do in `advice`. */
void weir__csv_advise(const weir__csv_trial *first, weir_advice *advice);

typedef struct weir__csv_fault {
    weir__csv_verdict verdict; /* WEIR__CSV_RECORD if there is no fault */
    weir__csv_row row;
    uint64_t line;
    uint64_t title_line; /* of the first title between a blank line and this row, or else its own */
    size_t records;      /* above it */
    bool after_gap;
} weir__csv_fault;

/** Reads the rows below the header up to the first bad one. */
weir__csv_fault weir__csv_first_fault(const weir__csv_guess *guess, weir__csv_top top,
                                      weir__csv_until *until);

#endif
