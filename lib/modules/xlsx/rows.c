#include "rows.h"

#include "remedies.h"

#include <inttypes.h>
#include <string.h>
#include <weir/header.h>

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
        size_t index = cell->column - table->body.first_column;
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

/* Without `rejects` the first fault stops the job, so only that one needs advice. */
static weir_status reject(weir_context *context, xlsx_table *table,
                          const xlsx_table_options *options, xlsx_fault fault, weir_record *record)
{
    weir_error cause;

    weir_error_set(&cause, WEIR_FAILED, "%s",
                   fault.verdict == XLSX_HEADER_AGAIN ? "the row repeats the header"
                   : fault.verdict == XLSX_APART
                       ? WEIR_ROW_APART
                       : "the row looks like a total or a note below the table");
    if (!table->has_fault && !weir_context_settings(context)->rejects &&
        xlsx_advise_at(context, table, options, fault, &cause) == WEIR_NO_MEMORY)
        return WEIR_NO_MEMORY;
    table->has_fault = true;
    return weir_record_reject(context, record, "%s", cause.message);
}

static weir_status settle_footer(weir_context *context, xlsx_table *table,
                                 const xlsx_table_options *options, const weir_block *block,
                                 weir_record *const *notes)
{
    const xlsx_body *body = &table->body;
    xlsx_fault fault = {XLSX_NOTE, body->footer_row, body->footer_row};
    weir_status status = WEIR_OK;

    if (body->footer == WEIR_FOOTER_NOTES)
        weir_header_note_footer(context, block->file, body->footer_row);
    for (size_t i = 0; i < body->footer_size && status == WEIR_OK; i++) {
        if (body->footer == WEIR_FOOTER_NOTES)
            weir_record_drop(notes[i]);
        else
            status = reject(context, table, options, fault, notes[i]);
    }
    return status;
}

/* A full block is not handed on while its last rows could still turn out to be notes below the
 * table. */
weir_status xlsx_rows_read(weir_context *context, xlsx_table *table,
                           const xlsx_table_options *options, weir_block *block, bool *ended)
{
    xlsx_sheet *sheet = &table->sheet;
    xlsx_body *body = &table->body;
    weir_record *notes[XLSX_LONGEST_FOOTER] = {0}, *record;

    for (;;) {
        *ended = table->columns == NULL || xlsx_body_has_ended(sheet, &options->place);
        if (*ended || (body->footer_size == 0 && weir_block_is_full(block)))
            return settle_footer(context, table, options, block, notes);

        weir_status status = add_row(context, table, block, &record);
        if (status != WEIR_OK)
            return status;
        if (body->last_row > 0 && body->last_row + 1 < sheet->row && !table->has_gaps) {
            table->has_gaps = true;
            weir_context_note(context, "%s:%" PRIu64 ": passed over this empty row, and any others",
                              block->file, body->last_row + 1);
        }

        xlsx_fault fault = xlsx_body_pass_row(body, sheet, options);
        if (body->footer_size > 0)
            notes[body->footer_size - 1] = record;
        if (fault.verdict == XLSX_DROPPED)
            weir_record_drop(record);
        else if (fault.verdict != XLSX_RECORD)
            status = reject(context, table, options, fault, record);
        if (status != WEIR_OK || (status = xlsx_sheet_next(context, sheet)) != WEIR_OK)
            return status;
    }
}
