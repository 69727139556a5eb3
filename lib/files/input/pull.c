#include "pull.h"

#include "files/common/line_ends.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <weir/pipeline.h>

enum {
    PORTION = 64 << 10,
    GLANCE = 64,
    SHORT_START = 4 << 10,
    GZIP_SECTION = 1 << 20, /* of text */
    LEAST_FILE = 2 << 20,   /* that several threads unpack */
    /* Helpers take half as much CPU time again as the library does to inflate a file. With fewer
     * threads than this, most jobs would lose more by that than they gain. */
    LEAST_GZIP_THREADS = 4,
};

char *weir__queue_reserve(weir__stream *stream, weir__queue *bytes, size_t more)
{
    if (bytes->taken > 0) {
        memmove(bytes->buffer.data, weir__queue_front(bytes), weir__queue_size(bytes));
        bytes->buffer.size -= bytes->taken;
        bytes->taken = 0;
    }
    char *room = weir_buffer_reserve(&bytes->buffer, more);
    if (room == NULL)
        weir_error_no_memory(&stream->fault);
    return room;
}

bool weir__stream_refill(weir_context *context, weir__stream *stream, weir__queue *bytes,
                         weir__pull *pull, bool wait)
{
    if (weir_context_stopped(context) && !weir__stream_failed(stream))
        weir_error_set(&stream->fault, WEIR_CANCELLED, "%s", weir_status_text(WEIR_CANCELLED));

    /* Of a binary file, the reader may want only to know how it is compressed. */
    size_t first = stream->binary ? GLANCE : stream->starts_short ? SHORT_START : PORTION;
    size_t portion = stream->file.regular && stream->file.offset == 0 ? first : PORTION;
    char *room = weir__queue_reserve(stream, bytes, PORTION);
    size_t size = room != NULL ? pull(context, stream, room, portion, wait) : 0;

    bytes->buffer.size += size;
    return size > 0;
}

/* For a fault in the middle of the text, whose line is added when it is reported. */
static void fail_in_text(weir__stream *stream, const char *format, ...) WEIR_PRINTF(2, 3);
static void fail_in_text(weir__stream *stream, const char *format, ...)
{
    va_list arguments;

    if (weir__stream_failed(stream))
        return;
    stream->fault.status = WEIR_FAILED;
    stream->fault_has_line = true;
    va_start(arguments, format);
    vsnprintf(stream->fault.message, sizeof stream->fault.message, format, arguments);
    va_end(arguments);
}

size_t weir__pull_raw(weir_context *context, weir__stream *stream, char *into, size_t room,
                      bool wait)
{
    if (weir__stream_failed(stream))
        return 0;
    return weir__raw_read(context, &stream->file, into, room, wait, &stream->fault);
}

static size_t pull_plain(weir_context *context, weir__stream *stream, char *into, size_t room,
                         bool wait)
{
    if (weir__queue_size(&stream->raw) > 0)
        return weir__queue_take(&stream->raw, into, room);

    size_t size = weir__pull_raw(context, stream, into, room, wait);
    stream->unpacked_ended = stream->file.ended;
    return size;
}

static size_t pull_from_unpacker(weir_context *context, weir__stream *stream, char *into,
                                 size_t room, bool wait)
{
    const char *kind = weir__compression_name(stream->compression);

    while (!weir__stream_failed(stream)) {
        /* Without input, the unpacker would wait for one thread while the others are idle. */
        if (stream->compression == WEIR__XZ && weir__queue_size(&stream->raw) == 0)
            weir__stream_refill(context, stream, &stream->raw, weir__pull_raw, false);

        size_t used = weir__queue_size(&stream->raw), size = room;
        const char *cause =
            weir__unpack(stream->unpacker, weir__queue_front(&stream->raw), &used, into, &size);
        stream->raw.taken += used;
        stream->unpacked_size += size;
        if (cause != NULL)
            fail_in_text(stream, "not valid %s data: %s", kind, cause);
        if (size > 0 || cause != NULL)
            return size;
        if (used == 0 && !weir__stream_refill(context, stream, &stream->raw, weir__pull_raw, wait))
            break;
    }
    if (stream->file.ended && !weir__stream_failed(stream)) {
        stream->unpacked_ended = weir__unpacker_is_whole(stream->unpacker);
        if (!stream->unpacked_ended)
            fail_in_text(stream, "the %s data is cut off", kind);
    }
    return 0;
}

/* The job's threads, or 1 if the file is not worth starting any for. */
static unsigned threads_to_unpack(const weir_context *context, const weir__stream *stream)
{
    const weir__raw_reader *file = &stream->file;
    int threads = weir_context_settings(context)->threads;

    if (stream->starts_no_threads || !file->regular || file->archive != NULL ||
        file->expected.st_size < LEAST_FILE || weir_cpu_count() == 1)
        return 1;
    return threads == 0 ? weir_cpu_count() : (unsigned)MAX(threads, 1);
}

void weir__stream_start_unpacker(const weir_context *context, weir__stream *stream)
{
    stream->unpacker =
        weir__unpacker_create(stream->compression, weir_context_settings(context)->max_memory,
                              threads_to_unpack(context, stream));
    if (stream->unpacker == NULL)
        weir_error_no_memory(&stream->fault);
}

static void start_gzip_ahead(weir_context *context, weir__stream *stream)
{
    weir__gzip_ahead *ahead = weir__gzip_ahead_start(context, &stream->file, GZIP_SECTION);

    for (size_t left = stream->unpacked_size, size = 1; ahead != NULL && left > 0 && size > 0;
         left -= size)
        size = weir__gzip_ahead_read(ahead, NULL, left);
    stream->gzip_ahead = ahead;
}

/* The unpacker passes over the text that the helpers have given, whose lines nobody has counted. */
static void leave_gzip_ahead(weir_context *context, weir__stream *stream)
{
    uint64_t given = weir__gzip_ahead_progress(stream->gzip_ahead).text;
    char passed[PORTION];

    weir__gzip_ahead_free(stream->gzip_ahead);
    stream->gzip_ahead = NULL;
    for (size_t size = 1; size > 0 && stream->unpacked_size < given;) {
        size = pull_from_unpacker(context, stream, passed,
                                  MIN(sizeof passed, given - stream->unpacked_size), true);
        if (stream->encoding == NULL)
            stream->line += weir__count_line_ends(passed, size, false);
    }
}

static size_t pull_unpacked(weir_context *context, weir__stream *stream, char *into, size_t room,
                            bool wait)
{
    if (stream->compression == WEIR__PLAIN)
        return pull_plain(context, stream, into, room, wait);
    if (weir__stream_failed(stream))
        return 0;
    /* Many streams are opened only to look at their start, so helpers do not begin at once. */
    if (!stream->tried_gzip_ahead && stream->unpacked_size >= GZIP_SECTION) {
        stream->tried_gzip_ahead = true;
        if (stream->compression == WEIR__GZIP &&
            threads_to_unpack(context, stream) >= LEAST_GZIP_THREADS)
            start_gzip_ahead(context, stream);
    }
    if (stream->gzip_ahead != NULL) {
        size_t size = weir__gzip_ahead_read(stream->gzip_ahead, into, room);

        stream->unpacked_ended = weir__gzip_ahead_progress(stream->gzip_ahead).has_ended;
        if (size > 0 || stream->unpacked_ended)
            return size;
        leave_gzip_ahead(context, stream);
    }
    return pull_from_unpacker(context, stream, into, room, wait);
}

static size_t fail_conversion(weir__stream *stream, const char *cause)
{
    fail_in_text(stream, "%s %s; is `encoding` right?", cause, stream->encoding);
    return 0;
}

/* `room` must hold any one character. */
static size_t pull_converted(weir_context *context, weir__stream *stream, char *into, size_t room,
                             bool wait)
{
    size_t left = room;

    do {
        char *from = (char *)weir__queue_front(&stream->foreign);
        size_t size = weir__queue_size(&stream->foreign), unused = size;
        bool wrong =
            iconv(stream->converter, &from, &unused, &into, &left) == (size_t)-1 && errno == EILSEQ;
        stream->foreign.taken += size - unused;
        if (left < room)
            return room - left;
        if (wrong)
            return fail_conversion(stream, "the text is not valid");
    } while (weir__stream_refill(context, stream, &stream->foreign, pull_unpacked, wait));

    if (!stream->unpacked_ended)
        return 0;
    if (weir__queue_size(&stream->foreign) > 0)
        return fail_conversion(stream, "the file ends inside a character of");
    /* Some encodings hold a letter back in case an accent follows. */
    iconv(stream->converter, NULL, NULL, &into, &left);
    stream->text_ended = true;
    return room - left;
}

size_t weir__pull_text(weir_context *context, weir__stream *stream, char *into, size_t room,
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
    if (stream->encoding != NULL || (stream->unpacker != NULL && stream->gzip_ahead == NULL))
        stream->line += weir__count_line_ends(into, size, false);
    return size;
}
