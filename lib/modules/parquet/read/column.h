/* Reads one leaf through a run of row groups, a page at a time, so that memory does not depend on
 * the size of a row group. One thread at a time uses a column, and columns share only their file.
 */
#ifndef PQ_COLUMN_H
#define PQ_COLUMN_H

#include "decoder.h"
#include "footer.h"

#include <stdatomic.h>

/** The row groups of a file that are being read. */
typedef struct pq_file {
    const weir_seekable *bytes;
    const pq_footer *footer;
    size_t first_group, end_group;
    const weir_settings *limits;
    atomic_size_t held; /* by the pages and long rows of all its columns */
} pq_file;

/** Set `file`, `group`, `wanted` and `decoder.leaf`, and zero the rest. */
typedef struct pq_column {
    pq_file *file;
    size_t group;  /* the next to start, and so the one in hand if they are counted from 1 */
    size_t wanted; /* about how many bytes to read at a time */
    pq_decoder decoder;

    pq_codec codec;
    uint64_t offset;                  /* of the next page */
    uint64_t entries_left, rows_left; /* in the row group: after this page, and not yet read */
    bool at_start;                    /* of the row group */
    weir_buffer stored, unpacked;
    size_t largest_page, largest_row;
    size_t page_left; /* entries */
    pq_runs repetitions, definitions;
} pq_column;

/** Replaces the vector's rows with the next ones. It is left empty at the end. */
weir_status pq_column_read(pq_column *column, pq_vector *out, weir_error *error);

void pq_column_free(pq_column *column);

/* page.c */

/** Takes the next page of the row group, which need not have entries. */
weir_status pq_column_next_page(pq_column *column, weir_error *error);

/** A column keeps its buffers, so each counts towards max_memory at its largest. */
weir_status pq_column_hold(pq_column *column, size_t *largest, size_t size, weir_error *error);

/** Fails with a message that names the file, the column and the row group. */
weir_status pq_column_corrupt(const pq_column *column, const char *fault, weir_error *error);

#endif
