/* gzip, zstd, bzip2 and xz behind one interface. */
#ifndef WEIR_FILES_COMPRESSION_H
#define WEIR_FILES_COMPRESSION_H

#include <stdint.h>
#include <weir/buffer.h>
#include <weir/context.h>

typedef enum weir__compression {
    WEIR__PLAIN,
    WEIR__GZIP,
    WEIR__ZSTD,
    WEIR__BZIP2,
    WEIR__XZ
} weir__compression;

weir__compression weir__compression_of_path(const char *path);

/** Returns false if it takes more bytes to tell. */
bool weir__compression_of_bytes(const char *bytes, size_t size, weir__compression *compression);

const char *weir__compression_name(weir__compression compression);

typedef struct weir__unpacker weir__unpacker;

/** Data that needs a window of more than `max_memory` is refused. Only xz uses the
 *  `threads`. NULL if memory ran out. */
weir__unpacker *weir__unpacker_create(weir__compression compression, uint64_t max_memory,
                                      unsigned threads);
void weir__unpacker_destroy(weir__unpacker *unpacker);

/** Sets both sizes to how much was used. Returns NULL, or what is wrong with the stream.
 *  With no input it waits for its threads, so they are kept busy only if it is given more. */
const char *weir__unpack(weir__unpacker *unpacker, const char *in, size_t *in_size, char *out,
                         size_t *out_size);

/** Whether the stream may end here. */
bool weir__unpacker_is_whole(const weir__unpacker *unpacker);

typedef struct weir__packer weir__packer;

/** `context` may be NULL. Its thread count does not change the result. NULL if memory ran out. */
weir__packer *weir__packer_create(weir_context *context, weir__compression compression);
void weir__packer_destroy(weir__packer *packer);

/** Appends to `out`, whose `failed` tells of any failure. After the `last` bytes of one member the
 *  packer starts another. The result does not depend on how the bytes are divided among calls. */
void weir__pack(weir__packer *packer, const char *bytes, size_t size, bool last, weir_buffer *out);

/** Likewise for bytes that are not the last. It leaves `bytes` empty, perhaps with other memory. */
void weir__pack_buffer(weir__packer *packer, weir_buffer *bytes, weir_buffer *out);

#endif
