#include "packing.h"

enum {
    GROUP = 8,         /* numbers are packed in groups of so many, which fill whole bytes */
    SHORTEST_RUN = 16, /* that is worth the headers of breaking off a packed one */
    MINIBLOCK = 64,
    MINIBLOCKS = 4,
    BLOCK = MINIBLOCK * MINIBLOCKS,
};

static inline uint64_t mask_of(unsigned width)
{
    return width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
}

/* At least 57 bits from that one on. */
static inline uint64_t bits_at(const uint8_t *packed, size_t bit)
{
    return (uint64_t)pq_load(packed + bit / 8, 8) >> bit % 8;
}

typedef struct bit_writer {
    uint8_t *at;
    uint64_t pending;
    unsigned count; /* of those bits: fewer than 8 between calls */
} bit_writer;

/* For a width of up to 56. */
static inline void put_bits(bit_writer *writer, uint64_t number, unsigned width)
{
    writer->pending |= number << writer->count;
    writer->count += width;
    memcpy(writer->at, &writer->pending, sizeof writer->pending);
    writer->at += writer->count / 8;
    writer->pending >>= writer->count & ~7U;
    writer->count %= 8;
}

static bool start_run(pq_runs *runs)
{
    uint64_t head = pq_take_varint(&runs->in);

    runs->left = head >> 1;
    runs->packed = NULL;
    runs->bit = 0;
    if (head > UINT32_MAX) {
        pq_spoil(&runs->in);
    } else if (head & 1) {
        /* Some writers leave out the bytes that would only pad the last group. */
        size_t size = pq_min(runs->left * runs->width, pq_left(&runs->in));
        runs->left = runs->width > 0 ? size * 8 / runs->width : runs->left * GROUP;
        runs->packed = pq_take(&runs->in, size).at;
    } else {
        runs->value = (uint32_t)pq_take_number(&runs->in, (runs->width + 7) / 8);
    }
    return !runs->in.bad;
}

pq_runs pq_runs_of_old_levels(pq_bytes *in, unsigned width, size_t count)
{
    pq_bytes packed = pq_take(in, (count * width + 7) / 8);

    return (pq_runs){.in = {packed.end, packed.end, packed.bad},
                     .width = width,
                     .left = packed.bad ? 0 : count,
                     .packed = packed.at,
                     .highest_first = true};
}

static inline uint32_t unpack(const pq_runs *runs, size_t bit)
{
    if (!runs->highest_first)
        return (uint32_t)(bits_at(runs->packed, bit) & mask_of(runs->width));

    uint64_t word = __builtin_bswap64((uint64_t)pq_load(runs->packed + bit / 8, 8));
    return (uint32_t)(word << bit % 8 >> (64 - runs->width));
}

static inline __attribute__((always_inline)) uint32_t read_runs(pq_runs *shared, uint32_t *words,
                                                                uint8_t *bytes, size_t count)
{
    pq_runs runs = *shared; /* A copy stays in registers while bytes are stored. */
    uint32_t largest = 0;

    for (size_t at = 0; at < count && (runs.left > 0 || start_run(&runs));) {
        size_t end = at + pq_min(runs.left, count - at);
        runs.left -= end - at;
        if (runs.packed == NULL && at < end) {
            largest = runs.value > largest ? runs.value : largest;
            if (bytes != NULL)
                memset(bytes + at, (int)runs.value, end - at);
            for (; bytes == NULL && at < end; at++)
                words[at] = runs.value;
            at = end;
        }
        for (; at < end; at++, runs.bit += runs.width) {
            uint32_t number = unpack(&runs, runs.bit);
            largest = number > largest ? number : largest;
            if (bytes != NULL)
                bytes[at] = (uint8_t)number;
            else
                words[at] = number;
        }
    }
    *shared = runs;
    return largest;
}

uint32_t pq_runs_read(pq_runs *runs, uint32_t *out, size_t count)
{
    return read_runs(runs, out, NULL, count);
}

__attribute__((nonnull)) uint32_t pq_runs_read_bytes(pq_runs *runs, uint8_t *out, size_t count)
{
    return read_runs(runs, NULL, out, count);
}

static void write_packed(const uint32_t *numbers, size_t count, unsigned width, weir_buffer *out)
{
    size_t groups = (count + GROUP - 1) / GROUP;

    if (count == 0)
        return;
    pq_put_varint(out, groups << 1 | 1);
    bit_writer writer = {.at = pq_extend(out, groups * width)};
    for (size_t i = 0; writer.at != NULL && i < groups * GROUP; i++)
        put_bits(&writer, i < count ? numbers[i] : 0, width);
}

void pq_runs_write(const uint32_t *numbers, size_t count, unsigned width, weir_buffer *out)
{
    size_t packed_from = 0;

    /* Only the last packed run may be padded, so a repeated one can start only after a group. */
    for (size_t at = 0; at + SHORTEST_RUN <= count;) {
        size_t end = at + 1;
        if (numbers[at + SHORTEST_RUN - 1] == numbers[at])
            while (end < count && numbers[end] == numbers[at])
                end++;
        if (end - at < SHORTEST_RUN) {
            at += GROUP;
            continue;
        }
        write_packed(numbers + packed_from, at - packed_from, width, out);
        pq_put_varint(out, (end - at) << 1);
        pq_put_number(out, numbers[at], (width + 7) / 8);
        at = packed_from = end;
    }
    write_packed(numbers + packed_from, count - packed_from, width, out);
}

pq_deltas pq_deltas_open(pq_bytes in)
{
    uint64_t block_size = pq_take_varint(&in);
    pq_deltas deltas = {.miniblocks = pq_take_varint(&in), .at_first = true};

    deltas.total_left = pq_take_varint(&in);
    deltas.last = (uint64_t)pq_take_zigzag(&in);
    deltas.miniblock_size = deltas.miniblocks > 0 ? block_size / deltas.miniblocks : 0;
    if (block_size > INT32_MAX || deltas.miniblock_size == 0 || deltas.miniblock_size % GROUP != 0)
        pq_spoil(&in);
    deltas.in = in;
    deltas.widths = pq_take(&in, 0);
    return deltas;
}

static bool start_miniblock(pq_deltas *deltas)
{
    if (pq_left(&deltas->widths) == 0) {
        deltas->least = (uint64_t)pq_take_zigzag(&deltas->in);
        deltas->widths = pq_take(&deltas->in, deltas->miniblocks);
    }
    deltas->width = (unsigned)pq_take_number(&deltas->widths, 1);
    deltas->left = deltas->miniblock_size;
    deltas->bit = 0;
    deltas->packed = pq_take(&deltas->in, deltas->miniblock_size / 8 * deltas->width).at;
    if (deltas->width > 64)
        pq_spoil(&deltas->in);
    return !deltas->in.bad;
}

pq_bytes pq_deltas_rest(pq_deltas deltas)
{
    for (uint64_t left = deltas.total_left; left > 1 && start_miniblock(&deltas);)
        left -= pq_min(left - 1, deltas.miniblock_size);
    return deltas.in;
}

void pq_deltas_read(pq_deltas *deltas, uint8_t *out, size_t size, size_t count)
{
    pq_deltas own = *deltas; /* A copy stays in registers while bytes are stored. */

    if (count > own.total_left)
        pq_spoil(&own.in);
    own.total_left -= count;
    if (own.at_first && count > 0) {
        memcpy(out, &own.last, sizeof own.last);
        own.at_first = false;
        out += size;
        count--;
    }
    while (count > 0 && !own.in.bad && (own.left > 0 || start_miniblock(&own))) {
        size_t now = pq_min(own.left, count);
        uint64_t mask = mask_of(own.width);
        own.left -= now;
        count -= now;
        for (; now > 0; now--, own.bit += own.width, out += size) {
            uint64_t delta = bits_at(own.packed, own.bit);
            if (own.width > 56)
                delta = (uint32_t)delta | bits_at(own.packed, own.bit + 32) << 32;
            own.last += own.least + (delta & mask);
            memcpy(out, &own.last, sizeof own.last);
        }
    }
    *deltas = own;
}

/* Returns the width of the deltas, which are all there but may be padding. */
static unsigned write_miniblock(const uint64_t *deltas, weir_buffer *out)
{
    uint64_t all = 0;

    for (size_t i = 0; i < MINIBLOCK; i++)
        all |= deltas[i];

    unsigned width = pq_bit_width(all);
    bit_writer writer = {.at = pq_extend(out, MINIBLOCK / 8 * width)};
    for (size_t i = 0; writer.at != NULL && width > 0 && i < MINIBLOCK; i++) {
        if (width > 56)
            put_bits(&writer, (uint32_t)deltas[i], 32);
        put_bits(&writer, width > 56 ? deltas[i] >> 32 : deltas[i], width - (width > 56 ? 32 : 0));
    }
    return width;
}

/* Differences wrap round in the numbers' own width, as readers expect. */
static void write_block(const uint8_t *before, size_t size, size_t count, weir_buffer *out)
{
    uint64_t deltas[BLOCK] = {0};
    int64_t least = INT64_MAX;

    for (size_t i = 0; i < count; i++) {
        uint64_t delta = (uint64_t)pq_load(before + (i + 1) * size, size) -
                         (uint64_t)pq_load(before + i * size, size);
        int64_t wrapped = size == 4 ? (int32_t)delta : (int64_t)delta;
        deltas[i] = (uint64_t)wrapped;
        least = wrapped < least ? wrapped : least;
    }
    for (size_t i = 0; i < count; i++)
        deltas[i] -= (uint64_t)least;

    pq_put_zigzag(out, least);
    size_t widths = out->size;
    pq_put_number(out, 0, MINIBLOCKS);
    for (size_t i = 0; i * MINIBLOCK < count && !out->failed; i++) {
        unsigned width = write_miniblock(deltas + i * MINIBLOCK, out);
        out->data[widths + i] = (char)width;
    }
}

void pq_deltas_write(const uint8_t *numbers, size_t size, size_t count, weir_buffer *out)
{
    pq_put_varint(out, BLOCK);
    pq_put_varint(out, MINIBLOCKS);
    pq_put_varint(out, count);
    pq_put_zigzag(out, count > 0 ? pq_load(numbers, size) : 0);
    for (size_t at = 1; at < count; at += BLOCK)
        write_block(numbers + (at - 1) * size, size, pq_min(count - at, BLOCK), out);
}
