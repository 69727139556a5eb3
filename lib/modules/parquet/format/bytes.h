/* Taking numbers from bytes that are not trusted, and adding them to a buffer. */
#ifndef PQ_BYTES_H
#define PQ_BYTES_H

#include <stdint.h>
#include <string.h>
#include <weir/buffer.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they are stored");

/* So many bytes after a page or a vector may be read and written, which lets loops move words. */
enum { PQ_PADDING = 32 };

/** Once `bad` is set, everything taken is zero, so a caller may take much and check once. */
typedef struct pq_bytes {
    const uint8_t *at, *end;
    bool bad;
} pq_bytes;

static inline pq_bytes pq_bytes_of(const void *start, size_t size)
{
    return (pq_bytes){start, (const uint8_t *)start + size, false};
}

static inline size_t pq_left(const pq_bytes *in)
{
    return (size_t)(in->end - in->at);
}

static inline void pq_spoil(pq_bytes *in)
{
    in->at = in->end;
    in->bad = true;
}

/** The next `size` bytes, which are bad and empty if there are fewer. */
static inline pq_bytes pq_take(pq_bytes *in, uint64_t size)
{
    if (size > pq_left(in))
        pq_spoil(in);
    if (in->bad)
        return *in;
    in->at += size;
    return (pq_bytes){in->at - size, in->at, false};
}

/** A number of up to eight bytes, the lowest first. */
static inline uint64_t pq_take_number(pq_bytes *in, size_t size)
{
    pq_bytes taken = pq_take(in, size);
    uint64_t number = 0;

    if (!taken.bad)
        memcpy(&number, taken.at, size);
    return number;
}

static inline uint64_t pq_take_varint(pq_bytes *in)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = pq_take_number(in, 1);
        number |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    pq_spoil(in);
    return 0;
}

static inline int64_t pq_take_zigzag(pq_bytes *in)
{
    uint64_t number = pq_take_varint(in);

    return (int64_t)(number >> 1 ^ -(number & 1));
}

/** A signed number of four or eight bytes. */
static inline int64_t pq_load(const uint8_t *at, size_t width)
{
    int32_t narrow;
    int64_t wide;

    if (width == sizeof narrow) {
        memcpy(&narrow, at, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, at, sizeof wide);
    return wide;
}

/** Adds `size` bytes for the caller to fill, with padding after them. NULL if memory ran out. */
static inline uint8_t *pq_extend(weir_buffer *out, size_t size)
{
    if (out->capacity - out->size < size + PQ_PADDING &&
        weir_buffer_reserve(out, size + PQ_PADDING) == NULL)
        return NULL;
    out->size += size;
    return (uint8_t *)out->data + out->size - size;
}

static inline void pq_put_number(weir_buffer *out, uint64_t number, size_t size)
{
    uint8_t *room = pq_extend(out, size);

    if (room != NULL)
        memcpy(room, &number, sizeof number);
}

static inline void pq_put_varint(weir_buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        pq_put_number(out, number | 0x80, 1);
    pq_put_number(out, number, 1);
}

static inline void pq_put_zigzag(weir_buffer *out, int64_t number)
{
    pq_put_varint(out, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static inline unsigned pq_bit_width(uint64_t largest)
{
    return largest == 0 ? 0 : 64 - (unsigned)__builtin_clzll(largest);
}

static inline size_t pq_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t pq_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

#endif
