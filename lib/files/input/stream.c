/* Each stage pulls from the one before it, and gives 0 bytes when it has ended, has failed, or may
 * not wait. A fault is kept until the text before it has been read. */
#include "stream.h"

#include "files/common/compression.h"
#include "files/common/foreign.h"
#include "files/common/line_ends.h"
#include "files/common/system.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PORTION = 64 << 10, GLANCE = 64, LONGEST_CHARACTER = 16 };

typedef struct {
    weir_buffer buffer;
    size_t taken;
} queue;

struct weir__stream {
    weir__raw_reader file;
    weir__ahead *ahead; /* may be NULL */
    const char *encoding;
    bool binary;
    uint64_t skip, reported;

    bool started;
    weir__compression compression;
    weir__unpacker *unpacker;
    iconv_t converter;        /* if there is an encoding */
    queue raw, foreign, text; /* what the three stages have given, and is not yet used */
    bool unpacked_ended, text_ended;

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

    /* Of a binary file, the reader may want only to know how it is compressed. */
    bool is_glance = stream->binary && stream->file.regular && stream->file.offset == 0;
    char *room = queue_reserve(stream, bytes, PORTION);
    size_t size =
        room != NULL ? pull(context, stream, room, is_glance ? GLANCE : PORTION, wait) : 0;

    bytes->buffer.size += size;
    return size > 0;
}

/* For a fault in the middle of the text, whose line is added when it is reported. */
static void fail_in_text(weir__stream *stream, const char *format, ...) WEIR_PRINTF(2, 3);
static void fail_in_text(weir__stream *stream, const char *format, ...)
{
    va_list arguments;

    if (failed(stream))
        return;
    stream->fault.status = WEIR_FAILED;
    stream->fault_has_line = true;
    va_start(arguments, format);
    vsnprintf(stream->fault.message, sizeof stream->fault.message, format, arguments);
    va_end(arguments);
}

static size_t pull_raw(weir_context *context, weir__stream *stream, char *into, size_t room,
                       bool wait)
{
    if (failed(stream))
        return 0;
    return weir__raw_read(context, &stream->file, into, room, wait, &stream->fault);
}

static size_t pull_plain(weir_context *context, weir__stream *stream, char *into, size_t room,
                         bool wait)
{
    if (queue_size(&stream->raw) > 0)
        return queue_take(&stream->raw, into, room);

    size_t size = pull_raw(context, stream, into, room, wait);
    stream->unpacked_ended = stream->file.ended;
    return size;
}

static size_t pull_unpacked(weir_context *context, weir__stream *stream, char *into, size_t room,
                            bool wait)
{
    if (stream->compression == WEIR__PLAIN)
        return pull_plain(context, stream, into, room, wait);

    const char *kind = weir__compression_name(stream->compression);
    while (!failed(stream)) {
        size_t used = queue_size(&stream->raw), size = room;
        const char *cause =
            weir__unpack(stream->unpacker, queue_front(&stream->raw), &used, into, &size);
        stream->raw.taken += used;
        if (cause != NULL)
            fail_in_text(stream, "not valid %s data: %s", kind, cause);
        if (size > 0 || cause != NULL)
            return size;
        if (used == 0 && !refill(context, stream, &stream->raw, pull_raw, wait))
            break;
    }
    if (stream->file.ended && !failed(stream)) {
        stream->unpacked_ended = weir__unpacker_is_whole(stream->unpacker);
        if (!stream->unpacked_ended)
            fail_in_text(stream, "the %s data is cut off", kind);
    }
    return 0;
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

/* Without this, the message would be that the text has the wrong encoding. */
static void refuse_zip(weir__stream *stream)
{
    queue *raw = &stream->raw;

    if (queue_size(raw) < 4 || memcmp(queue_front(raw), "PK\3\4", 4) != 0 || failed(stream))
        return;
    weir_error_set(&stream->fault, WEIR_FAILED, "%s: is " WEIR__ZIP_OR_WORKBOOK, stream->file.name);
    raw->taken = raw->buffer.size;
}

static void find_compression(weir_context *context, weir__stream *stream)
{
    uint64_t max_memory = weir_context_settings(context)->max_memory;
    queue *raw = &stream->raw;

    while (!weir__compression_of_bytes(queue_front(raw), queue_size(raw), &stream->compression) &&
           refill(context, stream, raw, pull_raw, true))
        continue;
    /* Trusting the name makes a file that is cut off at its very start an error too. */
    if (stream->compression == WEIR__PLAIN)
        stream->compression = weir__compression_of_path(stream->file.name);
    if (stream->compression != WEIR__PLAIN &&
        (stream->unpacker = weir__unpacker_create(stream->compression, max_memory)) == NULL)
        weir_error_no_memory(&stream->fault);
}

/* Waits for no more bytes than it takes to tell. */
static void skip_byte_order_mark(weir_context *context, weir__stream *stream)
{
    static const char mark[] = "\xEF\xBB\xBF";
    queue *text = &stream->text;

    for (size_t at = 0; at < strlen(mark); at++) {
        if ((queue_size(text) == at && !refill(context, stream, text, pull_text, true)) ||
            queue_front(text)[at] != mark[at])
            return;
    }
    text->taken += strlen(mark);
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
    if (!stream->binary) {
        refuse_zip(stream);
        skip_byte_order_mark(context, stream);
    }
    skip_lines(context, stream);
}

static weir_status report_fault(weir_context *context, const weir__stream *stream)
{
    weir_error *error = weir_context_error(context);

    if (stream->fault_has_line)
        return weir_error_set(error, stream->fault.status, "%s:%" PRIu64 ": %s", stream->file.name,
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
        weir__raw_close(&plan->file);
        return weir_error_no_memory(error);
    }
    made->file = plan->file;
    made->binary = plan->binary;
    made->skip = plan->skip;
    made->line = 1;
    made->reported = plan->file.offset;
    made->started = plan->file.offset > 0;
    if (made->started && lseek(plan->file.descriptor, (off_t)plan->file.offset, SEEK_SET) < 0)
        weir__system_fail(&made->fault, plan->file.name, "read");
    if (plan->encoding != NULL) {
        made->converter = iconv_open("UTF-8", plan->encoding);
        if ((intptr_t)made->converter == -1) {
            weir_status status = weir__system_fail(error, plan->file.name, "convert");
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
    weir_buffer_free(&stream->raw.buffer);
    weir_buffer_free(&stream->foreign.buffer);
    weir_buffer_free(&stream->text.buffer);
    weir__ahead_free(stream->ahead);
    weir__raw_close(&stream->file);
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

/* Whether the text that follows what is queued is just the file's next bytes. */
static bool may_read_ahead(const weir__stream *stream, size_t wanted)
{
    uint64_t offset;

    return stream->started && stream->file.regular && !failed(stream) &&
           weir__stream_text_offset(stream, &offset) && queue_size(&stream->raw) == 0 &&
           queue_size(&stream->text) <= wanted;
}

bool weir__stream_fill_ahead(weir_context *context, weir__stream *stream, weir_block *block,
                             weir__record_finder finder, weir__stretch *records)
{
    size_t queued = queue_size(&stream->text);
    weir__range *range =
        block->size == 0 && may_read_ahead(stream, block->wanted)
            ? weir__ahead_take(context, &stream->ahead, &stream->file, block->wanted, finder)
            : NULL;

    if (range == NULL)
        return false;
    if (queued == 0) {
        *records = range->records;
        weir_block_exchange(block, &range->bytes, range->wanted);
        return true;
    }

    /* The range starts inside a record, so its helper's finding is void. */
    if (weir_block_reserve(block, queued + range->bytes.size) != WEIR_OK) {
        stream->file.offset -= range->bytes.size;
        return false;
    }
    queue_take(&stream->text, block->data, queued);
    memcpy(block->data + queued, range->bytes.data, range->bytes.size);
    block->size = queued + range->bytes.size;
    *records = finder.find(finder.arg, block->data, block->size);
    return true;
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

weir_status weir__stream_abandon(weir_context *context, weir__stream *stream)
{
    return weir__raw_verify_rest(context, &stream->file);
}

bool weir__stream_would_wait(const weir__stream *stream)
{
    return queue_size(&stream->text) == 0 && weir__raw_would_wait(&stream->file);
}

uint64_t weir__stream_consumed(weir__stream *stream)
{
    uint64_t fresh = stream->file.offset - stream->reported;

    stream->reported = stream->file.offset;
    return fresh;
}

bool weir__stream_text_offset(const weir__stream *stream, uint64_t *offset)
{
    *offset = stream->file.offset - queue_size(&stream->raw) - queue_size(&stream->text);
    return stream->unpacker == NULL && stream->encoding == NULL && stream->file.archive == NULL;
}
