#include "sample.h"

enum { FIRST_ROWS = 128, MOST_ROWS = 2048, MOST_CELLS = 1 << 18 };

weir_status xlsx_sample_take(weir_context *context, xlsx_sheet *sheet, size_t rows,
                             weir_table_sample *sample)
{
    weir_status status = WEIR_OK;

    for (size_t cells = 0; status == WEIR_OK && sheet->count > 0 && sample->count < rows &&
                           (cells < MOST_CELLS || sample->count < FIRST_ROWS);) {
        bool after_gap = sample->count > 0 && sample->rows[sample->count - 1].line + 1 < sheet->row;
        if (!weir_table_sample_add_row(
                sample, (weir_sampled_row){.line = sheet->row, .after_gap = after_gap}))
            return WEIR_NO_MEMORY;
        for (const xlsx_cell *cell = sheet->cells; cell < sheet->cells + sheet->count;
             cell++, cells++) {
            char room[WEIR_VALUE_ROOM];
            size_t size;
            const char *text = weir_value_print(&cell->value, room, &size);
            weir_text_trim(&text, &size);
            /* A cell with a fault or with only spaces is still part of the table. */
            if (!weir_table_sample_add_cell(sample, cell->column, size > 0 ? text : "?",
                                            size > 0 ? size : 1))
                return WEIR_NO_MEMORY;
        }
        status = xlsx_sheet_next(context, sheet);
    }
    return status;
}

weir_status xlsx_sample_find(weir_context *context, xlsx_sheet *sheet,
                             const weir_table_place *place, weir_table_sample *sample,
                             weir_table_finding *finding)
{
    weir_status status = xlsx_sample_take(context, sheet, FIRST_ROWS, sample);

    if (status != WEIR_OK)
        return status;
    *finding = weir_table_sample_find(sample, place);
    if (!finding->is_clear && sheet->count > 0) {
        if ((status = xlsx_sample_take(context, sheet, MOST_ROWS, sample)) != WEIR_OK)
            return status;
        *finding = weir_table_sample_find(sample, place);
    }
    return WEIR_OK;
}
