/* What a workbook's sheets have in common: their list, number formats and shared strings. */
#ifndef WEIR_XLSX_WORKBOOK_H
#define WEIR_XLSX_WORKBOOK_H

#include "cell.h"
#include "part.h"
#include "shared_strings.h"

typedef struct xlsx_sheet_entry {
    char *name, *id;
    char *path; /* NULL for a chart, or anything else that has no cells */
    bool hidden;
} xlsx_sheet_entry;

/** It must not move while it is open. */
typedef struct xlsx_workbook {
    xlsx_archive archive;
    weir_buffer sheets; /* of xlsx_sheet_entry */
    bool from_1904;
    weir_buffer formats; /* an xlsx_format for each cell style */
    xlsx_strings strings;
} xlsx_workbook;

/** Takes a zeroed workbook whose archive is open. xlsx_workbook_close() follows in any case. */
weir_status xlsx_workbook_open(weir_context *context, xlsx_workbook *workbook);
void xlsx_workbook_close(xlsx_workbook *workbook);

xlsx_format xlsx_workbook_format(const xlsx_workbook *workbook, size_t style);

#endif
