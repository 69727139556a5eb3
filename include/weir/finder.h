/* Finds the table in the first rows of a CSV file or a sheet.
 *
 * A source describes those rows in a sample. The finder judges them by their shape: how wide they
 * are, which cells are filled, and what kinds of value they hold. Its finding says where the header
 * and the records are. If that is in doubt, it can list the possible answers. One thread uses a
 * sample at a time. */
#ifndef WEIR_FINDER_H
#define WEIR_FINDER_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_sampled_row {
    /* The source sets these. */
    uint64_t line;
    size_t fields;  /* empty ones too; 0 in a sheet, where all rows are as wide */
    size_t tight;   /* delimiters with no space beside them, unlike the commas of a sentence */
    bool after_gap; /* a blank line or an empty row is just above it */
    bool quoted;    /* a cell is in quotes */
    /* These are worked out from the cells. */
    size_t filled;
    size_t first, last; /* the columns of the outermost filled ones, from 0 */
    /* Private. */
    size_t start, kept, words, amounts, values, word_count, value_bytes;
    uint64_t hash;
    unsigned marks, traits;
} weir_sampled_row;

/** All zeros is an empty sample of a sheet. */
typedef struct weir_table_sample {
    char delimiter; /* its first byte, if the rows are text */
    bool is_cut;    /* there is more below that could not be looked at */
    weir_sampled_row *rows;
    size_t count;
    weir_buffer row_list, cells; /* private */
} weir_table_sample;

/** Add a row that is not empty, and then its cells from left to right. Blank cells may be left out.
 *  Both calls return false if memory ran out. */
WEIR_API bool weir_table_sample_add_row(weir_table_sample *sample, weir_sampled_row row);
WEIR_API bool weir_table_sample_add_cell(weir_table_sample *sample, size_t column, const char *text,
                                         size_t size);

/** Frees the rows, and leaves the sample empty. */
WEIR_API void weir_table_sample_free(weir_table_sample *sample);

/** Where the options say that the table is, in lines from 1. The finder decides what is left at
 *  zero. */
typedef struct weir_table_place {
    uint64_t skip;
    uint64_t header_first, header_last;
    uint64_t last;   /* the table ends with this line */
    bool headerless; /* the first line below `skip` is a record */
    bool as_is;      /* all rows below the header are records, whatever they look like */
} weir_table_place;

/** Reads the option `header_row`, which is a line, a range such as 2-3, "none" or NULL. A line
 *  overrides `skip`. Pass `named` if another option names the columns. No row is then a header, and
 *  any lines that `header_row` gives are skipped. */
WEIR_API weir_status weir_table_place_read(weir_context *context, const char *header_row,
                                           bool named, weir_table_place *place);

typedef enum weir_doubt {
    WEIR_DOUBT_NONE,
    WEIR_DOUBT_NO_HEADER,    /* `header` looks like a record */
    WEIR_DOUBT_ONE_COLUMN,   /* `header` could be a value in a file of one column */
    WEIR_DOUBT_TALL_HEADER,  /* the rows from `header` to `other` all look like a header */
    WEIR_DOUBT_OTHER_HEADER, /* `other` could be the true header, or that of a second table */
    WEIR_DOUBT_OTHER_ROWS,   /* the rows down to `other` are unlike all below it */
} weir_doubt;

/** Where the table is. Rows are given by their index in the sample, and the sample's `count` means
 *  no row. */
typedef struct weir_table_finding {
    size_t top;          /* the first row below `skip` */
    size_t header, data; /* the header ends above `data`; they are equal if there is none */
    size_t header_rows;  /* not counting a line of dashes below them */
    weir_doubt doubt;
    size_t other;
    bool is_other_apart; /* the table above is sound, and the other rows differ in width */
    bool is_clear;       /* more rows would not change the finding */

    /* What the records are like, for judging later rows. */
    uint64_t typed; /* a bit for each of the first columns that holds numbers, dates or the like */
    size_t records; /* in the sample */
    bool has_lone_rows;  /* it is usual for a record to have only its first cell filled */
    bool has_gaps;       /* it is usual for a record to follow a blank line */
    bool has_prose;      /* some first cells are sentences */
    uint32_t first_name; /* private */
} weir_table_finding;

WEIR_API weir_table_finding weir_table_sample_find(const weir_table_sample *sample,
                                                   const weir_table_place *place);

/** Fails with a message that says what is in doubt. */
WEIR_API weir_status weir_table_finding_refuse(weir_context *context, const char *file,
                                               const weir_table_sample *sample,
                                               const weir_table_finding *finding);

/** One way to settle a doubt. */
typedef struct weir_answer {
    weir_table_place place;
    char flags[80]; /* the change, except `place.last`, whose flag depends on the format */
    char reason[80];
} weir_answer;

enum { WEIR_MOST_ANSWERS = 5 };

/** Lists the answers to a finding's doubt, the likeliest first, and returns how many there are.
 *  They have not been tried. */
WEIR_API size_t weir_table_finding_answers(const weir_table_sample *sample,
                                           const weir_table_finding *finding,
                                           const weir_table_place *place,
                                           weir_answer answers[WEIR_MOST_ANSWERS]);

/** Whether a cell holds anything but words, and so could belong to a column that is `typed`. */
WEIR_API bool weir_cell_is_typed(const char *text, size_t size);

/** How many of a row's first cells the next two functions look at. */
enum { WEIR_JUDGED_CELLS = 64 };

/** Whether a row looks like the sum of the table's records. */
WEIR_API bool weir_row_is_total(const weir_table_finding *table, const weir_value *cells,
                                size_t count);

/** Whether a row is so unlike the records that, below a blank line, it could start notes or a
 *  second table. */
WEIR_API bool weir_row_is_foreign(const weir_table_finding *table, const weir_value *cells,
                                  size_t count);

#define WEIR_ROW_APART \
    "the row is set apart and unlike the records, so it may start notes or a second table"

/** What the last rows of a table are, if each has only its first cell filled. They are in doubt if
 *  one of them is a total. */
typedef enum weir_footer {
    WEIR_FOOTER_NONE, /* they are records */
    WEIR_FOOTER_IN_DOUBT,
    WEIR_FOOTER_NOTES,
} weir_footer;

/** Judges such rows by the first of them, whose cell has this text. `columns` is the table's
 *  width. */
WEIR_API weir_footer weir_footer_judge(const weir_table_finding *table, size_t columns,
                                       bool after_gap, const char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
