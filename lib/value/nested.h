/* What the layer does to nested values, beyond <weir/nested.h>. */
#ifndef WEIR_VALUE_NESTED_H
#define WEIR_VALUE_NESTED_H

#include <weir/value.h>

/** Appends a WEIR_JSON value without the white space between its parts. */
void weir__nested_compact(const weir_value *nested, weir_buffer *out);

#endif
