#include "rows.h"

#include <inttypes.h>
#include <string.h>
#include <weir/header.h>

enum { LONGEST_FOOTER = 64 };

/* The last rows so far, if they could be notes. The block stays open until that is known. */
typedef struct {
    weir_footer verdict;
    weir_record *records[LONGEST_FOOTER];
    size_t count;
} footer;

static weir_status add_row(weir_context *context, const xlsx_table *table, weir_block *block,
                           weir_record **added)
{
    const xlsx_sheet *sheet = &table->sheet;
    size_t count = table->columns->count;
    weir_record *record = *added = weir_block_add(block, table->columns, sheet->row, NULL, 0);
    const xlsx_cell *bad = NULL;
    char letters[4];

    if (record == NULL)
        return WEIR_NO_MEMORY;
    memset(record->values, 0, count * sizeof *record->values);
    for (const xlsx_cell *cell = sheet->cells; cell < sheet->cells + sheet->count; cell++) {
        size_t index = cell->column - table->first_column;
        if (index >= count || cell->fault != NULL) {
            bad = bad != NULL ? bad : cell;
            continue;
        }
        record->values[index] = cell->value;
        if (weir_record_adopt(record, &record->values[index]) != WEIR_OK)
            return WEIR_NO_MEMORY;
    }
    if (bad == NULL)
        return WEIR_OK;
    return weir_record_reject(
        context, record, "cell %s%" PRIu64 " %s", xlsx_column_letters(bad->column, letters),
        sheet->row, bad->fault != NULL ? bad->fault : "is filled, but its column has no header");
}

static void follow_footer(const xlsx_table *table, weir_record *record, footer *notes)
{
    const xlsx_sheet *sheet = &table->sheet;
    const weir_value *first = &sheet->cells[0].value;
    bool is_total =
        first->type == WEIR_TEXT && weir_footer_is_total(&table->finding, first->text, first->size);
    bool is_lone = first->type == WEIR_TEXT && sheet->count == 1 &&
                   sheet->cells[0].column == table->first_column;

    if (!(is_total || is_lone) || notes->count == LONGEST_FOOTER) {
        notes->count = 0;
        return;
    }
    if (notes->count == 0 || is_total)
        notes->verdict =
            weir_footer_judge(&table->finding, table->columns->count,
                              table->last_row + 1 < sheet->row, first->text, first->size);
    if (notes->verdict != WEIR_FOOTER_NONE)
        notes->records[notes->count++] = record;
}

/* All rows above have been read as records, and these are the last, so that proves the advice. */
static weir_status settle_footer(weir_context *context, const footer *notes)
{
    weir_origin first = weir_record_origin(notes->records[0]);
    bool stops = !weir_context_settings(context)->rejects;
    weir_status status = WEIR_OK;
    weir_error cause;

    weir_error_set(&cause, WEIR_FAILED, "the row looks like a total or a note below the table");
    if (stops)
        weir_error_set(&cause, WEIR_FAILED,
                       "%s\ntry: --last-row %" PRIu64 "  # if the table ends above it"
                       "\ntry: --as-is  # if it is a record",
                       cause.message, first.line - 1);
    if (notes->verdict == WEIR_FOOTER_NOTES)
        weir_header_note_footer(context, first.file, first.line);
    for (size_t i = 0; i < notes->count && status == WEIR_OK; i++) {
        if (notes->verdict == WEIR_FOOTER_NOTES)
            weir_record_drop(notes->records[i]);
        else
            status = weir_record_reject(context, notes->records[i], "%s", cause.message);
    }
    return status;
}

static weir_status settle_header(weir_context *context, const xlsx_table_options *options,
                                 weir_record *record)
{
    if (options->skip_headers) {
        weir_record_drop(record);
        return WEIR_OK;
    }
    if (options->place.as_is)
        return WEIR_OK;
    return weir_record_reject(context, record, "the row repeats the header%s",
                              weir_context_settings(context)->rejects
                                  ? ""
                                  : "\ntry: --skip-headers  # if the same table goes on below it");
}

weir_status xlsx_rows_read(weir_context *context, xlsx_table *table,
                           const xlsx_table_options *options, weir_block *block, bool *ended)
{
    const weir_table_place *place = &options->place;
    xlsx_sheet *sheet = &table->sheet;
    weir_status status = WEIR_OK;
    footer notes = {0};

    for (;;) {
        *ended = sheet->count == 0 || table->columns == NULL ||
                 (place->last > 0 && sheet->row > place->last);
        if (*ended || (notes.count == 0 && weir_block_is_full(block)))
            return notes.count > 0 ? settle_footer(context, &notes) : WEIR_OK;

        weir_record *record;
        if ((status = add_row(context, table, block, &record)) != WEIR_OK)
            return status;
        if (table->last_row > 0 && table->last_row + 1 < sheet->row && !table->has_gaps) {
            table->has_gaps = true;
            weir_context_note(context, "%s:%" PRIu64 ": passed over this empty row, and any others",
                              block->file, table->last_row + 1);
        }
        if (!place->as_is && place->last == 0)
            follow_footer(table, record, &notes);
        if (table->header_hash != 0 && xlsx_row_hash(sheet) == table->header_hash)
            status = settle_header(context, options, record);
        table->last_row = sheet->row;
        if (status != WEIR_OK || (status = xlsx_sheet_next(context, sheet)) != WEIR_OK)
            return status;
    }
}
