/* Starting a stream, and handing out the text that pull.c makes. */
#include "pull.h"

#include "files/common/foreign.h"
#include "files/common/system.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_CHARACTER = 16 };

/* Without this, the message would be that the text has the wrong encoding. */
static void refuse_zip(weir__stream *stream)
{
    weir__queue *raw = &stream->raw;

    if (weir__queue_size(raw) < 4 || memcmp(weir__queue_front(raw), "PK\3\4", 4) != 0 ||
        weir__stream_failed(stream))
        return;
    weir_error_set(&stream->fault, WEIR_FAILED, "%s: is " WEIR__ZIP_OR_WORKBOOK, stream->file.name);
    raw->taken = raw->buffer.size;
}

static void find_compression(weir_context *context, weir__stream *stream)
{
    weir__queue *raw = &stream->raw;

    while (!weir__compression_of_bytes(weir__queue_front(raw), weir__queue_size(raw),
                                       &stream->compression) &&
           weir__stream_refill(context, stream, raw, weir__pull_raw, true))
        continue;
    /* Trusting the name makes a file that is cut off at its very start an error too. */
    if (stream->compression == WEIR__PLAIN)
        stream->compression = weir__compression_of_path(stream->file.name);
    if (stream->compression != WEIR__PLAIN)
        weir__stream_start_unpacker(context, stream);
}

/* Waits for no more bytes than it takes to tell. */
static void skip_byte_order_mark(weir_context *context, weir__stream *stream)
{
    static const char mark[] = "\xEF\xBB\xBF";
    weir__queue *text = &stream->text;

    for (size_t at = 0; at < strlen(mark); at++) {
        if ((weir__queue_size(text) == at &&
             !weir__stream_refill(context, stream, text, weir__pull_text, true)) ||
            weir__queue_front(text)[at] != mark[at])
            return;
    }
    text->taken += strlen(mark);
}

static void skip_lines(weir_context *context, weir__stream *stream)
{
    weir__queue *text = &stream->text;
    uint64_t left = stream->skip;

    for (char last = '\0'; left > 0 || last == '\r'; text->taken++) {
        if (weir__queue_size(text) == 0 &&
            !weir__stream_refill(context, stream, text, weir__pull_text, true))
            return;
        char next = *weir__queue_front(text);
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
    weir__gzip_ahead_free(stream->gzip_ahead);
    weir__unpacker_destroy(stream->unpacker);
    weir_buffer_free(&stream->raw.buffer);
    weir_buffer_free(&stream->foreign.buffer);
    weir_buffer_free(&stream->text.buffer);
    weir__ahead_free(stream->ahead);
    weir__raw_close(&stream->file);
    free(stream);
}

/* Returns false if a fault comes before so much text. */
static bool queue_start(weir_context *context, weir__stream *stream, size_t wanted)
{
    weir__queue *text = &stream->text;

    start_once(context, stream);
    while (weir__queue_size(text) < wanted &&
           weir__stream_refill(context, stream, text, weir__pull_text, true))
        continue;
    return weir__queue_size(text) >= wanted || !weir__stream_failed(stream);
}

weir_status weir__stream_peek(weir_context *context, weir__stream *stream, size_t wanted,
                              weir_input_start *start)
{
    weir__queue *text = &stream->text;

    if (!queue_start(context, stream, wanted))
        return report_fault(context, stream);
    *start =
        (weir_input_start){weir__queue_front(text), weir__queue_size(text), stream->text_ended};
    return WEIR_OK;
}

/* A fault stays in the stream. Of the context, this asks only for the settings and whether the run
 * has stopped. */
bool weir__stream_copy_start(weir_context *context, const weir__stream_plan *plan, size_t wanted,
                             weir_buffer *text, bool *is_whole)
{
    weir__stream *stream;
    weir_error unused;

    (void)weir__stream_open(plan, &stream, &unused);
    if (stream == NULL)
        return false;
    stream->starts_no_threads = true;

    bool is_read = queue_start(context, stream, wanted);
    text->size = 0;
    weir_buffer_append(text, weir__queue_front(&stream->text), weir__queue_size(&stream->text));
    *is_whole = stream->text_ended;
    weir__stream_close(stream);
    return is_read && !text->failed;
}

weir_status weir__stream_read(weir_context *context, weir__stream *stream, char *into, size_t room,
                              size_t *size)
{
    if (!stream->started)
        stream->starts_short = weir__compression_of_path(stream->file.name) == WEIR__PLAIN;
    start_once(context, stream);
    if (room < LONGEST_CHARACTER && weir__queue_size(&stream->text) == 0)
        weir__stream_refill(context, stream, &stream->text, weir__pull_text, true);

    *size = weir__queue_take(&stream->text, into, room);
    for (size_t more = 1; more > 0 && room - *size >= LONGEST_CHARACTER; *size += more)
        more = weir__pull_text(context, stream, into + *size, room - *size, *size == 0);
    return *size == 0 && weir__stream_failed(stream) ? report_fault(context, stream) : WEIR_OK;
}

/* At first, helpers read again what is queued, so that their range starts with a record. Later, any
 * queued text is the end of a range, and they go on behind it. */
static weir__range *take_plain(weir_context *context, weir__stream *stream, size_t wanted,
                               weir__record_finder finder)
{
    size_t again = stream->has_taken_range ? 0 : weir__queue_size(&stream->text);
    weir__raw_reader file = stream->file;

    file.offset -= again;

    weir__range *range = weir__ahead_take(context, &stream->ahead, &file, wanted, finder);
    if (range != NULL) {
        stream->has_taken_range = true;
        stream->file = file;
        stream->text.taken += again;
    }
    return range;
}

/* The text that follows what is queued, if helpers have it. */
static weir__range *take_range(weir_context *context, weir__stream *stream, size_t wanted,
                               weir__record_finder finder)
{
    uint64_t offset;

    if (!stream->started || !stream->file.regular || stream->encoding != NULL ||
        weir__stream_failed(stream) || weir__queue_size(&stream->text) > wanted)
        return NULL;
    if (stream->gzip_ahead != NULL)
        return weir__gzip_ahead_take(stream->gzip_ahead, wanted, finder);
    if (weir__stream_text_offset(stream, &offset) && weir__queue_size(&stream->raw) == 0 &&
        !stream->file.ended)
        return take_plain(context, stream, wanted, finder);
    return NULL;
}

bool weir__stream_fill_ahead(weir_context *context, weir__stream *stream, weir_block *block,
                             weir__record_finder finder, weir__stretch *records)
{
    weir__range *range =
        block->size == 0 ? take_range(context, stream, block->wanted, finder) : NULL;
    size_t queued = weir__queue_size(&stream->text);

    if (range == NULL)
        return false;
    if (queued == 0) {
        *records = range->records;
        weir_block_exchange(block, &range->bytes, range->wanted);
        return true;
    }

    /* The range starts inside a record, so its helper's finding is void. */
    if (weir_block_reserve(block, queued + range->bytes.size) != WEIR_OK) {
        weir_error_no_memory(&stream->fault);
        return false;
    }
    weir__queue_take(&stream->text, block->data, queued);
    memcpy(block->data + queued, range->bytes.data, range->bytes.size);
    block->size = queued + range->bytes.size;
    *records = finder.find(finder.arg, block->data, block->size);
    return true;
}

weir_status weir__stream_put_back(weir_context *context, weir__stream *stream, const char *bytes,
                                  size_t size)
{
    weir__queue *text = &stream->text;

    if (size == 0)
        return WEIR_OK;
    if (size > text->taken) {
        if (weir__queue_reserve(stream, text, size) == NULL)
            return weir_error_no_memory(weir_context_error(context));
        memmove(text->buffer.data + size, text->buffer.data, text->buffer.size);
        text->buffer.size += size;
        text->taken = size;
    }
    text->taken -= size;
    memcpy(text->buffer.data + text->taken, bytes, size);
    return WEIR_OK;
}

void weir__stream_exchange_ahead(weir__stream *stream, weir__ahead **other)
{
    weir__ahead *own = stream->ahead;

    weir__ahead_leave(own);
    stream->ahead = *other;
    *other = own;
}

weir_status weir__stream_abandon(weir_context *context, weir__stream *stream)
{
    return weir__raw_verify_rest(context, &stream->file);
}

bool weir__stream_would_wait(const weir__stream *stream)
{
    return weir__queue_size(&stream->text) == 0 && weir__raw_would_wait(&stream->file);
}

uint64_t weir__stream_consumed(weir__stream *stream)
{
    uint64_t reached = stream->gzip_ahead != NULL
                           ? weir__gzip_ahead_progress(stream->gzip_ahead).stored
                           : stream->file.offset;
    uint64_t fresh = reached > stream->reported ? reached - stream->reported : 0;

    stream->reported += fresh;
    return fresh;
}

bool weir__stream_text_offset(const weir__stream *stream, uint64_t *offset)
{
    *offset =
        stream->file.offset - weir__queue_size(&stream->raw) - weir__queue_size(&stream->text);
    return stream->unpacker == NULL && stream->encoding == NULL && stream->file.archive == NULL;
}
