/* The files that a job touches. A run keeps one list of them for all of its documents. It refuses a
 * use that would destroy a file which another use needs, however the two paths are spelt.
 *
 * weir adds these files to the list by itself: a source's inputs, the option `path` of a source or
 * target, options with WEIR_OPTION_READS, and whatever <weir/output.h> writes. */
#ifndef WEIR_FILE_USE_H
#define WEIR_FILE_USE_H

#include <weir/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weir_file_use {
    WEIR_FILE_READ,   /* no output of the same document may be this file */
    WEIR_FILE_OUTPUT, /* replaced or added to; a later document may read or rewrite it */
    /* It is read or changed in place, and components may share it. No output of any document may be
     * this file, or its name with -wal, -shm or -journal after it. */
    WEIR_FILE_DATABASE,
} weir_file_use;

/**
 * Puts a file, which need not exist, on the list. Call it in `configure`, so that a clash is found
 * before anything runs, or else as soon as the path is known. "-" is standard input or output.
 * Pipes and devices are ignored, and one component's uses never clash with each other.
 *
 * Returns: WEIR_INVALID for a clash, with a message in the context that names both uses.
 */
WEIR_API weir_status weir_context_use_file(weir_context *context, const char *path,
                                           weir_file_use use);

/** Checks an output against the list without adding it, for a target that writes very many files.
 *  `path` must be absolute and lead through no symbolic link, like that of a weir_place. */
WEIR_API weir_status weir_context_check_output(weir_context *context, const char *path);

/** In a target's `finish`: whether the input was empty. That means that all sources read files or
 *  pipes, none gave a record, and no pipe gave a byte. */
WEIR_API bool weir_context_read_nothing(const weir_context *context);

#ifdef __cplusplus
}
#endif

#endif
