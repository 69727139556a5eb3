#include "compression.h"

#define ZLIB_CONST
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <weir/output.h>
#include <weir/pipeline.h>
#include <zlib.h>
#include <zstd.h>

enum {
    GZIP_WINDOW = 16 + MAX_WBITS, /* the 16 asks for gzip's framing */
    GZIP_LEVEL = 3,               /* over twice as fast as the usual 6, for a tenth more bytes */
    GZIP_MEMORY_LEVEL = 8,
    PIECE = 128 << 10,
    ZSTD_JOB = 2 << 20,
    MOST_ZSTD_WORKERS = 8,
};

static const struct {
    const char *name, *extension, *magic;
} kinds[] = {
    [WEIR__PLAIN] = {"plain", "", ""},
    [WEIR__GZIP] = {"gzip", ".gz", "\x1f\x8b"},
    [WEIR__ZSTD] = {"zstd", ".zst", "\x28\xb5\x2f\xfd"},
};

static bool ends_with(const char *text, size_t size, const char *end)
{
    size_t length = strlen(end);

    return size >= length && strncasecmp(text + size - length, end, length) == 0;
}

weir__compression weir__compression_of_path(const char *path)
{
    weir__compression kind = WEIR__ZSTD;

    while (!ends_with(path, strlen(path), kinds[kind].extension))
        kind--;
    return kind;
}

bool weir_path_has_extension(const char *path, const char *extension)
{
    const char *outer = kinds[weir__compression_of_path(path)].extension;

    return ends_with(path, strlen(path) - strlen(outer), extension);
}

bool weir__compression_of_bytes(const char *bytes, size_t size, weir__compression *compression)
{
    *compression = WEIR__PLAIN;
    if (size == 0)
        return false;
    for (weir__compression kind = WEIR__GZIP; kind <= WEIR__ZSTD; kind++) {
        size_t length = strlen(kinds[kind].magic);
        if (memcmp(bytes, kinds[kind].magic, size < length ? size : length) != 0)
            continue;
        if (size < length)
            return false;
        *compression = kind;
    }
    return true;
}

const char *weir__compression_name(weir__compression compression)
{
    return kinds[compression].name;
}

const char *weir__other_archive(const char *bytes, size_t size)
{
    static const char *const others[][2] = {
        {"PK\3\4", "a zip archive or a workbook; unpack it, or read it as xlsx"},
        {"\3757zXZ", "xz data; only gzip and zstd are read, so unpack it"},
        {"BZh91AY&SY", "bzip2 data; only gzip and zstd are read, so unpack it"},
    };

    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (size >= strlen(others[i][0]) && memcmp(bytes, others[i][0], strlen(others[i][0])) == 0)
            return others[i][1];
    }
    return NULL;
}

struct weir__unpacker {
    ZSTD_DCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    bool whole;
};

weir__unpacker *weir__unpacker_create(weir__compression compression)
{
    weir__unpacker *unpacker = calloc(1, sizeof *unpacker);

    if (unpacker == NULL)
        return NULL;
    if (compression == WEIR__ZSTD ? (unpacker->zstd = ZSTD_createDCtx()) != NULL
                                  : inflateInit2(&unpacker->gzip, GZIP_WINDOW) == Z_OK)
        return unpacker;
    free(unpacker);
    return NULL;
}

void weir__unpacker_destroy(weir__unpacker *unpacker)
{
    if (unpacker == NULL)
        return;
    if (unpacker->zstd != NULL)
        ZSTD_freeDCtx(unpacker->zstd);
    else
        inflateEnd(&unpacker->gzip);
    free(unpacker);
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
        unpacker->whole = result == 0;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static const char *unpack_gzip(weir__unpacker *unpacker, const char *in, size_t *in_size, char *out,
                               size_t *out_size)
{
    z_stream *gzip = &unpacker->gzip;

    if (unpacker->whole) {
        /* Zeros may pad a member; anything else starts the next. */
        if (*in_size == 0 || in[0] == '\0') {
            *in_size = *in_size > 0;
            *out_size = 0;
            return NULL;
        }
        inflateReset(gzip);
    }
    gzip->next_in = (const Bytef *)in;
    gzip->avail_in = *in_size < UINT_MAX ? (uInt)*in_size : UINT_MAX;
    gzip->next_out = (Bytef *)out;
    gzip->avail_out = *out_size < UINT_MAX ? (uInt)*out_size : UINT_MAX;
    int result = inflate(gzip, Z_NO_FLUSH);
    *in_size = (size_t)((const char *)gzip->next_in - in);
    *out_size = (size_t)((char *)gzip->next_out - out);
    unpacker->whole = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return NULL;
    return gzip->msg != NULL ? gzip->msg : zError(result);
}

const char *weir__unpack(weir__unpacker *unpacker, const char *in, size_t *in_size, char *out,
                         size_t *out_size)
{
    return (unpacker->zstd != NULL ? unpack_zstd : unpack_gzip)(unpacker, in, in_size, out,
                                                                out_size);
}

bool weir__unpacker_is_whole(const weir__unpacker *unpacker)
{
    return unpacker->whole;
}

/* Both libraries may choose differently when given the same bytes in other portions, so they are
 * only ever given whole pieces. */
struct weir__packer {
    ZSTD_CCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    size_t size;
    char piece[PIECE];
};

static int zstd_workers(int threads)
{
    int wanted = threads == 0 ? (int)weir_cpu_count() : threads;

    return wanted < 1 ? 1 : wanted < MOST_ZSTD_WORKERS ? wanted : MOST_ZSTD_WORKERS;
}

weir__packer *weir__packer_create(weir__compression compression, int threads)
{
    weir__packer *packer = calloc(1, sizeof *packer);

    if (packer == NULL)
        return NULL;
    if (compression == WEIR__ZSTD && (packer->zstd = ZSTD_createCCtx()) != NULL) {
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
        /* Any number of workers gives the same bytes, but none gives others. A library that was
         * built without threads refuses both settings, and works alone. */
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_nbWorkers, zstd_workers(threads));
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_jobSize, ZSTD_JOB);
        return packer;
    }
    if (compression == WEIR__GZIP &&
        deflateInit2(&packer->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) == Z_OK)
        return packer;
    free(packer);
    return NULL;
}

void weir__packer_destroy(weir__packer *packer)
{
    if (packer == NULL)
        return;
    if (packer->zstd != NULL)
        ZSTD_freeCCtx(packer->zstd);
    else
        deflateEnd(&packer->gzip);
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

static void pack_gzip(weir__packer *packer, bool last, weir_buffer *out)
{
    z_stream *gzip = &packer->gzip;

    gzip->next_in = (const Bytef *)packer->piece;
    gzip->avail_in = (uInt)packer->size;
    for (bool more = true; more && weir_buffer_reserve(out, PIECE) != NULL;) {
        gzip->next_out = (Bytef *)out->data + out->size;
        gzip->avail_out = PIECE;
        int result = deflate(gzip, last ? Z_FINISH : Z_NO_FLUSH);
        out->size += PIECE - gzip->avail_out;
        out->failed = result == Z_STREAM_ERROR;
        more = last ? result != Z_STREAM_END : gzip->avail_out == 0;
    }
    if (last)
        deflateReset(gzip);
}

static void pack_piece(weir__packer *packer, bool last, weir_buffer *out)
{
    (packer->zstd != NULL ? pack_zstd : pack_gzip)(packer, last, out);
    packer->size = 0;
}

void weir__pack(weir__packer *packer, const char *bytes, size_t size, bool last, weir_buffer *out)
{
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
