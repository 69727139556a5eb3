/*
 * Replacing a regular file in one step, so that its path has at all times the whole old file or the
 * whole new one. The ready-made targets and <weir/output.h> both do it with these calls.
 *
 * A call that fails returns false or NULL, and sets errno. Any thread may call, but a draft is used
 * by one at a time.
 */
#ifndef WEIR_DRAFT_H
#define WEIR_DRAFT_H

#include <stdbool.h>
#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WEIR_PATH_SIZE = 4096 };

/** Where a file stands, or will. */
typedef struct weir_place {
    char path[WEIR_PATH_SIZE];   /**< Absolute, and through no symbolic link. */
    char anchor[WEIR_PATH_SIZE]; /**< The deepest folder on the way that was there. */
} weir_place;

WEIR_API bool weir_place_find(weir_place *place, const char *path);

/** Makes lasting the names in each folder from the file's up to the anchor. */
WEIR_API bool weir_place_sync(const weir_place *place);

/**
 * A file while it is being written. It has no name, so that not even a killed program leaves
 * anything behind. Where the file system has no such files, a hidden name stands in.
 */
typedef struct weir_draft weir_draft;

/** `place` is copied. A file that is there must be writable, and the draft inherits from it. */
WEIR_API weir_draft *weir_draft_open(const weir_place *place);

/** For reading and writing. It stays the draft's. */
WEIR_API int weir_draft_descriptor(const weir_draft *draft);

/** Does all that can fail short of naming the file: syncs it, and makes its missing folders. */
WEIR_API bool weir_draft_finish(weir_draft *draft);

/** After that: gives the file its name, which must be free unless it `replaces`. A failure leaves
 *  the path as it was, unless it sets `*is_named`: then the name may not outlast a power cut. */
WEIR_API bool weir_draft_keep(weir_draft *draft, bool replaces, bool *is_named);

/** Frees the draft, which may be NULL, and removes all trace of one that was not kept. */
WEIR_API void weir_draft_close(weir_draft *draft);

/* A draft's steps, for a caller that replaces many files together. */

/** Gives an open file the owner, group, mode and ACL of the file at `old`, which must be writable.
 *  If the group cannot be kept, the rights are narrowed so that nobody gains by it. */
WEIR_API bool weir_file_inherit(int descriptor, const char *old);

/** Moves `spare` to `path`. If it `replaces` a file, that one gets the name `spare`, so that the
 *  second call can bring it back. `spare` may be a folder if it replaces nothing. */
WEIR_API bool weir_file_swap(const char *spare, const char *path, bool replaces);
WEIR_API bool weir_file_swap_back(const char *spare, const char *path);

/** Makes lasting the names in one folder. */
WEIR_API bool weir_folder_sync(const char *path);

/** Writes "folder/.weir-" and random digits. The second says if a folder's entry is so named. */
WEIR_API bool weir_hidden_name(const char *folder, char name[WEIR_PATH_SIZE]);
WEIR_API bool weir_is_hidden_name(const char *name);

#ifdef __cplusplus
}
#endif
#endif
