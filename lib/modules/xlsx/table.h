/* Finds the table in a workbook: its sheet, its header and its columns. */
#ifndef WEIR_XLSX_TABLE_H
#define WEIR_XLSX_TABLE_H

#include "body.h"

/** It must not move while it is open. */
typedef struct xlsx_table {
    xlsx_workbook workbook;
    xlsx_sheet sheet;            /* stands at the first row of data */
    const weir_columns *columns; /* NULL if the sheet is empty */
    const xlsx_sheet_entry *entry;
    xlsx_body body;
    bool has_gaps;  /* an empty row was met below the header */
    bool has_fault; /* and has had its advice */
} xlsx_table;

/** Takes a table that is zeroed or closed. The descriptor stays the caller's, and `name` must last
 *  as long as the run. xlsx_table_close() follows in any case. */
weir_status xlsx_table_open(weir_context *context, xlsx_table *table, const char *name,
                            int descriptor, const xlsx_table_options *options);
void xlsx_table_close(xlsx_table *table);

#endif
