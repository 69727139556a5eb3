/* Giving a value another type however it is spelt, and saying why when it cannot have it. */
#ifndef WEIR_VALUE_CONVERSION_H
#define WEIR_VALUE_CONVERSION_H

#include <weir/value.h>

extern const weir_spelling weir__any_spelling;

/* As weir_value_convert(), with a spelling and an empty `scratch`. */
weir_status weir__convert_any(weir_value *value, weir_value_type type,
                              const weir_spelling *spelling, weir_buffer *scratch,
                              weir_error *error);

#endif
