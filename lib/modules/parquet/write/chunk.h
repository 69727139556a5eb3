/* Encoding all that a row group has of one leaf, as pages. It depends on nothing but the rows and
 * the options, so any thread may do it and the bytes are the same. */
#ifndef PQ_CHUNK_H
#define PQ_CHUNK_H

#include "../format/vector.h"

typedef struct pq_style {
    pq_codec codec;
    bool uses_deltas;
} pq_style;

enum { PQ_LONGEST_BOUND = 256 };

/** The least and the greatest value, if they are known and short enough to be worth keeping. */
typedef struct pq_bounds {
    bool are_known;
    uint8_t least[PQ_LONGEST_BOUND], greatest[PQ_LONGEST_BOUND];
    size_t least_size, greatest_size;
} pq_bounds;

typedef struct pq_encoded {
    weir_buffer pages; /* `failed` if memory ran out */
    pq_encoding encoding;
    size_t dictionary_size; /* of the first page, if it is one */
    size_t unpacked_size;
    size_t entries, nulls;
    pq_bounds bounds;
} pq_encoded;

/** Replaces what `out` held, and uses its memory again. */
void pq_chunk_encode(const pq_node *leaf, pq_slice rows, pq_style style, pq_encoded *out);

/* dictionary.c */

/** Fills the empty `distinct` with each value once, and `indices` with where each of the rows'
 *  values is in it. Returns false, having given up early, if that would not pay. */
bool pq_dictionary_build(const pq_node *leaf, pq_slice rows, pq_vector *distinct,
                         weir_buffer *indices);

/* bounds.c */

pq_bounds pq_bounds_of(const pq_node *leaf, pq_slice values);

#endif
