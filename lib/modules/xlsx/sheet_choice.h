/* Which sheet of a workbook is to be read. */
#ifndef WEIR_XLSX_SHEET_CHOICE_H
#define WEIR_XLSX_SHEET_CHOICE_H

#include "workbook.h"

/** `wanted` is a name, a number from 1, or NULL for the only visible sheet with a table, else with
 *  anything. `*found` stays NULL if all are empty. */
weir_status xlsx_choose_sheet(weir_context *context, xlsx_workbook *workbook, const char *wanted,
                              const xlsx_sheet_entry **found);

#endif
