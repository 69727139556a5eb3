#include "sample.h"

#include <inttypes.h>
#include <weir/header.h>

weir_status xlsx_sample_take(weir_context *context, xlsx_sheet *sheet, xlsx_sample *top)
{
    weir_status status = WEIR_OK;

    for (top->count = 0; status == WEIR_OK && sheet->count > 0 && top->count < XLSX_SAMPLE_ROWS;) {
        xlsx_row_shape *shape = &top->rows[top->count++];
        *shape = (xlsx_row_shape){.row = sheet->row,
                                  .filled = sheet->count,
                                  .first = sheet->cells[0].column,
                                  .last = sheet->cells[sheet->count - 1].column};
        for (size_t i = 0; i < sheet->count; i++)
            shape->texts += sheet->cells[i].value.type == WEIR_TEXT;
        status = xlsx_sheet_next(context, sheet);
    }
    return status;
}

/* The first row with several cells, if those above it are titles. They look just like the top of a
 * table of one column with a remark beside a value, so the rows below decide. Sets `*doubt` if the
 * last title could as well be a header that lacks names, above a first record. */
static size_t find_header(const xlsx_sample *top, bool *doubt)
{
    size_t titles = 0, wide = 0;

    while (titles < top->count && top->rows[titles].filled == 1)
        titles++;
    if (titles == 0 || titles == top->count)
        return 0;

    const xlsx_row_shape *header = &top->rows[titles], *above = header - 1;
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
static const xlsx_row_shape *find_rival(const xlsx_sample *top, size_t header)
{
    const xlsx_row_shape *rows = top->rows, *rival = NULL;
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

weir_status xlsx_sample_find_header(weir_context *context, const char *file, const xlsx_sample *top,
                                    size_t *header)
{
    bool doubt = false;

    *header = find_header(top, &doubt);

    const xlsx_row_shape *found = &top->rows[*header];
    const xlsx_row_shape *first = *header > WEIR_MOST_TITLES ? top->rows : found - doubt;
    const xlsx_row_shape *second = first != found ? found : find_rival(top, *header);
    if (second == NULL)
        return WEIR_OK;
    return weir_context_fail(context,
                             "%s:%" PRIu64 ": the header could be this row, or row %" PRIu64
                             ", which has more cells; set `header_row` to the right one",
                             file, first->row, second->row);
}
