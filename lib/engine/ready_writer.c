/*
 * The ready-made targets of lines and of whole documents. A regular file is written as a draft
 * beside it, and renamed at the end. lib/files does this more thoroughly, but a program that links
 * only the engine cannot reach it.
 */
#include "ready_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    const char *name;
    char *resolved;    /* Where links lead, if the file exists. */
    weir_buffer draft; /* The name written under until the end; empty for a pipe or device. */
} writer;

static void free_writer(writer *writer)
{
    free(writer->resolved);
    weir_buffer_free(&writer->draft);
    free(writer);
}

static const char *final_name(const writer *writer)
{
    return writer->resolved != NULL ? writer->resolved : writer->name;
}

static bool is_open_as(int descriptor, const struct stat *file)
{
    struct stat opened;

    return fstat(descriptor, &opened) == 0 && opened.st_dev == file->st_dev &&
           opened.st_ino == file->st_ino;
}

/*
 * These two return a descriptor, or -1 with errno set. A draft's name is random, because a killed
 * run leaves its draft behind, and short, because the file's own may be as long as a name can be.
 */
static int open_draft(writer *writer, mode_t mode)
{
    const char *name = final_name(writer), *slash = strrchr(name, '/');
    uint64_t random = 0;

    if (getrandom(&random, sizeof random, 0) < 0)
        return -1;
    weir_buffer_printf(&writer->draft, "%.*s.weir-%016" PRIx64 ".part",
                       slash != NULL ? (int)(slash + 1 - name) : 0, name, random);
    if (writer->draft.failed) {
        errno = ENOMEM;
        return -1;
    }
    return open(writer->draft.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static int open_path(writer *writer)
{
    struct stat old;

    if (stat(writer->name, &old) != 0)
        return errno == ENOENT ? open_draft(writer, DEFFILEMODE) : -1;

    /* /dev/stdout may lead to a file that the shell has opened, and is appending to. */
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (is_open_as(stream, &old))
            return fcntl(stream, F_DUPFD_CLOEXEC, 0);
    if (!S_ISREG(old.st_mode))
        return open(writer->name, O_WRONLY | O_CLOEXEC);
    if (access(writer->name, W_OK) != 0 ||
        (writer->resolved = realpath(writer->name, NULL)) == NULL)
        return -1;

    /* The umask can only narrow the old mode, so a file system that refuses does no harm. */
    int descriptor = open_draft(writer, old.st_mode & ACCESSPERMS);
    if (descriptor >= 0)
        (void)fchmod(descriptor, old.st_mode & ACCESSPERMS);
    return descriptor;
}

static weir_status open_writer(weir_instance *self, void *arg)
{
    weir_file *file = arg;
    weir_status status = weir__require_bytes(self, weir_item_size(self));

    if (status != WEIR_OK)
        return status;
    writer *writer = calloc(1, sizeof *writer);
    if (writer == NULL)
        return weir__fail_memory(self);

    writer->name = file->path != NULL ? file->path : "standard output";
    writer->descriptor =
        file->path != NULL ? open_path(writer) : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (writer->descriptor < 0) {
        status = weir__fail_system(self, "create", writer->name);
        free_writer(writer);
        return status;
    }
    file->state = writer;
    return WEIR_OK;
}

static weir_status write_all(weir_instance *self, const writer *writer, const char *bytes,
                             size_t size)
{
    while (size > 0 && !weir__stopped(self->pipeline)) {
        ssize_t written = write(writer->descriptor, bytes, size);
        if (written < 0 && errno != EINTR)
            return weir__fail_system(self, "write", writer->name);
        bytes += written > 0 ? written : 0;
        size -= written > 0 ? (size_t)written : 0;
    }
    return weir__status(self->pipeline);
}

static weir_status close_writer(weir_instance *self, bool keep, void *arg)
{
    weir_file *file = arg;
    writer *writer = file->state;
    const char *draft = writer->draft.data;
    weir_status status = WEIR_OK;

    if (keep && draft != NULL && fsync(writer->descriptor) != 0)
        status = weir__fail_system(self, "write", writer->name);
    if (close(writer->descriptor) != 0 && keep)
        status = weir__fail_system(self, "write", writer->name);
    if (keep && status == WEIR_OK && draft != NULL && rename(draft, final_name(writer)) != 0)
        status = weir__fail_system(self, "replace", writer->name);
    if (draft != NULL && (!keep || status != WEIR_OK) && unlink(draft) != 0)
        weir_log(self, WEIR_LOG_WARN, "cannot remove %s: %s", draft, strerror(errno));
    free_writer(writer);
    file->state = NULL;
    return status;
}

static weir_status join_lines(weir_instance *self, void *items, size_t count, weir_buffer *encoded,
                              void *arg)
{
    const weir_bytes *lines = items;

    (void)self, (void)arg;
    for (size_t i = 0; i < count; i++) {
        weir_buffer_append(encoded, lines[i].data, lines[i].size);
        weir_buffer_append(encoded, "\n", 1);
    }
    return WEIR_OK;
}

static weir_status write_lines(weir_instance *self, void *items, size_t count,
                               const weir_buffer *encoded, void *arg)
{
    (void)items, (void)count;
    return write_all(self, ((weir_file *)arg)->state, encoded->data, encoded->size);
}

static weir_status write_document(weir_instance *self, void *item, void *arg)
{
    const weir_bytes *document = item;

    return write_all(self, ((weir_file *)arg)->state, document->data, document->size);
}

weir_target weir_line_target(weir_file *file)
{
    return (weir_target){.label = "line target",
                         .arg = file,
                         .open = open_writer,
                         .encode = join_lines,
                         .write = write_lines,
                         .close = close_writer};
}

weir_target weir_document_target(weir_file *file)
{
    return (weir_target){.label = "document target",
                         .arg = file,
                         .batch_size = 1,
                         .open = open_writer,
                         .write_item = write_document,
                         .close = close_writer};
}
