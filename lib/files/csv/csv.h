/* The CSV source and target, and what the source's files share. */
#ifndef WEIR_FILES_CSV_H
#define WEIR_FILES_CSV_H

#include "files/input/cut.h"
#include "guess.h"
#include "vector.h"

#include <weir/input.h>

extern const weir_source_type weir__csv_source;
extern const weir_target_type weir__csv_target;

/** How one file is to be read. */
typedef struct weir__csv_layout {
    bool known;
    weir__csv_dialect dialect;
    const weir__csv_vector *vector; /* may be NULL */
    const weir_columns *columns;    /* NULL if the file is empty */
    bool trailing;                  /* each row has one more field, which is empty */
    bool quotes_all;                /* the header has quotes around its first name */
    size_t data_offset;
    uint64_t data_line;
} weir__csv_layout;

/** Looks at the top of a file. The layout stays unknown if that is not allowed yet. `named` are the
 *  columns that the options give, or NULL. */
weir_status weir__csv_find_layout(weir_context *context, weir_input *input, size_t index,
                                  weir__csv_clues clues, const weir_columns *named,
                                  weir__csv_layout *layout);

/** Any worker: turns a block of whole rows into records. `scratch` is the worker's. */
weir_status weir__csv_decode(weir_context *context, const weir__csv_layout *layout,
                             weir_block *block, weir_buffer *scratch);

/** How a file is cut among ranks. The layout must outlive the rules. */
weir__cut_rules weir__csv_cut_rules(const weir__csv_layout *layout);

#define WEIR__CSV_UNCLOSED \
    "a quote opens and never closes; the file may be cut off, or need `quote: none`"

#endif
