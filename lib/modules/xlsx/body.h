/* Judges the rows below a header, for the load and for the trials of its advice alike. */
#ifndef WEIR_XLSX_BODY_H
#define WEIR_XLSX_BODY_H

#include "sheet.h"

#include <weir/finder.h>

typedef struct xlsx_table_options {
    const char *sheet; /* may be NULL */
    weir_table_place place;
    uint64_t max_expansion;
    weir_texts columns;
    bool skip_headers;
} xlsx_table_options;

enum { XLSX_LONGEST_FOOTER = 64 };

typedef struct xlsx_body {
    weir_table_finding finding;
    size_t first_column, width;
    uint64_t header_hash; /* of its last row, or 0 */

    uint64_t last_row; /* that has been passed */
    bool has_rows;
    uint64_t title_row; /* the first below an empty row, while all since have one cell; or 0 */
    /* The last rows so far, if they could be notes. */
    weir_footer footer;
    uint64_t footer_row;
    size_t footer_size;
} xlsx_body;

typedef enum xlsx_verdict {
    XLSX_RECORD,
    XLSX_DROPPED,
    /* The faults. */
    XLSX_HEADER_AGAIN,
    XLSX_APART, /* it follows an empty row, and is unlike the records */
    XLSX_NOTE,  /* known only at the end, from `footer` */
} xlsx_verdict;

typedef struct xlsx_fault {
    xlsx_verdict verdict;
    uint64_t row, title_row; /* the first of any titles above it, or else the row itself */
} xlsx_fault;

/** Sets the columns from the finding: those that the header and the first rows use. */
void xlsx_body_measure(xlsx_body *body, const weir_table_sample *top, uint64_t last_row);

/** The row at which the sheet stands is one of the header. */
void xlsx_body_pass_header(xlsx_body *body, const xlsx_sheet *sheet);

/** Judges the row at which the sheet stands. */
xlsx_fault xlsx_body_pass_row(xlsx_body *body, const xlsx_sheet *sheet,
                              const xlsx_table_options *options);

static inline bool xlsx_body_has_ended(const xlsx_sheet *sheet, const weir_table_place *place)
{
    return sheet->count == 0 || (place->last > 0 && sheet->row > place->last);
}

#endif
