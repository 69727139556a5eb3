/* What an output's mode adds to the steps in <weir/draft.h>, for one file and for each file of a
 * split alike. Messages use `name`. */
#ifndef WEIR_FILES_REPLACE_H
#define WEIR_FILES_REPLACE_H

#include <sys/stat.h>
#include <weir/output.h>

/** For a file that is there: refuses it if the mode spares it. */
weir_status weir__replace_check_mode(const char *name, weir_output_mode mode, weir_error *error);

/** For appending: gives the draft the old file's bytes. `*lock` keeps other runs from appending
 *  until the caller closes it, also after a failure, unless it is -1. */
weir_status weir__replace_copy_old(weir_context *context, const char *name, int draft, int *lock,
                                   weir_error *error);

/** What is known of a file when it is copied to be appended to. */
typedef struct weir__copied {
    struct timespec time; /* it had not changed later than this */
    off_t size;           /* or -1 if that is not known, nor whether there was a file */
} weir__copied;

/** Sees that nothing else has written to the path meanwhile. */
weir_status weir__replace_check(const char *name, const char *path, weir_output_mode mode,
                                weir__copied copied, weir_error *error);

#endif
