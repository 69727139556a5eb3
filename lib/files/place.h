/* Where an output will stand: its path and its folders. */
#ifndef WEIR_FILES_PLACE_H
#define WEIR_FILES_PLACE_H

#include <limits.h>
#include <stdbool.h>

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

/** Removes the folders that were missing, as far as they are empty. */
void weir__place_remove_folders(const weir__place *place);

#endif
