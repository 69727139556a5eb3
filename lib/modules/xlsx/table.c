#include "table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>

enum { SAMPLE_ROWS = 100, LONGEST_NOTES = 20 };

typedef struct row_shape {
    uint64_t row;
    size_t filled, texts, first, last;
} row_shape;

typedef struct sample {
    row_shape rows[SAMPLE_ROWS];
    size_t count;
} sample;

/* Leaves the sheet at its first row after `row` that has anything in it. */
static weir_status start_after(weir_context *context, xlsx_table *table,
                               const xlsx_sheet_entry *entry, uint64_t row)
{
    xlsx_sheet *sheet = &table->sheet;

    xlsx_sheet_close(sheet);
    weir_status status = xlsx_sheet_open(context, sheet, &table->workbook, entry);
    while (status == WEIR_OK && (status = xlsx_sheet_next(context, sheet)) == WEIR_OK &&
           sheet->count > 0 && sheet->row <= row)
        continue;
    return status;
}

static weir_status take_sample(weir_context *context, xlsx_sheet *sheet, sample *top)
{
    weir_status status = WEIR_OK;

    for (top->count = 0; status == WEIR_OK && sheet->count > 0 && top->count < SAMPLE_ROWS;) {
        row_shape *shape = &top->rows[top->count++];
        *shape = (row_shape){.row = sheet->row,
                             .filled = sheet->count,
                             .first = sheet->cells[0].column,
                             .last = sheet->cells[sheet->count - 1].column};
        for (size_t i = 0; i < sheet->count; i++)
            shape->texts += sheet->cells[i].value.type == WEIR_TEXT;
        status = xlsx_sheet_next(context, sheet);
    }
    return status;
}

/* The sheet. */

static void list_sheets(const xlsx_workbook *workbook, weir_buffer *out)
{
    const xlsx_sheet_entry *sheets = (const xlsx_sheet_entry *)workbook->sheets.data;

    for (size_t i = 0; i < workbook->sheets.size / sizeof *sheets; i++) {
        weir_buffer_printf(out, "%s%zu ", i > 0 ? ", " : "", i + 1);
        weir_text_quote(sheets[i].name, strlen(sheets[i].name), out);
    }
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

    weir_buffer list = {0};
    list_sheets(workbook, &list);
    weir_status status =
        list.failed
            ? WEIR_NO_MEMORY
            : weir_context_fail(context, "%s: has no sheet of cells \"%s\"; its sheets are %.*s",
                                workbook->archive.name, wanted, (int)list.size, list.data);
    weir_buffer_free(&list);
    return status;
}

typedef enum content { NOTHING, NOTES, TABLE } content;

static content content_of(const sample *top)
{
    for (size_t i = 0; i < top->count; i++)
        if (top->rows[i].filled > 1 || i == LONGEST_NOTES)
            return TABLE;
    return top->count > 0 ? NOTES : NOTHING;
}

/* The only visible sheet with a table, else with anything. `*found` stays NULL if there is none. */
static weir_status find_only_sheet(weir_context *context, xlsx_table *table,
                                   const xlsx_sheet_entry **found)
{
    const xlsx_sheet_entry *sheets = (const xlsx_sheet_entry *)table->workbook.sheets.data;
    size_t count = table->workbook.sheets.size / sizeof *sheets, seen[TABLE + 1] = {0};
    content best = NOTHING;

    for (size_t i = 0; i < count && seen[TABLE] < 2; i++) {
        sample top;
        if (sheets[i].hidden || sheets[i].path == NULL)
            continue;
        weir_status status = start_after(context, table, &sheets[i], 0);
        if (status != WEIR_OK || (status = take_sample(context, &table->sheet, &top)) != WEIR_OK)
            return status;
        content here = content_of(&top);
        seen[here]++;
        if (here > best) {
            best = here;
            *found = &sheets[i];
        }
    }
    if (best == TABLE && seen[TABLE] == 1 && seen[NOTES] > 0)
        weir_context_note(context,
                          "%s: read sheet %td, the only one with a table; `sheet` picks another",
                          table->workbook.archive.name, *found - sheets + 1);
    if (best == NOTHING || seen[best] == 1)
        return WEIR_OK;

    weir_buffer list = {0};
    list_sheets(&table->workbook, &list);
    weir_status status =
        list.failed
            ? WEIR_NO_MEMORY
            : weir_context_fail(context, "%s: has several sheets; set `sheet` to one of %.*s",
                                table->workbook.archive.name, (int)list.size, list.data);
    weir_buffer_free(&list);
    return status;
}

/* The header. */

/* The first row with several cells, if those above it are titles. They look just like the top of a
 * table of one column with a remark beside a value, so the rows below decide. Sets `*doubt` if the
 * last title could as well be a header that lacks names, above a first record. */
static size_t find_header(const sample *top, bool *doubt)
{
    size_t titles = 0, wide = 0;

    while (titles < top->count && top->rows[titles].filled == 1)
        titles++;
    if (titles == 0 || titles == top->count)
        return 0;

    const row_shape *header = &top->rows[titles], *above = header - 1;
    size_t below = top->count - titles - 1;
    for (size_t i = titles + 1; i < top->count; i++)
        wide += top->rows[i].filled > 1;
    if (above->row + 1 < header->row)
        return titles;
    if (header->filled == 2 && above->first == header->last)
        return titles - 1; /* its first column has no name */
    if (2 * wide < below)
        return 0;
    *doubt = header->texts == 0 || (above->first > header->first && header->texts < header->filled);
    return titles;
}

/* A row that looks more like the header than the one found, which may be a title of two cells or
 * labels over groups of columns: it is fuller, and all text where the rows below are not. */
static const row_shape *find_rival(const sample *top, size_t header)
{
    const row_shape *rows = top->rows, *rival = NULL;
    size_t typed = 0, below = 0;

    for (size_t i = header + 1; i < top->count; i++) {
        if (rival == NULL && (rows[i].texts < rows[i].filled || i > WEIR_MOST_TITLES) &&
            rows[i].filled > rows[header].filled)
            return NULL;
        below += rival != NULL;
        typed += rival != NULL && rows[i].texts < rows[i].filled;
        if (rival == NULL && rows[i].filled > rows[header].filled)
            rival = &rows[i];
    }
    return rival != NULL && (2 * typed > below || rival->filled > 2 * rows[header].filled) ? rival
                                                                                           : NULL;
}

static weir_status choose_header(weir_context *context, const char *file, const sample *top,
                                 size_t *header)
{
    bool doubt = false;

    *header = find_header(top, &doubt);

    const row_shape *found = &top->rows[*header];
    const row_shape *first = *header > WEIR_MOST_TITLES ? top->rows : found - doubt;
    const row_shape *second = first != found ? found : find_rival(top, *header);
    if (second == NULL)
        return WEIR_OK;
    return weir_context_fail(context,
                             "%s:%" PRIu64 ": the header could be this row, or row %" PRIu64
                             ", which has more cells; set `header_row` to the right one",
                             file, first->row, second->row);
}

static weir_status pass_titles(weir_context *context, xlsx_table *table, size_t count)
{
    xlsx_sheet *sheet = &table->sheet;
    const char *file = table->workbook.archive.name;
    weir_status status = WEIR_OK;
    weir_buffer shown = {0};

    for (size_t i = 0; i < count && status == WEIR_OK && sheet->count > 0; i++) {
        char room[WEIR_VALUE_ROOM];
        size_t size = 0;
        const char *text = weir_value_print(&sheet->cells[0].value, room, &size);
        shown.size = 0;
        weir_text_quote(text, size, &shown);
        if (!shown.failed)
            weir_context_note(context, "%s:%" PRIu64 ": skipped the title %.*s", file, sheet->row,
                              (int)shown.size, shown.data);
        status = shown.failed ? WEIR_NO_MEMORY : xlsx_sheet_next(context, sheet);
    }
    weir_buffer_free(&shown);
    return status;
}

static weir_status take_names(weir_context *context, xlsx_table *table, weir_name *names,
                              size_t count)
{
    weir_buffer storage = {0};

    if (weir_header_names(names, count, true, &storage) == WEIR_OK)
        table->columns = weir_context_columns(context, names, count);
    weir_buffer_free(&storage);
    return table->columns != NULL ? WEIR_OK : WEIR_NO_MEMORY;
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
        status = take_names(context, table, names, count);
    free(names);
    return status == WEIR_OK ? xlsx_sheet_next(context, sheet) : status;
}

static weir_status use_given_names(weir_context *context, xlsx_table *table, weir_texts given)
{
    weir_name *names = calloc(given.count, sizeof *names);

    if (names == NULL)
        return WEIR_NO_MEMORY;
    for (size_t i = 0; i < given.count; i++)
        names[i] = (weir_name){given.items[i].text, strlen(given.items[i].text)};
    weir_status status = take_names(context, table, names, given.count);
    free(names);
    return status;
}

/* The table spans the columns that its header and first rows use, wherever on the sheet they are.
 */
static weir_status find_columns(weir_context *context, xlsx_table *table,
                                const xlsx_sheet_entry *entry, uint64_t skip, bool may_guess)
{
    sample top;
    size_t header = 0, last = 0;
    weir_status status = take_sample(context, &table->sheet, &top);

    if (status == WEIR_OK && top.count > 0 && may_guess)
        status = choose_header(context, table->workbook.archive.name, &top, &header);
    if (status != WEIR_OK || top.count == 0)
        return status;

    table->first_column = XLSX_MOST_COLUMNS;
    for (const row_shape *row = &top.rows[header]; row < top.rows + top.count; row++) {
        table->first_column = row->first < table->first_column ? row->first : table->first_column;
        last = row->last > last ? row->last : last;
    }
    status = start_after(context, table, entry, skip);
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
        status = options->sheet != NULL
                     ? find_named_sheet(context, workbook, options->sheet, &entry)
                     : find_only_sheet(context, table, &entry);
    if (status == WEIR_OK && entry != NULL)
        status = start_after(context, table, entry, skip);
    if (status == WEIR_OK && options->columns.count > 0)
        return use_given_names(context, table, options->columns);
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
