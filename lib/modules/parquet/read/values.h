/* Turning what a leaf stores into weir's values. Any thread may call. */
#ifndef PQ_VALUES_H
#define PQ_VALUES_H

#include "../format/vector.h"

#include <weir/schema.h>

/** Takes the slice's next value. Returns NULL, or what is wrong with it. If it needs new bytes it
 * points into `scratch`, which must be empty; the caller checks that for failure. */
const char *pq_value_read(const pq_node *leaf, pq_slice *slice, weir_value *value,
                          weir_buffer *scratch);

/** Appends a nested column's next row as JSON, from a slice of each of its leaves, and gives up
 *  once `out` is longer than `limit`. Returns WEIR_INVALID with `*fault` for a bad value, having
 *  passed the row all the same, and WEIR_FAILED if the leaves do not agree. */
weir_status pq_assemble(const pq_node *column, pq_slice *leaves, size_t limit, weir_buffer *out,
                        weir_buffer *scratch, const char **fault);

/** Gives the schema's column at `index` the node's type. */
weir_status pq_declare(weir_context *context, weir_schema *schema, size_t index,
                       const pq_node *column);

#endif
