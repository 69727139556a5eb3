/* Each kind of compressed file is any number of streams, one after another. */
#include "compression.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <limits.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <weir/pipeline.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define WINDOW_TOO_LARGE "it needs more memory than `max_memory` allows"
#define CORRUPT "it is corrupt"

/* pzstd announces each frame with a small one that starts so. */
#define PZSTD_HEADER "\x50\x2a\x4d\x18\x04\0\0\0"

enum {
    GZIP_WINDOW = 16 + MAX_WBITS, /* the 16 asks for gzip's framing */
    GZIP_AT_BLOCK = 128,          /* in `data_type`: zlib has stopped before a block */
    SHORT_XZ_STREAM = 1 << 20,    /* of text */
    USUAL_WINDOW_LOG = 27,        /* the tools need no more unless they are told to */
};

/* ISA-L inflates much faster than zlib, but misreads a header that comes in several portions. So
 * zlib reads each member's header, and ISA-L the rest. */
typedef struct gzip_member {
    z_stream header;
    struct inflate_state body;
    bool in_body;
} gzip_member;

struct weir__unpacker {
    weir__compression kind;
    union {
        gzip_member gzip;
        ZSTD_DCtx *zstd;
        bz_stream bzip2;
        lzma_stream xz;
    };
    uint64_t max_memory;
    unsigned threads;
    bool whole;
    char frame_start[sizeof PZSTD_HEADER - 1];
    size_t frame_start_size;
};

static bool start_zstd(weir__unpacker *unpacker)
{
    int log = USUAL_WINDOW_LOG, most = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;

    while (log < most && unpacker->max_memory >> (log + 1) > 0)
        log++;
    if ((unpacker->zstd = ZSTD_createDCtx()) != NULL)
        ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, log);
    return unpacker->zstd != NULL;
}

/* liblzma gives a block to a thread only if its header has its sizes, as `xz --threads` writes. It
 * starts new threads for each stream, which would slow a file of many short ones. */
static bool start_xz(weir__unpacker *unpacker)
{
#if LZMA_VERSION >= 50040002
    bool follows_short = unpacker->whole && unpacker->xz.total_out < SHORT_XZ_STREAM;

    if (unpacker->threads > 1 && !follows_short) {
        lzma_mt options = {.threads = MIN(unpacker->threads, weir_cpu_count()),
                           .memlimit_threading = unpacker->max_memory / 4,
                           .memlimit_stop = unpacker->max_memory};
        return lzma_stream_decoder_mt(&unpacker->xz, &options) == LZMA_OK;
    }
#endif
    return lzma_stream_decoder(&unpacker->xz, unpacker->max_memory, 0) == LZMA_OK;
}

static bool start(weir__unpacker *unpacker)
{
    switch (unpacker->kind) {
    case WEIR__ZSTD:
        return start_zstd(unpacker);
    case WEIR__BZIP2:
        return BZ2_bzDecompressInit(&unpacker->bzip2, 0, 0) == BZ_OK;
    case WEIR__XZ:
        return start_xz(unpacker);
    default:
        return inflateInit2(&unpacker->gzip.header, GZIP_WINDOW) == Z_OK;
    }
}

static bool start_next_stream(weir__unpacker *unpacker)
{
    if (unpacker->kind == WEIR__GZIP) {
        unpacker->gzip.in_body = false;
        return inflateReset(&unpacker->gzip.header) == Z_OK;
    }
    if (unpacker->kind == WEIR__BZIP2)
        BZ2_bzDecompressEnd(&unpacker->bzip2);
    return start(unpacker);
}

weir__unpacker *weir__unpacker_create(weir__compression compression, uint64_t max_memory,
                                      unsigned threads)
{
    const uint64_t usual = UINT64_C(1) << USUAL_WINDOW_LOG;
    weir__unpacker *unpacker = calloc(1, sizeof *unpacker);

    if (unpacker == NULL)
        return NULL;
    unpacker->kind = compression;
    unpacker->threads = threads;
    unpacker->max_memory = max_memory > usual ? max_memory : usual;
    if (start(unpacker))
        return unpacker;
    free(unpacker);
    return NULL;
}

void weir__unpacker_destroy(weir__unpacker *unpacker)
{
    if (unpacker == NULL)
        return;
    if (unpacker->kind == WEIR__ZSTD)
        ZSTD_freeDCtx(unpacker->zstd);
    else if (unpacker->kind == WEIR__BZIP2)
        BZ2_bzDecompressEnd(&unpacker->bzip2);
    else if (unpacker->kind == WEIR__XZ)
        lzma_end(&unpacker->xz);
    else
        inflateEnd(&unpacker->gzip.header);
    free(unpacker);
}

/* A call never goes past the end of a frame. */
static void follow_frame(weir__unpacker *unpacker, const char *used, size_t size, bool has_ended)
{
    for (size_t i = 0; i < size && unpacker->frame_start_size < sizeof unpacker->frame_start; i++)
        unpacker->frame_start[unpacker->frame_start_size++] = used[i];
    unpacker->whole =
        has_ended && memcmp(unpacker->frame_start, PZSTD_HEADER, sizeof unpacker->frame_start) != 0;
    if (has_ended)
        unpacker->frame_start_size = 0;
}

static const char *unpack_zstd(weir__unpacker *unpacker, const char *in, size_t *in_size, char *out,
                               size_t *out_size)
{
    ZSTD_inBuffer from = {in, *in_size, 0};
    ZSTD_outBuffer to = {out, *out_size, 0};
    size_t result = ZSTD_decompressStream(unpacker->zstd, &to, &from);

    *in_size = from.pos;
    *out_size = to.pos;
    if (from.pos > 0 || to.pos > 0)
        follow_frame(unpacker, in, from.pos, result == 0);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return WINDOW_TOO_LARGE;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static unsigned narrow(size_t size)
{
    return size < UINT_MAX ? (unsigned)size : UINT_MAX;
}

static const char *read_gzip_header(gzip_member *gzip, const char *in, size_t *in_size)
{
    z_stream *header = &gzip->header;
    Bytef unused;

    header->next_in = (const Bytef *)in;
    header->avail_in = narrow(*in_size);
    header->next_out = &unused;
    header->avail_out = 0;
    int result = inflate(header, Z_BLOCK);
    *in_size = (size_t)((const char *)header->next_in - in);
    header->next_out = NULL;
    if (result != Z_OK && result != Z_BUF_ERROR)
        return header->msg != NULL ? header->msg : zError(result);
    if (header->data_type & GZIP_AT_BLOCK) {
        isal_inflate_init(&gzip->body);
        gzip->body.crc_flag = ISAL_GZIP_NO_HDR_VER;
        gzip->in_body = true;
    }
    return NULL;
}

static const char *unpack_gzip(weir__unpacker *unpacker, const char *in, size_t *in_size, char *out,
                               size_t *out_size)
{
    struct inflate_state *body = &unpacker->gzip.body;

    unpacker->whole = false;
    if (!unpacker->gzip.in_body) {
        *out_size = 0;
        return read_gzip_header(&unpacker->gzip, in, in_size);
    }
    body->next_in = (uint8_t *)in;
    body->avail_in = narrow(*in_size);
    body->next_out = (uint8_t *)out;
    body->avail_out = narrow(*out_size);
    int result = isal_inflate(body);
    *in_size = (size_t)((const char *)body->next_in - in);
    *out_size = (size_t)((char *)body->next_out - out);
    if (result != ISAL_DECOMP_OK)
        return result == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong" : CORRUPT;
    unpacker->whole = body->block_state == ISAL_BLOCK_FINISH;
    return NULL;
}

static const char *unpack_bzip2(weir__unpacker *unpacker, const char *in, size_t *in_size,
                                char *out, size_t *out_size)
{
    bz_stream *bzip2 = &unpacker->bzip2;

    bzip2->next_in = (char *)in;
    bzip2->avail_in = narrow(*in_size);
    bzip2->next_out = out;
    bzip2->avail_out = narrow(*out_size);
    int result = BZ2_bzDecompress(bzip2);
    *in_size = (size_t)(bzip2->next_in - in);
    *out_size = (size_t)(bzip2->next_out - out);
    unpacker->whole = result == BZ_STREAM_END;
    if (result == BZ_OK || result == BZ_STREAM_END)
        return NULL;
    return result == BZ_MEM_ERROR ? weir_status_text(WEIR_NO_MEMORY) : CORRUPT;
}

static const char *unpack_xz(weir__unpacker *unpacker, const char *in, size_t *in_size, char *out,
                             size_t *out_size)
{
    lzma_stream *xz = &unpacker->xz;

    xz->next_in = (const uint8_t *)in;
    xz->avail_in = *in_size;
    xz->next_out = (uint8_t *)out;
    xz->avail_out = *out_size;
    lzma_ret result = lzma_code(xz, LZMA_RUN);
    /* After a call that filled the output, the next one does not wait for the threads. */
    if (result == LZMA_OK && xz->avail_in == *in_size && xz->avail_out == *out_size)
        result = lzma_code(xz, LZMA_RUN);
    *in_size -= xz->avail_in;
    *out_size -= xz->avail_out;
    unpacker->whole = result == LZMA_STREAM_END;
    if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR)
        return NULL;
    if (result == LZMA_MEMLIMIT_ERROR)
        return WINDOW_TOO_LARGE;
    return result == LZMA_MEM_ERROR ? weir_status_text(WEIR_NO_MEMORY) : CORRUPT;
}

const char *weir__unpack(weir__unpacker *unpacker, const char *in, size_t *in_size, char *out,
                         size_t *out_size)
{
    if (unpacker->kind == WEIR__ZSTD)
        return unpack_zstd(unpacker, in, in_size, out, out_size);
    /* Zeros may pad a stream; anything else starts the next. */
    if (unpacker->whole && (*in_size == 0 || in[0] == '\0')) {
        *in_size = *in_size > 0;
        *out_size = 0;
        return NULL;
    }
    if (unpacker->whole && !start_next_stream(unpacker)) {
        *in_size = *out_size = 0;
        return weir_status_text(WEIR_NO_MEMORY);
    }
    return (unpacker->kind == WEIR__GZIP    ? unpack_gzip
            : unpacker->kind == WEIR__BZIP2 ? unpack_bzip2
                                            : unpack_xz)(unpacker, in, in_size, out, out_size);
}

bool weir__unpacker_is_whole(const weir__unpacker *unpacker)
{
    return unpacker->whole;
}
