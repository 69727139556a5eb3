/* Each trial opens the sheet anew and judges some rows as a load would: those from the header on,
 * or those from the fault on, since the load itself has read all above that. */
#include "remedies.h"

#include <inttypes.h>
#include <stdio.h>
#include <weir/advice.h>

enum { TRIED_ROWS = 2048 };

typedef struct {
    weir_context *context;
    xlsx_table *table;
    xlsx_table_options options;
    const weir_table_sample *top; /* NULL if the header is settled */
    uint64_t from;                /* then, the first row to judge */
} trial;

static void offer_for_fault(weir_advice *advice, const trial *now, xlsx_fault fault)
{
    trial next = *now;
    char flags[48];

    if (fault.verdict == XLSX_HEADER_AGAIN) {
        next.options.skip_headers = true;
        weir_advice_offer(advice, &next, "--skip-headers", "the same table goes on below it");
    }
    if (now->options.place.last == 0) {
        next = *now;
        next.options.place.last = fault.title_row - 1;
        snprintf(flags, sizeof flags, "--last-row %" PRIu64, next.options.place.last);
        weir_advice_offer(advice, &next, flags, "the table ends above row %" PRIu64,
                          fault.title_row);
    }
    if (fault.verdict != XLSX_HEADER_AGAIN) {
        next = *now;
        next.options.place.as_is = true;
        weir_advice_offer(advice, &next, "--as-is", "row %" PRIu64 " is a record", fault.row);
    }
}

static bool fits(const xlsx_body *body, const xlsx_sheet *sheet)
{
    for (const xlsx_cell *cell = sheet->cells; cell < sheet->cells + sheet->count; cell++) {
        if (cell->fault != NULL || cell->column - body->first_column >= body->width)
            return false;
    }
    return true;
}

/* Judges the rows from `data` on. `last_header` is the header's last row, or 0 if it is not read.
 */
static bool try_rows(weir_advice *advice, const trial *now, xlsx_body body, uint64_t last_header,
                     uint64_t data)
{
    const weir_table_place *place = &now->options.place;
    xlsx_fault fault = {0};
    xlsx_sheet sheet = {0};
    bool is_clean = true;
    weir_status status =
        xlsx_sheet_open(now->context, &sheet, &now->table->workbook, now->table->entry,
                        (last_header > 0 ? last_header : data) - 1);

    for (size_t rows = 0; status == WEIR_OK && is_clean && fault.verdict <= XLSX_DROPPED &&
                          rows < TRIED_ROWS && !xlsx_body_has_ended(&sheet, place);
         rows++) {
        if (sheet.row == last_header)
            xlsx_body_pass_header(&body, &sheet);
        if (sheet.row >= data) {
            fault = xlsx_body_pass_row(&body, &sheet, &now->options);
            is_clean = fault.verdict > XLSX_DROPPED || fits(&body, &sheet);
        }
        status = xlsx_sheet_next(now->context, &sheet);
    }
    if (fault.verdict <= XLSX_DROPPED && sheet.count == 0 && body.footer == WEIR_FOOTER_IN_DOUBT)
        fault = (xlsx_fault){XLSX_NOTE, body.footer_row, body.footer_row};
    xlsx_sheet_close(&sheet);
    advice->out_of_memory |= status == WEIR_NO_MEMORY;
    if (status != WEIR_OK || !is_clean)
        return false;
    if (fault.verdict > XLSX_DROPPED)
        offer_for_fault(advice, now, fault);
    return fault.verdict <= XLSX_DROPPED;
}

static void offer_answers(weir_advice *advice, const trial *now, const weir_table_finding *finding)
{
    weir_answer answers[WEIR_MOST_ANSWERS];
    size_t count = weir_table_finding_answers(now->top, finding, &now->options.place, answers);
    trial next = *now;

    for (weir_answer *answer = answers; answer < answers + count; answer++) {
        if (answer->place.last != now->options.place.last)
            snprintf(answer->flags, sizeof answer->flags, "--last-row %" PRIu64,
                     answer->place.last);
        next.options.place = answer->place;
        weir_advice_offer(advice, &next, answer->flags, "%s", answer->reason);
    }
}

static bool try_from_top(weir_advice *advice, const void *options)
{
    const trial *now = options;
    const weir_sampled_row *rows = now->top->rows;
    xlsx_body body = {.finding = weir_table_sample_find(now->top, &now->options.place)};
    const weir_table_finding *found = &body.finding;

    if (found->doubt != WEIR_DOUBT_NONE)
        offer_answers(advice, now, found);
    if (found->doubt != WEIR_DOUBT_NONE || found->records == 0)
        return false;
    xlsx_body_measure(&body, now->top, now->options.place.last);
    return try_rows(advice, now, body,
                    found->header_rows > 0 ? rows[found->header + found->header_rows - 1].line : 0,
                    rows[found->data].line);
}

static bool try_from_fault(weir_advice *advice, const void *options)
{
    const trial *now = options;
    const xlsx_body *read = &now->table->body;
    uint64_t last = now->options.place.last;

    return (last > 0 && last < now->from) ||
           try_rows(advice, now,
                    (xlsx_body){.finding = read->finding,
                                .first_column = read->first_column,
                                .width = read->width,
                                .header_hash = read->header_hash},
                    0, now->from);
}

weir_status xlsx_refuse_doubt(weir_context *context, xlsx_table *table,
                              const xlsx_table_options *options, const weir_table_sample *top)
{
    weir_advice advice = {.trial = try_from_top};

    offer_answers(&advice, &(trial){context, table, *options, top, 0}, &table->body.finding);
    weir_table_finding_refuse(context, table->workbook.archive.name, top, &table->body.finding);
    return weir_advice_append(&advice, weir_context_error(context));
}

weir_status xlsx_advise_at(weir_context *context, xlsx_table *table,
                           const xlsx_table_options *options, xlsx_fault fault, weir_error *cause)
{
    weir_advice advice = {.trial = try_from_fault};

    offer_for_fault(&advice, &(trial){context, table, *options, NULL, fault.row}, fault);
    return weir_advice_append(&advice, cause);
}
