/* Looking inside a nested value. Any thread may call.
 *
 * A WEIR_JSON value is valid JSON: a compact array or object, unless it is WEIR_SPELLED. Such a one
 * is as its column spelled it, white space and all, and may be a string, number, boolean or null.
 */
#ifndef WEIR_NESTED_H
#define WEIR_NESTED_H

#include <weir/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The deepest nesting that is read where a job's `max_depth` is not at hand. */
enum { WEIR_NESTED_DEPTH = 256 };

/** Takes UTF-8 text as a spelled WEIR_JSON value that points into it. Returns false, with `*value`
 *  untouched, if it is not JSON or is nested deeper than `max_depth`. */
WEIR_API bool weir_nested_read(const char *text, size_t size, size_t max_depth, weir_value *value);

/** '[' for an array, '{' for an object, and 0 for any other value of any type. */
WEIR_API char weir_nested_opening(const weir_value *value);

/** Whether an object in a WEIR_JSON value has a key twice. `scratch` is emptied first, and has
 *  `failed` set if memory ran out. */
WEIR_API bool weir_nested_repeats_key(const weir_value *nested, weir_buffer *scratch);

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
