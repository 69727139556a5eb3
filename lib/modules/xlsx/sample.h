/* The shapes of a sheet's first rows, and which of them is the header. */
#ifndef WEIR_XLSX_SAMPLE_H
#define WEIR_XLSX_SAMPLE_H

#include "sheet.h"

enum { XLSX_SAMPLE_ROWS = 100 };

typedef struct xlsx_row_shape {
    uint64_t row;
    size_t filled, texts; /* how many cells are */
    size_t first, last;   /* the columns of the outermost filled ones */
} xlsx_row_shape;

typedef struct xlsx_sample {
    xlsx_row_shape rows[XLSX_SAMPLE_ROWS];
    size_t count;
} xlsx_sample;

/** Reads on from the row at which the sheet stands. */
weir_status xlsx_sample_take(weir_context *context, xlsx_sheet *sheet, xlsx_sample *top);

/** Gives an index into a sample that is not empty, or fails if two rows could be the header. */
weir_status xlsx_sample_find_header(weir_context *context, const char *file, const xlsx_sample *top,
                                    size_t *header);

#endif
