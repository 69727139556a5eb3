/* The vector CSV reader: finds quotes, delimiters and line ends 64 bytes at a time. */
#ifndef WEIR_FILES_CSV_VECTOR_H
#define WEIR_FILES_CSV_VECTOR_H

#include "files/input/ahead.h"
#include "row.h"

enum { WEIR__CSV_CHUNK = 64 };

/** Offsets into a text, rising. Each list needs room for one per byte and WEIR__CSV_CHUNK more,
 *  and ends with UINT32_MAX. An LF after a CR is in none. */
typedef struct weir__csv_index {
    uint32_t *separators; /* delimiters and line ends outside quotes */
    uint32_t *line_ends;  /* inside quotes too */
    uint32_t *oddities;   /* what follows a closing quote and is no separator: a quote, as a rule */
    size_t separator_count;
} weir__csv_index;

/** The text starts at a row's start, and WEIR__CSV_CHUNK bytes after it may be read. */
typedef struct weir__csv_vector {
    weir__stretch (*find_rows)(const weir__csv_dialect *dialect, const char *text, size_t size);
    void (*index)(const weir__csv_dialect *dialect, const char *text, size_t size,
                  weir__csv_index *index);
} weir__csv_vector;

/** The fastest that this processor has, or NULL if the dialect is for the scalar reader alone. */
const weir__csv_vector *weir__csv_vector_for(const weir__csv_dialect *dialect);

/** All that this processor has, the fastest first, then NULL. They give the same results. */
const weir__csv_vector *const *weir__csv_vectors(void);

#endif
