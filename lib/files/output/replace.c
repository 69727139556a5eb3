#include "replace.h"

#include "files/common/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

weir_status weir__replace_check_mode(const char *name, weir_output_mode mode, weir_error *error)
{
    if (mode != WEIR_OUTPUT_CREATE)
        return WEIR_OK;
    return weir_error_set(error, WEIR_FAILED,
                          "%s: the file already exists; choose a mode, `--mode replace` or "
                          "`--mode append`, to change it",
                          name);
}

weir_status weir__replace_copy_old(weir_context *context, const char *name, int draft, int *lock,
                                   weir_error *error)
{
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
