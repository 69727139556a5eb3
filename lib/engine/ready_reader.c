/* The ready-made sources of lines and of whole documents. */
#include "ready_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Silent input is given up for a moment this often, so that the run notices a stop. */
enum { READ_BYTES = 64 * 1024, PATIENCE_MS = 200 };

/* The lines of one read are sent this many at a time, as a send that lingers is a hand-over. */
enum { LINES_PER_SEND = 256 };

typedef struct {
    int descriptor;
    const char *name;
    size_t limit;
    weir_buffer unsent;
    uint64_t lines;
    weir_bytes cut[LINES_PER_SEND]; /* Empty between reads. */
    size_t cut_count;
} reader;

void weir_bytes_drop(void *items, size_t count, void *args)
{
    (void)args;
    for (size_t i = 0; i < count; i++)
        free(((weir_bytes *)items)[i].data);
}

static weir_status open_reader(weir_instance *self, void *arg)
{
    weir_file *file = arg;
    weir_status status = weir__require_bytes(self, self->items.size);

    if (status != WEIR_OK)
        return status;
    reader *reader = calloc(1, sizeof *reader);
    if (reader == NULL)
        return weir__fail_memory(self);

    reader->name = file->path != NULL ? file->path : "standard input";
    reader->limit = file->limit != 0 ? file->limit : WEIR_DEFAULT_READ_LIMIT;
    reader->descriptor = file->path != NULL ? open(file->path, O_RDONLY | O_CLOEXEC)
                                            : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (reader->descriptor < 0) {
        status = weir__fail_system(self, "open", reader->name);
        free(reader);
        return status;
    }
    file->state = reader;
    return WEIR_OK;
}

static weir_status close_reader(weir_instance *self, void *arg)
{
    weir_file *file = arg;
    reader *reader = file->state;

    (void)self;
    (void)close(reader->descriptor); /* Nothing was written, so nothing can be lost. */
    weir_buffer_free(&reader->unsent);
    free(reader);
    file->state = NULL;
    return WEIR_OK;
}

/* Adds what has come, if anything, to `unsent`, and leaves room for a NUL. */
static weir_status fill(weir_instance *self, reader *reader, bool *ended)
{
    char *room = weir_buffer_reserve(&reader->unsent, READ_BYTES + 1);

    if (room == NULL)
        return weir__fail_memory(self);
    ssize_t got =
        poll(&(struct pollfd){.fd = reader->descriptor, .events = POLLIN}, 1, PATIENCE_MS);
    if (got > 0) {
        got = read(reader->descriptor, room, READ_BYTES);
        *ended = got == 0;
    }
    if (got < 0 && errno != EINTR && errno != EAGAIN)
        return weir__fail_system(self, "read", reader->name);
    reader->unsent.size += got > 0 ? (size_t)got : 0;
    return WEIR_OK;
}

static weir_status send_lines(weir_instance *self, reader *reader)
{
    size_t count = reader->cut_count;

    reader->cut_count = 0;
    return count > 0 ? weir_emit(self, reader->cut, count) : WEIR_OK;
}

static weir_status refuse_line(weir_instance *self, reader *reader)
{
    (void)send_lines(self, reader); /* If that fails, its failure is the one that is kept. */
    return weir_fail(self, "%s: line %" PRIu64 " is longer than the limit of %zu bytes",
                     reader->name, reader->lines + 1, reader->limit);
}

static weir_status cut_line(weir_instance *self, reader *reader, const char *text, size_t size)
{
    if (size > reader->limit)
        return refuse_line(self, reader);

    weir_bytes line = {malloc(size + 1), size};
    if (line.data == NULL)
        return weir__fail_memory(self);
    memcpy(line.data, text, size);
    line.data[size] = '\0';
    reader->lines++;
    reader->cut[reader->cut_count++] = line;
    return reader->cut_count == LINES_PER_SEND ? send_lines(self, reader) : WEIR_OK;
}

static weir_status cut_lines(weir_instance *self, reader *reader, bool *ended)
{
    size_t searched = reader->unsent.size;
    weir_status status = fill(self, reader, ended);

    if (status != WEIR_OK)
        return status;
    char *start = reader->unsent.data, *end = start + reader->unsent.size;
    for (char *at = start + searched; (at = memchr(at, '\n', (size_t)(end - at))) != NULL;) {
        size_t size = (size_t)(at - start) - (at > start && at[-1] == '\r');
        if ((status = cut_line(self, reader, start, size)) != WEIR_OK)
            return status;
        start = ++at;
    }

    size_t rest = reader->unsent.size = (size_t)(end - start);
    if (start != reader->unsent.data)
        memmove(reader->unsent.data, start, rest);
    if (*ended && rest > 0)
        return cut_line(self, reader, reader->unsent.data, rest);
    return rest > 0 && rest - 1 > reader->limit ? refuse_line(self, reader) : WEIR_OK;
}

static weir_status read_lines(weir_instance *self, bool *ended, void *arg)
{
    reader *reader = ((weir_file *)arg)->state;
    weir_status status = cut_lines(self, reader, ended), sent = send_lines(self, reader);

    return status != WEIR_OK ? status : sent;
}

static weir_status read_document(weir_instance *self, bool *ended, void *arg)
{
    reader *reader = ((weir_file *)arg)->state;
    weir_status status = fill(self, reader, ended);

    if (reader->unsent.size > reader->limit)
        return weir_fail(self, "%s is longer than the limit of %zu bytes", reader->name,
                         reader->limit);
    if (status != WEIR_OK || !*ended)
        return status;

    /* A queue of small documents must not hold a read buffer each. */
    weir_bytes document = {realloc(reader->unsent.data, reader->unsent.size + 1),
                           reader->unsent.size};
    if (document.data == NULL)
        return weir__fail_memory(self);
    document.data[document.size] = '\0';
    reader->unsent = (weir_buffer){0};
    return weir_emit(self, &document, 1);
}

static weir_source describe(const char *label, weir_read *read, weir_file *file)
{
    return (weir_source){
        .label = label, .arg = file, .open = open_reader, .read = read, .close = close_reader};
}

weir_source weir_line_source(weir_file *file)
{
    return describe("line source", read_lines, file);
}

weir_source weir_document_source(weir_file *file)
{
    return describe("document source", read_document, file);
}
