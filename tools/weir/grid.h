/* Cells in aligned columns, for a terminal. Its memory is that of memory.h. */
#ifndef WEIR_COMMAND_GRID_H
#define WEIR_COMMAND_GRID_H

#include <weir/job.h>

typedef struct grid {
    size_t rows, columns;
    const char **cells;
    bool *is_right; /* for each column: it is aligned at the right */
} grid;

grid make_grid(size_t rows, size_t columns);

/** Sets a cell to text of any kind, which is made harmless and cut to so many characters. */
void set_cell(grid *table, size_t row, size_t column, const char *text, size_t size, size_t most);

/** Columns that would make a line longer than `width` go into further blocks below. */
void write_grid(const grid *table, size_t width, weir_buffer *out);

#endif
