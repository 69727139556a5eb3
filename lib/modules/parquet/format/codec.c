#include "codec.h"

#define ZLIB_CONST
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    ZSTD_LEVEL = 1,
    BROTLI_QUALITY = 5,
    GZIP_WINDOW = MAX_WBITS + 16,
    GZIP_OR_ZLIB_WINDOW = MAX_WBITS + 32,
    GZIP_MEMORY_LEVEL = 8,
};

static weir_status judge(bool is_whole)
{
    return is_whole ? WEIR_OK : WEIR_INVALID;
}

/* A page may hold several gzip members. */
static weir_status from_gzip(pq_bytes in, uint8_t *out, size_t size)
{
    z_stream stream = {
        .next_in = in.at, .avail_in = (uInt)pq_left(&in), .next_out = out, .avail_out = (uInt)size};
    int result;

    if (inflateInit2(&stream, GZIP_OR_ZLIB_WINDOW) != Z_OK)
        return WEIR_NO_MEMORY;
    while ((result = inflate(&stream, Z_FINISH)) == Z_STREAM_END && stream.avail_in > 0)
        inflateReset(&stream);
    inflateEnd(&stream);
    return result == Z_MEM_ERROR ? WEIR_NO_MEMORY
                                 : judge(result == Z_STREAM_END && stream.avail_out == 0);
}

static bool from_lz4(pq_bytes in, uint8_t *out, size_t size)
{
    return LZ4_decompress_safe((const char *)in.at, (char *)out, (int)pq_left(&in), (int)size) ==
           (int)size;
}

/* Hadoop puts both sizes, the highest byte first, before each block. */
static bool from_hadoop_lz4(pq_bytes in, uint8_t *out, size_t size)
{
    while (pq_left(&in) > 0) {
        uint32_t made = __builtin_bswap32((uint32_t)pq_take_number(&in, 4));
        pq_bytes block = pq_take(&in, __builtin_bswap32((uint32_t)pq_take_number(&in, 4)));
        if (block.bad || made > size || !from_lz4(block, out, made))
            return false;
        out += made;
        size -= made;
    }
    return size == 0;
}

weir_status pq_decompress(pq_codec codec, pq_bytes in, uint8_t *out, size_t size)
{
    size_t made = size;

    switch (codec) {
    case PQ_SNAPPY:
        return judge(snappy_uncompress((const char *)in.at, pq_left(&in), (char *)out, &made) ==
                         SNAPPY_OK &&
                     made == size);
    case PQ_GZIP:
        return from_gzip(in, out, size);
    case PQ_BROTLI:
        return judge(BrotliDecoderDecompress(pq_left(&in), in.at, &made, out) ==
                         BROTLI_DECODER_RESULT_SUCCESS &&
                     made == size);
    case PQ_ZSTD:
        made = ZSTD_decompress(out, size, in.at, pq_left(&in));
        return ZSTD_getErrorCode(made) == ZSTD_error_memory_allocation ? WEIR_NO_MEMORY
                                                                       : judge(made == size);
    case PQ_OLD_LZ4: /* Writers gave this number to two formats, which is why it was retired. */
        return judge(from_hadoop_lz4(in, out, size) || from_lz4(in, out, size));
    case PQ_LZ4_RAW:
        return judge(from_lz4(in, out, size));
    default:
        memcpy(out, in.at, pq_min(size, pq_left(&in)));
        return judge(size == pq_left(&in));
    }
}

static size_t to_gzip(const weir_buffer *in, char *out, size_t room)
{
    z_stream stream = {.next_in = (const Bytef *)in->data,
                       .avail_in = (uInt)in->size,
                       .next_out = (Bytef *)out,
                       .avail_out = (uInt)room};

    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return 0;
    int result = deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return result == Z_STREAM_END ? room - stream.avail_out : 0;
}

/* Returns the size, or 0 for a failure. */
static size_t compress_into(pq_codec codec, const weir_buffer *in, char *out, size_t room)
{
    switch (codec) {
    case PQ_SNAPPY:
        return snappy_compress(in->data, in->size, out, &room) == SNAPPY_OK ? room : 0;
    case PQ_GZIP:
        return to_gzip(in, out, room);
    case PQ_BROTLI:
        return BrotliEncoderCompress(BROTLI_QUALITY, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC,
                                     in->size, (const uint8_t *)in->data, &room, (uint8_t *)out)
                   ? room
                   : 0;
    case PQ_ZSTD:
        room = ZSTD_compress(out, room, in->data, in->size, ZSTD_LEVEL);
        return ZSTD_isError(room) ? 0 : room;
    case PQ_LZ4_RAW:
        return (size_t)LZ4_compress_default(in->data, out, (int)in->size,
                                            (int)pq_min(room, INT32_MAX));
    default:
        memcpy(out, in->data, in->size);
        return in->size;
    }
}

void pq_compress(pq_codec codec, const weir_buffer *in, weir_buffer *out)
{
    /* Snappy's bound is the loosest of them all, but for the others' headers. */
    size_t room = snappy_max_compressed_length(in->size) + 128;
    char *at = weir_buffer_reserve(out, room);
    size_t size = at != NULL && !in->failed ? compress_into(codec, in, at, room) : 0;

    out->size += size;
    out->failed |= size == 0;
}
