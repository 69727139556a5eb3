/* One open file as a stream of text: read, then decompressed, then converted to UTF-8. */
#ifndef WEIR_FILES_STREAM_H
#define WEIR_FILES_STREAM_H

#include "ahead.h"

#include <weir/input.h>

typedef struct weir__stream weir__stream;

typedef struct weir__stream_plan {
    /* Its name must outlive the stream, which closes it, also if it cannot be opened.
     * From any offset but 0 it is plain text, and nothing is skipped. */
    weir__raw_reader file;
    const char *encoding; /* NULL for UTF-8 */
    bool binary;
    uint64_t skip;
} weir__stream_plan;

weir_status weir__stream_open(const weir__stream_plan *plan, weir__stream **stream,
                              weir_error *error);
void weir__stream_close(weir__stream *stream);

/** Opens and closes a stream for weir__input_copy_start(). */
bool weir__stream_copy_start(weir_context *context, const weir__stream_plan *plan, size_t wanted,
                             weir_buffer *text, bool *is_whole);

/* These do what their namesakes in <weir/input.h> and input.h do. */
weir_status weir__stream_peek(weir_context *context, weir__stream *stream, size_t wanted,
                              weir_input_start *start);
weir_status weir__stream_read(weir_context *context, weir__stream *stream, char *into, size_t room,
                              size_t *size);
bool weir__stream_fill_ahead(weir_context *context, weir__stream *stream, weir_block *block,
                             weir__record_finder finder, weir__stretch *records);
weir_status weir__stream_put_back(weir_context *context, weir__stream *stream, const char *bytes,
                                  size_t size);
weir_status weir__stream_abandon(weir_context *context, weir__stream *stream);
bool weir__stream_would_wait(const weir__stream *stream);
uint64_t weir__stream_consumed(weir__stream *stream);

/** Exchanges what reads ahead for the stream, which it frees, for `*other`. Either may be NULL. */
void weir__stream_exchange_ahead(weir__stream *stream, weir__ahead **other);

/** Whether the text is stored as it is read, and if so where its next byte is. */
bool weir__stream_text_offset(const weir__stream *stream, uint64_t *offset);

#endif
