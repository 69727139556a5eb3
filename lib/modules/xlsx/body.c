#include "body.h"

enum { MEASURED_ROWS = 100 };

/* The hash is the same for rows with the same text in the same cells. It is 0 for a row that holds
 * anything but text. */
static uint64_t row_hash(const xlsx_sheet *sheet)
{
    const uint64_t prime = 0x100000001B3;
    uint64_t hash = 1;

    for (size_t i = 0; i < sheet->count; i++) {
        if (sheet->cells[i].value.type != WEIR_TEXT)
            return 0;
    }
    for (const xlsx_cell *cell = sheet->cells; cell < sheet->cells + sheet->count; cell++) {
        hash = (hash ^ (cell->column + 1) << 8) * prime;
        for (size_t i = 0; i < cell->value.size; i++)
            hash = (hash ^ (unsigned char)cell->value.text[i]) * prime;
    }
    return hash;
}

void xlsx_body_measure(xlsx_body *body, const weir_table_sample *top, uint64_t last_row)
{
    size_t header = body->finding.header, last = 0;

    body->first_column = XLSX_MOST_COLUMNS;
    for (size_t i = header; i < top->count && i < header + MEASURED_ROWS &&
                            (last_row == 0 || top->rows[i].line <= last_row);
         i++) {
        const weir_sampled_row *row = &top->rows[i];
        body->first_column = row->first < body->first_column ? row->first : body->first_column;
        last = row->last > last ? row->last : last;
    }
    body->width = last + 1 - body->first_column;
}

void xlsx_body_pass_header(xlsx_body *body, const xlsx_sheet *sheet)
{
    body->header_hash = body->width > 1 ? row_hash(sheet) : 0;
}

typedef bool row_test(const weir_table_finding *table, const weir_value *cells, size_t count);

static bool test_row(const xlsx_body *body, const xlsx_sheet *sheet, row_test *test)
{
    weir_value cells[WEIR_JUDGED_CELLS];
    size_t count = body->width < WEIR_JUDGED_CELLS ? body->width : WEIR_JUDGED_CELLS;

    for (size_t i = 0; i < count; i++)
        cells[i] = (weir_value){0};
    for (const xlsx_cell *cell = sheet->cells; cell < sheet->cells + sheet->count; cell++) {
        if (cell->column - body->first_column < count)
            cells[cell->column - body->first_column] = cell->value;
    }
    return test(&body->finding, cells, count);
}

static void follow_footer(xlsx_body *body, const xlsx_sheet *sheet, bool is_lone, bool after_gap)
{
    const weir_value *first = &sheet->cells[0].value;
    bool is_text = first->type == WEIR_TEXT;
    bool is_total = is_text && test_row(body, sheet, weir_row_is_total);

    if (!(is_total || (is_lone && is_text)) || body->footer_size == XLSX_LONGEST_FOOTER) {
        body->footer = WEIR_FOOTER_NONE;
        body->footer_size = 0;
        return;
    }
    if (is_total)
        body->footer = WEIR_FOOTER_IN_DOUBT;
    else if (body->footer_size == 0)
        body->footer =
            weir_footer_judge(&body->finding, body->width, after_gap, first->text, first->size);
    if (body->footer != WEIR_FOOTER_NONE && body->footer_size++ == 0)
        body->footer_row = sheet->row;
}

xlsx_fault xlsx_body_pass_row(xlsx_body *body, const xlsx_sheet *sheet,
                              const xlsx_table_options *options)
{
    const weir_table_place *place = &options->place;
    bool after_gap = body->has_rows && body->last_row + 1 < sheet->row;
    bool is_lone = sheet->count == 1 && sheet->cells[0].column == body->first_column;

    if (after_gap && body->title_row == 0 && !body->finding.has_gaps)
        body->title_row = sheet->row;

    xlsx_fault fault = {XLSX_RECORD, sheet->row,
                        body->title_row > 0 ? body->title_row : sheet->row};
    if (!place->as_is && place->last == 0 && body->width > 1)
        follow_footer(body, sheet, is_lone, after_gap);
    if (body->header_hash != 0 && row_hash(sheet) == body->header_hash)
        fault.verdict = options->skip_headers ? XLSX_DROPPED
                        : place->as_is        ? XLSX_RECORD
                                              : XLSX_HEADER_AGAIN;
    else if (body->title_row > 0 && !is_lone && !place->as_is && body->footer_size == 0 &&
             test_row(body, sheet, weir_row_is_foreign))
        fault.verdict = XLSX_APART;
    if (!is_lone)
        body->title_row = 0;
    body->last_row = sheet->row;
    body->has_rows = true;
    return fault;
}
