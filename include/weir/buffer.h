/* Bytes that grow at the end. One thread uses a buffer at a time. */
#ifndef WEIR_BUFFER_H
#define WEIR_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <weir/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * All zeros is an empty buffer. Set `size` to 0 to use the memory again.
 *
 * Once memory has run out, `failed` stays set and nothing more is added, so a writer may append
 * many times and check once.
 */
typedef struct weir_buffer {
    char *data;
    size_t size, capacity;
    bool failed;
} weir_buffer;

/** Makes room for `more` bytes and returns `data + size`, or NULL. The caller raises `size`. */
WEIR_API char *weir_buffer_reserve(weir_buffer *buffer, size_t more);

/** Adds `size` bytes, which must not lie in the buffer itself. */
WEIR_API void weir_buffer_append(weir_buffer *buffer, const void *bytes, size_t size);

/** Adds formatted text, and a NUL after it that `size` does not count. */
WEIR_API void weir_buffer_printf(weir_buffer *buffer, const char *format, ...) WEIR_PRINTF(2, 3);

/** Frees the bytes and leaves an empty buffer. */
WEIR_API void weir_buffer_free(weir_buffer *buffer);

#ifdef __cplusplus
}
#endif
#endif
