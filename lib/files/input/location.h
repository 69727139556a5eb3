/* The parts of an input's path: a file or URL, and perhaps members of the archive that it is. */
#ifndef WEIR_FILES_LOCATION_H
#define WEIR_FILES_LOCATION_H

#include <weir/reader.h>

typedef struct weir__path_parts {
    /* All last as long as the run. */
    const char *whole;   /* the file or glob; or the URL to ask for, with its secrets */
    const char *shown;   /* that, less the secrets */
    const char *members; /* the name or glob after ".zip/", or NULL */
    /* What follows each name: "", or a mark that tells one query from another without giving it. */
    const char *mark;
} weir__path_parts;

/** Returns false if memory ran out. */
bool weir__path_split(weir_context *context, const char *path, weir__path_parts *parts);

/** Whether the name ends in .zip. */
bool weir__is_archive_name(const char *name);

/** Loads a module's reader. The message starts with `name`. */
weir_status weir__reader_find(const char *module, const char *name, const weir_reader **reader,
                              weir_error *error);

/** Puts `name` before the message of a reader's failure, and returns the status to fail with. */
weir_status weir__reader_fail(weir_status status, const char *name, weir_error *error);

/** Gives the temporary file that holds all that a URL names. It belongs to the run, so it is read
 *  with pread(). While a job is only being checked, this returns WEIR_NOT_FOUND. */
weir_status weir__download(weir_context *context, const weir__path_parts *url, int *descriptor);

#endif
