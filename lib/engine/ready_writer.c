/* The ready-made targets of lines and of whole documents. */
#include "draft_place.h"
#include "ready_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    const char *name;
    weir_draft *draft; /* It owns the descriptor. NULL for a pipe or device. */
} writer;

static bool is_open_as(int descriptor, const struct stat *file)
{
    struct stat opened;

    return fstat(descriptor, &opened) == 0 && opened.st_dev == file->st_dev &&
           opened.st_ino == file->st_ino;
}

/* These two return a descriptor, or -1 with errno set. */
static int open_draft(writer *writer)
{
    weir_place place;

    if (!weir_place_find(&place, writer->name))
        return -1;
    errno = ENOENT;
    if (*basename(writer->name) == '\0' || weir__place_lacks_folders(&place))
        return -1;
    writer->draft = weir_draft_open(&place);
    return writer->draft != NULL ? weir_draft_descriptor(writer->draft) : -1;
}

static int open_path(writer *writer)
{
    struct stat old;

    if (stat(writer->name, &old) != 0)
        return errno == ENOENT ? open_draft(writer) : -1;

    /* /dev/stdout may lead to a file that the shell has opened, and is appending to. */
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (is_open_as(stream, &old))
            return fcntl(stream, F_DUPFD_CLOEXEC, 0);
    return S_ISREG(old.st_mode) ? open_draft(writer) : open(writer->name, O_WRONLY | O_CLOEXEC);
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
        free(writer);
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

static weir_status keep_draft(weir_instance *self, const writer *writer)
{
    bool is_named;

    if (!weir_draft_finish(writer->draft))
        return weir__fail_system(self, "write", writer->name);
    if (!weir_draft_keep(writer->draft, true, &is_named))
        return weir__fail_system(self, is_named ? "sync the new" : "replace", writer->name);
    return WEIR_OK;
}

static weir_status close_writer(weir_instance *self, bool keep, void *arg)
{
    weir_file *file = arg;
    writer *writer = file->state;
    weir_status status = WEIR_OK;

    if (writer->draft != NULL && keep)
        status = keep_draft(self, writer);
    if (writer->draft == NULL && close(writer->descriptor) != 0 && keep)
        status = weir__fail_system(self, "write", writer->name);
    weir_draft_close(writer->draft);
    free(writer);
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
