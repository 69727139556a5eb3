/* What a workbook's sheets have in common: their list, number formats and shared strings. */
#ifndef WEIR_XLSX_WORKBOOK_H
#define WEIR_XLSX_WORKBOOK_H

#include "cell.h"
#include "part.h"
#include "store.h"

typedef struct xlsx_sheet_entry {
    char *name, *id;
    char *path; /* NULL for a chart, or anything else that has no cells */
    bool hidden;
} xlsx_sheet_entry;

/** Takes the text of a shared or inline string from its runs, less the guides to pronunciation. */
typedef struct xlsx_runs {
    bool in_guide;
    size_t start;
} xlsx_runs;

void xlsx_runs_start(xlsx_runs *runs, xlsx_part *part, const char *element, weir_buffer *text);
void xlsx_runs_end(xlsx_runs *runs, const char *element, weir_buffer *text);

/** It must not move while it is open. */
typedef struct xlsx_workbook {
    xlsx_archive archive;
    weir_buffer sheets; /* of xlsx_sheet_entry */
    bool from_1904;
    weir_buffer formats; /* an xlsx_format for each cell style */

    /* Shared strings are read only as far as cells refer to them. */
    xlsx_part strings_part;
    xlsx_runs runs;
    weir_buffer string, found;
    xlsx_store strings, string_ends;
    size_t strings_wanted;
    weir_status strings_status;
} xlsx_workbook;

/** Takes a zeroed workbook whose archive is open. xlsx_workbook_close() follows in any case. */
weir_status xlsx_workbook_open(weir_context *context, xlsx_workbook *workbook);
void xlsx_workbook_close(xlsx_workbook *workbook);

xlsx_format xlsx_workbook_format(const xlsx_workbook *workbook, size_t style);

/** Finds a shared string, whose bytes last until the next call. `text` is NULL if there is none. */
weir_status xlsx_workbook_string(weir_context *context, xlsx_workbook *workbook, size_t index,
                                 weir_name *string);

#endif
