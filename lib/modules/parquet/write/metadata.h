/* Writing the footer. The numbers in it are the ids of the fields in parquet.thrift. */
#ifndef PQ_METADATA_H
#define PQ_METADATA_H

#include "chunk.h"

/** Appends a ColumnChunk for pages that start at `offset` in the file. */
void pq_describe_chunk(const pq_node *leaf, const pq_encoded *chunk, pq_codec codec,
                       uint64_t offset, weir_buffer *out);

typedef struct pq_extent {
    uint64_t rows, offset, size, unpacked_size;
} pq_extent;

/** Appends a RowGroup, given the description of each of its chunks. */
void pq_describe_group(const pq_schema *schema, const weir_buffer *chunks, pq_extent extent,
                       weir_buffer *out);

/** Appends all that ends a file, given the description of each of its row groups. */
void pq_describe_file(const pq_schema *schema, const weir_buffer *groups, size_t group_count,
                      uint64_t rows, weir_buffer *out);

#endif
