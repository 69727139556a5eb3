/* Where a file will stand, and the hidden names that it has beside that place meanwhile. */
#include "draft_place.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(WEIR_PATH_SIZE == PATH_MAX, "realpath() fills a place's path");

static bool fits(int length)
{
    if (length >= 0 && length < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

/* Cuts the last name off an absolute path. */
static void go_up(char *path)
{
    char *slash = strrchr(path, '/');

    slash[slash == path] = '\0';
}

/* Adds one name to a resolved path, and resolves that as far as it is there. */
static bool step_into(weir_place *place, const char *name, size_t size)
{
    char next[PATH_MAX];
    const char *folder = place->path[1] == '\0' ? "" : place->path;
    struct stat found;

    if (size == 0 || (size == 1 && name[0] == '.'))
        return true;
    if (size == 2 && memcmp(name, "..", 2) == 0) {
        go_up(place->path);
        if (strlen(place->path) < strlen(place->anchor))
            memcpy(place->anchor, place->path, PATH_MAX);
        return true;
    }
    if (!fits(snprintf(next, sizeof next, "%s/%.*s", folder, (int)size, name)))
        return false;
    if (realpath(next, place->path) == NULL) {
        memcpy(place->path, next, sizeof next);
        return errno == ENOENT;
    }
    if (stat(place->path, &found) == 0 && S_ISDIR(found.st_mode))
        memcpy(place->anchor, place->path, PATH_MAX);
    return true;
}

static bool step_along(weir_place *place, const char *path)
{
    char target[PATH_MAX];

    if (path[0] == '/') {
        memcpy(place->path, "/", 2);
        memcpy(place->anchor, "/", 2);
    }
    for (size_t size; *path != '\0'; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        if (!step_into(place, path, size))
            return false;
        /* A link is left only if it leads to nothing yet. realpath() has ruled out a loop. */
        ssize_t length = readlink(place->path, target, sizeof target - 1);
        if (length > 0) {
            target[length] = '\0';
            go_up(place->path);
            if (!step_along(place, target))
                return false;
        }
    }
    return true;
}

bool weir_place_find(weir_place *place, const char *path)
{
    if (path[0] != '/') {
        if (getcwd(place->path, sizeof place->path) == NULL)
            return false;
        memcpy(place->anchor, place->path, PATH_MAX);
    }
    return step_along(place, path);
}

bool weir__place_lacks_folders(const weir_place *place)
{
    return strrchr(place->path, '/') > place->path + strlen(place->anchor);
}

bool weir__place_make_folders(const weir_place *place)
{
    char path[PATH_MAX];

    memcpy(path, place->path, sizeof path);
    for (char *slash = path + strlen(place->anchor); (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

void weir__place_remove_folders(const weir_place *place)
{
    char path[PATH_MAX];

    memcpy(path, place->path, sizeof path);
    for (go_up(path); strlen(path) > strlen(place->anchor); go_up(path))
        (void)rmdir(path); /* one that is not empty has become someone else's */
}

bool weir_folder_sync(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* A drop box may be written but not opened, and some file systems cannot sync a folder. */
    if (folder < 0)
        return errno == EACCES;
    bool synced = fsync(folder) == 0 || errno == EINVAL;
    int cause = errno;
    close(folder);
    errno = cause;
    return synced;
}

bool weir_place_sync(const weir_place *place)
{
    char path[PATH_MAX];

    memcpy(path, place->path, sizeof path);
    do {
        go_up(path);
        if (!weir_folder_sync(path))
            return false;
    } while (strlen(path) > strlen(place->anchor));
    return true;
}

bool weir_hidden_name(const char *folder, char name[WEIR_PATH_SIZE])
{
    uint64_t digits;

    return getrandom(&digits, sizeof digits, 0) == sizeof digits &&
           fits(snprintf(name, PATH_MAX, "%s/.weir-%016" PRIx64, folder, digits));
}

bool weir_is_hidden_name(const char *name)
{
    int end = 0;

    return sscanf(name, ".weir-%*16[0-9a-f]%n", &end) == 0 && end == sizeof ".weir-" - 1 + 16 &&
           name[end] == '\0';
}
