/* The values of one page, in any encoding, read a few at a time. */
#ifndef PQ_DECODER_H
#define PQ_DECODER_H

#include "../format/packing.h"
#include "../format/vector.h"

enum { PQ_STEP = 1024 }; /* the most values that are read at once */

typedef struct pq_dictionary {
    pq_vector values;
    weir_buffer starts; /* a pq_length for each value, if their width varies */
    size_t count, longest;
} pq_dictionary;

/** Set `leaf` and zero the rest. One decoder serves all of the leaf's pages in turn. */
typedef struct pq_decoder {
    const pq_node *leaf;
    pq_dictionary dictionary;

    pq_encoding encoding;
    pq_bytes in;
    size_t done;
    size_t longest; /* that a value can be, where values can take more room than the page does */
    pq_runs runs;
    pq_deltas numbers, prefixes;
    weir_buffer previous;
} pq_decoder;

/* The bytes must have padding after them. Each call that can fail returns WEIR_INVALID for bytes
 * that make no sense, or WEIR_NO_MEMORY. */

weir_status pq_decoder_set_dictionary(pq_decoder *decoder, pq_bytes in, size_t count);

/** Returns WEIR_NOT_FOUND for an encoding that is unknown, or is not for this type. */
weir_status pq_decoder_start(pq_decoder *decoder, pq_encoding encoding, pq_bytes in,
                             size_t entries);

/** Adds values to the vector, and leaves its levels alone. */
weir_status pq_decoder_read(pq_decoder *decoder, size_t count, pq_vector *out);

void pq_decoder_free(pq_decoder *decoder);

#endif
