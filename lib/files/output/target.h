/* The file target's state, and the steps that one file, a split and a part share. */
#ifndef WEIR_FILES_TARGET_H
#define WEIR_FILES_TARGET_H

#include "template.h"

#include <weir/output.h>

typedef struct weir_file_target_state {
    weir_file_format format;
    size_t separator_size;
    weir__template template;
    weir_buffer header, footer;

    weir_output *output;       /* either this, */
    struct weir__split *split; /* or this */
    weir_output *manifest;     /* on rank 0, if `output` is one of several parts */
    uint64_t rows;
} weir__file_target_state;

/** Appends what must come between a file's old bytes and its first new row: the header if it has
 *  none, a line end if its last line lacks one. Refuses a file with another header. */
weir_status weir__file_target_lead_in(weir_context *context, const weir_file_target *target,
                                      const char *name, int descriptor, weir_buffer *out);

/** Has the format judge a finished file, if it does that. */
weir_status weir__file_target_check(weir_context *context, weir_file_target *target,
                                    const char *name, int descriptor);

#endif
