#include "raw_reader.h"

#include "archive.h"
#include "files/common/system.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static bool same_content(const struct stat *a, const struct stat *b)
{
    return a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

weir_status weir__raw_check(const weir__raw_reader *file, weir_error *fault)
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

bool weir__raw_would_wait(const weir__raw_reader *file)
{
    return !file->regular && !file->ended &&
           poll(&(struct pollfd){.fd = file->descriptor, .events = POLLIN}, 1, 0) <= 0;
}

/* The size that the archive states has passed the limit, so the member is held to it. */
static size_t read_member(weir_context *context, weir__raw_reader *file, char *into, size_t room,
                          weir_error *fault)
{
    uint64_t left = (uint64_t)file->expected.st_size - file->offset;
    size_t size = 0;

    if (file->ended)
        return 0;

    weir_status status =
        file->archive->reader->read(context, file->member, into, room, &size, fault);
    if (status == WEIR_OK && (size > left || (size == 0 && left > 0)))
        status = weir_error_set(fault, WEIR_FAILED, "is not of the size that the archive states");
    if (status != WEIR_OK) {
        weir__reader_fail(status, file->name, fault);
        return 0;
    }
    file->ended = size == 0;
    file->offset += size;
    return size;
}

weir_status weir__raw_verify_rest(weir_context *context, weir__raw_reader *file)
{
    char passed[32 << 10];
    weir_error fault = {0};

    while (file->archive != NULL && read_member(context, file, passed, sizeof passed, &fault) > 0)
        if (weir_context_stopped(context))
            return WEIR_CANCELLED;
    if (fault.status != WEIR_OK)
        *weir_context_error(context) = fault;
    return fault.status;
}

void weir__raw_close(const weir__raw_reader *file)
{
    if (file->archive != NULL)
        file->archive->reader->stop(file->member);
    weir__archive_release(file->archive);
    if (file->descriptor >= 0)
        close(file->descriptor);
}

size_t weir__raw_read(weir_context *context, weir__raw_reader *file, char *into, size_t room,
                      bool wait, weir_error *fault)
{
    ssize_t size;

    if (file->archive != NULL)
        return read_member(context, file, into, room, fault);
    if (room > file->end - file->offset)
        room = (size_t)(file->end - file->offset);
    do {
        if (file->ended ||
            (weir__raw_would_wait(file) &&
             (!wait || weir__wait_for(context, file->descriptor, POLLIN, fault) != WEIR_OK)))
            return 0;
        size = file->is_shared ? pread(file->descriptor, into, room, (off_t)file->offset)
                               : read(file->descriptor, into, room);
    } while (size < 0 && (errno == EINTR || errno == EAGAIN));

    if (size < 0) {
        weir__system_fail(fault, file->name, "read");
        return 0;
    }
    /* After every read, so that no byte of a changed file is taken for data. */
    if (file->regular && weir__raw_check(file, fault) != WEIR_OK)
        return 0;
    file->ended = size == 0;
    file->offset += (uint64_t)size;
    return (size_t)size;
}
