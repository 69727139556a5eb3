#include "table.h"

#include "remedies.h"
#include "sample.h"
#include "sheet_choice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>

static weir_status pass_row(weir_context *context, xlsx_table *table)
{
    table->body.last_row = table->sheet.row;
    return xlsx_sheet_next(context, &table->sheet);
}

static weir_status pass_titles(weir_context *context, xlsx_table *table, size_t count)
{
    xlsx_sheet *sheet = &table->sheet;
    const char *file = table->workbook.archive.name;
    weir_status status = WEIR_OK;

    for (size_t i = 0; i < count && status == WEIR_OK && sheet->count > 0; i++) {
        char room[WEIR_VALUE_ROOM];
        size_t size = 0;
        const char *text = weir_value_print(&sheet->cells[0].value, room, &size);
        status = weir_header_note_title(context, file, sheet->row, i, count, text, size);
        if (status == WEIR_OK)
            status = pass_row(context, table);
    }
    return status;
}

/* Sets the sizes of the names, and adds their text to `text`. */
static weir_status read_header_row(weir_context *context, xlsx_table *table, weir_name *names,
                                   size_t count, weir_buffer *text)
{
    xlsx_sheet *sheet = &table->sheet;

    for (const xlsx_cell *cell = sheet->cells; cell < sheet->cells + sheet->count; cell++) {
        size_t index = cell->column - table->body.first_column;
        const char *fault = index < count ? cell->fault : "changed while it was read";
        char room[WEIR_VALUE_ROOM], letters[4];
        if (fault == NULL) {
            const char *name = weir_value_print(&cell->value, room, &names[index].size);
            weir_buffer_append(text, name, names[index].size);
            fault = memchr(name, '\0', names[index].size) != NULL ? "holds a NUL" : NULL;
        }
        if (fault != NULL)
            return weir_context_fail(context, "%s:%" PRIu64 ": the header's cell in column %s %s",
                                     table->workbook.archive.name, sheet->row,
                                     xlsx_column_letters(cell->column, letters), fault);
    }
    xlsx_body_pass_header(&table->body, sheet);
    return text->failed ? WEIR_NO_MEMORY : pass_row(context, table);
}

static weir_status read_header(weir_context *context, xlsx_table *table, size_t rows, size_t count)
{
    weir_name *names = calloc(rows * count + 1, sizeof *names);
    weir_status status = names != NULL ? WEIR_OK : WEIR_NO_MEMORY;
    weir_buffer text = {0};

    for (size_t i = 0; i < rows && status == WEIR_OK; i++)
        status = read_header_row(context, table, names + i * count, count, &text);
    for (size_t i = 0, at = 0; i < rows * count && status == WEIR_OK; at += names[i++].size)
        names[i].text = names[i].size > 0 ? text.data + at : "";
    if (status == WEIR_OK)
        status = weir_header_stacked(context, names, rows, count, &table->columns);
    weir_buffer_free(&text);
    free(names);
    return status;
}

static weir_status find_columns(weir_context *context, xlsx_table *table,
                                const xlsx_table_options *options, weir_table_sample *top)
{
    const weir_table_place *place = &options->place;
    const weir_table_finding *found = &table->body.finding;
    weir_status status = xlsx_sample_find(context, &table->sheet, place, top, &table->body.finding);

    if (status != WEIR_OK || found->header == top->count)
        return status;
    if (found->doubt != WEIR_DOUBT_NONE)
        return xlsx_refuse_doubt(context, table, options, top);
    xlsx_body_measure(&table->body, top, place->last);
    status = xlsx_sheet_open(context, &table->sheet, &table->workbook, table->entry, place->skip);
    if (status == WEIR_OK)
        status = pass_titles(context, table, found->header);
    if (status == WEIR_OK)
        status = read_header(context, table, found->header_rows, table->body.width);
    if (status == WEIR_OK && found->data > found->header + found->header_rows)
        status = pass_row(context, table);
    if (status != WEIR_OK)
        return status;

    weir_table_info info = {
        .format = "xlsx",
        .delimiter = "",
        .header_line = found->header_rows > 0 ? top->rows[found->header].line : 0,
        .data_line = (table->body.last_row > 0 ? table->body.last_row : place->skip) + 1};
    return weir_table_info_publish(context, table->workbook.archive.name, &info);
}

weir_status xlsx_table_open(weir_context *context, xlsx_table *table, const char *name,
                            int descriptor, const xlsx_table_options *options)
{
    xlsx_workbook *workbook = &table->workbook;
    const xlsx_sheet_entry *entry = NULL;
    weir_table_sample top = {0};

    workbook->archive = (xlsx_archive){.name = name, .max_expansion = options->max_expansion};
    weir_status status = xlsx_archive_open(context, &workbook->archive, descriptor);
    if (status == WEIR_OK)
        status = xlsx_workbook_open(context, workbook);
    if (status == WEIR_OK)
        status = xlsx_choose_sheet(context, workbook, options->sheet, &entry);
    if (status == WEIR_OK && entry != NULL)
        status =
            xlsx_sheet_open(context, &table->sheet, &table->workbook, entry, options->place.skip);
    table->entry = entry;
    table->body.width = options->columns.count;
    if (status == WEIR_OK && options->columns.count > 0)
        return weir_header_given(context, options->columns, &table->columns);
    if (status == WEIR_OK && entry != NULL)
        status = find_columns(context, table, options, &top);
    weir_table_sample_free(&top);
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
