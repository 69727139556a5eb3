#include "grid.h"

#include "escapes.h"
#include "memory.h"
#include "terminal.h"

#include <string.h>

enum { GAP = 2 };

grid make_grid(size_t rows, size_t columns)
{
    return (grid){rows, columns, allocate(rows * columns + 1, sizeof(const char *)),
                  allocate(columns + 1, sizeof(bool))};
}

void set_cell(grid *table, size_t row, size_t column, const char *text, size_t size, size_t most)
{
    weir_buffer cell = {0};
    size_t end = 0;

    for (size_t count = 0; end < size && (count < most || (text[end] & 0xC0) == 0x80); end++)
        count += (text[end] & 0xC0) != 0x80;
    add_harmless(&cell, text, end);
    weir_buffer_printf(&cell, "%s", end < size ? "..." : "");
    table->cells[row * table->columns + column] = take_text(&cell);
}

static const char *cell_at(const grid *table, size_t row, size_t column)
{
    const char *cell = table->cells[row * table->columns + column];

    return cell != NULL ? cell : "";
}

static size_t width_of(const char *text)
{
    return weir_text_width(text, strlen(text));
}

static void write_row(const grid *table, size_t row, size_t first, size_t end, const size_t *widths,
                      weir_buffer *out)
{
    size_t spaces = 0;

    for (size_t column = first; column < end; column++) {
        const char *cell = cell_at(table, row, column);
        size_t room = widths[column] - width_of(cell);

        spaces += table->is_right[column] ? room : 0;
        if (*cell != '\0') {
            weir_buffer_printf(out, "%*s%s", (int)spaces, "", cell);
            spaces = 0;
        }
        spaces += GAP + (table->is_right[column] ? 0 : room);
    }
    weir_buffer_printf(out, "\n");
}

void write_grid(const grid *table, size_t width, weir_buffer *out)
{
    size_t *widths = allocate(table->columns + 1, sizeof *widths);

    for (size_t row = 0; row < table->rows; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            size_t own = width_of(cell_at(table, row, column));
            widths[column] = own > widths[column] ? own : widths[column];
        }
    }
    for (size_t first = 0, end = 0; first < table->columns; first = end) {
        for (size_t taken = widths[end++];
             end < table->columns && taken + GAP + widths[end] <= width;)
            taken += GAP + widths[end++];
        weir_buffer_printf(out, "%s", first > 0 ? "\n" : "");
        for (size_t row = 0; row < table->rows; row++)
            write_row(table, row, first, end, widths, out);
    }
}
