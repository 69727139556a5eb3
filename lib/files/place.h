/* Where an output will stand, and what may not be written over. */
#ifndef WEIR_FILES_PLACE_H
#define WEIR_FILES_PLACE_H

#include <limits.h>
#include <sys/stat.h>
#include <weir/output.h>

typedef struct weir__place {
    char path[PATH_MAX];   /* absolute, through no symbolic link; it need not be there */
    char anchor[PATH_MAX]; /* the deepest folder on the way that was there */
} weir__place;

/* These set errno and return false. */
bool weir__place_find(weir__place *place, const char *path);
bool weir__place_make_folders(const weir__place *place);
/** Makes lasting the names in all folders from the file's up to the anchor. */
bool weir__place_sync(const weir__place *place);
bool weir__sync_folder(const char *path);
/** Writes "folder/.weir-" and random digits. */
bool weir__hidden_name(const char *folder, char name[PATH_MAX]);

/** Whether a folder's entry has such a name. */
bool weir__is_hidden_name(const char *name);
/** Gives an open file the permissions and, if that is allowed, the owners of the one it replaces.
 */
bool weir__inherit(int descriptor, const struct stat *old);

/** Removes the folders that were missing, as far as they are empty. */
void weir__place_remove_folders(const weir__place *place);

/** Opens a file with no name in a folder, or returns -1. */
int weir__open_nameless(const char *folder);

/** Adds the run's input files to an empty buffer, for weir__check_old(). */
weir_status weir__list_inputs(weir_context *context, weir_buffer *inputs, weir_error *error);

/** Refuses to write to a file that is there, if it is an input or `mode` forbids it. */
weir_status weir__check_old(const weir_buffer *inputs, const char *name, const struct stat *old,
                            weir_output_mode mode, weir_error *error);

/** An output's hold on a path, or with `stage`, on whatever has a twin in that folder. */
typedef struct weir__claim {
    const char *path, *stage;
    struct weir__claim *next;
} weir__claim;

/** Any thread. A claim on one path is refused if that is held. Releasing twice does no harm. */
weir_status weir__claim_take(weir__claim *claim, const char *name, weir_error *error);
void weir__claim_release(weir__claim *claim);

/** Refuses a path that a claim other than `own` holds. */
weir_status weir__claim_check(const weir__claim *own, const char *path, weir_error *error);

#endif
