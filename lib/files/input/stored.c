#include "stored.h"

#include "files/common/system.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static bool same_content(const struct stat *a, const struct stat *b)
{
    return a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

weir_status weir__stored_check(const weir__stored *file, weir_error *fault)
{
    struct stat now;

    if (fstat(file->descriptor, &now) != 0)
        return weir__system_fail(fault, file->name, "read");

    bool same_file = weir__same_file(&now, &file->expected);
    bool shrank = same_file && now.st_size < file->expected.st_size;
    if (same_file && !shrank && (file->grows || same_content(&now, &file->expected)))
        return WEIR_OK;
    return weir_error_set(fault, WEIR_FAILED, "%s: the file %s while it was being read", file->name,
                          shrank ? "shrank" : "changed");
}

bool weir__stored_would_wait(const weir__stored *file)
{
    return !file->regular && !file->ended &&
           poll(&(struct pollfd){.fd = file->descriptor, .events = POLLIN}, 1, 0) <= 0;
}

size_t weir__stored_read(weir_context *context, weir__stored *file, char *into, size_t room,
                         bool wait, weir_error *fault)
{
    ssize_t size;

    if (room > file->end - file->offset)
        room = (size_t)(file->end - file->offset);
    do {
        if (file->ended ||
            (weir__stored_would_wait(file) &&
             (!wait || weir__wait_for(context, file->descriptor, POLLIN, fault) != WEIR_OK)))
            return 0;
        size = read(file->descriptor, into, room);
    } while (size < 0 && (errno == EINTR || errno == EAGAIN));

    if (size < 0) {
        weir__system_fail(fault, file->name, "read");
        return 0;
    }
    /* After every read, so that no byte of a changed file is taken for data. */
    if (file->regular && weir__stored_check(file, fault) != WEIR_OK)
        return 0;
    file->ended = size == 0;
    file->offset += (uint64_t)size;
    return (size_t)size;
}
