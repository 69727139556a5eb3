#include "system.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weir/output.h>

enum { STOP_CHECK_MS = 50, COPY_PORTION = 256 << 10 };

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

weir_status weir_write_all(int descriptor, const char *name, const void *bytes, size_t size,
                           weir_error *error)
{
    return weir__write_all(NULL, descriptor, name, bytes, size, error);
}

weir_status weir__read_through(weir_context *context, int from, const char *name,
                               weir__byte_sink *sink, void *arg, weir_error *error)
{
    char *portion = malloc(COPY_PORTION);
    weir_status status = portion == NULL ? weir_error_no_memory(error) : WEIR_OK;

    for (ssize_t offset = 0, size = 1; size > 0 && status == WEIR_OK; offset += size) {
        size = pread(from, portion, COPY_PORTION, offset);
        status = size < 0 ? weir__system_fail(error, name, "copy")
                          : sink(context, arg, portion, (size_t)size, error);
    }
    free(portion);
    return status;
}

typedef struct {
    int descriptor;
    const char *name;
} named_file;

static weir_status write_portion(weir_context *context, void *arg, const char *bytes, size_t size,
                                 weir_error *error)
{
    const named_file *to = arg;

    return weir__write_all(context, to->descriptor, to->name, bytes, size, error);
}

weir_status weir__copy_file(weir_context *context, int from, int to, const char *name,
                            weir_error *error)
{
    return weir__read_through(context, from, name, write_portion, &(named_file){to, name}, error);
}

bool weir__same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

const char *weir__descriptor_path(int descriptor, char path[WEIR__DESCRIPTOR_PATH_SIZE])
{
    snprintf(path, WEIR__DESCRIPTOR_PATH_SIZE, "/proc/self/fd/%d", descriptor);
    return path;
}
