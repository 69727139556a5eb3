/* The half of the file target that writes one file for each value. */
#ifndef WEIR_FILES_SPLIT_H
#define WEIR_FILES_SPLIT_H

#include "target.h"

#define WEIR__SECOND_ROW "%s holds one record, and there is a second for it"

typedef struct weir__split weir__split;

weir_status weir__split_open(weir_context *context, weir_file_target *target, weir__split **split);

/** Any worker: these go around each encoded row. `start` is the size of `out` before the first. */
void weir__split_start_row(const weir__template *template, const weir_record *record,
                           weir_buffer *out);
void weir__split_end_row(weir_buffer *out, size_t start);

/** `rows` is left empty, and may have other memory. */
weir_status weir__split_write(weir_context *context, weir__split *split, weir_buffer *rows);
weir_status weir__split_finish(weir_context *context, weir__split *split);
weir_status weir__split_close(weir_context *context, weir__split *split, bool keep);

#endif
