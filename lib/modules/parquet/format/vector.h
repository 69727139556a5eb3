/* Whole rows of one leaf, with every encoding undone. Pages are read into vectors and written from
 * them, and a block carries a slice of each leaf's between the file and the workers. */
#ifndef PQ_VECTOR_H
#define PQ_VECTOR_H

#include "schema.h"

typedef uint32_t pq_length __attribute__((aligned(1), may_alias));

/** All zeros is an empty vector. */
typedef struct pq_vector {
    weir_buffer definitions; /* a byte for each entry */
    weir_buffer repetitions; /* likewise, if the leaf is in a list or map */
    weir_buffer lengths;     /* a pq_length for each value, if their width varies */
    weir_buffer data;        /* the values as PLAIN has them, less lengths; a boolean is a byte */
} pq_vector;

typedef struct pq_slice {
    const uint8_t *definitions, *repetitions;
    const pq_length *lengths;
    const uint8_t *data;
    size_t entries, values, data_size;
} pq_slice;

void pq_vector_clear(pq_vector *vector);
void pq_vector_free(pq_vector *vector);
bool pq_vector_failed(const pq_vector *vector);
size_t pq_vector_bytes(const pq_vector *vector);
void pq_vector_append(const pq_node *leaf, pq_vector *vector, const pq_slice *slice);

/** All of a vector, until it is changed. */
pq_slice pq_slice_of(const pq_node *leaf, const pq_vector *vector);

/** Takes so many rows from the front of `rest`, which must have them. */
pq_slice pq_slice_take(const pq_node *leaf, pq_slice *rest, size_t rows);

size_t pq_slice_rows(const pq_node *leaf, const pq_slice *slice);

/** What it would add to pq_vector_bytes(). */
size_t pq_slice_bytes(const pq_node *leaf, const pq_slice *slice);

/** A slice in one piece of memory, which needs no alignment. Packing returns the piece's end, which
 *  is at most PQ_SLICE_HEAD more than the slice's bytes away. Unpacking copies nothing. */
enum { PQ_SLICE_HEAD = 3 * sizeof(pq_length) };
uint8_t *pq_slice_pack(const pq_node *leaf, const pq_slice *slice, uint8_t *out);
pq_slice pq_slice_unpack(const pq_node *leaf, pq_bytes *in);

/** Takes the first value's bytes, and leaves the levels alone. */
static inline pq_bytes pq_slice_next_value(const pq_node *leaf, pq_slice *slice)
{
    size_t size = leaf->width > 0 ? leaf->width : *slice->lengths++;

    slice->data += size;
    return pq_bytes_of(slice->data - size, size);
}

size_t pq_count_level(const uint8_t *levels, size_t count, uint8_t level);

#endif
