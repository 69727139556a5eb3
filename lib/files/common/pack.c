/* Compresses what is written to a file. */
#include "compression.h"

#include "gzip.h"

#include <bzlib.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <weir/pipeline.h>
#include <zstd.h>

enum {
    BZIP2_LEVEL = 9,
    XZ_LEVEL = 3, /* the highest of its fast ones */
    PIECE = 128 << 10,
    ZSTD_JOB = 2 << 20,
    MOST_ZSTD_WORKERS = 8,
};

/* The libraries may choose differently when given the same bytes in other portions, so they are
 * only ever given whole pieces. */
struct weir__packer {
    weir__compression kind;
    union {
        weir__gzip *gzip;
        ZSTD_CCtx *zstd;
        bz_stream bzip2;
        lzma_stream xz;
    };
    bool has_stream; /* bzip2 and xz start each one anew */
    size_t size;
    char piece[PIECE];
};

static int zstd_workers(const weir_context *context)
{
    int threads = context != NULL ? weir_context_settings(context)->threads : 0;
    int wanted = threads == 0 ? (int)weir_cpu_count() : threads;

    return wanted < 1 ? 1 : wanted < MOST_ZSTD_WORKERS ? wanted : MOST_ZSTD_WORKERS;
}

weir__packer *weir__packer_create(weir_context *context, weir__compression compression)
{
    weir__packer *packer = calloc(1, sizeof *packer);

    if (packer == NULL)
        return NULL;
    packer->kind = compression;
    if (compression == WEIR__BZIP2 || compression == WEIR__XZ)
        return packer;
    if (compression == WEIR__ZSTD && (packer->zstd = ZSTD_createCCtx()) != NULL) {
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
        /* Any number of workers gives the same bytes, but none gives others. A library that was
         * built without threads refuses both settings, and works alone. */
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_nbWorkers, zstd_workers(context));
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_jobSize, ZSTD_JOB);
        return packer;
    }
    if (compression == WEIR__GZIP && (packer->gzip = weir__gzip_create(context)) != NULL)
        return packer;
    free(packer);
    return NULL;
}

void weir__packer_destroy(weir__packer *packer)
{
    if (packer == NULL)
        return;
    if (packer->kind == WEIR__ZSTD)
        ZSTD_freeCCtx(packer->zstd);
    else if (packer->kind == WEIR__BZIP2)
        BZ2_bzCompressEnd(&packer->bzip2);
    else if (packer->kind == WEIR__XZ)
        lzma_end(&packer->xz);
    else
        weir__gzip_destroy(packer->gzip);
    free(packer);
}

static void pack_zstd(weir__packer *packer, bool last, weir_buffer *out)
{
    ZSTD_inBuffer from = {packer->piece, packer->size, 0};

    for (bool more = true; more && weir_buffer_reserve(out, PIECE) != NULL;) {
        ZSTD_outBuffer to = {out->data + out->size, PIECE, 0};
        size_t left =
            ZSTD_compressStream2(packer->zstd, &to, &from, last ? ZSTD_e_end : ZSTD_e_continue);
        out->size += to.pos;
        out->failed = ZSTD_isError(left);
        more = last ? left > 0 : from.pos < from.size;
    }
}

static void pack_bzip2(weir__packer *packer, bool last, weir_buffer *out)
{
    bz_stream *bzip2 = &packer->bzip2;

    if (!packer->has_stream && BZ2_bzCompressInit(bzip2, BZIP2_LEVEL, 0, 0) != BZ_OK)
        out->failed = true;
    bzip2->next_in = packer->piece;
    bzip2->avail_in = (unsigned)packer->size;
    for (bool more = true; more && weir_buffer_reserve(out, PIECE) != NULL;) {
        bzip2->next_out = out->data + out->size;
        bzip2->avail_out = PIECE;
        int result = BZ2_bzCompress(bzip2, last ? BZ_FINISH : BZ_RUN);
        out->size += PIECE - bzip2->avail_out;
        out->failed = result < 0;
        more = last ? result != BZ_STREAM_END : bzip2->avail_in > 0;
    }
    if (last)
        BZ2_bzCompressEnd(bzip2);
}

static void pack_xz(weir__packer *packer, bool last, weir_buffer *out)
{
    lzma_stream *xz = &packer->xz;

    if (!packer->has_stream && lzma_easy_encoder(xz, XZ_LEVEL, LZMA_CHECK_CRC64) != LZMA_OK)
        out->failed = true;
    xz->next_in = (const uint8_t *)packer->piece;
    xz->avail_in = packer->size;
    for (bool more = true; more && weir_buffer_reserve(out, PIECE) != NULL;) {
        xz->next_out = (uint8_t *)out->data + out->size;
        xz->avail_out = PIECE;
        lzma_ret result = lzma_code(xz, last ? LZMA_FINISH : LZMA_RUN);
        out->size += PIECE - xz->avail_out;
        out->failed = result != LZMA_OK && result != LZMA_STREAM_END;
        more = last ? result != LZMA_STREAM_END : xz->avail_in > 0;
    }
}

static void pack_piece(weir__packer *packer, bool last, weir_buffer *out)
{
    static void (*const packers[])(weir__packer *, bool, weir_buffer *) = {
        [WEIR__ZSTD] = pack_zstd,
        [WEIR__BZIP2] = pack_bzip2,
        [WEIR__XZ] = pack_xz,
    };

    packers[packer->kind](packer, last, out);
    packer->has_stream = !last;
    packer->size = 0;
}

void weir__pack(weir__packer *packer, const char *bytes, size_t size, bool last, weir_buffer *out)
{
    if (packer->kind == WEIR__GZIP) {
        weir__gzip_pack(packer->gzip, bytes, size, last, out);
        return;
    }
    while (size > 0) {
        size_t taken = size < PIECE - packer->size ? size : PIECE - packer->size;
        memcpy(packer->piece + packer->size, bytes, taken);
        packer->size += taken;
        bytes += taken;
        size -= taken;
        if (packer->size == PIECE)
            pack_piece(packer, false, out);
    }
    if (last)
        pack_piece(packer, true, out);
}

void weir__pack_buffer(weir__packer *packer, weir_buffer *bytes, weir_buffer *out)
{
    if (packer->kind == WEIR__GZIP)
        weir__gzip_hand_over(packer->gzip, bytes, out);
    else
        weir__pack(packer, bytes->data, bytes->size, false, out);
    bytes->size = 0;
}
