/* Each stage pulls from the one before it, and gives 0 bytes when it has ended, has failed, or may
 * not wait. A fault is kept until the text before it has been read. */
#include "stream.h"

#include "compression.h"
#include "line_ends.h"
#include "system.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PORTION = 64 << 10, LONGEST_CHARACTER = 16 };

static const char byte_order_mark[] = "\xEF\xBB\xBF";

typedef struct {
    weir_buffer buffer;
    size_t taken;
} queue;

struct weir__stream {
    const char *name, *encoding;
    int descriptor;
    bool regular, grows, binary;
    struct stat expected;
    uint64_t skip, offset, reported, end;

    bool started;
    weir__compression compression;
    weir__unpacker *unpacker;
    iconv_t converter; /* if there is an encoding */
    queue stored, foreign, text;
    bool stored_ended, unpacked_ended, text_ended;

    uint64_t line; /* kept only when a stage could fail in the middle of the text */
    weir_error fault;
    bool fault_has_line;
};

static const char *queue_front(const queue *bytes)
{
    return bytes->buffer.data == NULL ? "" : bytes->buffer.data + bytes->taken;
}

static size_t queue_size(const queue *bytes)
{
    return bytes->buffer.size - bytes->taken;
}

static size_t queue_take(queue *bytes, char *into, size_t room)
{
    size_t size = queue_size(bytes) < room ? queue_size(bytes) : room;

    memcpy(into, queue_front(bytes), size);
    bytes->taken += size;
    return size;
}

static char *queue_reserve(weir__stream *stream, queue *bytes, size_t more)
{
    if (bytes->taken > 0) {
        memmove(bytes->buffer.data, queue_front(bytes), queue_size(bytes));
        bytes->buffer.size -= bytes->taken;
        bytes->taken = 0;
    }
    char *room = weir_buffer_reserve(&bytes->buffer, more);
    if (room == NULL)
        weir_error_no_memory(&stream->fault);
    return room;
}

static bool failed(const weir__stream *stream)
{
    return stream->fault.status != WEIR_OK;
}

typedef size_t stage(weir_context *context, weir__stream *stream, char *into, size_t room,
                     bool wait);

static bool refill(weir_context *context, weir__stream *stream, queue *bytes, stage *pull,
                   bool wait)
{
    if (weir_context_stopped(context) && !failed(stream))
        weir_error_set(&stream->fault, WEIR_CANCELLED, "%s", weir_status_text(WEIR_CANCELLED));

    char *room = queue_reserve(stream, bytes, PORTION);
    size_t size = room != NULL ? pull(context, stream, room, PORTION, wait) : 0;

    bytes->buffer.size += size;
    return size > 0;
}

static void check_unchanged(weir__stream *stream)
{
    const struct stat *expected = &stream->expected;
    struct stat now;

    if (fstat(stream->descriptor, &now) != 0)
        weir__system_fail(&stream->fault, stream->name, "read");
    else if (now.st_size < expected->st_size && weir__same_file(&now, expected))
        weir_error_set(&stream->fault, WEIR_FAILED, "%s: the file shrank while it was being read",
                       stream->name);
    else if (!(stream->grows ? weir__same_file : weir__same_content)(&now, expected))
        weir_error_set(&stream->fault, WEIR_FAILED, "%s: the file changed while it was being read",
                       stream->name);
}

static bool is_readable(const weir__stream *stream)
{
    return stream->regular ||
           poll(&(struct pollfd){.fd = stream->descriptor, .events = POLLIN}, 1, 0) > 0;
}

static size_t pull_stored(weir_context *context, weir__stream *stream, char *into, size_t room,
                          bool wait)
{
    if (room > stream->end - stream->offset)
        room = (size_t)(stream->end - stream->offset);

    while (!stream->stored_ended && !failed(stream)) {
        if (!is_readable(stream) &&
            (!wait || weir__wait_for(context, stream->descriptor, POLLIN, &stream->fault)))
            break;
        ssize_t size = read(stream->descriptor, into, room);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            weir__system_fail(&stream->fault, stream->name, "read");
        /* After every read, so that no byte of a changed file is taken for data. */
        if (size >= 0 && stream->regular)
            check_unchanged(stream);
        if (size < 0 || failed(stream))
            continue;
        stream->stored_ended = size == 0;
        stream->offset += (uint64_t)size;
        return (size_t)size;
    }
    return 0;
}

static size_t pull_unpacked(weir_context *context, weir__stream *stream, char *into, size_t room,
                            bool wait)
{
    if (stream->unpacker == NULL) {
        if (stream->compression != WEIR__PLAIN) /* there was no memory for one */
            return 0;
        if (queue_size(&stream->stored) > 0)
            return queue_take(&stream->stored, into, room);
        size_t size = pull_stored(context, stream, into, room, wait);
        stream->unpacked_ended = stream->stored_ended;
        return size;
    }

    const char *kind = weir__compression_name(stream->compression);
    while (!failed(stream)) {
        size_t used = queue_size(&stream->stored), size = room;
        const char *cause =
            weir__unpack(stream->unpacker, queue_front(&stream->stored), &used, into, &size);
        stream->stored.taken += used;
        if (cause != NULL) {
            weir_error_set(&stream->fault, WEIR_FAILED, "not valid %s data: %s", kind, cause);
            stream->fault_has_line = true;
        }
        if (size > 0 || cause != NULL)
            return size;
        if (used == 0 && !refill(context, stream, &stream->stored, pull_stored, wait))
            break;
    }
    if (stream->stored_ended && !failed(stream)) {
        stream->unpacked_ended = weir__unpacker_is_whole(stream->unpacker);
        if (!stream->unpacked_ended) {
            weir_error_set(&stream->fault, WEIR_FAILED, "the %s data is cut off", kind);
            stream->fault_has_line = true;
        }
    }
    return 0;
}

static size_t fail_conversion(weir__stream *stream, const char *cause)
{
    if (!failed(stream)) {
        weir_error_set(&stream->fault, WEIR_FAILED, "%s %s; is `encoding` right?", cause,
                       stream->encoding);
        stream->fault_has_line = true;
    }
    return 0;
}

/* `room` must hold any one character. */
static size_t pull_converted(weir_context *context, weir__stream *stream, char *into, size_t room,
                             bool wait)
{
    size_t left = room;

    do {
        char *from = (char *)queue_front(&stream->foreign);
        size_t size = queue_size(&stream->foreign), unused = size;
        bool wrong =
            iconv(stream->converter, &from, &unused, &into, &left) == (size_t)-1 && errno == EILSEQ;
        stream->foreign.taken += size - unused;
        if (left < room)
            return room - left;
        if (wrong)
            return fail_conversion(stream, "the text is not valid");
    } while (refill(context, stream, &stream->foreign, pull_unpacked, wait));

    if (!stream->unpacked_ended)
        return 0;
    if (queue_size(&stream->foreign) > 0)
        return fail_conversion(stream, "the file ends inside a character of");
    /* Some encodings hold a letter back in case an accent follows. */
    iconv(stream->converter, NULL, NULL, &into, &left);
    stream->text_ended = true;
    return room - left;
}

static size_t pull_text(weir_context *context, weir__stream *stream, char *into, size_t room,
                        bool wait)
{
    size_t size;

    if (stream->text_ended)
        return 0;
    if (stream->encoding != NULL) {
        size = pull_converted(context, stream, into, room, wait);
    } else {
        size = pull_unpacked(context, stream, into, room, wait);
        stream->text_ended = stream->unpacked_ended;
    }
    if (stream->encoding != NULL || stream->unpacker != NULL)
        stream->line += weir__count_line_ends(into, size, false);
    return size;
}

/* These would be taken for text in the wrong encoding. */
static void refuse_other_archives(weir__stream *stream)
{
    static const char *const kinds[][2] = {
        {"PK\3\4", "a zip archive or a workbook; unpack it, or read it as xlsx"},
        {"\xFD"
         "7zXZ",
         "xz data; only gzip and zstd are read, so unpack it"},
        {"BZh91AY&SY", "bzip2 data; only gzip and zstd are read, so unpack it"},
    };

    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && !failed(stream); i++) {
        size_t size = strlen(kinds[i][0]);
        if (queue_size(&stream->stored) >= size &&
            memcmp(queue_front(&stream->stored), kinds[i][0], size) == 0) {
            weir_error_set(&stream->fault, WEIR_FAILED, "%s: is %s", stream->name, kinds[i][1]);
            stream->stored.taken = stream->stored.buffer.size;
        }
    }
}

static void find_compression(weir_context *context, weir__stream *stream)
{
    queue *stored = &stream->stored;

    while (!weir__compression_of_bytes(queue_front(stored), queue_size(stored),
                                       &stream->compression) &&
           refill(context, stream, stored, pull_stored, true))
        continue;
    /* Trusting the name makes a file that is cut off at its very start an error too. */
    if (stream->compression == WEIR__PLAIN)
        stream->compression = weir__compression_of_path(stream->name);
    if (stream->compression != WEIR__PLAIN &&
        (stream->unpacker = weir__unpacker_create(stream->compression)) == NULL)
        weir_error_no_memory(&stream->fault);
}

/* Waits for no more bytes than it takes to tell. */
static bool starts_with(weir_context *context, weir__stream *stream, queue *bytes, stage *pull,
                        const char *mark)
{
    for (size_t at = 0; mark[at] != '\0'; at++) {
        if (queue_size(bytes) == at && !refill(context, stream, bytes, pull, true))
            return false;
        if (queue_front(bytes)[at] != mark[at])
            return false;
    }
    return true;
}

/* An encoding that knows the mark swallows it, or gives the mark of UTF-8 for it. */
static bool knows_mark(iconv_t converter, const char *mark)
{
    char text[LONGEST_CHARACTER] = "", *into = text, *from = (char *)mark;
    size_t size = strlen(mark), room = sizeof text - 1;
    bool wrong = iconv(converter, &from, &size, &into, &room) == (size_t)-1 && errno == EILSEQ;

    iconv(converter, NULL, NULL, NULL, NULL);
    return !wrong && (text[0] == '\0' || strcmp(text, byte_order_mark) == 0);
}

/* Most encodings take any bytes, so nothing later would show that the text is garbled. */
static void refuse_other_marks(weir_context *context, weir__stream *stream)
{
    static const char *const marks[][3] = {
        {byte_order_mark, "UTF-8", "leave `encoding` out"},
        {"\xFF\xFE", "UTF-16", "set `encoding` to utf-16"},
        {"\xFE\xFF", "UTF-16", "set `encoding` to utf-16"},
    };

    for (size_t i = 0; i < sizeof marks / sizeof *marks && !failed(stream); i++) {
        if (starts_with(context, stream, &stream->foreign, pull_unpacked, marks[i][0]) &&
            !knows_mark(stream->converter, marks[i][0])) {
            weir_error_set(&stream->fault, WEIR_FAILED,
                           "%s: starts with a %s byte-order mark, so it is not %s; %s",
                           stream->name, marks[i][1], stream->encoding, marks[i][2]);
            stream->text_ended = true;
        }
    }
}

static void skip_lines(weir_context *context, weir__stream *stream)
{
    queue *text = &stream->text;
    uint64_t left = stream->skip;

    for (char last = '\0'; left > 0 || last == '\r'; text->taken++) {
        if (queue_size(text) == 0 && !refill(context, stream, text, pull_text, true))
            return;
        char next = *queue_front(text);
        if (left == 0 && next != '\n')
            return;
        left -= next == '\r' || (next == '\n' && last != '\r');
        last = next;
    }
}

static void start_once(weir_context *context, weir__stream *stream)
{
    if (stream->started)
        return;
    stream->started = true;
    find_compression(context, stream);
    if (!stream->binary)
        refuse_other_archives(stream);
    if (!stream->binary && stream->encoding != NULL)
        refuse_other_marks(context, stream);
    if (!stream->binary && !failed(stream) &&
        starts_with(context, stream, &stream->text, pull_text, byte_order_mark))
        stream->text.taken += strlen(byte_order_mark);
    skip_lines(context, stream);
}

static weir_status report_fault(weir_context *context, const weir__stream *stream)
{
    weir_error *error = weir_context_error(context);

    if (stream->fault_has_line)
        return weir_error_set(error, stream->fault.status, "%s:%" PRIu64 ": %s", stream->name,
                              stream->line, stream->fault.message);
    *error = stream->fault;
    return error->status;
}

weir_status weir__stream_open(const weir__stream_plan *plan, weir__stream **stream,
                              weir_error *error)
{
    weir__stream *made = calloc(1, sizeof *made);

    *stream = NULL;
    if (made == NULL) {
        close(plan->descriptor);
        return weir_error_no_memory(error);
    }
    made->name = plan->name;
    made->descriptor = plan->descriptor;
    made->binary = plan->binary;
    made->skip = plan->skip;
    made->line = 1;
    made->end = plan->to > 0 ? plan->to : UINT64_MAX;
    if (plan->expected != NULL) {
        made->regular = true;
        made->grows = plan->grows;
        made->expected = *plan->expected;
        made->end = plan->grows ? (uint64_t)plan->expected->st_size : made->end;
    }
    made->offset = made->reported = plan->from;
    made->started = plan->from > 0;
    if (plan->from > 0 && lseek(made->descriptor, (off_t)plan->from, SEEK_SET) < 0)
        weir__system_fail(&made->fault, plan->name, "read");
    if (plan->encoding != NULL) {
        made->converter = iconv_open("UTF-8", plan->encoding);
        if ((intptr_t)made->converter == -1) {
            weir_status status = weir__system_fail(error, plan->name, "convert");
            weir__stream_close(made);
            return status;
        }
        made->encoding = plan->encoding;
    }
    *stream = made;
    return WEIR_OK;
}

void weir__stream_close(weir__stream *stream)
{
    if (stream == NULL)
        return;
    if (stream->encoding != NULL)
        iconv_close(stream->converter);
    weir__unpacker_destroy(stream->unpacker);
    weir_buffer_free(&stream->stored.buffer);
    weir_buffer_free(&stream->foreign.buffer);
    weir_buffer_free(&stream->text.buffer);
    close(stream->descriptor);
    free(stream);
}

weir_status weir__stream_peek(weir_context *context, weir__stream *stream, size_t wanted,
                              weir_input_start *start)
{
    queue *text = &stream->text;

    start_once(context, stream);
    while (queue_size(text) < wanted && refill(context, stream, text, pull_text, true))
        continue;
    if (queue_size(text) < wanted && failed(stream))
        return report_fault(context, stream);
    *start = (weir_input_start){queue_front(text), queue_size(text), stream->text_ended};
    return WEIR_OK;
}

weir_status weir__stream_read(weir_context *context, weir__stream *stream, char *into, size_t room,
                              size_t *size)
{
    start_once(context, stream);
    if (room < LONGEST_CHARACTER && queue_size(&stream->text) == 0)
        refill(context, stream, &stream->text, pull_text, true);

    *size = queue_take(&stream->text, into, room);
    for (size_t more = 1; more > 0 && room - *size >= LONGEST_CHARACTER; *size += more)
        more = pull_text(context, stream, into + *size, room - *size, *size == 0);
    return *size == 0 && failed(stream) ? report_fault(context, stream) : WEIR_OK;
}

weir_status weir__stream_put_back(weir_context *context, weir__stream *stream, const char *bytes,
                                  size_t size)
{
    queue *text = &stream->text;

    if (size == 0)
        return WEIR_OK;
    if (size > text->taken) {
        if (queue_reserve(stream, text, size) == NULL)
            return weir_error_no_memory(weir_context_error(context));
        memmove(text->buffer.data + size, text->buffer.data, text->buffer.size);
        text->buffer.size += size;
        text->taken = size;
    }
    text->taken -= size;
    memcpy(text->buffer.data + text->taken, bytes, size);
    return WEIR_OK;
}

bool weir__stream_would_wait(const weir__stream *stream)
{
    return queue_size(&stream->text) == 0 && !stream->stored_ended && !is_readable(stream);
}

uint64_t weir__stream_consumed(weir__stream *stream)
{
    uint64_t fresh = stream->offset - stream->reported;

    stream->reported = stream->offset;
    return fresh;
}

bool weir__stream_text_offset(const weir__stream *stream, uint64_t *offset)
{
    *offset = stream->offset - queue_size(&stream->stored) - queue_size(&stream->text);
    return stream->unpacker == NULL && stream->encoding == NULL;
}
