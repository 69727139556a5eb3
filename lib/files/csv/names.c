/* Makes the columns of a header, which may have several rows. */
#include "csv.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <weir/header.h>

/* `room` is as large as the row. A name with text after its closing quote is taken as it is. */
static void split_row(weir__csv_dialect dialect, const weir__csv_shape *shape, weir_value *cells,
                      weir_name *names, size_t count, char *room)
{
    const weir__csv_row *row = &shape->row;

    dialect.spaced = shape->spaced;
    weir__csv_read_row(&dialect, row->text, row->text + row->size, cells, count);
    for (size_t i = 0; i < count && i < row->fields; i++) {
        const char *start = cells[i].text;
        if (weir__csv_unquote(&dialect, &cells[i]) == WEIR__CSV_ESCAPED) {
            weir__csv_unescape(&dialect, &cells[i], cells[i].text > start, room);
            room += cells[i].size;
        }
        names[i] = (weir_name){cells[i].text, cells[i].size};
    }
}

static void note_unnamed(weir_context *context, const char *file, const weir__csv_guess *guess,
                         const weir_name *names, size_t count)
{
    size_t unnamed = 0;

    for (size_t i = 0; i < count; i++)
        unnamed += names[i].size == 0;
    if (unnamed > 1 && guess->header_rows == 1)
        weir_context_note(context, "%s:%" PRIu64 ": %zu columns have no name", file,
                          guess->read.sample.rows[guess->read.finding.header].line, unnamed);
}

weir_status weir__csv_name_columns(weir_context *context, const char *file,
                                   const weir__csv_guess *guess, bool row_names,
                                   const weir_columns **columns)
{
    size_t count = guess->rules.count, rows = guess->header_rows, bytes = 0;
    size_t unnamed = row_names && rows > 0;

    for (size_t i = 0; i < rows; i++)
        bytes += guess->header[i].row.size;

    weir_value *cells = calloc(1, count * (sizeof *cells + rows * sizeof(weir_name)) + bytes);
    if (cells == NULL)
        return weir_error_no_memory(weir_context_error(context));
    weir_name *names = (weir_name *)(cells + count);
    char *room = (char *)(names + rows * count);
    for (size_t i = 0; i < rows; room += guess->header[i++].row.size)
        split_row(guess->rules.dialect, &guess->header[i], cells, names + i * count + unnamed,
                  count - unnamed, room);
    note_unnamed(context, file, guess, names, rows > 0 ? count : 0);

    weir_status status = weir_header_stacked(context, names, rows, count, columns);
    free(cells);
    return status;
}
