/* The CSV source and target, and what the source's files share. */
#ifndef WEIR_FILES_CSV_H
#define WEIR_FILES_CSV_H

#include "file_top.h"
#include "files/input/cut.h"
#include "footer.h"
#include "remedies.h"
#include "vector.h"

#include <weir/input.h>

extern const weir_source_type weir__csv_source;
extern const weir_target_type weir__csv_target;

/** How one file is to be read. */
typedef struct weir__csv_layout {
    bool known;
    weir__csv_rules rules;
    const weir__csv_vector *vector; /* may be NULL */
    const weir_columns *columns;    /* NULL if the file is empty */
    size_t data_offset;
    uint64_t data_line;

    /* For the advice at a bad row. Near the top, it was made while the top could be looked at. */
    weir_advice *advice;
    uint64_t advice_line;
    weir__csv_trial trial; /* its text is the header and a few records */
    size_t header_size;    /* of that text */
} weir__csv_layout;

/** Looks at the top of a file, unless its guess is made. The layout stays unknown if that is not
 *  allowed yet. `named` are the columns that the options give, or NULL. The layout must be freed
 *  also after a failure. */
weir_status weir__csv_find_layout(weir__csv_file_top *file, bool is_guessed,
                                  const weir_columns *named, weir__csv_layout *layout);
void weir__csv_layout_free(weir__csv_layout *layout);

/** Makes the columns of a header. */
weir_status weir__csv_name_columns(weir_context *context, const char *file,
                                   const weir__csv_guess *guess, bool row_names,
                                   const weir_columns **columns);

/** The `note` of a block. */
typedef struct weir__csv_block {
    const weir__csv_layout *layout;
    bool ends_file;
    weir__csv_footer footer;
} weir__csv_block;

/** Any worker: turns a block of whole rows into records. `scratch` is the worker's. */
weir_status weir__csv_decode(weir_context *context, weir_block *block, weir_buffer *scratch);

/** Any worker: adds advice to the cause of the first bad row of a block, which is on that line. */
weir_status weir__csv_advise_at(const weir_block *block, uint64_t line, weir_error *cause);

/** How a file is cut among ranks. The layout must outlive the rules. */
weir__cut_rules weir__csv_cut_rules(const weir__csv_layout *layout);

/** Any thread: finds the whole rows in a text that starts with one. `arg` is its file's layout. */
weir__stretch weir__csv_whole_rows(const void *arg, const char *text, size_t size);

#endif
