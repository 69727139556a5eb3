/* What the finder knows of a sample's rows, and of how a row compares with those below it. */
#ifndef WEIR_FILES_FINDER_SAMPLE_H
#define WEIR_FILES_FINDER_SAMPLE_H

#include "cell.h"

#include <weir/finder.h>

/** A row's `marks`. */
enum {
    WEIR__ROW_COMMENT = 1, /* it starts with #, // or % */
    WEIR__ROW_REMARK = 2,  /* and no word follows that at once, as in a name or a value */
    WEIR__ROW_UNRULED = 4, /* a cell has something other than dashes */
    WEIR__ROW_DASHES = 8,  /* a cell has three or more */
    WEIR__ROW_COLON = 16,  /* the first cell ends with one, as a label does */
    WEIR__ROW_WORDY = 32,  /* a cell has more words than a column's name usually has */
    WEIR__ROW_UNITS = 64,  /* a cell is in brackets */
    WEIR__ROW_PROSE = 128, /* the first cell is a sentence */
};

/** The rows of a sample that the options leave to be looked at. */
typedef struct weir__rows {
    const weir_table_sample *sample;
    const weir_sampled_row *first, *end;
    size_t left; /* the table's first column */
} weir__rows;

static inline const weir__cell *weir__row_cells(const weir__rows *rows, const weir_sampled_row *row)
{
    return (const weir__cell *)rows->sample->cells.data + row->start;
}

static inline bool weir__row_starts_with_words(const weir__rows *rows, const weir_sampled_row *row)
{
    return row->kept > 0 && weir__row_cells(rows, row)->kind == WEIR__CELL_WORDS;
}

static inline bool weir__row_is_rule(const weir_sampled_row *row)
{
    return (row->marks & (WEIR__ROW_UNRULED | WEIR__ROW_DASHES)) == WEIR__ROW_DASHES;
}

/** Whether its delimiters could be the punctuation of a sentence. */
static inline bool weir__row_is_prose(const weir_sampled_row *row)
{
    return row->fields > 1 && row->filled > 1 && row->tight + 1 < row->filled;
}

static inline bool weir__row_is_sentence(const weir_sampled_row *row)
{
    return weir__row_is_prose(row) &&
           ((row->marks & WEIR__ROW_WORDY) || row->word_count > row->filled + 1);
}

/** Rows only count by majority, so that a bad one changes nothing. */
static inline bool weir__is_most(size_t part, size_t all)
{
    return part > 0 && 2 * part >= all;
}

/** Whether two rows have as many fields, but for a delimiter at the end of one. */
bool weir__rows_agree(const weir_sampled_row *a, const weir_sampled_row *b);

/** A row against the next few below it. */
typedef struct weir__header_evidence {
    size_t rows;     /* that were compared */
    size_t agreeing; /* and are as wide */
    size_t wider;
    /* Of its cells, those that: */
    size_t unlike;    /* are not of the kind that their column holds, as a name above numbers */
    size_t unique;    /* and of those, are the only such cell */
    size_t units;     /* or are units or types */
    size_t alike;     /* are of that kind */
    size_t recurring; /* are words that their column has again and again */
    bool first_unlike, first_alike;
    bool varied;    /* the unlike cells are not all the same, as "absent" in each column is */
    uint64_t typed; /* as in weir_table_finding */
} weir__header_evidence;

/** `below` is where the comparison starts. */
weir__header_evidence weir__compare(const weir__rows *rows, const weir_sampled_row *row,
                                    const weir_sampled_row *below);

static inline bool weir__is_header(const weir__header_evidence *evidence)
{
    return evidence->unlike > 0 && evidence->alike == 0;
}

/** Whether the row is no more a header than those below it are. */
bool weir__is_record(const weir__rows *rows, const weir_sampled_row *row);

#endif
