/* Values as bytes that compare as `sort` orders the values.
 *
 * Booleans come first, then numbers, dates and timestamps, text, JSON and bytes. Within a kind the
 * order is that of weir_value_compare(), with NaN after all other numbers. Nulls come last in both
 * directions. No value's bytes start with another's, so a key may have several in a row. */
#ifndef WEIR_STEPS_SORT_KEY_H
#define WEIR_STEPS_SORT_KEY_H

#include <weir/value.h>

/** The caller checks key->failed. */
void weir__sort_key_add(weir_buffer *key, const weir_value *value, bool descending);

#endif
