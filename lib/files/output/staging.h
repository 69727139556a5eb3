/* A hidden folder in which many files are made ready, to be moved into place together.
 *
 * What is in it is known from the folder itself, so any number of files takes the same memory. */
#ifndef WEIR_FILES_STAGING_H
#define WEIR_FILES_STAGING_H

#include "claim.h"

#include <weir/draft.h>

typedef struct weir__staging weir__staging;

/** Files are then named by the paths that they will have, which all lie in the folder `anchor`.
 *  The stage must be closed also if this fails. */
weir_status weir__staging_open(weir_context *context, const char *anchor, weir_output_mode mode,
                               weir__staging **stage);

/** Opens a staged file to read and add to; the caller closes it. A `*fresh` one is empty, or when
 *  appending, a copy of the file that it will replace. */
weir_status weir__staging_file(weir_context *context, weir__staging *stage, const char *path,
                               int *descriptor, bool *fresh);

typedef weir_status weir__staging_visitor(weir_context *context, void *arg, const char *path,
                                          int descriptor);

/** Gives each file to `complete`, and puts all on the disk. */
weir_status weir__staging_finish(weir_context *context, weir__staging *stage,
                                 weir__staging_visitor *complete, void *arg);

/** Moves all the files into place, or if one cannot be, none. Frees `stage`, which may be NULL. */
weir_status weir__staging_close(weir_context *context, weir__staging *stage, bool keep);

#endif
