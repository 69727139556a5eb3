#include "table.h"

#include "sample.h"
#include "sheet_choice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>

static weir_status pass_titles(weir_context *context, xlsx_table *table, size_t count)
{
    xlsx_sheet *sheet = &table->sheet;
    const char *file = table->workbook.archive.name;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK && sheet->count > 0; i++) {
        char room[WEIR_VALUE_ROOM];
        size_t size = 0;
        const char *text = weir_value_print(&sheet->cells[0].value, room, &size);
        status = weir_header_note_title(context, file, sheet->row, text, size);
        if (status == WEIR_OK)
            status = xlsx_sheet_next(context, sheet);
    }
    return status;
}

static weir_status read_header(weir_context *context, xlsx_table *table, size_t count)
{
    xlsx_sheet *sheet = &table->sheet;
    weir_name *names = calloc(count, sizeof *names + WEIR_VALUE_ROOM);
    weir_status status = names != NULL ? WEIR_OK : WEIR_NO_MEMORY;

    for (size_t i = 0; i < count && names != NULL; i++)
        names[i].text = "";
    for (size_t i = 0; i < sheet->count && status == WEIR_OK; i++) {
        const xlsx_cell *cell = &sheet->cells[i];
        size_t index = cell->column - table->first_column;
        const char *fault = index < count ? cell->fault : "changed while it was read";
        char letters[4];
        if (fault == NULL) {
            weir_name *name = &names[index];
            char *room = (char *)(names + count) + index * WEIR_VALUE_ROOM;
            name->text = weir_value_print(&cell->value, room, &name->size);
            fault = memchr(name->text, '\0', name->size) != NULL ? "holds a NUL" : NULL;
        }
        if (fault != NULL)
            status = weir_context_fail(context, "%s:%" PRIu64 ": the header's cell in column %s %s",
                                       table->workbook.archive.name, sheet->row,
                                       xlsx_column_letters(cell->column, letters), fault);
    }
    if (status == WEIR_OK)
        status = weir_header_columns(context, names, count, &table->columns);
    free(names);
    return status == WEIR_OK ? xlsx_sheet_next(context, sheet) : status;
}

/* The table spans the columns that its header and first rows use, wherever on the sheet they are.
 */
static weir_status find_columns(weir_context *context, xlsx_table *table,
                                const xlsx_sheet_entry *entry, uint64_t skip, bool may_guess)
{
    xlsx_sample top;
    size_t header = 0, last = 0;
    weir_status status = xlsx_sample_take(context, &table->sheet, &top);

    if (status == WEIR_OK && top.count > 0 && may_guess)
        status = xlsx_sample_find_header(context, table->workbook.archive.name, &top, &header);
    if (status != WEIR_OK || top.count == 0)
        return status;

    table->first_column = XLSX_MOST_COLUMNS;
    for (const xlsx_row_shape *row = &top.rows[header]; row < top.rows + top.count; row++) {
        table->first_column = row->first < table->first_column ? row->first : table->first_column;
        last = row->last > last ? row->last : last;
    }
    status = xlsx_sheet_open(context, &table->sheet, &table->workbook, entry, skip);
    if (status == WEIR_OK)
        status = pass_titles(context, table, header);
    return status == WEIR_OK ? read_header(context, table, last + 1 - table->first_column) : status;
}

weir_status xlsx_table_open(weir_context *context, xlsx_table *table, const char *name,
                            int descriptor, const xlsx_table_options *options)
{
    xlsx_workbook *workbook = &table->workbook;
    const xlsx_sheet_entry *entry = NULL;
    uint64_t skip = options->header_row > 0 ? options->header_row - 1 : options->skip;

    workbook->archive = (xlsx_archive){.name = name, .max_expansion = options->max_expansion};
    weir_status status = xlsx_archive_open(context, &workbook->archive, descriptor);
    if (status == WEIR_OK)
        status = xlsx_workbook_open(context, workbook);
    if (status == WEIR_OK)
        status = xlsx_choose_sheet(context, workbook, options->sheet, &entry);
    if (status == WEIR_OK && entry != NULL)
        status = xlsx_sheet_open(context, &table->sheet, &table->workbook, entry, skip);
    if (status == WEIR_OK && options->columns.count > 0)
        return weir_header_given(context, options->columns, &table->columns);
    if (status == WEIR_OK && entry != NULL)
        status = find_columns(context, table, entry, skip, options->header_row == 0);
    if (status == WEIR_OK && table->columns == NULL)
        weir_context_note(context, "%s: has no header and no records", name);
    return status;
}

void xlsx_table_close(xlsx_table *table)
{
    xlsx_sheet_close(&table->sheet);
    xlsx_workbook_close(&table->workbook);
    *table = (xlsx_table){0};
}
