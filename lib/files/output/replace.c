#include "replace.h"

#include "files/common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* The owners too, if that is allowed. */
static bool inherit_permissions(int draft, const struct stat *old)
{
    mode_t mode = old->st_mode & 0777;

    /* What one group was allowed must not pass to another. */
    if (fchown(draft, old->st_uid, old->st_gid) != 0 && fchown(draft, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    return fchmod(draft, mode) == 0 || errno == EPERM || errno == ENOTSUP;
}

weir_status weir__replace_begin(weir_context *context, const char *name, const struct stat *old,
                                weir_output_mode mode, int draft, int *lock, weir_error *error)
{
    *lock = -1;
    if (access(name, W_OK) != 0 || !inherit_permissions(draft, old))
        return weir__system_fail(error, name, "write");
    if (mode != WEIR_OUTPUT_APPEND)
        return WEIR_OK;

    if ((*lock = open(name, O_RDWR | O_CLOEXEC)) < 0)
        return weir__system_fail(error, name, "append");
    if (flock(*lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return weir_error_set(error, WEIR_FAILED, "%s: another run is appending to this file",
                              name);
    return weir__copy_file(context, *lock, draft, name, error);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool is_undisturbed(const char *path, weir_output_mode mode, weir__copied copied)
{
    struct stat now;

    if (lstat(path, &now) != 0)
        return mode != WEIR_OUTPUT_APPEND || copied.size < 0;
    if (mode == WEIR_OUTPUT_CREATE || !S_ISREG(now.st_mode))
        return false;
    return mode == WEIR_OUTPUT_REPLACE ||
           (!is_later(now.st_ctim, copied.time) && (copied.size < 0 || copied.size == now.st_size));
}

weir_status weir__replace_check(const char *name, const char *path, weir_output_mode mode,
                                weir__copied copied, weir_error *error)
{
    if (is_undisturbed(path, mode, copied))
        return WEIR_OK;
    return weir_error_set(error, WEIR_FAILED, "%s: something else wrote this file during the run",
                          name);
}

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

bool weir__replace_swap(const char *spare, const char *path, weir_output_mode mode)
{
    if (renameat2(AT_FDCWD, spare, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return true;
    if (errno == EEXIST && mode != WEIR_OUTPUT_CREATE &&
        renameat2(AT_FDCWD, spare, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
        return true;
    return (errno == EINVAL || errno == ENOSYS) && swap_in_steps(spare, path);
}

bool weir__replace_undo(const char *spare, const char *path)
{
    return rename(spare, path) == 0 || (errno == ENOENT && rename(path, spare) == 0);
}
