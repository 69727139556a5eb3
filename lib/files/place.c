#include "place.h"

#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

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
static bool step_into(weir__place *place, const char *name, size_t size)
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

static bool step_along(weir__place *place, const char *path)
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

bool weir__place_find(weir__place *place, const char *path)
{
    if (path[0] != '/') {
        if (getcwd(place->path, sizeof place->path) == NULL)
            return false;
        memcpy(place->anchor, place->path, PATH_MAX);
    }
    return step_along(place, path);
}

bool weir__place_make_folders(const weir__place *place)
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

void weir__place_remove_folders(const weir__place *place)
{
    char path[PATH_MAX];

    memcpy(path, place->path, sizeof path);
    for (go_up(path); strlen(path) > strlen(place->anchor); go_up(path))
        (void)rmdir(path); /* one that is not empty has become someone else's */
}

bool weir__sync_folder(const char *path)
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

bool weir__place_sync(const weir__place *place)
{
    char path[PATH_MAX];

    memcpy(path, place->path, sizeof path);
    do {
        go_up(path);
        if (!weir__sync_folder(path))
            return false;
    } while (strlen(path) > strlen(place->anchor));
    return true;
}

bool weir__hidden_name(const char *folder, char name[PATH_MAX])
{
    uint64_t digits;

    return getrandom(&digits, sizeof digits, 0) == sizeof digits &&
           fits(snprintf(name, PATH_MAX, "%s/.weir-%016" PRIx64, folder, digits));
}

bool weir__is_hidden_name(const char *name)
{
    int end = 0;

    return sscanf(name, ".weir-%*16[0-9a-f]%n", &end) == 0 && end == sizeof ".weir-" - 1 + 16 &&
           name[end] == '\0';
}

bool weir__inherit(int descriptor, const struct stat *old)
{
    mode_t mode = old->st_mode & 0777;

    /* What one group was allowed must not pass to another. */
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0 &&
        fchown(descriptor, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    return fchmod(descriptor, mode) == 0 || errno == EPERM || errno == ENOTSUP;
}

int weir__open_nameless(const char *folder)
{
    char name[PATH_MAX];
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    if (descriptor >= 0 || !weir__hidden_name(folder, name))
        return descriptor;
    descriptor = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        unlink(name);
    return descriptor;
}

weir_status weir_scratch_open(int *descriptor, weir_error *error)
{
    const char *folder = secure_getenv("TMPDIR");

    if (folder == NULL || *folder == '\0')
        folder = P_tmpdir;
    *descriptor = weir__open_nameless(folder);
    return *descriptor < 0 ? weir__system_fail(error, folder, "make a temporary file") : WEIR_OK;
}

weir_status weir__list_inputs(weir_context *context, weir_buffer *inputs, weir_error *error)
{
    size_t count = 0;
    const weir_input_note *notes = context != NULL ? weir_context_inputs(context, &count) : NULL;

    for (size_t i = 0; i < count; i++) {
        /* A size with no path is a file that was redirected to standard input. */
        struct stat found;
        if (notes[i].path != NULL ? stat(notes[i].path, &found) == 0
                                  : notes[i].size > 0 && fstat(STDIN_FILENO, &found) == 0)
            weir_buffer_append(inputs, &found, sizeof found);
    }
    return inputs->failed ? weir__no_memory(error) : WEIR_OK;
}

weir_status weir__check_old(const weir_buffer *inputs, const char *name, const struct stat *old,
                            weir_output_mode mode, weir_error *error)
{
    const struct stat *input = (const void *)inputs->data;

    for (size_t i = 0; i < inputs->size / sizeof *input; i++) {
        if (weir__same_file(&input[i], old))
            return weir_error_set(error, WEIR_FAILED,
                                  "%s: this output is also an input; write to another file", name);
    }
    if (mode == WEIR_OUTPUT_CREATE)
        return weir_error_set(error, WEIR_FAILED,
                              "%s: the file already exists; choose a mode, `--mode replace` or "
                              "`--mode append`, to change it",
                              name);
    return WEIR_OK;
}

/* The claims are the process's, as the files are. The lock guards the list and nothing else. */
static pthread_mutex_t claims_lock = PTHREAD_MUTEX_INITIALIZER;
static weir__claim *claims;

static bool holds(const weir__claim *claim, const char *path)
{
    char twin[PATH_MAX];
    size_t length = strlen(claim->path);

    if (claim->stage == NULL)
        return strcmp(claim->path, path) == 0;
    return strncmp(claim->path, path, length) == 0 && path[length] == '/' &&
           fits(snprintf(twin, sizeof twin, "%s%s", claim->stage, path + length)) &&
           access(twin, F_OK) == 0;
}

static weir_status check_locked(const weir__claim *own, const char *path, const char *name,
                                weir_error *error)
{
    for (const weir__claim *claim = claims; claim != NULL; claim = claim->next) {
        if (claim != own && holds(claim, path))
            return weir_error_set(error, WEIR_FAILED,
                                  "%s: two outputs name this file; give each its own", name);
    }
    return WEIR_OK;
}

weir_status weir__claim_check(const weir__claim *own, const char *path, weir_error *error)
{
    pthread_mutex_lock(&claims_lock);
    weir_status status = check_locked(own, path, path, error);
    pthread_mutex_unlock(&claims_lock);
    return status;
}

weir_status weir__claim_take(weir__claim *claim, const char *name, weir_error *error)
{
    pthread_mutex_lock(&claims_lock);
    weir_status status =
        claim->stage == NULL ? check_locked(claim, claim->path, name, error) : WEIR_OK;
    if (status == WEIR_OK) {
        claim->next = claims;
        claims = claim;
    }
    pthread_mutex_unlock(&claims_lock);
    return status;
}

void weir__claim_release(weir__claim *claim)
{
    pthread_mutex_lock(&claims_lock);
    for (weir__claim **link = &claims; *link != NULL; link = &(*link)->next) {
        if (*link == claim) {
            *link = claim->next;
            break;
        }
    }
    pthread_mutex_unlock(&claims_lock);
}
