/* A finished draft gets a hidden name, which is then exchanged with the path's. So the old file is
 * still at hand if the folder cannot be synced. */
#include "draft_place.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct weir_draft {
    weir_place place;
    int descriptor;
    char spare[PATH_MAX]; /* its hidden name, or empty */
    bool made_folders;
};

/* For file systems such as NFS, which only rename. Where they have no links either, there is a
 * moment when the path has no file. */
static bool swap_in_steps(const char *spare, const char *path)
{
    char old[PATH_MAX + 1]; /* a name that is cut short here is too long to be used */

    (void)snprintf(old, sizeof old, "%s~", spare);
    if (link(path, old) != 0 && rename(path, old) != 0)
        return errno == ENOENT && rename(spare, path) == 0;
    if (rename(spare, path) == 0 && rename(old, spare) == 0)
        return true;

    int cause = errno;
    if (rename(old, path) == 0)
        (void)unlink(old); /* renaming one link over another leaves both */
    errno = cause;
    return false;
}

/* Unlike a rename, a link refuses a name that is taken. A folder cannot be linked. */
static bool name_in_steps(const char *spare, const char *path)
{
    if (link(spare, path) != 0)
        return errno != EEXIST && swap_in_steps(spare, path);
    (void)unlink(spare);
    return true;
}

bool weir_file_swap(const char *spare, const char *path, bool replaces)
{
    if (renameat2(AT_FDCWD, spare, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return true;
    if (errno == EEXIST && replaces &&
        renameat2(AT_FDCWD, spare, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
        return true;
    return (errno == EINVAL || errno == ENOSYS) &&
           (replaces ? swap_in_steps(spare, path) : name_in_steps(spare, path));
}

bool weir_file_swap_back(const char *spare, const char *path)
{
    return rename(spare, path) == 0 || (errno == ENOENT && rename(path, spare) == 0);
}

static bool open_temporary(weir_draft *draft, mode_t permissions)
{
    const char *folder = draft->place.anchor;

    /* Without /proc, a nameless file could never be given a name. */
    if (access("/proc/self/fd", X_OK) == 0 &&
        (draft->descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, permissions)) >= 0)
        return true;
    if (weir_hidden_name(folder, draft->spare))
        draft->descriptor = open(draft->spare, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, permissions);
    if (draft->descriptor < 0)
        draft->spare[0] = '\0';
    return draft->descriptor >= 0;
}

weir_draft *weir_draft_open(const weir_place *place)
{
    bool is_new = access(place->path, F_OK) != 0;
    weir_draft *draft = malloc(sizeof *draft);

    if (draft == NULL)
        return NULL;
    *draft = (weir_draft){.place = *place, .descriptor = -1};
    if (is_new ? open_temporary(draft, DEFFILEMODE)
               : open_temporary(draft, S_IRUSR | S_IWUSR) &&
                     weir_file_inherit(draft->descriptor, place->path))
        return draft;

    int cause = errno;
    weir_draft_close(draft);
    errno = cause;
    return NULL;
}

int weir_draft_descriptor(const weir_draft *draft)
{
    return draft->descriptor;
}

bool weir_draft_finish(weir_draft *draft)
{
    if (fsync(draft->descriptor) != 0)
        return false;
    draft->made_folders = true;
    return weir__place_make_folders(&draft->place);
}

static bool give_spare_name(weir_draft *draft)
{
    char own[sizeof "/proc/self/fd/-2147483648"];

    (void)snprintf(own, sizeof own, "/proc/self/fd/%d", draft->descriptor);
    return draft->spare[0] != '\0' ||
           (weir_hidden_name(draft->place.anchor, draft->spare) &&
            linkat(AT_FDCWD, own, AT_FDCWD, draft->spare, AT_SYMLINK_FOLLOW) == 0);
}

bool weir_draft_keep(weir_draft *draft, bool replaces, bool *is_named)
{
    *is_named = give_spare_name(draft) && weir_file_swap(draft->spare, draft->place.path, replaces);
    if (!*is_named)
        return false;
    if (weir_place_sync(&draft->place)) {
        draft->made_folders = false;
        return true;
    }

    int cause = errno;
    *is_named = !weir_file_swap_back(draft->spare, draft->place.path);
    errno = cause;
    return false;
}

void weir_draft_close(weir_draft *draft)
{
    if (draft == NULL)
        return;
    if (draft->spare[0] != '\0')
        (void)unlink(draft->spare); /* there is none after a new file has taken its name */
    if (draft->made_folders)
        weir__place_remove_folders(&draft->place);
    if (draft->descriptor >= 0)
        close(draft->descriptor); /* any fault has been reported by fsync */
    free(draft);
}
