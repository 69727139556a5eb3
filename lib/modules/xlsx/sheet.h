/* A sheet, a row at a time. */
#ifndef WEIR_XLSX_SHEET_H
#define WEIR_XLSX_SHEET_H

#include "workbook.h"

typedef struct xlsx_cell {
    size_t column;    /* from 0 */
    weir_value value; /* never null, unless there is a fault */
    const char *fault;
    size_t offset; /* private */
} xlsx_cell;

/** It must not move while it is open. */
typedef struct xlsx_sheet {
    /* The row that was read last: its filled cells from left to right, or none after the last. */
    uint64_t row;
    xlsx_cell *cells;
    size_t count;

    xlsx_workbook *workbook;
    xlsx_part part;
    xlsx_runs runs;
    weir_buffer cell_list, bytes, stored;
    size_t next_column, style;
    char kind;
    bool in_row, has_formula, has_value, is_inline;
    weir_status status;
} xlsx_sheet;

/** Reads the first row after row `skip` that has anything in it. `sheet` may be zeroed, closed or
 *  open. xlsx_sheet_close() follows in any case. */
weir_status xlsx_sheet_open(weir_context *context, xlsx_sheet *sheet, xlsx_workbook *workbook,
                            const xlsx_sheet_entry *entry, uint64_t skip);

/** Reads the next row that has anything in it. */
weir_status xlsx_sheet_next(weir_context *context, xlsx_sheet *sheet);

void xlsx_sheet_close(xlsx_sheet *sheet);

/** A column's letters, such as "AB", somewhere in `room`. */
const char *xlsx_column_letters(size_t column, char room[static 4]);

#endif
