/* The first rows of a CSV file, as they look with one possible delimiter. */
#ifndef WEIR_FILES_CSV_READING_H
#define WEIR_FILES_CSV_READING_H

#include "row.h"
#include "until.h"

#include <weir/finder.h>

/** In order of preference, when all else is equal: the rarer in text, the likelier meant. */
#define WEIR__CSV_DELIMITERS "\x01\x1F\t;|,"

/** What the source's options say of how to read a file. */
typedef struct weir__csv_options {
    weir__csv_dialect dialect;
    weir_table_place place;
    size_t columns;         /* how many they name */
    weir__csv_until *until; /* may be NULL */
    bool short_rows, row_names, skip_headers;
    bool named_tsv;
} weir__csv_options;

typedef enum weir__csv_extent {
    WEIR__CSV_PART,    /* more may be asked for */
    WEIR__CSV_ARRIVED, /* likewise, but of a pipe, which should not be waited on for long */
    WEIR__CSV_MOST,    /* as much as may be looked at */
    WEIR__CSV_ALL,
} weir__csv_extent;

/** The text of a file from the line after `skip` on. */
typedef struct weir__csv_top {
    const char *text, *end;
    uint64_t line;
    weir__csv_extent extent;
} weir__csv_top;

/** What matters of a row to CSV alone. */
typedef struct weir__csv_shape {
    weir__csv_row row;
    size_t tight;         /* delimiters with no space beside them */
    size_t quoted;        /* cells */
    size_t single_quoted; /* cells between apostrophes */
    bool spaced;          /* a space follows every delimiter */
    bool misquoted;       /* there are quotes that do not enclose a cell */
    bool spaced_quote;    /* spaces and then a quote start a cell */
    bool bare_end;        /* nothing follows the last delimiter */
} weir__csv_shape;

typedef struct weir__csv_reading {
    weir__csv_dialect dialect;
    weir_table_sample sample;
    weir__csv_shape *shapes; /* one for each row of the sample */
    weir_table_finding finding;
    const char *end; /* of what was read */
    bool starved;    /* it would have read on */
    bool is_full;    /* it has as many rows as were asked for */
    weir_buffer shape_list;
} weir__csv_reading;

/** Reads up to so many rows that have something in them, and finds the table. `read` is zeroed or
 * has been used, and must be freed also if this returns false because memory ran out. */
bool weir__csv_read_top(const weir__csv_top *top, const weir__csv_options *options,
                        weir__csv_dialect dialect, size_t rows, weir__csv_reading *read);
void weir__csv_reading_free(weir__csv_reading *read);

/** The first row of the text, read with spaces after its delimiters if it has them throughout. */
weir__csv_shape weir__csv_shape_of(weir__csv_dialect dialect, const char *text, const char *end);

/** The rows below a reading's header, against a width. */
typedef struct weir__csv_tally {
    size_t rows;       /* of them, those that: */
    size_t agreeing;   /* have so many fields */
    size_t using_last; /* and something in the last */
    size_t trailing;   /* have one more, which is empty */
    size_t longer;     /* have more in any other way */
    size_t one_short;
    size_t wide;   /* have several; and of these, those that: */
    size_t spaced; /* have a space after every delimiter */
} weir__csv_tally;

weir__csv_tally weir__csv_count_rows(const weir__csv_reading *read, size_t fields);

#endif
