/* Compresses standard input to standard output on every core: example-gzip <file >file.gz */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir/weir.h>
#include <zlib.h>

enum { BLOCK_SIZE = 128 * 1024, WINDOW_BITS = 15, WINDOW_SIZE = 1 << WINDOW_BITS };

/* The input just before a block. The block may refer back to it, as if it had not been cut off. */
typedef struct {
    unsigned char bytes[WINDOW_SIZE];
    uInt size;
} window;

/* The pipeline's items are pointers to these. */
typedef struct {
    window before;
    unsigned char plain[BLOCK_SIZE];
    unsigned char packed[BLOCK_SIZE + BLOCK_SIZE / 8]; /* Random bytes grow a little. */
    uInt plain_size, packed_size;
    uLong crc;
} block;

typedef struct {
    uLong crc, size;
} totals;

static void free_blocks(void *items, size_t count, void *args)
{
    (void)args;
    for (size_t i = 0; i < count; i++)
        free(((block **)items)[i]);
}

static weir_status read_block(weir_instance *self, bool *ended, void *arg)
{
    window *latest = arg;
    block *next = malloc(sizeof *next);

    if (next == NULL)
        return weir_fail(self, "out of memory");
    next->before = *latest;
    next->plain_size = (uInt)fread(next->plain, 1, BLOCK_SIZE, stdin);
    if (ferror(stdin)) {
        free(next);
        return weir_fail(self, "cannot read: %s", strerror(errno));
    }
    *ended = next->plain_size < BLOCK_SIZE;
    if (!*ended) {
        memcpy(latest->bytes, next->plain + BLOCK_SIZE - WINDOW_SIZE, WINDOW_SIZE);
        latest->size = WINDOW_SIZE;
    }
    return weir_emit(self, &next, 1);
}

static weir_status open_stream(weir_instance *self, void **state, void *arg)
{
    z_stream *stream = calloc(1, sizeof *stream);

    (void)arg;
    /* Negative window bits ask for bare deflate data, with no header or trailer. */
    if (stream == NULL || deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -WINDOW_BITS, 8,
                                       Z_DEFAULT_STRATEGY) != Z_OK) {
        free(stream);
        return weir_fail(self, "out of memory");
    }
    *state = stream;
    return WEIR_OK;
}

static void close_stream(void *stream, void *arg)
{
    (void)arg;
    deflateEnd(stream);
    free(stream);
}

/* A sync flush ends the data on a whole byte, so that the next block's can follow it. */
static bool pack(z_stream *stream, block *block)
{
    deflateReset(stream);
    deflateSetDictionary(stream, block->before.bytes, block->before.size);
    stream->next_in = block->plain;
    stream->avail_in = block->plain_size;
    stream->next_out = block->packed;
    stream->avail_out = sizeof block->packed;

    int result = deflate(stream, block->plain_size < BLOCK_SIZE ? Z_FINISH : Z_SYNC_FLUSH);
    block->packed_size = (uInt)sizeof block->packed - stream->avail_out;
    block->crc = crc32(0, block->plain, block->plain_size);
    return result >= Z_OK && stream->avail_out > 0;
}

static weir_status pack_blocks(weir_instance *self, void *items, size_t count, void *arg)
{
    block **blocks = items;

    (void)arg;
    for (size_t i = 0; i < count; i++)
        if (!pack(weir_worker_state(self), blocks[i]))
            return weir_fail_batch(self, "zlib cannot compress this block");
    return weir_forward(self, count);
}

static weir_status put(weir_instance *self, const void *bytes, size_t size)
{
    if (fwrite(bytes, 1, size, stdout) < size || fflush(stdout) != 0)
        return weir_fail(self, "cannot write: %s", strerror(errno));
    return WEIR_OK;
}

static weir_status write_header(weir_instance *self, void *arg)
{
    /* The magic number, the method, no flags, no time, no hints, and Unix. */
    static const unsigned char header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3};

    (void)arg;
    return put(self, header, sizeof header);
}

static weir_status write_block(weir_instance *self, void *item, void *arg)
{
    const block *next = *(block **)item;
    totals *so_far = arg;

    so_far->crc = crc32_combine(so_far->crc, next->crc, (z_off_t)next->plain_size);
    so_far->size += next->plain_size;
    return put(self, next->packed, next->packed_size);
}

/* After a failure there is no trailer, so gunzip cannot take the output for a whole file. */
static weir_status write_trailer(weir_instance *self, bool keep, void *arg)
{
    const totals *all = arg;
    unsigned char trailer[8];

    for (int i = 0; i < 4; i++) {
        trailer[i] = (unsigned char)(all->crc >> 8 * i);
        trailer[4 + i] = (unsigned char)(all->size >> 8 * i);
    }
    return keep ? put(self, trailer, sizeof trailer) : WEIR_OK;
}

int main(void)
{
    window latest = {0};
    totals so_far = {0};
    const weir_source source = {.read = read_block, .arg = &latest};
    const weir_segment shape =
        WEIR_PROCESS("gzip", pack_blocks, .batch_size = 1, .workers = WEIR_ALL_WORKERS,
                     .worker_open = open_stream, .worker_close = close_stream);
    const weir_target target = {
        .open = write_header, .write_item = write_block, .close = write_trailer, .arg = &so_far};
    weir_error error;
    weir_instance *pipeline = weir_init(&shape, &(weir_options){.drop = free_blocks}, &error);

    if (pipeline == NULL) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    weir_status status = weir_run(pipeline, &source, 1, &target, 1);
    if (status != WEIR_OK)
        fprintf(stderr, "%s\n", weir_last_error(pipeline)->message);
    weir_destroy(pipeline);
    return status == WEIR_OK ? 0 : 1;
}
