/* What makes a row of one file a record, and what is wrong with one that is not. */
#ifndef WEIR_FILES_CSV_RULES_H
#define WEIR_FILES_CSV_RULES_H

#include "row.h"

#include <weir/finder.h>

typedef struct weir__csv_rules {
    weir__csv_dialect dialect;
    size_t count;                         /* of columns */
    bool trailing;                        /* each row has one more field, which is empty */
    bool quotes_all;                      /* the header has quotes around every name */
    bool distrusts_quotes;                /* the file shows no sign of using them */
    bool short_rows, skip_headers, as_is; /* the options */
    const char *header;                   /* its first row as written, or NULL */
    size_t header_size;
    weir_table_finding finding;
} weir__csv_rules;

typedef enum weir__csv_verdict {
    WEIR__CSV_RECORD,
    WEIR__CSV_NO_ROW,  /* a blank line or a comment, which is not counted */
    WEIR__CSV_DROPPED, /* an empty row, or a header that the options pass over */
    /* The faults. */
    WEIR__CSV_NOT_UTF8,
    WEIR__CSV_UNCLOSED,
    WEIR__CSV_WRONG_WIDTH,
    WEIR__CSV_AFTER_QUOTE, /* a field has text after its closing quote */
    WEIR__CSV_SWALLOWS,    /* a stray quote makes one row of several */
    WEIR__CSV_HEADER_AGAIN,
    WEIR__CSV_REMARK, /* it looks like a comment */
    WEIR__CSV_APART,  /* it follows a blank line, and is unlike the records */
    WEIR__CSV_NOTE,   /* it looks like a note below the table */
} weir__csv_verdict;

#define WEIR__CSV_UNCLOSED_CAUSE "a quote opens and never closes; the file may be cut off"

/** Leaves to the caller what it finds in passing: bad bytes, text after a quote, and notes. */
weir__csv_verdict weir__csv_judge_row(const weir__csv_rules *rules, const weir__csv_row *row);

/** Follows the rows from a blank line, past any titles, to the next that has several cells. */
typedef struct weir__csv_gap {
    uint64_t top;  /* to be set: the line below the header, where a blank line means nothing */
    bool is_open;  /* the next row must be followed too */
    uint64_t line; /* the first one with text below the blank line, or 0 */
} weir__csv_gap;

/** Takes the verdict on the row on `line`, and returns it or WEIR__CSV_APART. */
weir__csv_verdict weir__csv_follow_gap(const weir__csv_rules *rules, weir__csv_gap *gap,
                                       const weir__csv_row *row, uint64_t line,
                                       weir__csv_verdict verdict);

/** Reads the first cells of a row without their quotes, and returns how many. */
size_t weir__csv_first_cells(const weir__csv_rules *rules, const weir__csv_row *row,
                             weir_value cells[static WEIR_JUDGED_CELLS]);

bool weir__csv_is_empty_row(const weir__csv_rules *rules, const weir__csv_row *row);

/** The number of the first field with text after its closing quote, from 1, or 0. */
size_t weir__csv_broken_field(const weir__csv_dialect *dialect, const weir__csv_row *row);

/** Of a row's cells in columns of numbers or dates: 1 if they are such, -1 if one is words, and 0
 * if it has none. */
int weir__csv_resemblance(const weir__csv_rules *rules, const weir__csv_row *row);

/** Says what is wrong with a row that starts on `line`. */
void weir__csv_explain(const weir__csv_rules *rules, const weir__csv_row *row, uint64_t line,
                       weir__csv_verdict fault, weir_error *cause);

#endif
