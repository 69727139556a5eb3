/* The options of the csv source. */
#ifndef WEIR_FILES_CSV_OPTIONS_H
#define WEIR_FILES_CSV_OPTIONS_H

#include "reading.h"

#include <weir/input.h>

/** The first member of the source's `self`. */
typedef struct weir__csv_settings {
    weir_input input;
    /* As written. */
    const char *delimiter, *quote, *until, *header_row;
    weir_texts column_names, width_list;
    /* As understood. */
    weir__csv_options options;
    const weir_columns *named; /* or NULL */
    size_t *widths;
} weir__csv_settings;

extern const weir_option weir__csv_source_options[];

/** For `configure` and `destroy`. */
weir_status weir__csv_configure(weir_context *context, void *self);
void weir__csv_settings_destroy(weir__csv_settings *settings);

#endif
