/* The bytes are cut into chunks of a fixed size, and each is compressed by itself as a task. A
 * chunk's output ends on a byte boundary, so the outputs join into one deflate stream. The file is
 * therefore one gzip member, which matters because some readers stop after the first.
 *
 * The chunks form a ring. A chunk belongs to its task from the start to the wait, and otherwise to
 * the one thread that calls here. That thread takes the outputs in the order of the starts.
 *
 * That thread is a serial stage, so tasks also copy the buffers that are handed over, and compute
 * the checksums. Such a buffer is kept with the chunk that is being filled after it. Every task
 * that reads the buffer has therefore ended before that chunk gives it up. */
#include "gzip.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <sys/param.h>
#include <weir/tasks.h>
#include <zlib.h>

enum {
    CHUNK_SIZE = 512 << 10,
    MOST_GROWTH = 1 << 10, /* of a chunk that cannot be compressed */
    CHUNKS_PER_THREAD = 3,
    MOST_CHUNKS = 48,
    LEAST_KEPT = 16 << 10,
    MOST_PIECES = CHUNK_SIZE / LEAST_KEPT + 2, /* one at each end may be part of a buffer */
    LEVEL = 3, /* ISA-L's best: 7 times as fast as gzip's default, for up to a seventh more bytes */
};

/* Deflate, with no name and no time, made on Unix. */
static const char member_header[] = {'\x1f', '\x8b', 8, 0, 0, 0, 0, 0, 0, 3};

typedef struct compressor {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL3_DEFAULT];
} compressor;

typedef struct piece {
    const char *bytes;
    size_t size;
} piece;

typedef struct chunk {
    weir_task task;
    weir_buffer plain, packed;
    piece pieces[MOST_PIECES]; /* what follows `plain`, and is not yet copied there */
    weir_buffer kept[MOST_PIECES];
    size_t piece_count, kept_count;
    size_t size; /* with the pieces */
    uint32_t crc;
    compressor *compressor;
    bool last;
} chunk;

struct weir__gzip {
    weir_tasks *tasks; /* may be NULL */
    chunk *chunks;
    size_t chunk_count;
    size_t started, taken; /* chunks of this member */
    uint32_t crc, size;    /* of this member; the format keeps only 32 bits of the size */
};

static void copy_pieces(chunk *self)
{
    for (size_t i = 0; i < self->piece_count; i++)
        weir_buffer_append(&self->plain, self->pieces[i].bytes, self->pieces[i].size);
    self->piece_count = 0;
}

static void compress_chunk(void *arg)
{
    chunk *self = arg;
    size_t room = self->size + MOST_GROWTH;

    copy_pieces(self);
    if (self->compressor == NULL)
        self->compressor = malloc(sizeof *self->compressor);
    if (self->compressor == NULL || self->plain.failed ||
        (self->size == 0 && weir_buffer_reserve(&self->plain, 1) == NULL) ||
        weir_buffer_reserve(&self->packed, room) == NULL) {
        self->packed.failed = true;
        return;
    }
    self->crc = crc32_gzip_refl(0, (const uint8_t *)self->plain.data, self->size);

    struct isal_zstream *stream = &self->compressor->stream;
    isal_deflate_stateless_init(stream);
    stream->level = LEVEL;
    stream->level_buf = self->compressor->tables;
    stream->level_buf_size = sizeof self->compressor->tables;
    stream->flush = self->last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = self->last;
    stream->next_in = (uint8_t *)self->plain.data;
    stream->avail_in = (uint32_t)self->plain.size;
    stream->next_out = (uint8_t *)self->packed.data;
    stream->avail_out = (uint32_t)room;
    self->packed.failed = isal_deflate_stateless(stream) != COMP_OK;
    self->packed.size = stream->total_out;
}

weir__gzip *weir__gzip_create(weir_context *context)
{
    weir__gzip *gzip = calloc(1, sizeof *gzip);

    if (gzip != NULL && (context == NULL || weir_tasks_create(context, &gzip->tasks) == WEIR_OK)) {
        size_t count = context != NULL
                           ? MIN(CHUNKS_PER_THREAD * weir_tasks_width(gzip->tasks), MOST_CHUNKS)
                           : 1;
        if ((gzip->chunks = calloc(count, sizeof *gzip->chunks)) != NULL) {
            gzip->chunk_count = count;
            return gzip;
        }
    }
    weir__gzip_destroy(gzip);
    return NULL;
}

void weir__gzip_destroy(weir__gzip *gzip)
{
    if (gzip == NULL)
        return;
    for (size_t i = 0; gzip->tasks != NULL && i < gzip->chunk_count; i++)
        weir_tasks_wait(gzip->tasks, &gzip->chunks[i].task);
    for (size_t i = 0; gzip->chunks != NULL && i < gzip->chunk_count; i++) {
        for (size_t kept = 0; kept < MOST_PIECES; kept++)
            weir_buffer_free(&gzip->chunks[i].kept[kept]);
        weir_buffer_free(&gzip->chunks[i].plain);
        weir_buffer_free(&gzip->chunks[i].packed);
        free(gzip->chunks[i].compressor);
    }
    weir_tasks_destroy(gzip->tasks);
    free(gzip->chunks);
    free(gzip);
}

static void exchange(weir_buffer *one, weir_buffer *other)
{
    weir_buffer first = *one;

    *one = *other;
    *other = first;
}

static void take_oldest(weir__gzip *gzip, weir_buffer *out)
{
    chunk *oldest = &gzip->chunks[gzip->taken % gzip->chunk_count];

    if (gzip->tasks != NULL)
        weir_tasks_await(gzip->tasks, &oldest->task);
    if (gzip->taken++ == 0)
        weir_buffer_append(out, member_header, sizeof member_header);
    if (oldest->packed.failed || out->failed)
        out->failed = true;
    else if (out->size == 0)
        exchange(out, &oldest->packed);
    else
        weir_buffer_append(out, oldest->packed.data, oldest->packed.size);
    gzip->crc = (uint32_t)crc32_combine(gzip->crc, oldest->crc, (z_off_t)oldest->size);
    gzip->size += (uint32_t)oldest->size;
    oldest->plain.size = oldest->packed.size = oldest->size = oldest->kept_count = 0;
}

static chunk *being_filled(const weir__gzip *gzip)
{
    return &gzip->chunks[gzip->started % gzip->chunk_count];
}

/* Leaves the next chunk empty. The caller would only wait for the last one, so it does that one. */
static void start_chunk(weir__gzip *gzip, bool last, weir_buffer *out)
{
    chunk *full = being_filled(gzip);

    full->last = last;
    full->task = (weir_task){.run = compress_chunk, .arg = full};
    if (gzip->tasks != NULL && !last)
        weir_tasks_start(gzip->tasks, &full->task);
    else
        compress_chunk(full);
    if (++gzip->started - gzip->taken == gzip->chunk_count)
        take_oldest(gzip, out);
}

static void end_member(weir__gzip *gzip, weir_buffer *out)
{
    start_chunk(gzip, true, out);
    while (gzip->taken < gzip->started)
        take_oldest(gzip, out);

    const uint32_t trailer[] = {htole32(gzip->crc), htole32(gzip->size)};
    weir_buffer_append(out, trailer, sizeof trailer);
    gzip->started = gzip->taken = gzip->crc = gzip->size = 0;
}

static void add(weir__gzip *gzip, piece rest, bool is_kept, weir_buffer *out)
{
    while (rest.size > 0 && !out->failed) {
        chunk *filling = being_filled(gzip);
        size_t taken = MIN(rest.size, CHUNK_SIZE - filling->size);

        filling->pieces[filling->piece_count++] = (piece){rest.bytes, taken};
        if (!is_kept)
            copy_pieces(filling);
        filling->size += taken;
        rest = (piece){rest.bytes + taken, rest.size - taken};
        if (filling->size == CHUNK_SIZE)
            start_chunk(gzip, false, out);
    }
}

void weir__gzip_pack(weir__gzip *gzip, const char *bytes, size_t size, bool last, weir_buffer *out)
{
    add(gzip, (piece){bytes, size}, false, out);
    if (last && !out->failed)
        end_member(gzip, out);
}

void weir__gzip_hand_over(weir__gzip *gzip, weir_buffer *bytes, weir_buffer *out)
{
    /* A buffer that is huge, or mostly unused, would stay in memory long after it was needed. */
    bool is_kept = gzip->tasks != NULL && !out->failed && bytes->size >= LEAST_KEPT &&
                   bytes->size <= 2 * (size_t)CHUNK_SIZE && bytes->size >= bytes->capacity / 4;

    add(gzip, (piece){bytes->data, bytes->size}, is_kept, out);
    if (is_kept) {
        chunk *filling = being_filled(gzip);
        exchange(bytes, &filling->kept[filling->kept_count++]);
    }
    bytes->size = 0;
}
