/* The two encodings of integers in few bits: runs, and deltas.
 *
 * A reader is a plain value that may be copied to look ahead. It reads up to PQ_PADDING bytes past
 * its input, and spoils its `in` if that is cut short or makes no sense. */
#ifndef PQ_PACKING_H
#define PQ_PACKING_H

#include "bytes.h"

/** The RLE and bit-packing hybrid. Set `in` and a `width` of at most 32, and zero the rest. */
typedef struct pq_runs {
    pq_bytes in;
    unsigned width;
    size_t left;           /* in this run */
    const uint8_t *packed; /* NULL in a run of one `value` */
    size_t bit;
    uint32_t value;
    bool highest_first;
} pq_runs;

/** A reader of `count` levels in the retired BIT_PACKED encoding, which are taken from `in`. */
pq_runs pq_runs_of_old_levels(pq_bytes *in, unsigned width, size_t count);

/** Both return the largest number that they read. Bytes need a width of at most 8. */
uint32_t pq_runs_read(pq_runs *runs, uint32_t *out, size_t count);
uint32_t pq_runs_read_bytes(pq_runs *runs, uint8_t *out, size_t count);

void pq_runs_write(const uint32_t *numbers, size_t count, unsigned width, weir_buffer *out);

/** DELTA_BINARY_PACKED. */
typedef struct pq_deltas {
    pq_bytes in;
    size_t miniblocks, miniblock_size;
    uint64_t total_left, last, least;
    bool at_first;
    pq_bytes widths; /* of the block's miniblocks that are yet to come */
    const uint8_t *packed;
    size_t left, bit; /* in this miniblock */
    unsigned width;
} pq_deltas;

pq_deltas pq_deltas_open(pq_bytes in);

/** The bytes that follow all the numbers. */
pq_bytes pq_deltas_rest(pq_deltas deltas);

/** The numbers are `size` bytes each, 4 or 8. Reading writes up to 4 bytes more. */
void pq_deltas_read(pq_deltas *deltas, uint8_t *out, size_t size, size_t count);
void pq_deltas_write(const uint8_t *numbers, size_t size, size_t count, weir_buffer *out);

#endif
