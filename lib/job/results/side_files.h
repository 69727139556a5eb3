/* The statistics, trace and report. They are opened before the run, so that a path that cannot be
 * written costs no work. */
#ifndef WEIR_JOB_SIDE_FILES_H
#define WEIR_JOB_SIDE_FILES_H

#include "timeline.h"

typedef enum weir__side_file { WEIR__STATS, WEIR__TRACE, WEIR__REPORT } weir__side_file;
enum { WEIR__SIDE_FILES = WEIR__REPORT + 1 };

/** Set the first two fields, and zero the rest. */
typedef struct weir__side_files {
    const char *paths[WEIR__SIDE_FILES]; /* NULL for one that is not wanted */
    const char *title;                   /* of the report */
    weir_output *outputs[WEIR__SIDE_FILES];
    weir__timeline timeline;
} weir__side_files;

/** For messages, such as "the trace file". */
const char *weir__side_file_noun(weir__side_file file);

/** Refuses to replace a file of another kind, and starts gathering what they need. They must be
 *  closed whatever this returns. */
weir_status weir__side_files_open(weir_context *context, weir__side_files *files,
                                  weir__results *results, weir_error *error);

/** Writes those that are open, and closes them. */
weir_status weir__side_files_close(weir__side_files *files, weir__results *results,
                                   weir_error *error);

#endif
