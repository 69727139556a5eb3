#include "sheet.h"

#include <stdlib.h>
#include <string.h>
#include <weir/input.h>

/* What a cell's `t` attribute says that it holds. */
enum { NUMBER, SHARED_TEXT, OWN_TEXT, BOOLEAN, ISO_DATE };

enum { LETTERS = 26 };

const char *xlsx_column_letters(size_t column, char room[static 4])
{
    char *start = room + 3;

    *start = '\0';
    for (column++; column > 0 && start > room; column = (column - 1) / LETTERS)
        *--start = (char)('A' + (column - 1) % LETTERS);
    return start;
}

static void start_row(xlsx_sheet *sheet, const char **attributes)
{
    const char *number = xlsx_attribute(attributes, "r");

    sheet->row = number[0] != '\0' ? strtoull(number, NULL, 10) : sheet->row + 1;
    sheet->next_column = 0;
    sheet->in_row = true;
}

/* An error, such as #N/A, is taken as the text that the cell shows. */
static char kind_of(const char *type)
{
    if (type[0] == '\0' || type[0] == 'n')
        return NUMBER;
    if (type[0] == 's' && type[1] == '\0')
        return SHARED_TEXT;
    if (type[0] == 'b')
        return BOOLEAN;
    return type[0] == 'd' ? ISO_DATE : OWN_TEXT;
}

static void start_cell(xlsx_sheet *sheet, const char **attributes)
{
    size_t column = 0;

    for (const char *at = xlsx_attribute(attributes, "r");
         *at >= 'A' && *at <= 'Z' && column <= XLSX_MOST_COLUMNS; at++)
        column = column * LETTERS + (size_t)(*at - 'A' + 1);
    if (column == 0)
        column = sheet->next_column + 1;
    if (column <= sheet->next_column || column > XLSX_MOST_COLUMNS)
        xlsx_part_refuse(&sheet->part, "is damaged: a cell is out of place");

    sheet->next_column = column;
    sheet->style = strtoul(xlsx_attribute(attributes, "s"), NULL, 10);
    sheet->kind = kind_of(xlsx_attribute(attributes, "t"));
    sheet->has_formula = sheet->has_value = sheet->is_inline = false;
    sheet->stored.size = 0;
}

static void on_start(void *arg, const char *element, const char **attributes)
{
    xlsx_sheet *sheet = arg;

    if (!sheet->in_row) {
        if (strcmp(element, "row") == 0)
            start_row(sheet, attributes);
        return;
    }
    xlsx_runs_start(&sheet->runs, &sheet->part, element, &sheet->stored);
    /* Some programs also give an inline string as a value, before it or after. */
    if (strcmp(element, "is") == 0) {
        sheet->is_inline = true;
        sheet->stored.size = sheet->runs.start = 0;
    }
    switch (element[1] == '\0' ? element[0] : 0) {
    case 'c':
        start_cell(sheet, attributes);
        break;
    case 'v':
        sheet->has_value = true;
        sheet->part.text = sheet->is_inline ? NULL : &sheet->stored;
        break;
    case 'f':
        sheet->has_formula = true;
        break;
    }
}

static const char *read_shared_text(xlsx_sheet *sheet, weir_value *value)
{
    weir_value index;
    weir_name string = {0};

    if (weir_value_read_plain_number(sheet->stored.data, sheet->stored.size, &index) &&
        index.type == WEIR_INTEGER && index.integer >= 0)
        sheet->status = xlsx_strings_find(sheet->part.context, &sheet->workbook->strings,
                                          (size_t)index.integer, &string);
    *value = weir_value_text(string.text, string.size);
    return string.text != NULL ? NULL : "refers to a string that the workbook does not have";
}

static const char *read_value(xlsx_sheet *sheet, char room[XLSX_NUMBER_ROOM], weir_value *value)
{
    const char *text = sheet->stored.data;
    size_t size = sheet->stored.size;
    xlsx_format format = xlsx_workbook_format(sheet->workbook, sheet->style);

    if (size == 0)
        return sheet->has_formula && !(sheet->kind == OWN_TEXT && sheet->has_value)
                   ? "has a formula but no result; open the workbook in a spreadsheet and save it"
                   : NULL;
    switch (sheet->kind) {
    case NUMBER:
        return xlsx_read_number(text, size, format, sheet->workbook->from_1904, room, value);
    case SHARED_TEXT:
        return read_shared_text(sheet, value);
    case BOOLEAN:
        *value = weir_value_boolean(text[0] == '1' || text[0] == 't');
        return NULL;
    default:
        if (sheet->kind != ISO_DATE || !weir_value_read_iso_time(text, size, value))
            *value = weir_value_text(text, size);
        return NULL;
    }
}

static void end_cell(xlsx_sheet *sheet)
{
    char room[XLSX_NUMBER_ROOM];
    xlsx_cell cell = {.column = sheet->next_column - 1, .offset = sheet->bytes.size};

    cell.fault = read_value(sheet, room, &cell.value);
    if (cell.fault != NULL)
        cell.value = (weir_value){0};
    else if (cell.value.type == WEIR_NULL || (cell.value.type == WEIR_TEXT && cell.value.size == 0))
        return;
    if (cell.value.type == WEIR_TEXT)
        cell.value.flags |= WEIR_CONVERTED; /* "123" is text here, and not a number */
    if (weir_value_has_bytes(&cell.value))
        weir_buffer_append(&sheet->bytes, cell.value.text, cell.value.size);
    weir_buffer_append(&sheet->cell_list, &cell, sizeof cell);

    weir_context *context = sheet->part.context;
    if (sheet->bytes.size > weir_context_settings(context)->max_record)
        sheet->status = weir_input_too_long(context, sheet->workbook->archive.name, sheet->row);
}

static void on_end(void *arg, const char *element)
{
    xlsx_sheet *sheet = arg;

    if (!sheet->in_row)
        return;
    xlsx_runs_end(&sheet->runs, element, &sheet->stored);
    if (strcmp(element, "c") == 0)
        end_cell(sheet);
    sheet->in_row = strcmp(element, "row") != 0;
    if (sheet->status != WEIR_OK || (!sheet->in_row && sheet->cell_list.size > 0))
        xlsx_part_pause(&sheet->part);
}

weir_status xlsx_sheet_open(weir_context *context, xlsx_sheet *sheet, xlsx_workbook *workbook,
                            const xlsx_sheet_entry *entry, uint64_t skip)
{
    xlsx_sheet_close(sheet);
    sheet->workbook = workbook;

    weir_status status = xlsx_part_open(context, &sheet->part, &workbook->archive, entry->path,
                                        (xlsx_handler){on_start, on_end, sheet});
    while (status == WEIR_OK && (status = xlsx_sheet_next(context, sheet)) == WEIR_OK &&
           sheet->count > 0 && sheet->row <= skip)
        continue;
    return status;
}

weir_status xlsx_sheet_next(weir_context *context, xlsx_sheet *sheet)
{
    sheet->cell_list.size = sheet->bytes.size = sheet->count = 0;

    weir_status status = xlsx_part_read(context, &sheet->part);
    if (status != WEIR_OK || sheet->status != WEIR_OK)
        return status != WEIR_OK ? status : sheet->status;
    if (sheet->cell_list.failed || sheet->bytes.failed || sheet->stored.failed)
        return WEIR_NO_MEMORY;

    sheet->cells = (xlsx_cell *)sheet->cell_list.data;
    sheet->count = sheet->cell_list.size / sizeof *sheet->cells;
    for (size_t i = 0; i < sheet->count; i++)
        if (weir_value_has_bytes(&sheet->cells[i].value))
            sheet->cells[i].value.text = sheet->bytes.data + sheet->cells[i].offset;
    return WEIR_OK;
}

void xlsx_sheet_close(xlsx_sheet *sheet)
{
    xlsx_part_close(&sheet->part);
    weir_buffer_free(&sheet->cell_list);
    weir_buffer_free(&sheet->bytes);
    weir_buffer_free(&sheet->stored);
    *sheet = (xlsx_sheet){0};
}
