/* How a draft takes a file's place, for one output and for each file of a split alike:
 *
 *   1. weir__replace_begin() makes the empty draft the heir of any old file.
 *   2. The caller writes the draft, syncs it, and gives it a spare name on the same file system.
 *   3. weir__replace_check() sees that nothing else has written to the path meanwhile.
 *   4. weir__replace_swap() exchanges the two names, so the old file is still at hand.
 *   5. The caller syncs the folder. If that or a later file fails, weir__replace_undo() brings the
 *      old file back. Either way it then removes the spare name.
 *
 * So the path has at all times the whole old file or the whole new one. Messages use `name`. */
#ifndef WEIR_FILES_REPLACE_H
#define WEIR_FILES_REPLACE_H

#include <sys/stat.h>
#include <weir/output.h>

/** Gives the draft the old file's permissions and, when appending, its bytes. Then `*lock` keeps
 *  other runs from appending until the caller closes it, also after a failure; else it is -1. */
weir_status weir__replace_begin(weir_context *context, const char *name, const struct stat *old,
                                weir_output_mode mode, int draft, int *lock, weir_error *error);

/** What is known of a file when it is copied to be appended to. */
typedef struct weir__copied {
    struct timespec time; /* it had not changed later than this */
    off_t size;           /* or -1 if that is not known, nor whether there was a file */
} weir__copied;

weir_status weir__replace_check(const char *name, const char *path, weir_output_mode mode,
                                weir__copied copied, weir_error *error);

/** The draft may be a folder if the mode is WEIR_OUTPUT_CREATE. On failure these set errno, and the
 *  path is as it was before the call. */
bool weir__replace_swap(const char *spare, const char *path, weir_output_mode mode);
bool weir__replace_undo(const char *spare, const char *path);

#endif
