/* Looking inside a nested value. Any thread may call. */
#ifndef WEIR_NESTED_H
#define WEIR_NESTED_H

#include <weir/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Gives the next part of a WEIR_JSON value: an array's elements, or an object's names and values in
 * turn. `*at` starts at 0.
 *
 * Ownership: the part points into `nested` or, if scratch->size is not zero, into `scratch`, which
 *            is emptied first.
 * Returns:   false after the last part, or with scratch->failed set if memory ran out.
 */
WEIR_API bool weir_nested_next(const weir_value *nested, size_t *at, weir_value *part,
                               weir_buffer *scratch);

#ifdef __cplusplus
}
#endif

#endif
