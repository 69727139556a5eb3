/* Under a split path, rows wait in this packed form until all the rows of each file are
 * together. */
#ifndef WEIR_XLSX_SPOOL_H
#define WEIR_XLSX_SPOOL_H

#include "writer.h"

#include <weir/input.h>

/** Any worker: appends one row. */
void xlsx_spool_row(const weir_value *values, size_t count, weir_buffer *out);

/** Adds all the rows of a file, each of `count` values, to an open writer. */
weir_status xlsx_spool_replay(weir_context *context, weir_input *rows, size_t count,
                              xlsx_writer *writer);

#endif
