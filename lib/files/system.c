#include "system.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { STOP_CHECK_MS = 50 };

weir_status weir__system_fail(weir_error *error, const char *name, const char *action)
{
    char room[128];
    const char *cause = strerror_r(errno, room, sizeof room);

    return weir_error_set(error, WEIR_FAILED, "%s: cannot %s: %s", name, action, cause);
}

weir_status weir__wait_for(weir_context *context, int descriptor, short events, weir_error *error)
{
    struct pollfd watched = {.fd = descriptor, .events = events};

    while (context == NULL || !weir_context_stopped(context)) {
        int ready = poll(&watched, 1, STOP_CHECK_MS);
        if (ready > 0)
            return WEIR_OK;
        if (ready < 0 && errno != EINTR)
            return weir__system_fail(error, "a pipe", "wait");
    }
    return weir_error_set(error, WEIR_CANCELLED, "%s", weir_status_text(WEIR_CANCELLED));
}

weir_status weir__write_all(weir_context *context, int descriptor, const char *name,
                            const void *bytes, size_t size, weir_error *error)
{
    weir_status status = WEIR_OK;

    for (size_t done = 0; done < size && status == WEIR_OK;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN || errno == EINTR)
            status = weir__wait_for(context, descriptor, POLLOUT, error);
        else
            status = weir__system_fail(error, name, "write");
    }
    return status;
}

bool weir__same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool weir__same_content(const struct stat *a, const struct stat *b)
{
    return weir__same_file(a, b) && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}
