/* Rejects that can be mended: bad.csv has the rows as they were read, and bad.2.csv and so on have
 * those with other headers.
 *
 * The reasons beside them are an ordinary rejects file, and that decides what stays from run to
 * run. Each of its lines ends with the number of its row's file, and with the sizes and hashes of
 * the row and of that file's top. So the rows are carried over in step with their lines, and a file
 * is replaced only if it is, byte for byte, what those lines say. One that someone has edited is
 * left alone. One that someone has removed or emptied takes its lines with it. */
#ifndef WEIR_JOB_ROW_FILES_H
#define WEIR_JOB_ROW_FILES_H

#include "files/input/stream.h"
#include "row_text.h"

#include <weir/output.h>

#define WEIR__ROW_KEY ",\"rows\":"

enum { WEIR__MOST_ROW_FILES = 32 };

/** What a line of the reasons says of its row. */
typedef struct weir__row_note {
    uint64_t number; /* of the file, from 1 */
    uint64_t dialect, top_size, top_hash, size, hash;
} weir__row_note;

typedef struct weir__row_file {
    const char *path;
    enum { WEIR__ROWS_UNSEEN, WEIR__ROWS_ABSENT, WEIR__ROWS_INTACT, WEIR__ROWS_FOREIGN } found;
    weir__stream *old;
    weir_buffer old_top;

    weir_output *output;
    weir_buffer text; /* not yet written */
    bool has_top;
    weir__row_note form; /* then its `dialect` and `top_hash` are these */
    uint64_t added;
} weir__row_file;

typedef struct weir__row_files {
    weir_context *owner; /* the flow's, under which the files go on the job's list */
    const char *path, *reasons;
    weir__row_file files[WEIR__MOST_ROW_FILES];
    weir__row_text made;
    weir_buffer bytes;   /* of an old row */
    weir_buffer numbers; /* of the records that have a row, in order */
    weir_origin last;
    uint64_t rowless; /* rejects that are only in the reasons */
} weir__row_files;

/** Fails if the path holds anything but rejects. It must be freed also after a failure. */
weir_status weir__row_files_open(weir_context *context, const char *path, const char *reasons,
                                 weir__row_files **made);
void weir__row_files_free(weir__row_files *rows);

/** Finds out anew which files may be replaced. No row may have been added or carried yet. */
weir_status weir__row_files_survey(weir_context *context, weir__row_files *rows);

/** Adds the record's row, and appends WEIR__ROW_KEY and the rest of its note to `line`. */
weir_status weir__row_files_add(weir_context *context, weir__row_files *rows,
                                const weir__rejection *rejection, weir_buffer *line);
weir_status weir__row_files_finish(weir_context *context, weir__row_files *rows, weir_error *error);
weir_status weir__row_files_keep(weir__row_files *rows, weir_error *error);

/** Adds bytes to a file's text, and writes that if it is long. */
weir_status weir__row_file_write(weir_context *context, weir__row_file *file,
                                 const weir_buffer *bytes);

/** Sets the file's `path`, and `found` to absent, or else for now to foreign. */
weir_status weir__row_file_look(weir_context *context, const weir__row_files *rows,
                                weir__row_file *file);

/* row_files_carry.c */

/** Finds which files are as the old reasons say. */
weir_status weir__row_files_check(weir_context *context, weir__row_files *rows);

/** For each old line in turn: copies its row if the line stays, and says so if it cannot. */
weir_status weir__row_files_carry(weir_context *context, weir__row_files *rows, const char *line,
                                  size_t size, bool *stays);

#endif
