/* The inside of a stream, and the chain of functions that makes its text: one reads, the next
 * unpacks, and the last converts to UTF-8. Each pulls bytes from the one before it. */
#ifndef WEIR_FILES_PULL_H
#define WEIR_FILES_PULL_H

#include "files/common/compression.h"
#include "gzip_ahead.h"
#include "stream.h"

#include <iconv.h>
#include <string.h>

typedef struct weir__queue {
    weir_buffer buffer;
    size_t taken;
} weir__queue;

struct weir__stream {
    weir__raw_reader file;
    weir__ahead *ahead; /* may be NULL */
    const char *encoding;
    bool binary, starts_no_threads;
    uint64_t skip, reported;

    bool started, has_taken_range;
    bool starts_short; /* nobody looks at its top, so most of it need not pass through the queues */
    weir__compression compression;
    weir__unpacker *unpacker;
    uint64_t unpacked_size; /* that it has given */
    /* While this gives the text, the unpacker and `file` stay where they were. */
    weir__gzip_ahead *gzip_ahead;
    bool tried_gzip_ahead;
    iconv_t converter; /* if there is an encoding */
    /* What has been read, unpacked and converted, and is not yet used. */
    weir__queue raw, foreign, text;
    bool unpacked_ended, text_ended;

    uint64_t line; /* kept only when unpacking or converting could fail in the middle of the text */
    weir_error fault;
    bool fault_has_line;
};

static inline const char *weir__queue_front(const weir__queue *bytes)
{
    return bytes->buffer.data == NULL ? "" : bytes->buffer.data + bytes->taken;
}

static inline size_t weir__queue_size(const weir__queue *bytes)
{
    return bytes->buffer.size - bytes->taken;
}

static inline size_t weir__queue_take(weir__queue *bytes, char *into, size_t room)
{
    size_t size = weir__queue_size(bytes) < room ? weir__queue_size(bytes) : room;

    memcpy(into, weir__queue_front(bytes), size);
    bytes->taken += size;
    return size;
}

static inline bool weir__stream_failed(const weir__stream *stream)
{
    return stream->fault.status != WEIR_OK;
}

/** If memory runs out, it returns NULL and the stream has failed. */
char *weir__queue_reserve(weir__stream *stream, weir__queue *bytes, size_t more);

/** For the stream's `compression`. If memory runs out, the stream has failed. */
void weir__stream_start_unpacker(const weir_context *context, weir__stream *stream);

/** Gives 0 bytes at the end, after a fault, or if it would have to wait and may not. A fault is
 * kept in the stream until the text before it has been read. */
typedef size_t weir__pull(weir_context *context, weir__stream *stream, char *into, size_t room,
                          bool wait);

/** The first and the last of the chain. */
weir__pull weir__pull_raw, weir__pull_text;

/** Pulls once into a queue, and returns whether that gave any bytes. */
bool weir__stream_refill(weir_context *context, weir__stream *stream, weir__queue *bytes,
                         weir__pull *pull, bool wait);

#endif
