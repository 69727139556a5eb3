#include "sheet_choice.h"

#include "sample.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NOTES = 20 }; /* a single column with more rows is a table */

/* Ends the message that the context has with a list of the sheets. */
static weir_status list_sheets(weir_context *context, const xlsx_workbook *workbook)
{
    const xlsx_sheet_entry *sheets = (const xlsx_sheet_entry *)workbook->sheets.data;
    weir_error *error = weir_context_error(context);
    weir_buffer list = {0};

    for (size_t i = 0; i < workbook->sheets.size / sizeof *sheets; i++) {
        weir_buffer_printf(&list, "%s%zu ", i > 0 ? ", " : "", i + 1);
        weir_text_quote(sheets[i].name, strlen(sheets[i].name), &list);
    }

    weir_status status =
        list.failed ? weir_error_no_memory(error)
                    : weir_error_set(error, WEIR_FAILED, "%s %s", error->message, list.data);
    weir_buffer_free(&list);
    return status;
}

/* A name comes before a number, since sheets are often named for years. */
static weir_status find_named_sheet(weir_context *context, const xlsx_workbook *workbook,
                                    const char *wanted, const xlsx_sheet_entry **found)
{
    const xlsx_sheet_entry *sheets = (const xlsx_sheet_entry *)workbook->sheets.data;
    size_t count = workbook->sheets.size / sizeof *sheets;
    char *end = NULL;
    size_t index = strtoul(wanted, &end, 10) - 1;

    if (*end != '\0')
        index = count;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(sheets[i].name, wanted) == 0)
            index = i;
    if (index < count && sheets[index].path != NULL) {
        *found = &sheets[index];
        return WEIR_OK;
    }
    weir_context_fail(context, "%s: has no sheet of cells \"%s\"; its sheets are",
                      workbook->archive.name, wanted);
    return list_sheets(context, workbook);
}

typedef enum content { NOTHING, NOTES, TABLE } content;

static weir_status look_into(weir_context *context, xlsx_workbook *workbook,
                             const xlsx_sheet_entry *entry, content *found)
{
    xlsx_sheet sheet = {0};
    weir_table_sample top = {0};
    weir_status status = xlsx_sheet_open(context, &sheet, workbook, entry, 0);

    if (status == WEIR_OK)
        status = xlsx_sample_take(context, &sheet, LONGEST_NOTES + 1, &top);
    xlsx_sheet_close(&sheet);
    *found = top.count > 0 ? NOTES : NOTHING;
    for (size_t i = 0; i < top.count; i++)
        if (top.rows[i].filled > 1 || i == LONGEST_NOTES)
            *found = TABLE;
    weir_table_sample_free(&top);
    return status;
}

static weir_status find_only_sheet(weir_context *context, xlsx_workbook *workbook,
                                   const xlsx_sheet_entry **found)
{
    const xlsx_sheet_entry *sheets = (const xlsx_sheet_entry *)workbook->sheets.data;
    size_t count = workbook->sheets.size / sizeof *sheets, seen[TABLE + 1] = {0};
    content best = NOTHING, here;

    for (size_t i = 0; i < count && seen[TABLE] < 2; i++) {
        if (sheets[i].hidden || sheets[i].path == NULL)
            continue;
        weir_status status = look_into(context, workbook, &sheets[i], &here);
        if (status != WEIR_OK)
            return status;
        seen[here]++;
        if (here > best) {
            best = here;
            *found = &sheets[i];
        }
    }
    if (best == TABLE && seen[TABLE] == 1 && seen[NOTES] > 0)
        weir_context_note(context,
                          "%s: read sheet %td, the only one with a table; `sheet` picks another",
                          workbook->archive.name, *found - sheets + 1);
    if (best == NOTHING || seen[best] == 1)
        return WEIR_OK;
    weir_context_fail(context, "%s: has several sheets; set `sheet` to one of",
                      workbook->archive.name);
    return list_sheets(context, workbook);
}

weir_status xlsx_choose_sheet(weir_context *context, xlsx_workbook *workbook, const char *wanted,
                              const xlsx_sheet_entry **found)
{
    return wanted != NULL ? find_named_sheet(context, workbook, wanted, found)
                          : find_only_sheet(context, workbook, found);
}
