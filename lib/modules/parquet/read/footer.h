/* The footer, which says what a file's columns are and where their pages lie. */
#ifndef PQ_FOOTER_H
#define PQ_FOOTER_H

#include "../format/schema.h"

#include <weir/seekable.h>

/** One leaf's pages in one row group. */
typedef struct pq_chunk {
    uint64_t start, entries;
    pq_codec codec;
    pq_physical physical;
} pq_chunk;

typedef struct pq_row_group {
    uint64_t rows_before, rows;
    size_t first_chunk; /* one for each leaf follows */
} pq_row_group;

typedef struct pq_footer {
    pq_schema *schema;
    weir_name schema_bytes; /* in its pool; equal bytes mean an equal schema */
    pq_row_group *groups;
    size_t group_count;
    pq_chunk *chunks;
    uint64_t rows;
    uint64_t start; /* no page reaches past this */
} pq_footer;

/** Fills a zeroed footer, which must be freed also after a failure. Everything in it has then been
 *  checked against the file's size and the limits. */
weir_status pq_footer_read(const weir_seekable *file, const weir_settings *limits,
                           pq_footer *footer, weir_error *error);

/** Frees its schema too, unless the caller has taken that and left NULL. */
void pq_footer_free(pq_footer *footer);
void pq_schema_destroy(pq_schema *schema);

/** For pq_footer_read(): reads `count` SchemaElements into a zeroed schema. Its message does not
 *  name the file. */
weir_status pq_schema_read(pq_bytes *in, size_t count, const weir_settings *limits,
                           pq_schema *schema, weir_error *error);

/** The limit on the footer, and on the pages that are held at once. They cannot spill, so a small
 *  budget for held records does not lower it below the size that one record may have. */
static inline uint64_t pq_most_held(const weir_settings *limits)
{
    return limits->max_memory > limits->max_record ? limits->max_memory : limits->max_record;
}

#endif
