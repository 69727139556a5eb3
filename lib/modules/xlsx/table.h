/* Finds the table in a workbook: its sheet, its header and its columns. */
#ifndef WEIR_XLSX_TABLE_H
#define WEIR_XLSX_TABLE_H

#include "sheet.h"

#include <weir/finder.h>

typedef struct xlsx_table_options {
    const char *sheet; /* may be NULL */
    weir_table_place place;
    uint64_t max_expansion;
    weir_texts columns;
    bool skip_headers;
} xlsx_table_options;

/** It must not move while it is open. */
typedef struct xlsx_table {
    xlsx_workbook workbook;
    xlsx_sheet sheet;            /* stands at the first row of data */
    const weir_columns *columns; /* NULL if the sheet is empty */
    size_t first_column;
    weir_table_finding finding;
    uint64_t header_hash; /* of its last row, or 0 */
    uint64_t last_row;    /* that has been passed */
    bool has_gaps;        /* an empty row was met below the header */
} xlsx_table;

/** Takes a table that is zeroed or closed. The descriptor stays the caller's, and `name` must last
 *  as long as the run. xlsx_table_close() follows in any case. */
weir_status xlsx_table_open(weir_context *context, xlsx_table *table, const char *name,
                            int descriptor, const xlsx_table_options *options);
void xlsx_table_close(xlsx_table *table);

/** The same for rows of the same text in the same cells, and 0 for a row with anything but text. */
uint64_t xlsx_row_hash(const xlsx_sheet *sheet);

#endif
