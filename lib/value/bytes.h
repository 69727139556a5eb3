/* Bytes that are spelled as text. */
#ifndef WEIR_VALUE_BYTES_H
#define WEIR_VALUE_BYTES_H

#include <weir/value.h>

bool weir__is_bytes_format(const char *format);

/** Appends the bytes that the text spells, and returns whether it does. With no format, it takes
 *  \x00ff and base64, which never has a backslash. */
bool weir__bytes_read(const char *text, size_t size, const char *format, weir_buffer *out);

#endif
