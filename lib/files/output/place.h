/* Where an output will stand, and the hidden names that it has beside that place meanwhile. */
#ifndef WEIR_FILES_PLACE_H
#define WEIR_FILES_PLACE_H

#include <limits.h>
#include <stdbool.h>

typedef struct weir__place {
    char path[PATH_MAX];   /* absolute, through no symbolic link; it need not be there */
    char anchor[PATH_MAX]; /* the deepest folder on the way that was there */
} weir__place;

/* A call that fails returns false and sets errno. */

bool weir__place_find(weir__place *place, const char *path);

/** Make the folders that were missing, and remove them again as far as they are empty. */
bool weir__place_make_folders(const weir__place *place);
void weir__place_remove_folders(const weir__place *place);

/** Make lasting the names in one folder, or in all from the file's up to the anchor. */
bool weir__sync_folder(const char *path);
bool weir__place_sync(const weir__place *place);

/** Writes "folder/.weir-" and random digits. */
bool weir__hidden_name(const char *folder, char name[PATH_MAX]);

/** Whether a folder's entry has such a name. */
bool weir__is_hidden_name(const char *name);

#endif
