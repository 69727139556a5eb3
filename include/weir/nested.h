/* Looking inside a nested value. Any thread may call.
 *
 * A WEIR_JSON value is always valid JSON, and is normally a compact array or object. If it is
 * WEIR_SPELLED, it is exactly as its column had it, white space included, and may also be a string,
 * number, boolean or null. */
#ifndef WEIR_NESTED_H
#define WEIR_NESTED_H

#include <weir/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The limit on nesting for code that does not know a job's `max_depth`. */
enum { WEIR_NESTED_DEPTH = 256 };

/** Makes a WEIR_SPELLED JSON value that points into the UTF-8 text. Returns false, with `*value`
 *  untouched, if the text is not JSON or is nested deeper than `max_depth`. */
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
