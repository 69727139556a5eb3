#include "sample.h"

#include <inttypes.h>
#include <stdio.h>
#include <weir/advice.h>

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

typedef struct {
    const weir_table_sample *sample;
    weir_table_place place;
} sheet_trial;

static bool try_place(weir_advice *advice, const void *options)
{
    const sheet_trial *now = options;
    weir_table_finding finding = weir_table_sample_find(now->sample, &now->place);
    weir_answer answers[WEIR_MOST_ANSWERS];
    size_t count = weir_table_finding_answers(now->sample, &finding, &now->place, answers);

    for (weir_answer *answer = answers; answer < answers + count; answer++) {
        if (answer->place.last != now->place.last)
            snprintf(answer->flags, sizeof answer->flags, "--last-row %" PRIu64,
                     answer->place.last);
        weir_advice_offer(advice, &(sheet_trial){now->sample, answer->place}, answer->flags, "%s",
                          answer->reason);
    }
    return finding.doubt == WEIR_DOUBT_NONE;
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
    if (finding->doubt == WEIR_DOUBT_NONE)
        return WEIR_OK;

    weir_advice advice = {.trial = try_place};
    try_place(&advice, &(sheet_trial){sample, *place});
    weir_table_finding_refuse(context, sheet->workbook->archive.name, sample, finding);
    return weir_advice_append(&advice, weir_context_error(context));
}
