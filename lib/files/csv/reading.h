/* The first rows of a CSV file, as they look with one possible delimiter. */
#ifndef WEIR_FILES_CSV_READING_H
#define WEIR_FILES_CSV_READING_H

#include "guess.h"

/** In order of preference, when all else is equal: the rarer in text, the likelier meant. */
#define WEIR__CSV_DELIMITERS "\t;|,"

/** What some cell of a row may have. Rows that have what the row above them lacks set it off. */
enum {
    WEIR__CSV_AMOUNT = 1, /* nothing but a number or a date; not a year, which may name a column */
    WEIR__CSV_DIGIT = 2,
    WEIR__CSV_CAPITAL = 4,
    WEIR__CSV_SMALL_LETTER = 8,
    WEIR__CSV_QUOTES = 16,
};

typedef struct weir__csv_shape {
    weir__csv_row row;
    size_t filled; /* up to the last cell that is not empty */
    size_t tight;  /* delimiters with no space after them, unlike the commas of a sentence */
    unsigned traits;
    bool spaced;    /* a space follows every delimiter */
    bool numeric;   /* no cell has anything but digits and the marks of a number */
    bool misquoted; /* there are quotes that do not enclose a cell */
    bool bare_end;  /* nothing follows the last delimiter */
} weir__csv_shape;

/** So many titles, a header, and rows that agree with it or not. */
typedef struct weir__csv_reading {
    weir__csv_dialect dialect;
    weir__csv_shape first;  /* the first row with anything in it */
    weir__csv_shape header; /* the first with more than its first cell filled */
    size_t seen;            /* rows with anything in them */
    bool starved;           /* it would have read on */

    size_t titles;
    bool padded;    /* one has empty cells */
    bool wordy;     /* one has more words than a column's name usually has */
    bool set_apart; /* a blank row is just above the header, and none just below it */

    size_t rows;       /* below the header; of them, those that: */
    size_t agreeing;   /* have as many fields as it */
    size_t using_last; /* and something in the last */
    size_t trailing;   /* have one more, which is empty; titles count too */
    size_t wide;       /* have several; and of these, those that: */
    size_t spaced;     /* have a space after every delimiter */
    size_t unlike;     /* have any trait that the header lacks */
    size_t measuring;  /* have an amount, which the header lacks */
} weir__csv_reading;

typedef struct weir__csv_top {
    const weir__csv_clues *clues;
    const char *text, *end;
    weir__csv_sample kind;
} weir__csv_top;

weir__csv_reading weir__csv_read_top(const weir__csv_top *top, weir__csv_dialect dialect);

/** Whether two rows have left no doubt, so that no other delimiter need be tried. */
bool weir__csv_is_plain(const weir__csv_reading *read);

/** The first row of the text, read with spaces after its delimiters if it has them throughout. */
weir__csv_shape weir__csv_shape_of(weir__csv_dialect dialect, const char *text, const char *end);

/** Rows only count by majority, so that a bad one changes nothing. */
static inline bool weir__csv_is_most(size_t part, size_t rows)
{
    return part > 0 && 2 * part >= rows;
}

#endif
